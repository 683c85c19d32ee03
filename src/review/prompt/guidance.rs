//! Everything written that a change is judged by: packs, conventions, rules, a plan, the focus.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{clip, fence, language};
use crate::briefs::{Library, Material, Pack, Reviewer};
use crate::change::FileChange;
use crate::config::{BarLevel, Settings};
use crate::context::conventions::Conventions;
use crate::context::packs;
use crate::context::plan::{Document, WorkPlan};
use crate::error::Notice;
use crate::finding::Finding;
use crate::finding::quote::squeeze;
use crate::privacy::mask_text;
use crate::store::{Rule, RuleVerdict};
use crate::triage::ReviewPlan;

const ACCEPTED: &str =
    "Accepted rules\nWhat these allow is no problem here, whatever a pack or brief says.";

/// What it gives out is masked.
pub struct Guidance<'a> {
    pub settings: &'a Settings,
    pub library: Library,
    pub conventions: Conventions,
    pub rules: Vec<Rule>,
    pub work_plan: Option<WorkPlan>,
    pub focus: Option<String>,
}

impl Guidance<'_> {
    pub fn packs(&self, file: &FileChange) -> Vec<&Pack> {
        packs::for_file(&self.library, &self.settings.packs, file)
    }

    pub fn has_written_rules(&self, path: &str) -> bool {
        !self.conventions.for_path(path).is_empty()
            || self.rules.iter().any(|rule| rule.covers(path))
    }

    /// Whether some accepted rule has the finding in its scope.
    pub fn may_accept(&self, finding: &Finding) -> bool {
        self.rules.iter().any(|rule| rule.may_accept(finding))
    }

    /// Whether `rule` stands word for word in something that applies to `file`.
    pub fn has_rule(&self, file: &FileChange, rule: &str) -> bool {
        // Emphasis and wrapping are not words.
        let words = |text: &str| squeeze(&text.replace(['*', '`'], ""));
        let rule = words(rule.trim().trim_matches(['"', '“', '”']).trim_start_matches("- "));
        let holds = |text: &str| words(text).contains(&rule);
        let plan = self.work_plan.iter().flat_map(|plan| &plan.documents);
        !rule.is_empty()
            && (self
                .conventions
                .for_path(&file.path)
                .into_iter()
                .chain(plan)
                .any(|one| holds(&one.text))
                || self.rules.iter().any(|one| one.covers(&file.path) && holds(&one.text()))
                || self.packs(file).iter().any(|pack| holds(&pack.text))
                || self.library.reviewers.iter().any(|reviewer| holds(&reviewer.brief)))
    }

    /// Whether the rule that a finding quotes, if any, is still written for its file.
    pub fn still_has_rule(&self, finding: &Finding, plan: &ReviewPlan) -> bool {
        let mut file = plan.files.kept.iter().filter(|file| file.path == finding.path);
        finding.rule.as_ref().is_none_or(|rule| file.any(|file| self.has_rule(file, rule)))
    }

    /// What the user wants raised, for reviewers and validators alike.
    pub fn emphasis(&self) -> String {
        let mut text = match self.settings.bar_level {
            BarLevel::Mid => {
                "Raise whatever would help the author, clear improvements and nits included."
            }
            BarLevel::Senior => {
                "Raise what breaks, and what will clearly cost maintainers time. No nits."
            }
            BarLevel::Staff => "Raise what a staff engineer would ask to have changed: every real fault, small ones too, but no nits and no taste.",
            BarLevel::Principal => {
                "Raise only real defects and decisions that will be costly to undo."
            }
        }
        .to_owned();
        let muted = self.settings.categories.iter().filter(|(_, on)| !**on);
        let muted: Vec<String> = muted.map(|(category, _)| category.to_string()).collect();
        if !muted.is_empty() {
            let _ = write!(text, " Raise nothing in these categories: {}.", muted.join(", "));
        }
        if let Some(focus) = &self.focus {
            let _ = write!(
                text,
                "\nLook hardest at this, without passing over anything serious: {}",
                mask_text(focus)
            );
        }
        text + &language(self.settings)
    }

    /// The rules that allow something in these files, as a section, or nothing.
    pub fn accepted(&self, files: &[FileChange]) -> String {
        self.rules_section(ACCEPTED, files, |rule| rule.verdict == RuleVerdict::Accepted)
    }

    fn rules_section(
        &self,
        heading: &str,
        files: &[FileChange],
        is_wanted: impl Fn(&Rule) -> bool,
    ) -> String {
        let applies =
            |rule: &&Rule| is_wanted(rule) && files.iter().any(|file| rule.covers(&file.path));
        let texts: Vec<String> = self.rules.iter().filter(applies).map(Rule::text).collect();
        if texts.is_empty() {
            return String::new();
        }
        format!("# {heading}\n{}\n", fence(&mask_text(&texts.join("\n"))))
    }

    /// The sections that these reviewers need for these files, each kind within `budget` bytes.
    pub fn material(&self, reviewers: &[&Reviewer], files: &[FileChange], budget: usize) -> String {
        let wants = |kind| reviewers.iter().any(|reviewer| reviewer.reads.contains(&kind));
        let mut text = String::new();
        if wants(Material::Packs) {
            text += &self.packs_section(files, budget);
        }
        if wants(Material::Conventions) {
            text += &self.conventions_section(files, budget);
        }
        if wants(Material::Plan)
            && let Some(plan) = &self.work_plan
        {
            text += &plan_section(plan, budget);
        }
        text
    }

    fn conventions_section(&self, files: &[FileChange], budget: usize) -> String {
        let documents = self.documents_for(files.iter().map(|file| file.path.as_str()));
        let mut text = String::new();
        for (document, share) in shares(&documents, budget) {
            let scope = match document.path.rsplit_once('/') {
                Some((folder, _)) => format!("only to files beneath {folder}/"),
                None => "to every file".to_owned(),
            };
            let body = format!(
                "{}, which applies {scope}:\n\n{}",
                document.path,
                clip(&document.text, share)
            );
            let _ = writeln!(text, "# Conventions\n{}", fence(&body));
        }
        let heading =
            "Rules\nFlag each departure from an expected one, and each use of a forbidden one.";
        text + &self.rules_section(heading, files, |rule| rule.verdict != RuleVerdict::Accepted)
    }

    /// A pack that does not fit is left out whole, since packs only sharpen a review.
    fn packs_section(&self, files: &[FileChange], mut budget: usize) -> String {
        let packs = files.iter().flat_map(|file| self.packs(file));
        let packs: BTreeMap<&str, &str> = packs.map(|pack| (&*pack.name, &*pack.text)).collect();
        let mut text = String::new();
        for (name, entries) in packs {
            if let Some(left) = budget.checked_sub(entries.len()) {
                budget = left;
                let _ = writeln!(text, "# Pack `{name}`: known mistakes\n{}\n", entries.trim());
            }
        }
        text
    }

    fn documents_for<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Vec<&Document> {
        let documents = paths.flat_map(|path| self.conventions.for_path(path));
        let by_path: BTreeMap<&str, &Document> = documents.map(|one| (&*one.path, one)).collect();
        by_path.into_values().collect()
    }

    /// Names the conventions and plans that reviewers can be shown only the start of.
    pub fn shortened(&self, paths: &[&str], budget: usize) -> Option<Notice> {
        let mut sets: Vec<_> = paths.iter().map(|path| self.conventions.for_path(path)).collect();
        sets.extend(self.work_plan.iter().map(|plan| plan.documents.iter().collect()));
        let shares = sets.iter().flat_map(|documents| shares(documents, budget));
        let long = shares.filter(|(document, share)| document.text.len() > *share);
        let mut names: Vec<&str> = long.map(|(document, _)| document.path.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        let message =
            format!("too long for the model's window, so read only in part: {}", names.join(", "));
        (!names.is_empty()).then(|| Notice::new("material_shortened", message))
    }
}

fn plan_section(plan: &WorkPlan, budget: usize) -> String {
    let mut text = String::new();
    for (document, share) in shares(&plan.documents.iter().collect::<Vec<_>>(), budget) {
        let _ =
            writeln!(text, "{}:\n\n{}\n", document.path, clip(&mask_text(&document.text), share));
    }
    text += "The tasks to judge in `tasks`, by number:\n";
    for (number, task) in (1..).zip(&plan.tasks) {
        let _ = writeln!(text, "{number}. {}", task.title);
    }
    format!("# Plan\n{}\n", fence(&mask_text(&text)))
}

/// Each document with the bytes that it may take. What short ones leave goes to the long ones.
fn shares<'d>(documents: &[&'d Document], mut budget: usize) -> Vec<(&'d Document, usize)> {
    let mut shares: Vec<_> = documents.iter().map(|&document| (document, 0)).collect();
    let mut by_length: Vec<_> = shares.iter_mut().collect();
    by_length.sort_by_key(|(document, _)| document.text.len());
    for (left, (document, share)) in (1..=documents.len()).rev().zip(by_length) {
        *share = document.text.len().min(budget / left);
        budget -= *share;
    }
    shares
}
