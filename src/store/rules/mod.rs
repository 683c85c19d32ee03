//! What the user or the team has settled about a repository's code, kept in `rules.md`.

mod parse;
mod scope;

use std::path::PathBuf;

use clap::ValueEnum;
use strum::{Display, EnumString, VariantArray};

pub use scope::RuleScope;

use super::user_file::{self, Damage};
use super::{Audience, Store, team_file};
use crate::change::Snapshot;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::privacy::mask_text;

const TEAM_FILE: &str = ".git-review/rules.md";
const HEADER: &str = "# Review rules\n\n<!-- git-review rules, version 1 -->\n";

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub title: String,
    pub verdict: RuleVerdict,
    pub scope: RuleScope,
    pub rationale: String,
    pub added: Option<String>,
    pub audience: Audience,
    /// The name of its file for a prompt or a report, which tells nothing about this machine.
    pub source: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray, ValueEnum)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum RuleVerdict {
    /// Findings that match are dropped
    Accepted,
    /// Departures are flagged
    Expected,
    /// Each use is flagged
    Forbidden,
}

impl Rule {
    /// A rule made today, its text masked and tidied just as it will be written.
    pub fn new(
        title: &str,
        verdict: RuleVerdict,
        scope: RuleScope,
        rationale: &str,
        audience: Audience,
    ) -> Result<Self> {
        let one_line = |text| mask_text(text).split_whitespace().collect::<Vec<_>>().join(" ");
        let rule = Self {
            title: one_line(title),
            verdict,
            scope,
            rationale: one_line(rationale),
            added: Some(super::today()),
            audience,
            source: source(audience).to_owned(),
        };
        let read_back = parse::rules(&rule.markdown(), audience).map(|mut rules| rules.pop());
        match read_back {
            Ok(Some(read)) => Ok(read),
            _ => Err(Error::new("bad_rule", "a rule needs a title in plain words")
                .hint("say what the rule is about, such as \"Tests may use unwrap\"")),
        }
    }

    /// The rules in the bytes of a `rules.md`, masked.
    pub fn all_in(file: &[u8], audience: Audience) -> Result<Vec<Self>, Damage> {
        match user_file::text(file)? {
            text if text.is_empty() => Ok(Vec::new()),
            text => parse::rules(&mask_text(&text), audience),
        }
    }

    pub fn covers(&self, path: &str) -> bool {
        self.scope.covers(path)
    }

    /// Whether it could drop the finding. If it does is a question of meaning, for a validator.
    pub fn may_accept(&self, finding: &Finding) -> bool {
        self.verdict == RuleVerdict::Accepted
            && self.covers(&finding.path)
            && self.scope.covers_category(finding.category)
    }

    /// For a prompt. It leaves out the date, which must not cost a new review.
    pub fn text(&self) -> String {
        let scope = self.scope.to_string();
        let mut text = format!("### {}\n- Verdict: {}\n", self.title, self.verdict);
        for (label, value) in [("Scope", &scope), ("Rationale", &self.rationale)] {
            if !value.is_empty() {
                text += &format!("- {label}: {value}\n");
            }
        }
        text
    }

    /// As it is written to `rules.md`.
    pub fn markdown(&self) -> String {
        let added = self.added.as_ref().map(|date| format!("- Added: {date}\n"));
        self.text() + &added.unwrap_or_default()
    }
}

impl Store {
    /// The rules that a review follows.
    pub fn rules(&self, policy: &dyn Snapshot) -> Result<Vec<Rule>> {
        if self.rules_enabled { self.written_rules(policy) } else { Ok(Vec::new()) }
    }

    /// The user's own and then the team's, whether or not rules are switched on.
    pub fn written_rules(&self, policy: &dyn Snapshot) -> Result<Vec<Rule>> {
        let mut all = Vec::new();
        if let Ok(path) = self.places.personal_rules() {
            // A change could edit a tracked file, and must not edit the rules that it is held to.
            let bytes = match self.places.tracked_name(&path) {
                Some(name) if name == TEAM_FILE => Vec::new(),
                Some(name) => team_file(policy, &name).unwrap_or_default(),
                None => user_file::read(&path)?,
            };
            all = Rule::all_in(&bytes, Audience::Personal)
                .map_err(|it| it.in_file(path.display()))?;
        }
        let team = Rule::all_in(&team_file(policy, TEAM_FILE).unwrap_or_default(), Audience::Team);
        all.extend(team.map_err(|damage| damage.in_file(TEAM_FILE))?);
        Ok(all)
    }

    pub fn rules_path(&self, audience: Audience) -> Result<PathBuf> {
        match audience {
            Audience::Personal => self.places.personal_rules(),
            Audience::Team => self.places.team(TEAM_FILE),
        }
    }

    /// Whether `rules_dir` puts the personal rules in a file that git tracks.
    pub fn personal_rules_are_tracked(&self) -> bool {
        self.places.personal_rules().is_ok_and(|path| self.places.tracked_name(&path).is_some())
    }

    /// Appends the rule, unless its file has it already. Returns whether it did.
    pub fn add_rule(&self, rule: &Rule) -> Result<bool> {
        let path = self.rules_path(rule.audience)?;
        if rule.audience == Audience::Personal {
            self.places.prepare_personal(&path)?;
        }
        let mut is_new = false;
        user_file::edit(&path, |text| {
            let text = if text.trim().is_empty() { HEADER } else { text };
            is_new = !has(text, rule)?;
            let addition = format!("\n{}", rule.markdown());
            Ok(if is_new { user_file::appended(text, &addition) } else { text.to_owned() })
        })?;
        Ok(is_new)
    }
}

fn has(text: &str, rule: &Rule) -> Result<bool, Damage> {
    let rules = parse::rules(&user_file::text(text.as_bytes())?, rule.audience)?;
    Ok(rules.iter().any(|other| other.text() == rule.text()))
}

fn source(audience: Audience) -> &'static str {
    match audience {
        Audience::Personal => "personal rules.md",
        Audience::Team => TEAM_FILE,
    }
}
