//! Draws rows of progress on a terminal, in place.

use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::work::{JobCounts, ProgressRow, WorkCounts};
use crate::report::Style;

const MOST_FILE_ROWS: usize = 8;
/// The columns of a row's margin, gaps and note.
const AROUND_LABEL: usize = 14;

#[derive(Default)]
pub struct Bars {
    screen: MultiProgress,
    bars: Vec<ProgressBar>,
}

impl Bars {
    pub fn draw(&mut self, work: &WorkCounts, footer: Option<String>, style: &Style) {
        // Rows that scroll off the top cannot be cleared again.
        let height = terminal_size::terminal_size_of(std::io::stderr()).map_or(24, |size| size.1.0);
        let mut rows = work.rows(usize::from(height).saturating_sub(6).min(MOST_FILE_ROWS));
        rows.extend(footer.map(ProgressRow::text));
        let bar_width = (style.width / 6).clamp(4, 24);
        let room = style.width.saturating_sub(bar_width + AROUND_LABEL).clamp(10, 50);
        let label_width = (work.widest_path + 2).max(16).min(room);
        let is_first_time = self.bars.is_empty();
        self.truncate(rows.len());
        for (index, row) in rows.into_iter().enumerate() {
            let bar_style = bar_style(&row, index == 0, bar_width, style.color);
            if index == self.bars.len() {
                self.bars.push(self.screen.add(ProgressBar::new(1).with_style(bar_style.clone())));
            }
            let (bar, counts) = (&self.bars[index], row.counts.unwrap_or_default());
            bar.set_style(bar_style);
            bar.update(|bar| {
                bar.set_len(counts.queued);
                bar.set_pos(counts.ended);
            });
            bar.set_prefix(fitted(&row.label, label_width));
            bar.set_message(row.note);
        }
        if is_first_time && let Some(spinner) = self.bars.first() {
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
    }

    pub fn above(&self, print: impl FnOnce()) {
        self.screen.suspend(print);
    }

    /// Stops drawing, and says whether any bar is left on the screen.
    pub fn freeze(self) -> bool {
        self.screen.set_draw_target(ProgressDrawTarget::hidden());
        !self.bars.is_empty()
    }

    fn truncate(&mut self, rows: usize) {
        for bar in self.bars.drain(rows.min(self.bars.len())..).rev() {
            bar.finish_and_clear();
            self.screen.remove(&bar);
        }
    }
}

impl Drop for Bars {
    fn drop(&mut self) {
        self.truncate(0);
    }
}

fn bar_style(row: &ProgressRow, is_first: bool, bar_width: usize, color: bool) -> ProgressStyle {
    let paint = match row.counts {
        _ if !color => "",
        Some(JobCounts { failed: 1.., .. }) => ".red/dim",
        Some(counts) if !counts.is_open() => ".green",
        _ => ".cyan/dim",
    };
    let template = match (row.counts, is_first) {
        (None, _) => "  {wide_msg}".to_owned(),
        (_, true) => {
            format!("{{spinner}} {{prefix}} {{bar:{bar_width}{paint}}} {{msg}}  {{elapsed}}")
        }
        (_, false) => format!("  {{prefix}} {{bar:{bar_width}{paint}}} {{wide_msg}}"),
    };
    let style =
        ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    style.progress_chars("━╸─").tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ ")
}

/// Exactly `width` columns. A path loses its start, since the file's name says most.
fn fitted(label: &str, width: usize) -> String {
    let mut shown = label.to_owned();
    if label.width() > width {
        let mut used = "  …".width();
        let fits = |character: &char| {
            used += character.width().unwrap_or(0);
            used <= width
        };
        let end: Vec<char> = label.chars().rev().take_while(fits).collect();
        shown = "  …".chars().chain(end.into_iter().rev()).collect();
    }
    format!("{shown}{}", " ".repeat(width.saturating_sub(shown.width())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_path_keeps_its_end() {
        assert_eq!(fitted("  src/deep/名前.rs", 9), "  …前.rs ");
        assert_eq!(fitted("  a.rs", 8), "  a.rs  ");
    }
}
