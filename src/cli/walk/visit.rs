//! One finding on the screen, and what the user does with it.

use owo_colors::Style as Paint;

use super::Walk;
use crate::cli::dialogue::{Dialogue, painted, wrapped};
use crate::cli::{rules, show};
use crate::config::Tone;
use crate::error::Result;
use crate::privacy::mask_text;
use crate::review::conversation::{Topic, plain_draft};
use crate::store::Audience;

const PROMPT: &str = "[n]ext, [w]hy, d[r]aft, [d]ismiss, [m]ake a rule, [q]uit, [?]";
const HELP: [(&str, &str); 9] = [
    ("n, Enter", "the next finding"),
    ("p", "the previous finding"),
    ("l", "back to the list"),
    ("w [question]", "ask why it matters, or anything else about it"),
    (
        "r [wish]",
        "draft a comment, or redraft it: `r blunt`, `r warm`, `r instructive`, `r shorter`",
    ),
    ("d [reason]", "dismiss it, so that reviews leave it out"),
    ("u", "undo your dismissal"),
    ("m", "make a rule, which settles all findings of its kind"),
    ("q", "quit"),
];

/// Where to go from a finding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WalkMove {
    Next,
    Previous,
    List,
    Quit,
}

impl Walk<'_> {
    /// Shows a finding and its draft. `position` is its place among those selected.
    pub(super) fn open(&mut self, index: usize, position: &str) -> Result<()> {
        let style = self.ui.stdout_style();
        let rule = format!("── Finding {}{position} ", index + 1);
        let rule = format!("{rule:─<width$}", width = style.width.min(100));
        self.ui.print(&format!("\n{}\n", painted(&rule, Paint::new().dimmed(), &style)))?;
        self.ui.print(&show::in_full(
            &self.items[index],
            &self.dismissals,
            &self.folder,
            &style,
        ))?;
        let mut draft = self.drafts.get(&index).cloned().flatten();
        if draft.is_none() && self.drafts_at_once && !self.is_dismissed(index) {
            draft = Some(self.first_draft(index));
        }
        self.show_draft(index, draft)
    }

    /// Takes commands until one of them moves on.
    pub(super) fn visit(&mut self, index: usize, dialogue: Dialogue) -> Result<WalkMove> {
        loop {
            self.ui.print("\n")?;
            let Some(line) = dialogue.line(PROMPT)? else { return Ok(WalkMove::Quit) };
            let (word, rest) = line.split_once(' ').unwrap_or((&line, ""));
            let rest = Some(rest.trim()).filter(|rest| !rest.is_empty());
            let done = match word.to_lowercase().as_str() {
                "" | "n" | "next" => return Ok(WalkMove::Next),
                "p" | "previous" => return Ok(WalkMove::Previous),
                "l" | "list" => return Ok(WalkMove::List),
                "q" | "quit" => return Ok(WalkMove::Quit),
                "w" => self.why(index, rest),
                "why" | "why?" => self.why(index, rest.and(Some(&line))),
                "r" | "draft" | "redraft" => self.redraft(index, rest),
                "d" | "dismiss" => self.dismiss(index, rest, dialogue),
                "u" | "undo" => self.undo(index),
                "m" | "make" | "rule" => self.make_rule(index, dialogue),
                _ => dialogue.list_choices(&HELP),
            };
            // A file that cannot be written should not cost the user the drafts so far.
            done.unwrap_or_else(|error| self.ui.error(&error));
        }
    }

    fn first_draft(&self, index: usize) -> String {
        let item = &self.items[index];
        let draft = self.advisor.ask(item, Topic::Draft { tone: self.tone });
        draft.unwrap_or_else(|| plain_draft(item, self.tone))
    }

    fn show_draft(&mut self, index: usize, draft: Option<String>) -> Result<()> {
        if let Some(draft) = &draft {
            self.say("Draft comment", draft)?;
        }
        self.drafts.insert(index, draft);
        Ok(())
    }

    fn say(&self, title: &str, text: &str) -> Result<()> {
        let style = self.ui.stdout_style();
        let title = painted(&format!("{title}:"), Paint::new().bold(), &style);
        self.ui.print(&format!("\n{title}\n{}", wrapped(text, "  ", &style)))
    }

    fn tell(&self, text: &str) -> Result<()> {
        self.ui.print(&wrapped(text, "", &self.ui.stdout_style()))
    }

    fn why(&self, index: usize, question: Option<&str>) -> Result<()> {
        let item = &self.items[index];
        let finding = &item.finding;
        let mut answer = None;
        if self.advisor.can_discuss(finding) {
            let code = self.advisor.code_around(finding, self.review);
            answer = self.advisor.ask(item, Topic::Why { question, code: code.as_deref() });
        }
        match answer {
            Some(answer) => self.say("Why", &answer),
            None => {
                let known = [finding.problem.as_str(), &finding.reasoning].join("\n");
                self.say("No model answered, but the review said", &known)
            }
        }
    }

    /// A wish that names a tone sets it for the rest of the walk.
    fn redraft(&mut self, index: usize, wish: Option<&str>) -> Result<()> {
        const TONES: [Tone; 3] = [Tone::Warm, Tone::Instructive, Tone::Blunt];
        let is_named =
            |tone: &Tone| wish.is_some_and(|it| it.eq_ignore_ascii_case(&tone.to_string()));
        let tone = TONES.into_iter().find(is_named);
        self.tone = tone.unwrap_or(self.tone);
        let item = &self.items[index];
        let draft = match self.drafts.get(&index).and_then(Option::as_deref) {
            Some(draft) if tone.is_none() => {
                self.advisor.ask(item, Topic::Redraft { tone: self.tone, draft, wish })
            }
            _ => Some(self.first_draft(index)),
        };
        if draft.is_none() {
            return self.tell(
                "With no model, only the tone can change: r warm, r instructive or r blunt.",
            );
        }
        self.show_draft(index, draft)
    }

    fn dismiss(&mut self, index: usize, reason: Option<&str>, dialogue: Dialogue) -> Result<()> {
        let reason = match reason {
            Some(reason) => Some(reason.to_owned()),
            None => dialogue.line("Reason (optional):")?,
        };
        let Some(reason) = reason else { return self.tell("Nothing was dismissed.") };
        let reason = Some(mask_text(&reason)).filter(|reason| !reason.is_empty());
        let finding = &self.items[index].finding;
        self.store.dismiss(&[finding], reason.as_deref(), Audience::Personal)?;
        let id = &finding.id;
        self.tell(&format!(
            "Dismissed {id}. For the team too: `git review dismiss --shared {id}`"
        ))?;
        self.read_dismissals()
    }

    fn undo(&mut self, index: usize) -> Result<()> {
        let id = self.items[index].finding.id.clone();
        self.store.undismiss(&[&id], Audience::Personal)?;
        self.read_dismissals()?;
        self.tell(&if self.is_dismissed(index) {
            format!("The team has dismissed it. To undo that: `git review dismiss --undo {id}`")
        } else {
            format!("Reviews will report {id}.")
        })
    }

    fn make_rule(&mut self, index: usize, dialogue: Dialogue) -> Result<()> {
        if !self.settings.rules_enabled {
            return self.tell("Reviews would ignore a rule, because rules_enabled is false.");
        }
        let finding = &self.items[index].finding;
        self.rules_added.extend(rules::add_about(finding, self.store, dialogue)?);
        Ok(())
    }
}
