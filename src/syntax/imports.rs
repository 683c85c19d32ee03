//! The import statements of a file, as the names that they bind.
//!
//! C, C++, C#, PHP and Ruby have none that matter here: a name means the same in every file.

use std::ops::RangeInclusive;

use super::{family, is_comment, is_word_byte, words};

/// A statement that has not ended after so many lines is broken.
const MAX_STATEMENT_LINES: usize = 300;
/// Longer than any real path, and keeps nested lists from multiplying it.
const MAX_SEGMENTS: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// The word by which the file uses it, or `*` for all that a module has.
    pub local: String,
    /// The module, then the item if there is one. A relative path starts with `.` or `..`.
    pub segments: Vec<String>,
    /// How many of the last segments may name an item instead of a module.
    pub items: usize,
    /// The whole statement, counted from 1.
    pub lines: RangeInclusive<usize>,
}

pub fn has_imports(path: &str) -> bool {
    matches!(family(path), "go" | "java" | "js" | "py" | "rs")
}

pub fn imports(path: &str, text: &str) -> Vec<Import> {
    let family = family(path);
    let mut found = Vec::new();
    let mut lines = (1..).zip(text.lines());
    while let Some((first, line)) = lines.next() {
        let Some(start) = statement_start(family, line) else { continue };
        let (mut statement, mut last) = (without_comment(start).to_owned(), first);
        let mut open = open_brackets(&statement);
        while (open > 0 || statement.ends_with('\\')) && last - first < MAX_STATEMENT_LINES {
            let Some((number, line)) = lines.next() else { break };
            open += open_brackets(without_comment(line));
            statement.extend(["\n", without_comment(line)]);
            last = number;
        }
        let mut list = ImportList { found: &mut found, lines: first..=last };
        match family {
            "go" => list.add_go(&statement),
            "js" => list.add_javascript(&statement),
            "py" => list.add_python(&statement),
            "rs" => {
                // In an inline module such as `mod tests`, `super` is this very file.
                let is_nested = line.starts_with([' ', '\t']);
                match statement.strip_prefix("use super::") {
                    Some(rest) if is_nested => list.add(&[], &format!("self::{rest}"), 2),
                    _ => list.add(&[], &statement["use".len()..], 2),
                }
            }
            _ => list.add(&[], &statement["import".len()..].replace(" static ", " "), 2),
        }
    }
    found
}

/// The line from its keyword on, if it begins an import.
fn statement_start<'a>(family: &str, line: &'a str) -> Option<&'a str> {
    let line = line.trim_ascii();
    let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
    let is_import = match family {
        "rs" if line.starts_with("pub") => {
            return line.split_once(' ').map(|(_, rest)| rest).filter(|it| it.starts_with("use "));
        }
        "rs" => starts(&["use "]),
        "py" => starts(&["import "]) || (starts(&["from "]) && line.contains(" import")),
        "js" => {
            starts(&["import ", "import{", "export {", "export * ", "export type {"])
                || (starts(&["const ", "let ", "var "]) && line.contains("= require("))
        }
        "go" | "java" => starts(&["import "]),
        _ => false,
    };
    is_import.then_some(line)
}

fn without_comment(line: &str) -> &str {
    let end = [" //", " #", " /*"].iter().filter_map(|mark| line.find(mark)).min();
    if is_comment(line) { "" } else { line[..end.unwrap_or(line.len())].trim_end() }
}

fn open_brackets(line: &str) -> isize {
    line.matches(['(', '{']).count().cast_signed() - line.matches([')', '}']).count().cast_signed()
}

fn quoted(text: &str) -> Option<Vec<String>> {
    let path = text.split(['"', '\'']).nth(1)?;
    Some(path.split('/').take(MAX_SEGMENTS).map(str::to_owned).collect())
}

/// The imports of one statement.
struct ImportList<'a> {
    found: &'a mut Vec<Import>,
    lines: RangeInclusive<usize>,
}

impl ImportList<'_> {
    fn push(&mut self, local: &str, segments: Vec<String>, items: usize) {
        let lines = self.lines.clone();
        self.found.push(Import { local: local.to_owned(), segments, items, lines });
    }

    /// Reads a list such as `a.b as c, d::{e, self, *}`, whose paths go on from `base`.
    fn add(&mut self, base: &[String], list: &str, items: usize) {
        let mut path = base.to_vec();
        let mut prefixes = vec![base.len()];
        let (mut local, mut after_as) = (None, false);
        let is_word = |letter: char| !letter.is_ascii() || is_word_byte(letter as u8);
        for token in format!("{list},").split_inclusive(|letter| !is_word(letter)) {
            let (word, mark) = token.split_at(token.len() - 1);
            match word {
                "" => {}
                "as" => after_as = true,
                _ if after_as => local = Some(word.to_owned()),
                "self" if !path.is_empty() => local = path.last().cloned(),
                _ if path.len() < MAX_SEGMENTS => {
                    path.push(word.to_owned());
                    local = Some(word.to_owned());
                }
                _ => {}
            }
            match mark {
                "*" => local = Some("*".to_owned()),
                "{" => {
                    prefixes.push(path.len());
                    local = None;
                }
                "," | "}" | ";" => {
                    if let Some(local) = local.take() {
                        // `a.b.*` may take from a type, but never from a type's member.
                        let items = items.min(path.len() - base.len());
                        let items = if local == "*" { items.min(1) } else { items };
                        self.push(&local, path.clone(), items);
                    }
                    if mark == "}" && prefixes.len() > 1 {
                        prefixes.pop();
                    }
                    path.truncate(prefixes.last().copied().unwrap_or(0));
                    after_as = false;
                }
                _ => {}
            }
        }
    }

    fn add_go(&mut self, statement: &str) {
        for line in statement["import".len()..].lines() {
            let Some(segments) = quoted(line) else { continue };
            let alias = line.split('"').next().unwrap_or_default().trim_matches([' ', '\t', '(']);
            let is_version = |it: &&String| it.strip_prefix('v').is_some_and(is_number);
            let package = segments.iter().rfind(|it| !is_version(it)).cloned().unwrap_or_default();
            let local = match alias {
                "" => package.trim_start_matches("go-").split('.').next().unwrap_or_default(),
                "." => "*",
                alias => alias,
            };
            self.push(local, segments, 0);
        }
    }

    fn add_python(&mut self, statement: &str) {
        let Some((module, list)) = statement.split_once("import") else { return };
        let (module, list) = match statement.strip_prefix("from ") {
            Some(rest) => rest.split_once(" import").unwrap_or((module, list)),
            None => return self.add(&[], list, 0),
        };
        let dots = module.trim().bytes().take_while(|byte| *byte == b'.').count();
        let upwards = (0..dots).map(|level| if level == 0 { "." } else { ".." });
        let base = upwards.chain(words(module).map(|(_, word)| word)).take(MAX_SEGMENTS);
        self.add(&base.map(str::to_owned).collect::<Vec<_>>(), list, 1);
    }

    fn add_javascript(&mut self, statement: &str) {
        let ends = statement.split_once("= require(").or_else(|| statement.rsplit_once("from"));
        // The module's own name may hold the word `from`.
        let ends = statement.split_once(" from ").or(ends);
        let Some((clause, module)) = ends.and_then(|(it, rest)| Some((it, quoted(rest)?))) else {
            return;
        };
        let (whole, named) = clause.split_once('{').unwrap_or((clause, ""));
        self.add(&module, &named.replace(':', " as ").replace("type ", ""), 1);
        let locals = words(whole).skip(1).filter(|(_, word)| !matches!(*word, "as" | "type"));
        let locals: Vec<&str> = locals.map(|(_, word)| word).collect();
        if locals.is_empty() && whole.contains('*') {
            self.push("*", module.clone(), 0);
        }
        for local in locals {
            self.push(local, module.clone(), 0);
        }
    }
}

fn is_number(text: &str) -> bool {
    text.parse::<u8>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_import_binds_its_names() {
        for (path, text, expected) in [
            ("a.py", "import os.path, numpy as np\n", "path=os/path np=numpy"),
            (
                "a.py",
                "from ..importer import (\n  a,  # b\n  c as d,\n)\n",
                "a=./../importer/a d=./../importer/c",
            ),
            ("a.py", "from tax import *\nfrom here on, prose\n", "*=tax"),
            (
                "a.rs",
                "pub(crate) use crate::a::{self, b::{C as D}, e::*};\n",
                "a=crate/a D=crate/a/b/C *=crate/a/e",
            ),
            ("a.rs", "mod tests {\n    use super::*;\n}\n", "*=self"),
            (
                "a.ts",
                "import D, {\n  a as b,\n  type C,\n} from '../from.js';\n",
                "b=../from.js/a C=../from.js/C D=../from.js",
            ),
            (
                "a.js",
                "import * as fs from 'fs'\nexport * from './b'\nexport { c }\n",
                "fs=fs *=./b",
            ),
            ("a.js", "const { a: b } = require('./m');\n", "b=./m/a"),
            (
                "a.go",
                "import (\n\t\"x.io/caddy/v2\"\n\tl \"log\" // why\n)\n",
                "caddy=x.io/caddy/v2 l=log",
            ),
            ("A.java", "import static a.B.c;\nimport a.d.*;\n", "c=a/B/c *=a/d"),
        ] {
            for text in [text.to_owned(), text.replace('\n', "\r\n")] {
                let describe = |it: &Import| format!("{}={}", it.local, it.segments.join("/"));
                let found: Vec<String> = imports(path, &text).iter().map(describe).collect();
                assert_eq!(found.join(" "), expected);
            }
        }
    }
}
