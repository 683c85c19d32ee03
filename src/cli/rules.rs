//! `git review rules`: lists the rules, and adds one once its exact text is agreed.

use clap::Subcommand;
use strum::VariantArray;

use super::dialogue::Dialogue;
use super::ui::Ui;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::report::plain;
use crate::run::Workspace;
use crate::store::{Audience, Rule, RuleScope, RuleVerdict, Store};

const VERDICTS: &str = "\
  accepted   this is fine here: findings that match are dropped
  expected   this is how it is done here: departures are flagged
  forbidden  this is never done here: each use is flagged
";

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// List your rules and the team's (the default)
    List,
    /// Add a rule, asking for whatever is not given
    Add(AddArgs),
}

#[derive(Debug, Default, clap::Args)]
struct AddArgs {
    /// What the rule is about, in a line
    title: Option<String>,
    /// What follows from it
    #[arg(long, ignore_case = true)]
    verdict: Option<RuleVerdict>,
    /// Globs, or `category: NAME`; without it, the rule holds everywhere
    #[arg(long)]
    scope: Option<RuleScope>,
    /// Why
    #[arg(long, value_name = "TEXT")]
    rationale: Option<String>,
    /// For the whole team, in .git-review/rules.md
    #[arg(long)]
    shared: bool,
    /// Show the rule and write it, without asking
    #[arg(short, long, requires_all = ["title", "verdict"])]
    yes: bool,
}

pub fn run(args: &Args, workspace: &Workspace, ui: &Ui) -> Result<u8> {
    let store = workspace.store();
    // Read before any question, so that a damaged file does not waste the answers.
    let rules = store.written_rules(&*workspace.policy)?;
    match &args.action {
        None | Some(Action::List) => list(&rules, &store, ui)?,
        Some(Action::Add(args)) => add(args, &store, ui)?,
    }
    if !workspace.settings().rules_enabled {
        ui.warn("reviews ignore all rules, because rules_enabled is false");
    }
    Ok(0)
}

fn list(rules: &[Rule], store: &Store, ui: &Ui) -> Result<()> {
    if rules.is_empty() {
        ui.print("There are no rules yet.\n")?;
        ui.hint("add one with `git review rules add`");
    }
    let group = |rules: &[Rule]| {
        let heading = match (rules[0].audience, store.rules_path(Audience::Personal)) {
            (Audience::Personal, Ok(path)) => format!("Your rules, in {}", path.display()),
            _ => format!("The team's rules, in {}", rules[0].source),
        };
        rules.iter().fold(heading + "\n", |text, rule| text + "\n" + &rule.markdown())
    };
    let groups: Vec<String> = rules.chunk_by(|a, b| a.audience == b.audience).map(group).collect();
    ui.print(&plain(&groups.join("\n")))
}

fn add(args: &AddArgs, store: &Store, ui: &Ui) -> Result<()> {
    let dialogue = Dialogue::open(ui);
    let rule = match (&args.title, args.verdict, dialogue) {
        (Some(title), Some(verdict), _) => {
            let (scope, why) = (args.scope.clone(), args.rationale.as_deref());
            let audience = if args.shared { Audience::Team } else { Audience::Personal };
            Some(Rule::new(title, verdict, scope.unwrap_or_default(), why.unwrap_or(""), audience)?)
        }
        (_, _, Some(dialogue)) => interview(args, None, store, dialogue)?,
        (_, _, None) => {
            return Err(Error::new("usage", "a rule needs a title and a verdict")
                .hint("git review rules add \"Tests may use unwrap\" --verdict accepted --yes"));
        }
    };
    rule.map_or(Ok(false), |rule| offer(&rule, args.yes, store, ui)).map(drop)
}

/// Makes a rule from a finding, for `walk`. Gives the rule if it was written.
pub fn add_about(finding: &Finding, store: &Store, dialogue: Dialogue) -> Result<Option<Rule>> {
    let Some(rule) = interview(&AddArgs::default(), Some(finding), store, dialogue)? else {
        return Ok(None);
    };
    Ok(offer(&rule, false, store, dialogue.ui)?.then_some(rule))
}

/// Asks for what was not given. `None` if the input ends first.
fn interview(
    given: &AddArgs,
    about: Option<&Finding>,
    store: &Store,
    dialogue: Dialogue,
) -> Result<Option<Rule>> {
    let (title, folder) = about.map_or(("", None), |it| (&it.title, it.path.rsplit_once('/')));
    let folder = folder.map_or("all".to_owned(), |(name, _)| globset::escape(name) + "/");
    let verdict = || {
        dialogue.ui.print(&format!("  {VERDICTS}"))?;
        dialogue.ask("Verdict", "accepted", read_verdict)
    };
    let Some(verdict) = given_or(&given.verdict, verdict)? else { return Ok(None) };
    let title = || dialogue.ask("What the rule is about", title, read_title);
    let Some(title) = given_or(&given.title, title)? else { return Ok(None) };
    let scope = || dialogue.ask("Scope (a glob, category: NAME, or all)", &folder, str::parse);
    let Some(scope) = given_or(&given.scope, scope)? else { return Ok(None) };
    let rationale = || dialogue.line("Why (optional):");
    let Some(rationale) = given_or(&given.rationale, rationale)? else { return Ok(None) };
    let can_share = store.rules_path(Audience::Team).is_ok();
    let shared = given.shared || (can_share && dialogue.confirm("Is it for the whole team?")?);
    let audience = if shared { Audience::Team } else { Audience::Personal };
    Rule::new(&title, verdict, scope, &rationale, audience).map(Some)
}

fn given_or<T: Clone>(
    given: &Option<T>,
    ask: impl FnOnce() -> Result<Option<T>>,
) -> Result<Option<T>> {
    given.clone().map_or_else(ask, |value| Ok(Some(value)))
}

fn read_verdict(answer: &str) -> Result<RuleVerdict, String> {
    let starts_so =
        |verdict: &&RuleVerdict| verdict.to_string().starts_with(&answer.to_lowercase());
    let verdict = RuleVerdict::VARIANTS.iter().find(starts_so);
    verdict.copied().ok_or_else(|| "Type accepted, expected or forbidden.".to_owned())
}

fn read_title(answer: &str) -> Result<String, String> {
    let has_words = answer.contains(char::is_alphanumeric);
    has_words.then(|| answer.to_owned()).ok_or_else(|| "A rule needs a title.".to_owned())
}

/// Shows the exact text, and writes it once that is confirmed. Tells whether it did.
fn offer(rule: &Rule, confirmed: bool, store: &Store, ui: &Ui) -> Result<bool> {
    let path = store.rules_path(rule.audience)?;
    ui.print(&plain(&format!("\n{}\n", rule.markdown())))?;
    let is_tracked = rule.audience == Audience::Personal && store.personal_rules_are_tracked();
    let question = if is_tracked {
        format!("Git tracks {}, so others will see this rule. Add it there?", path.display())
    } else {
        format!("Add this to {}?", path.display())
    };
    let agreed = match Dialogue::open(ui) {
        _ if confirmed && !is_tracked => true,
        Some(dialogue) => dialogue.confirm(&question)?,
        None if is_tracked => {
            let message = format!("the rule was not written: git tracks {}", path.display());
            return Err(Error::new("not_confirmed", message)
                .hint("confirm it on a terminal, pass --shared, or choose another rules_dir"));
        }
        None => {
            return Err(Error::new(
                "not_confirmed",
                "the rule was not written: nobody confirmed it",
            )
            .hint("pass --yes to write it as shown"));
        }
    };
    let written = agreed && store.add_rule(rule)?;
    ui.print(&plain(&match (agreed, written) {
        (false, _) => "Nothing was written.\n".to_owned(),
        (true, false) => format!("{} has this rule already.\n", path.display()),
        (true, true) => format!("Added to {}\n", path.display()),
    }))?;
    if written && rule.audience == Audience::Team {
        ui.hint("commit .git-review/rules.md to share this with the team");
    }
    Ok(written)
}
