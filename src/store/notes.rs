//! A review written down for the user to keep, as `<date>-<branch>.md` beside the rules.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::places::slug;
use super::{LastReview, Rule, Store, user_file};
use crate::change::Scope;
use crate::context::markdown::verbatim_blocks;
use crate::error::Result;
use crate::finding::Finding;
use crate::privacy::mask_text;

const VERSION_MARK: &str = "<!-- git-review note, version 1 -->";
const CODE_LEFT_OUT: &str = "[code left out]";

/// A shorter line, such as `else:`, is as likely to be a word of the prose, and gives nothing away.
const MIN_CODE_BYTES: usize = 8;

static URL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?i-u:\b(?:[a-z][a-z0-9+.-]*://|www\.|git@))[^\s<>"'`]*[^\s<>"'`.,;:!?)\]]"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub struct Note<'a> {
    pub scope: &'a Scope,
    pub complete: bool,
    pub focus: Option<&'a str>,
    pub summary: &'a str,
    pub findings: &'a [Finding],
    pub hunches: &'a [Finding],
    pub opened: Vec<Opened>,
    pub rules_added: Vec<Rule>,
}

/// A finding that the user looked at.
#[derive(Clone, Debug, Default)]
pub struct Opened {
    pub finding: Finding,
    /// The last draft of a comment on it.
    pub draft: Option<String>,
    pub dismissed: bool,
}

impl<'a> Note<'a> {
    pub fn of(review: &'a LastReview) -> Self {
        Self {
            scope: &review.scope,
            complete: review.complete,
            focus: review.focus.as_deref(),
            summary: &review.summary,
            findings: &review.findings,
            hunches: &review.hunches,
            opened: Vec::new(),
            rules_added: Vec::new(),
        }
    }

    pub fn markdown(&self, with_code: bool) -> String {
        let all = self.findings.iter().chain(self.hunches);
        let mut text = format!("# Review of {}\n\n{VERSION_MARK}\n\n", self.scope.label);
        let facts = [
            ("Base", self.scope.base.as_deref()),
            ("Head", self.scope.head.as_deref()),
            ("Focus", self.focus),
            ("Summary", Some(self.summary)),
            ("Incomplete", (!self.complete).then_some("part of the change was not reviewed")),
        ];
        for (label, value) in facts {
            text.extend(value.map(|value| format!("- {label}: {}\n", prose(value, with_code))));
        }
        let listed = (1..).zip(all.clone()).map(|(number, finding)| {
            let Finding { severity, category, title, id, .. } = finding;
            let title = prose(title, with_code);
            let hunch = if number > self.findings.len() { ", hunch" } else { "" };
            format!(
                "{number}. {title} ({severity}, {category}{hunch}; {}; {id})\n",
                finding.place()
            )
        });
        text += &section("Findings", listed.collect());
        let opened = self.opened.iter().map(|opened| opened.markdown(with_code));
        text += &section("Opened", opened.collect::<Vec<_>>().join("\n"));
        let rules: Vec<String> = self.rules_added.iter().map(Rule::markdown).collect();
        text += &section("Rules added", rules.join("\n"));
        if with_code { text } else { without_code(text, all) }
    }
}

impl Opened {
    fn markdown(&self, with_code: bool) -> String {
        let finding = &self.finding;
        let dismissed = if self.dismissed { ", dismissed" } else { "" };
        let code = finding.excerpt.lines.join("\n");
        let fence = "`".repeat((3..).find(|n| !code.contains(&"`".repeat(*n))).unwrap_or(3));
        let paragraphs = [
            Some(format!(
                "### {} ({}{dismissed})",
                prose(&finding.title, with_code),
                finding.place()
            )),
            (with_code && !code.is_empty()).then(|| format!("{fence}\n{code}\n{fence}")),
            Some(prose(&finding.problem, with_code)),
            (!finding.fix.is_empty()).then(|| format!("Fix: {}", prose(&finding.fix, with_code))),
            self.draft
                .as_ref()
                .map(|draft| format!("Draft comment:\n\n{}", prose(draft, with_code))),
        ];
        paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n\n") + "\n"
    }
}

fn section(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("\n## {title}\n\n{body}") }
}

/// A model's prose, with or without the code that it has put in fences.
fn prose(text: &str, with_code: bool) -> String {
    if with_code {
        return text.to_owned();
    }
    // Models also open and close fences in the middle of a line.
    let parts = text.lines().flat_map(|line| match line.find("```") {
        Some(at) if !line[..at].trim().is_empty() => vec![&line[..at], &line[at..]],
        _ => vec![line],
    });
    let mut lines: Vec<&str> = parts.collect();
    for block in verbatim_blocks(lines.clone()).into_iter().rev() {
        lines.splice(block.lines, [CODE_LEFT_OUT]);
    }
    let shown =
        lines.into_iter().map(|line| if line.contains("```") { CODE_LEFT_OUT } else { line });
    shown.collect::<Vec<_>>().join("\n")
}

/// Models repeat the code outside fences too.
fn without_code<'a>(text: String, findings: impl Iterator<Item = &'a Finding>) -> String {
    let code = findings.flat_map(|finding| {
        let replacement = finding.replacement.iter().flat_map(|code| code.lines());
        let around = finding.excerpt.lines.iter().map(String::as_str);
        finding.quote.lines().chain(replacement).chain(around).map(str::trim)
    });
    code.filter(|line| line.len() >= MIN_CODE_BYTES)
        .fold(text, |text, line| text.replace(line, CODE_LEFT_OUT))
}

fn redacted(text: &str) -> String {
    URL.replace_all(&mask_text(text), "[URL]").into_owned()
}

impl Store {
    /// Writes a note under a name of its own, unless today has that very note already.
    pub fn save_note(&self, branch: Option<&str>, text: &str) -> Result<PathBuf> {
        let text = if self.redact_notes { redacted(text) } else { text.to_owned() };
        let folder = self.places.notes()?;
        let stem = slug(&format!("{}-{}", super::today(), branch.unwrap_or("no-branch")));
        let mut number = 0;
        loop {
            number += 1;
            let suffix = if number == 1 { String::new() } else { format!("-{number}") };
            let path = folder.join(format!("{stem}{suffix}.md"));
            if path.symlink_metadata().is_err() && self.places.tracked_name(&path).is_none() {
                self.places.prepare_personal(&path)?;
                // Another run may have taken the name since.
                let ours = |old: &str| if old.is_empty() { text.clone() } else { old.to_owned() };
                user_file::edit(&path, |old| Ok(ours(old)))?;
            }
            if std::fs::read(&path).is_ok_and(|saved| saved == text.as_bytes()) {
                return Ok(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::History;

    fn review() -> LastReview {
        let stored: serde_json::Value =
            serde_json::from_str(include_str!("../../tests/fixtures/history-v1.json")).unwrap();
        serde_json::from_value::<History>(stored["history"].clone()).unwrap().last.unwrap()
    }

    fn note<'a>(review: &'a LastReview, draft: &str) -> Note<'a> {
        let finding = review.findings[0].clone();
        let opened = Opened { finding, draft: Some(draft.into()), dismissed: true };
        Note { opened: vec![opened], ..Note::of(review) }
    }

    #[test]
    fn writes_the_first_format() {
        let text = note(&review(), "Could we divide by the count?").markdown(true);
        assert_eq!(text, include_str!("../../tests/fixtures/note-v1.md"));
    }

    #[test]
    fn code_can_be_kept_out_of_the_prose_too() {
        let draft = "See `return total / (len(items) - 1)`.\n```py\nother(items)\n```\nThanks.";
        let text = note(&review(), draft).markdown(false);
        assert!(!text.contains("items)"), "{text}");
        assert!(text.ends_with("See `[code left out]`.\n[code left out]\nThanks.\n"), "{text}");
    }

    #[test]
    fn no_form_of_fence_lets_code_into_a_note() {
        for fenced in
            ["````\n```\nCODE\n```\n````", "Try: ```py\n## a\nCODE```", "~~~\nCODE", "a ```CODE```"]
        {
            assert!(!prose(fenced, false).contains("CODE"), "{fenced}");
        }
    }

    #[test]
    fn urls_are_redacted_up_to_the_punctuation_after_them() {
        let text = "(see https://wiki.example/a?b=c), www.example.org or git@example.org:a/b.git.";
        assert_eq!(redacted(text), "(see [URL]), [URL] or [URL].");
    }

    #[test]
    fn an_earlier_note_is_never_overwritten_nor_repeated() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::in_home(home.path());
        let save = |text| store.save_note(Some("../fix/a b"), text).unwrap();
        let (first, second) = (save("one"), save("two"));
        assert!(second.to_str().unwrap().ends_with("-fix-a-b-2.md"), "{second:?}");
        assert_eq!(save("one"), first);
        assert_eq!(std::fs::read_to_string(first).unwrap(), "one");
    }
}
