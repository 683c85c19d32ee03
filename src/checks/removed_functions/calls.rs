//! Decides whether a file's mentions of a name are calls of the function that was removed.

use std::collections::BTreeSet;

use super::removed::RemovedFunction;
use crate::change::{FileChange, LineKind, folder_of};
use crate::syntax::{
    DefinitionKind, Language, Mention, MentionShape, Outline, is_import, module_name, words,
};

/// How far an import statement may run over several lines.
const IMPORT_LINES: usize = 60;

pub enum Evidence {
    /// The name still means something here, or may.
    Defined,
    Calls(BTreeSet<usize>),
}

/// A file as it is after the change.
pub struct FileAfterChange<'a> {
    path: &'a str,
    lines: Vec<&'a str>,
    outline: Outline,
    added: BTreeSet<usize>,
}

impl<'a> FileAfterChange<'a> {
    pub fn new(path: &'a str, text: &'a str, change: Option<&FileChange>, names: &[&str]) -> Self {
        let lines: Vec<&str> = text.lines().collect();
        let naming = (1..).zip(&lines).filter(|(_, line)| names.iter().any(|n| line.contains(n)));
        let wanted: Vec<usize> = naming.map(|(number, _)| number).collect();
        let added = change.into_iter().flat_map(|file| file.lines_of(LineKind::Added));
        Self {
            path,
            outline: Outline::around(path, &lines, &wanted),
            added: added.map(|line| line.new).collect(),
            lines,
        }
    }

    pub fn evidence(&self, function: &RemovedFunction) -> Evidence {
        let names = self.outline.names.iter().map(|name| (name.line, name.read(&self.lines)));
        let same = names.filter(|(_, (word, _))| *word == function.name);
        let (calls, others): (Vec<_>, Vec<_>) =
            same.map(|(line, (_, at))| (line, at)).partition(|(_, at)| is_call(function, *at));
        let imports: Vec<String> =
            others.iter().filter_map(|(line, _)| self.import_at(*line)).collect();
        let is_imported = imports.iter().any(|statement| names_module(statement, function));
        if self.defines(function) || self.brings_in(function, &others) {
            return Evidence::Defined;
        }
        // A parameter or a variable of the same name hides the function.
        let is_hidden = |line: usize| {
            let around =
                self.outline.holding(line).find(|found| found.kind == DefinitionKind::Function);
            others.iter().any(|(other, at)| {
                at.qualifier().is_none() && around.is_some_and(|f| f.holds(*other))
            })
        };
        let reaches = |(line, at): &&(usize, Mention)| match (&function.owner, at.qualifier()) {
            _ if at.shape() != MentionShape::Uses
                && self.outline.function_at(*line).is_none()
                && !at.before.is_empty() =>
            {
                false
            }
            (_, None) if is_hidden(*line) => false,
            (Some(owner), qualifier) => self.reaches_method(function, owner, qualifier, *line),
            (None, Some(module)) => self.is_module(function, module, *at),
            (None, None) if imports.is_empty() => self.sees_without_import(function),
            (None, None) => is_imported,
        };
        Evidence::Calls(calls.iter().filter(reaches).map(|(line, _)| *line).collect())
    }

    /// A prototype that was left behind in C defines nothing.
    fn defines(&self, function: &RemovedFunction) -> bool {
        let is_c = matches!(function.language, Language::C | Language::Cpp);
        let mut same = self.outline.definitions.iter().filter(|found| found.name == function.name);
        same.any(|found| {
            let line = self.lines[found.line - 1];
            let is_prototype =
                is_c && found.kind == DefinitionKind::Value && !line.contains("define");
            (!is_prototype || self.added.contains(&found.line)) && !is_import(line)
        })
    }

    /// An added line has the name in some other way: an import from elsewhere, an alias, or the
    /// argument of a macro that writes the function.
    fn brings_in(&self, function: &RemovedFunction, others: &[(usize, Mention)]) -> bool {
        let is_new =
            others.iter().filter(|(line, _)| self.added.contains(line)).any(|(line, _)| {
                self.import_at(*line).is_none_or(|statement| !names_module(&statement, function))
            });
        let symbol = format!(":{}", function.name);
        is_new
            || (function.language == Language::Ruby
                && self.added_lines().any(|line| line.contains(&symbol)))
    }

    fn added_lines(&self) -> impl Iterator<Item = &str> {
        self.added.iter().filter_map(|line| self.lines.get(line - 1).copied())
    }

    /// The whole import statement that a line is part of.
    fn import_at(&self, line: usize) -> Option<String> {
        let is_last = |index: &usize| self.lines[*index].contains([')', '}', ';']);
        let first =
            (0..line).rev().take(IMPORT_LINES).find(|index| is_import(self.lines[*index]))?;
        let is_open = self.lines[first].trim_end().ends_with(['(', '{', ',']);
        let mut following = (first + 1..self.lines.len()).take(IMPORT_LINES);
        let last = if is_open { following.find(is_last)? } else { first };
        (line <= last + 1).then(|| self.lines[first..=last].join(" "))
    }

    fn sees_without_import(&self, function: &RemovedFunction) -> bool {
        let home = function.file.path.as_str();
        let is_wildcard = |line: &str| is_import(line) && line.contains('*');
        let is_library = |line: &str| line.starts_with("#include <") || line.contains("import . ");
        if self.added_lines().any(|line| is_wildcard(line) || is_library(line)) {
            return false;
        }
        self.path == home
            || match function.language {
                Language::C | Language::Cpp => !function.is_file_local,
                Language::Php | Language::Ruby => true,
                Language::Go => folder_of(self.path) == folder_of(home),
                _ => {
                    self.lines.iter().any(|line| is_wildcard(line) && names_module(line, function))
                }
            }
    }

    /// `module.name()` goes to the function's file, and `module` is not some value or library.
    fn is_module(&self, function: &RemovedFunction, module: &str, at: Mention) -> bool {
        let home = function.file.path.as_str();
        let imported = || {
            let is_about = |line: &str| words(line).any(|(_, word)| word == module);
            let in_go = |line: &str| line.trim_end().ends_with(&format!("{}\"", folder_of(home)));
            self.lines.iter().any(|line| match function.language {
                Language::Go => in_go(line),
                _ => is_import(line) && is_about(line),
            })
        };
        let is_path = at.before.ends_with("::") && !at.before.contains("std::");
        (is_path && (module == module_name(home) || self.path == home && module == "self"))
            || (module == module_name(home) && self.path != home && imported())
    }

    fn reaches_method(
        &self,
        function: &RemovedFunction,
        owner: &str,
        qualifier: Option<&str>,
        line: usize,
    ) -> bool {
        let in_class = self.outline.holding(line).any(|around| around.name == owner)
            || self
                .outline
                .function_at(line)
                .is_some_and(|around| self.lines[around.line - 1].contains(&format!("{owner}::")));
        match qualifier {
            Some("self" | "Self" | "this" | "cls" | "static") => in_class,
            Some("") => false,
            Some(value) => value == owner || self.has_type(value, owner),
            None => {
                use Language::{CSharp, Cpp, Java, Ruby};
                let has_new_import =
                    self.added_lines().any(|line| is_import(line) && line.contains("static "));
                in_class
                    && !has_new_import
                    && matches!(function.language, CSharp | Cpp | Java | Ruby)
            }
        }
    }

    /// Some line reads `Type value`, `value: Type`, `value *Type` or `value = new Type`.
    fn has_type(&self, value: &str, owner: &str) -> bool {
        self.lines.iter().filter(|line| line.contains(owner)).any(|line| {
            let named: Vec<_> = words(line).filter(|(_, w)| !matches!(*w, "mut" | "new")).collect();
            named.windows(2).any(|pair| {
                let ((start, first), (end, second)) = (pair[0], pair[1]);
                let is_direct =
                    !line[start + first.len()..end].contains(['<', '>', '[', ',', '(', ')', '.']);
                let after = &line[end + second.len()..];
                let is_whole = !after.starts_with(['.', ':', '['])
                    || after.starts_with(".new")
                    || after.starts_with("::new");
                is_direct
                    && ([first, second] == [owner, value]
                        || [first, second] == [value, owner] && is_whole)
            })
        })
    }
}

/// Ruby needs no parentheses.
fn is_call(function: &RemovedFunction, at: Mention) -> bool {
    let is_bare_call = !at.is_assigned()
        && !at.after.starts_with([':', ',', '|'])
        && !at.before.ends_with(['@', '|']);
    let is_parameter = at.before.trim_start().starts_with("def ");
    at.is_call() || (function.language == Language::Ruby && is_bare_call && !is_parameter)
}

/// The statement imports from the file that had the function.
fn names_module(statement: &str, function: &RemovedFunction) -> bool {
    let statement = statement.replace('-', "_");
    let is_relative = ["super::", "crate::"]
        .iter()
        .any(|path| statement.contains(&format!("use {path}{}", function.name)));
    is_relative
        || function.file.names().any(|home| {
            let module = module_name(home).replace('-', "_");
            let count = words(&statement).filter(|(_, word)| *word == module).count();
            count > usize::from(module == function.name)
        })
}
