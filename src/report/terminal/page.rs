//! Lines of a given width, in colour or not.

use owo_colors::{OwoColorize, Style as Paint};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::report::inert::{plain, without_commands};
use crate::report::{Style, WIDEST_PROSE, fold};

pub const NORMAL: Paint = Paint::new();
pub const BOLD: Paint = Paint::new().bold();
pub const DIM: Paint = Paint::new().dimmed();
pub const BAD: Paint = Paint::new().red().bold();
pub const RISKY: Paint = Paint::new().yellow().bold();
pub const GOOD: Paint = Paint::new().green().bold();
pub const NOTE: Paint = Paint::new().cyan().bold();
pub const GUTTER: Paint = Paint::new().blue().bold();

/// Below this nothing can be laid out, and lines are left to the terminal to fold.
const NARROWEST: usize = 20;

pub struct Page {
    text: String,
    color: bool,
    width: usize,
}

impl Page {
    pub fn new(style: &Style) -> Self {
        Self { text: String::new(), color: style.color, width: style.width.max(NARROWEST) }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn has_color(&self) -> bool {
        self.color
    }

    /// One line that is never folded, from pieces that are already inert.
    pub fn line(&mut self, pieces: &[(&str, Paint)]) {
        for &(text, paint) in pieces {
            if self.color && !text.trim().is_empty() {
                self.text += &text.style(paint).to_string();
            } else {
                self.text += text;
            }
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// An empty line, unless there is one already.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn text(&mut self, text: &str, paint: Paint) {
        self.labelled(("", NORMAL), text, paint);
    }

    /// Untrusted text after a label, folded to line up under its own start where there is room.
    pub fn labelled(&mut self, label: (&str, Paint), text: &str, paint: Paint) {
        let width = self.width.min(WIDEST_PROSE);
        let label_width = label.0.width();
        let hang = if label_width * 3 <= width { label_width } else { 4 };
        let text = plain(text.trim_end()).replace('\t', "    ");
        let margin = " ".repeat(hang);
        let lines = fold(&text, width.saturating_sub(label_width), width - hang);
        for (index, line) in lines.iter().enumerate() {
            self.line(&[if index == 0 { label } else { (&margin, NORMAL) }, (line, paint)]);
        }
    }

    /// Folding and joining can make a workflow command of pieces that were harmless apart.
    pub fn finish(self) -> String {
        without_commands(&self.text).into_owned()
    }
}

/// The start of `text`, ending in an ellipsis if it is wider than `width`.
pub fn clip(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
