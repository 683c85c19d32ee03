//! The `read` look-up: lines of a file, or the names in a folder.

use std::fmt::Write;

use super::{Lookup, LookupReply, children};
use crate::change::Snapshot;
use crate::context::listing::{line_cost, push_line};
use crate::context::seen::Seen;

const MAX_LINES: usize = 400;
const MAX_NAMES: usize = 100;

pub struct FileRead {
    path: String,
    text: String,
    first: usize,
    last: usize,
}

impl FileRead {
    pub fn new(path: String, text: String, lookup: &Lookup) -> Self {
        let start = lookup.start_line.unwrap_or(1).max(1);
        let end = lookup.end_line.unwrap_or(usize::MAX).max(1);
        Self { path, text, first: start.min(end), last: start.max(end) }
    }

    pub fn reply(&self, mut room: usize) -> LookupReply {
        let Self { path, first, .. } = self;
        let total = self.text.lines().count();
        if *first > total {
            let text = format!("== read {path}\nThe file has only {total} lines.\n");
            return LookupReply { text, seen: Seen::of_file(path, &self.text) };
        }
        let last = self.last.min(total);
        let asked = (*first..=last).zip(self.text.lines().skip(first - 1)).take(MAX_LINES);
        let fitting = asked.map_while(|(number, line)| {
            room = room.checked_sub(line_cost(number, line))?;
            Some(line)
        });
        let shown: Vec<&str> = fitting.collect();
        let next = first + shown.len();
        let mut text = format!("== read {path} ({total} lines)\n");
        (*first..).zip(&shown).for_each(|(number, line)| push_line(&mut text, number, line));
        if next <= last {
            let _ = writeln!(text, "Lines {next}-{last} were left out for lack of room.");
        }
        // Whoever saw all of a file also learnt what it lacks.
        let seen = if shown.len() == total {
            Seen::of_file(path, &self.text)
        } else {
            Seen::of_lines(path, &shown)
        };
        LookupReply { text, seen }
    }
}

pub fn folder(snapshot: &dyn Snapshot, path: &str) -> LookupReply {
    let names = children(snapshot, path);
    let shown = &names[..names.len().min(MAX_NAMES)];
    let mut text = format!("== read {path}/\nA folder, which holds: {}\n", shown.join(" "));
    if names.len() > shown.len() {
        let _ = writeln!(text, "{} more were left out.", names.len() - shown.len());
    }
    LookupReply { text, seen: Seen::of_folder(path, &names) }
}
