//! The one door to the terminal: results go to stdout, everything else to stderr.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;

use clap::ColorChoice;
use owo_colors::{OwoColorize, Style as Paint};
use terminal_size::{Height, Width, terminal_size_of};

use super::args::DisplayArgs;
use crate::environment::Environment;
use crate::error::{Error, Notice, Result};
use crate::report::{Style, WIDEST_PROSE, fold, plain};

/// For output that no terminal gives a width to.
const DEFAULT_WIDTH: usize = 100;

#[derive(Clone, Debug)]
pub struct Ui {
    pub quiet: bool,
    pub verbose: bool,
    color: ColorChoice,
    is_dumb: bool,
    is_ci: bool,
    columns: Option<usize>,
}

impl Ui {
    pub fn new(args: &DisplayArgs, env: &Environment) -> Self {
        let is_dumb = env.var("TERM") == Some("dumb");
        let color = match args.color {
            ColorChoice::Auto if env.var("NO_COLOR").is_some() || is_dumb => ColorChoice::Never,
            ColorChoice::Auto if env.is_on("CLICOLOR_FORCE") => ColorChoice::Always,
            choice => choice,
        };
        let columns = env.var("COLUMNS").and_then(|text| text.parse().ok()).filter(|&n| n > 0);
        Self {
            quiet: args.quiet,
            verbose: args.verbose,
            color,
            is_dumb,
            is_ci: env.is_ci(),
            columns,
        }
    }

    pub fn stdout_style(&self) -> Style {
        self.style(io::stdout().is_terminal(), terminal_size_of(io::stdout()))
    }

    pub fn stderr_style(&self) -> Style {
        self.style(io::stderr().is_terminal(), terminal_size_of(io::stderr()))
    }

    pub fn file_style(&self) -> Style {
        self.style(false, None)
    }

    fn style(&self, is_terminal: bool, size: Option<(Width, Height)>) -> Style {
        Style {
            color: self.color == ColorChoice::Always
                || (self.color == ColorChoice::Auto && is_terminal),
            width: size.map(|(width, _)| width.0.into()).or(self.columns).unwrap_or(DEFAULT_WIDTH),
            verbose: self.verbose,
            quiet: self.quiet,
        }
    }

    /// Whether stderr can show something that redraws itself.
    pub fn can_animate(&self) -> bool {
        io::stderr().is_terminal() && !self.is_dumb
    }

    /// Whether both streams end up in one place, as on a terminal or after `2>&1`.
    pub fn has_one_stream(&self) -> bool {
        let identity = |stream: BorrowedFd| {
            let metadata = File::from(stream.try_clone_to_owned().ok()?).metadata().ok()?;
            Some((metadata.dev(), metadata.ino()))
        };
        identity(io::stdout().as_fd()).is_some_and(|it| Some(it) == identity(io::stderr().as_fd()))
    }

    /// Whether a person is there to answer a question.
    pub fn can_ask(&self) -> bool {
        io::stdin().is_terminal() && io::stdout().is_terminal() && self.can_animate() && !self.is_ci
    }

    /// Writes a result, which must already be safe to show. A closed pipe is no error.
    pub fn print(&self, text: &str) -> Result<()> {
        self.print_bytes(text.as_bytes())
    }

    pub fn print_bytes(&self, bytes: &[u8]) -> Result<()> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::new("output", format!("cannot write to standard output: {error}")))
            }
            _ => Ok(()),
        }
    }

    /// Writes text that is already safe to show to stderr, where a failure cannot be reported.
    pub fn print_aside(&self, text: &str) {
        let _ = io::stderr().lock().write_all(text.as_bytes());
    }

    /// One line about what is happening.
    pub fn status(&self, message: &str) {
        if !self.quiet {
            self.print_aside(&format!("{}\n", self.folded_aside(message, 0, "  ")));
        }
    }

    /// Prose for stderr, made safe, to follow a label of `used` columns. Each later line starts
    /// with `indent`. In a log, which has no width, it is not folded and so stays easy to search.
    pub fn folded_aside(&self, text: &str, used: usize, indent: &str) -> String {
        let has_width = io::stderr().is_terminal() || self.columns.is_some();
        let width =
            if has_width { self.stderr_style().width.min(WIDEST_PROSE) } else { usize::MAX };
        let (first, rest) = (width.saturating_sub(used), width.saturating_sub(indent.len()));
        plain(&fold(&plain(text), first, rest).join(&format!("\n{indent}"))).into_owned()
    }

    pub fn hint(&self, message: &str) {
        if !self.quiet {
            self.labelled("hint", Paint::new().cyan(), message);
        }
    }

    pub fn warn(&self, message: &str) {
        self.labelled("warning", Paint::new().yellow(), message);
    }

    pub fn notices(&self, notices: &[Notice]) {
        for notice in notices {
            self.warn(&notice.message);
        }
    }

    pub fn error(&self, error: &Error) {
        self.labelled("error", Paint::new().red(), &error.message);
        if let Some(hint) = &error.hint {
            self.labelled("hint", Paint::new().cyan(), hint);
        }
    }

    /// The message's own later lines get a bar, so that none can be one that a CI system obeys.
    fn labelled(&self, label: &str, paint: Paint, message: &str) {
        let paint = if self.stderr_style().color { paint.bold() } else { Paint::new() };
        let folded = |line| self.folded_aside(line, label.len() + 2, "  ");
        let lines: Vec<String> = message.trim_end().lines().map(folded).collect();
        self.print_aside(&format!("{}: {}\n", label.style(paint), lines.join("\n  | ")));
    }
}
