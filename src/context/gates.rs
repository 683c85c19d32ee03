//! Submit gates: reminders in a convention file, shown when a changed file matches.

use globset::{GlobBuilder, GlobSet};

use super::conventions::{Conventions, is_beneath};
use super::markdown::{self, BlockKind, Line, after_label};
use crate::change::folder_of;
use crate::error::Notice;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Gate {
    pub summary: String,
    /// The optional paragraph below the gate, word for word.
    pub reasons: Option<String>,
    /// The convention file that holds it.
    pub source: String,
    /// Every changed file that it applies to.
    pub files: Vec<String>,
    pub confirmed: bool,
}

/// The gates that apply to any of `paths`, and one notice for each malformed gate.
pub fn matching(conventions: &Conventions, paths: &[&str]) -> (Vec<Gate>, Vec<Notice>) {
    let (mut gates, mut notices) = (Vec::new(), Vec::new());
    for document in &conventions.documents {
        let folder = folder_of(&document.path);
        let lines = markdown::lines(&document.text);
        for (index, line) in lines.iter().enumerate() {
            let Some(summary) = opening(line) else { continue };
            match Written::parse(summary, &lines[index + 1..], folder) {
                Ok(written) => gates.extend(written.applied(&document.path, paths)),
                Err(cause) => {
                    let message = format!(
                        "{}:{}: ignored a submit gate: {cause}",
                        document.path, line.number
                    );
                    notices.push(Notice::new("malformed_gate", message));
                }
            }
        }
    }
    (gates, notices)
}

fn opening<'a>(line: &Line<'a>) -> Option<&'a str> {
    if line.kind == BlockKind::Inert { None } else { after_label(line.text, "submit gate") }
}

fn scope_label<'a>(line: &Line<'a>) -> Option<&'a str> {
    if line.kind == BlockKind::Inert {
        None
    } else if line.text.eq_ignore_ascii_case("applies to") {
        Some("")
    } else {
        after_label(line.text, "applies to")
    }
}

/// A gate as its file states it.
struct Written {
    summary: String,
    entries: Vec<ScopePattern>,
    reasons: Option<String>,
}

impl Written {
    fn parse(first_words: &str, below: &[Line], folder: &str) -> Result<Self, String> {
        let mut rest = below;
        if first_words.is_empty() {
            take_while(&mut rest, is_blank);
        }
        let wrapped = take_while(&mut rest, is_prose).iter().map(|line| line.text);
        let words: Vec<&str> = std::iter::once(first_words).chain(wrapped).collect();
        let summary = words.join(" ").trim().trim_end_matches('\\').trim_end().to_owned();
        if summary.is_empty() {
            return Err("it does not say what to do".to_owned());
        }
        take_while(&mut rest, is_blank);
        let entries = take_entries(&mut rest)?;
        let entries: Vec<ScopePattern> =
            entries.into_iter().map(ScopePattern::new).collect::<Result<_, _>>()?;
        if !entries.iter().any(|entry| entry.can_match_in(folder)) {
            return Err(format!(
                "none of its paths is in {folder}/, the only folder that this file governs; \
                 write them from the root"
            ));
        }
        take_while(&mut rest, is_blank);
        let reasons: Vec<&str> =
            take_while(&mut rest, is_prose).iter().map(|line| line.text).collect();
        Ok(Self { summary, entries, reasons: (!reasons.is_empty()).then(|| reasons.join("\n")) })
    }

    fn applied(self, source: &str, paths: &[&str]) -> Option<Gate> {
        let matches = |path: &&&str| {
            is_beneath(path, folder_of(source))
                && self.entries.iter().any(|entry| entry.matches(path))
        };
        let files: Vec<String> =
            paths.iter().filter(matches).map(|&path| path.to_owned()).collect();
        (!files.is_empty()).then(|| Gate {
            summary: self.summary,
            reasons: self.reasons,
            source: source.to_owned(),
            files,
            confirmed: false,
        })
    }
}

/// Takes `Applies to:` with the paths beside it and in the list below it.
fn take_entries<'a>(rest: &mut &[Line<'a>]) -> Result<Vec<&'a str>, &'static str> {
    let beside = rest.split_off_first().and_then(scope_label);
    let beside = beside.ok_or("`Applies to:` and a list of paths must follow it")?;
    let is_listed = |line: &Line| {
        is_blank(line) || (matches!(line.kind, BlockKind::Item { .. }) && opening(line).is_none())
    };
    let listed = take_while(rest, is_listed).iter().map(|line| line.text);
    let entries: Vec<&str> = std::iter::once(beside).chain(listed).flat_map(paths_in).collect();
    if entries.is_empty() { Err("no path is listed under `Applies to:`") } else { Ok(entries) }
}

/// Where there are code spans, the words around them are remarks.
fn paths_in(text: &str) -> Vec<&str> {
    let paths: Vec<&str> = match text.matches('`').count() {
        0 | 1 => text.split(", ").collect(),
        _ => text.split('`').skip(1).step_by(2).collect(),
    };
    let bare =
        paths.into_iter().map(|path| path.trim().trim_matches(['"', '\'', '“', '”', '`', ',']));
    bare.filter(|path| !path.is_empty()).collect()
}

fn take_while<'a, 'b>(rest: &mut &'b [Line<'a>], wanted: impl Fn(&Line) -> bool) -> &'b [Line<'a>] {
    let (taken, left) = rest.split_at(rest.iter().take_while(|line| wanted(line)).count());
    *rest = left;
    taken
}

fn is_blank(line: &Line) -> bool {
    line.kind == BlockKind::Blank
}

fn is_prose(line: &Line) -> bool {
    line.kind == BlockKind::Text && opening(line).is_none() && scope_label(line).is_none()
}

struct ScopePattern {
    /// Tried for a glob too, since `app/[id]` is also a folder's real name.
    prefix: String,
    glob: Option<GlobSet>,
}

impl ScopePattern {
    fn new(written: &str) -> Result<Self, String> {
        // Formatters escape `*` and `_`; any other backslash is a Windows separator.
        let path = written.replace("\\*", "*").replace("\\_", "_").replace('\\', "/");
        let path = path.trim_start_matches("./").trim_start_matches('/');
        let prefix = if path == "." { "" } else { path.trim_end_matches('/') }.to_owned();
        if !path.contains(['*', '?', '[']) {
            return Ok(Self { prefix, glob: None });
        }
        let pattern = if path.ends_with('/') { format!("{path}*") } else { path.to_owned() };
        let glob = GlobBuilder::new(&pattern).literal_separator(false).build();
        // Unlike a lone matcher, a set that is too large to compile is an error and not a panic.
        let glob = glob.and_then(|glob| GlobSet::new([glob]));
        let glob = glob.map_err(|error| format!("`{written}` is not a glob: {}", error.kind()))?;
        Ok(Self { prefix, glob: Some(glob) })
    }

    fn matches(&self, path: &str) -> bool {
        is_beneath(path, &self.prefix) || self.glob.as_ref().is_some_and(|glob| glob.is_match(path))
    }

    fn can_match_in(&self, folder: &str) -> bool {
        self.glob.is_some() || is_beneath(&self.prefix, folder) || is_beneath(folder, &self.prefix)
    }
}

#[cfg(test)]
mod tests;
