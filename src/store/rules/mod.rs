//! What the user or the team has settled about a repository's code, kept in `rules.md`.

mod parse;
mod scope;

use std::path::PathBuf;

use clap::ValueEnum;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};
use strum::{Display, EnumString, VariantArray};

pub use scope::RuleScope;

use super::user_file::{self, Damage};
use super::{Audience, Store, team_file};
use crate::change::Snapshot;
use crate::error::{Error, Notice, Result};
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

    /// Whether the finding is in this rule's scope. A validator decides if the rule really means it.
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
        for RulesFile { audience, name, bytes } in self.rules_files(policy)? {
            all.extend(Rule::all_in(&bytes, audience).map_err(|damage| damage.in_file(name))?);
        }
        Ok(all)
    }

    /// One for each rules file that has text and no rule, whose author thinks that it has some.
    pub fn rules_notices(&self, policy: &dyn Snapshot) -> Vec<Notice> {
        let has_no_rule = |file: &RulesFile| {
            self.rules_enabled
                && Rule::all_in(&file.bytes, file.audience).is_ok_and(|rules| rules.is_empty())
                && user_file::text(&file.bytes).is_ok_and(|text| has_prose(&text))
        };
        let notice = |file: RulesFile| {
            let message = format!(
                "{} has text but no rule, so reviews ignore it. A rule is a `###` heading with a \
                 line such as `- Verdict: forbidden` under it; `git review rules add` writes one",
                source(file.audience)
            );
            Notice::new("no_rules", message)
        };
        self.rules_files(policy).into_iter().flatten().filter(has_no_rule).map(notice).collect()
    }

    fn rules_files(&self, policy: &dyn Snapshot) -> Result<Vec<RulesFile>> {
        let mut files = Vec::new();
        if let Ok(path) = self.places.personal_rules() {
            // A change could edit a tracked file, and must not edit the rules that it is held to.
            let bytes = match self.places.tracked_name(&path) {
                Some(name) if name == TEAM_FILE => Vec::new(),
                Some(name) => team_file(policy, &name).unwrap_or_default(),
                None => user_file::read(&path)?,
            };
            let name = path.display().to_string();
            files.push(RulesFile { audience: Audience::Personal, name, bytes });
        }
        let bytes = team_file(policy, TEAM_FILE).unwrap_or_default();
        files.push(RulesFile { audience: Audience::Team, name: TEAM_FILE.to_owned(), bytes });
        Ok(files)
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

    /// Cuts the rule out of its file, and leaves all else as it is. Returns whether it was there.
    pub fn remove_rule(&self, rule: &Rule) -> Result<bool> {
        let mut was_there = false;
        user_file::edit(&self.rules_path(rule.audience)?, |text| {
            // `rule` is masked, and the spans have to be those of the file's own text.
            let masked = Rule::all_in(text.as_bytes(), rule.audience)?;
            let spans = parse::rules_with_spans(text, rule.audience)?;
            let found = masked.iter().zip(spans).find(|(other, _)| *other == rule);
            let Some((_, (_, span))) = found else { return Ok(text.to_owned()) };
            was_there = true;
            let (above, below) = (&text[..span.start], &text[span.end..]);
            Ok(match below.trim_start_matches(['\r', '\n']) {
                "" => user_file::appended(above.trim_end(), ""),
                below => [above, below].concat(),
            })
        })?;
        Ok(was_there)
    }
}

struct RulesFile {
    audience: Audience,
    /// For an error.
    name: String,
    bytes: Vec<u8>,
}

/// Whether there is more than a title, comments and fenced examples.
fn has_prose(markdown: &str) -> bool {
    let mut is_prose = true;
    Parser::new(markdown).any(|event| {
        match event {
            Event::Start(Tag::Heading { level: HeadingLevel::H1, .. } | Tag::CodeBlock(_)) => {
                is_prose = false;
            }
            Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock) => is_prose = true,
            Event::Text(_) | Event::Code(_) => return is_prose,
            _ => {}
        }
        false
    })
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
