//! Questions that are answered a line at a time, as in `git add --patch`.

use std::io::{self, BufRead, IsTerminal};

use owo_colors::{OwoColorize, Style as Paint};

use super::ui::Ui;
use crate::error::Result;
use crate::report::{Style, WIDEST_PROSE, fold, plain};

#[derive(Clone, Copy)]
pub struct Dialogue<'a> {
    pub ui: &'a Ui,
}

impl<'a> Dialogue<'a> {
    /// `None` when nobody is there. Nothing is redrawn, so the plainest terminal will do.
    pub fn open(ui: &'a Ui) -> Option<Self> {
        (io::stdin().is_terminal() && io::stdout().is_terminal()).then_some(Self { ui })
    }

    /// The trimmed answer, or `None` at the end of input.
    pub fn line(self, question: &str) -> Result<Option<String>> {
        let style = self.ui.stdout_style();
        let question = wrapped(question, "", &style);
        let question = painted(question.trim_end(), Paint::new().blue().bold(), &style);
        self.ui.print(&format!("{question} "))?;
        let mut answer = Vec::new();
        if io::stdin().lock().read_until(b'\n', &mut answer).unwrap_or(0) == 0 {
            self.ui.print("\n")?;
            return Ok(None);
        }
        Ok(Some(plain(String::from_utf8_lossy(&answer).trim()).into_owned()))
    }

    /// Asks until `read` accepts the answer. An empty answer stands for `default`.
    pub fn ask<T>(
        self,
        question: &str,
        default: &str,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        let shown = if default.is_empty() { String::new() } else { format!(" [{default}]") };
        while let Some(answer) = self.line(&format!("{question}{shown}:"))? {
            match read(if answer.is_empty() { default } else { &answer }) {
                Ok(value) => return Ok(Some(value)),
                Err(problem) => self.ui.print(&wrapped(&problem, "", &self.ui.stdout_style()))?,
            }
        }
        Ok(None)
    }

    /// Each choice with its meaning beside it.
    pub fn list_choices(self, choices: &[(&str, &str)]) -> Result<()> {
        let column = choices.iter().map(|(choice, _)| choice.len() + 2).max().unwrap_or(0);
        let row = |(choice, meaning): &(&str, &str)| {
            let meaning = wrapped(meaning, &" ".repeat(column), &self.ui.stdout_style());
            format!("{choice:column$}{}", meaning.trim_start())
        };
        self.ui.print(&choices.iter().map(row).collect::<String>())
    }

    /// Anything but a yes is a no.
    pub fn confirm(self, question: &str) -> Result<bool> {
        let answer = self.line(&format!("{question} [y/N]"))?.unwrap_or_default();
        Ok(matches!(answer.to_lowercase().as_str(), "y" | "yes"))
    }
}

/// Any text made safe to show, in colour if that is wanted.
pub fn painted(text: &str, paint: Paint, style: &Style) -> String {
    plain(text).style(if style.color { paint } else { Paint::new() }).to_string()
}

/// Any text made safe to show, as whole lines that fit.
pub fn wrapped(text: &str, indent: &str, style: &Style) -> String {
    let width = style.width.min(WIDEST_PROSE).saturating_sub(indent.len());
    let lines = fold(&plain(text.trim_end()), width, width);
    let lines = lines.iter().map(|line| format!("{indent}{line}").trim_end().to_owned() + "\n");
    // Folding can put a CI command at the start of a line.
    plain(&lines.collect::<String>()).into_owned()
}
