//! `git review rules`: lists the rules, adds one once its exact text is agreed, and removes one.

use clap::Subcommand;
use strum::VariantArray;

use super::dialogue::Dialogue;
use super::ui::Ui;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::phrase::some_shown;
use crate::report::inert::one_line;
use crate::report::plain;
use crate::run::Workspace;
use crate::store::{Audience, Rule, RuleScope, RuleVerdict, Store};

const SHARE: &str = "commit .git-review/rules.md to share this with the team";
const VERDICTS: [(&str, &str); 3] = [
    ("accepted", "this is fine here: findings that match are dropped"),
    ("expected", "this is how it is done here: departures are flagged"),
    ("forbidden", "this is never done here: each use is flagged"),
];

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
    /// Remove a rule
    Remove(RemoveArgs),
}

#[derive(Debug, clap::Args)]
struct RemoveArgs {
    /// The rule's title, or a part of it
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    title: String,
    /// The team's rule, even if you have one with the same title
    #[arg(long)]
    shared: bool,
    /// Do not ask when only a part of the title is given
    #[arg(short, long)]
    yes: bool,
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
        None | Some(Action::List) => {
            ui.notices(&store.rules_notices(&*workspace.policy));
            list(&rules, &store, ui)?;
        }
        Some(Action::Remove(args)) => remove(args, &rules, &store, ui)?,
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
    if let Some(rule) = rule {
        offer(&rule, args.yes, store, ui)?;
    }
    Ok(())
}

/// Prints the rule as it goes, so that a mistake can be undone.
fn remove(args: &RemoveArgs, rules: &[Rule], store: &Store, ui: &Ui) -> Result<()> {
    let (named, is_exact) = named_rules(args, rules)?;
    let needs_no_question = args.yes || is_exact && named.len() == 1;
    for rule in named {
        let path = store.rules_path(rule.audience)?.display().to_string();
        let question = format!("Remove this from {path}?");
        let is_removed =
            agreed(rule, &question, needs_no_question, store, ui)? && store.remove_rule(rule)?;
        if !is_removed {
            ui.print("Nothing was removed.\n")?;
            continue;
        }
        ui.print(&plain(&format!("Removed from {path}\n")))?;
        if rule.audience == Audience::Team {
            ui.hint(SHARE);
        }
    }
    Ok(())
}

/// The rules of one file that have the title meant, and whether all of that was typed.
fn named_rules<'a>(args: &RemoveArgs, rules: &'a [Rule]) -> Result<(Vec<&'a Rule>, bool)> {
    let typed = one_line(args.title.trim_start_matches('#')).to_lowercase();
    let title = |rule: &Rule| rule.title.to_lowercase();
    let candidates = rules.iter().filter(|rule| !args.shared || rule.audience == Audience::Team);
    let is_exact = candidates.clone().any(|rule| title(rule) == typed);
    let is_named =
        |rule: &&Rule| if is_exact { title(rule) == typed } else { title(rule).contains(&typed) };
    let mut named: Vec<&Rule> = candidates.filter(is_named).collect();
    let Some(&first) = named.first() else {
        let whose = if args.shared { " of the team's" } else { "" };
        let message = format!("no rule{whose} has `{}` in its title", args.title);
        return Err(Error::new("unknown_rule", message).hint("`git review rules` lists them"));
    };
    if named.iter().any(|rule| title(rule) != title(first)) {
        let titles: Vec<&str> = named.iter().map(|rule| rule.title.as_str()).collect();
        let titles = some_shown(&titles, 5, |title| format!("\"{title}\""));
        let message = format!("`{}` is in several titles: {titles}", args.title);
        return Err(Error::new("ambiguous_rule", message).hint("give the whole title"));
    }
    named.retain(|rule| rule.audience == first.audience);
    Ok((named, is_exact))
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
        dialogue.list_choices(&VERDICTS)?;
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
    if has_words { Ok(answer.to_owned()) } else { Err("A rule needs a title.".to_owned()) }
}

/// Shows the exact text, and writes it once that is confirmed. Tells whether it did.
fn offer(rule: &Rule, confirmed: bool, store: &Store, ui: &Ui) -> Result<bool> {
    let path = store.rules_path(rule.audience)?.display().to_string();
    let agreed = agreed(rule, &format!("Add this to {path}?"), confirmed, store, ui)?;
    let written = agreed && store.add_rule(rule)?;
    ui.print(&plain(&match (agreed, written) {
        (false, _) => "Nothing was written.\n".to_owned(),
        (true, false) => format!("{path} has this rule already.\n"),
        (true, true) => format!("Added to {path}\n"),
    }))?;
    if written && rule.audience == Audience::Team {
        ui.hint(SHARE);
    }
    Ok(written)
}

/// Shows the rule and asks, unless `confirmed`. A personal file that git tracks is always asked about.
fn agreed(rule: &Rule, question: &str, confirmed: bool, store: &Store, ui: &Ui) -> Result<bool> {
    ui.print(&plain(&format!("\n{}\n", rule.markdown())))?;
    let is_tracked = rule.audience == Audience::Personal && store.personal_rules_are_tracked();
    if confirmed && !is_tracked {
        return Ok(true);
    }
    let refused =
        |cause: &str| Error::new("not_confirmed", format!("nothing was changed: {cause}"));
    match Dialogue::open(ui) {
        Some(dialogue) if is_tracked => {
            dialogue.confirm(&format!("Git tracks your rules, so others will see this. {question}"))
        }
        Some(dialogue) => dialogue.confirm(question),
        None if is_tracked => {
            Err(refused(&format!("git tracks {}", store.rules_path(rule.audience)?.display()))
                .hint("confirm it on a terminal, pass --shared, or choose another rules_dir"))
        }
        None => {
            Err(refused("there is no terminal to confirm it on").hint("pass --yes to go ahead"))
        }
    }
}
