//! What source text defines and mentions: from tree-sitter, or else from its layout.

mod containers;
mod file;
mod focus;
mod imports;
mod language;
mod line;
mod modules;
mod plain;
mod resolve;
mod tree;
mod value_type;

use std::ops::{Range, RangeInclusive};

pub use containers::Containers;
pub use file::{NameHash, SourceFile, stands_alone};
pub use language::{Language, family, is_keyword, module_name};
pub use line::{Mention, MentionShape, indent, is_comment, is_import, is_word_byte, words};
pub use modules::{ImportSource, Modules, module_of};
pub use plain::{enclosing_header, end_of_block};
pub use resolve::{DefinitionSite, Meaning, Reach, Receiver};
pub use tree::parse_tree;

/// Lines count from 1.
#[derive(Debug, Default)]
pub struct Outline {
    /// In the order of their first lines. Local variables are not among them.
    pub definitions: Vec<Definition>,
    /// Every name outside comments and strings, in order.
    pub names: Vec<Name>,
    /// A grammar read the text, so that names and definitions are more than guesses.
    pub parsed: bool,
    /// For each definition, the nearest earlier one that had not ended where it starts.
    outer: Vec<Option<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// Empty for a callback or an initialiser block.
    pub name: String,
    pub kind: DefinitionKind,
    /// Where its comment and attributes begin.
    pub start: usize,
    /// Where its name stands.
    pub line: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    Function,
    Type,
    /// A field, a constant, a global variable or a prototype.
    Value,
    /// Groups definitions without being one, as `impl` and `namespace` do.
    Scope,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub line: usize,
    /// Within the line.
    pub bytes: Range<usize>,
}

impl Outline {
    /// Covers the definitions that hold the `wanted` lines, and perhaps more. Leaving out the
    /// rest is what makes a large file cheap.
    pub fn around(path: &str, lines: &[&str], wanted: &[usize]) -> Self {
        let language = Language::of(path).map(|language| language.dialect(path, lines));
        let kept = focus::focus(language, lines, wanted);
        let mut outline = language.and_then(|language| tree::outline(language, &kept)).map_or_else(
            || plain::outline(&kept),
            |(outline, damaged)| outline.mended(&damaged, &kept),
        );
        for definition in &mut outline.definitions {
            definition.start = start_of_preamble(lines, definition.start);
        }
        outline.definitions.sort_by_key(|found| (found.start, std::cmp::Reverse(found.end)));
        let mut open: Vec<usize> = Vec::new();
        for (index, definition) in outline.definitions.iter().enumerate() {
            while open.pop_if(|last| outline.definitions[*last].end < definition.start).is_some() {}
            outline.outer.push(open.last().copied());
            open.push(index);
        }
        outline
    }

    /// Macros and half-written code confuse a grammar; there, the layout is the better guide.
    fn mended(mut self, damaged: &[RangeInclusive<usize>], lines: &[&str]) -> Self {
        if damaged.is_empty() {
            return self;
        }
        let covering = |spans: &mut dyn Iterator<Item = RangeInclusive<usize>>| {
            let mut covered = vec![false; lines.len() + 1];
            spans
                .flatten()
                .filter(|line| *line <= lines.len())
                .for_each(|line| covered[line] = true);
            covered
        };
        let is_damaged = covering(&mut damaged.iter().cloned());
        let mut guesses = plain::definitions(lines);
        guesses.retain(|guess| guess.kind == DefinitionKind::Function && is_damaged[guess.line]);
        let is_guessed = covering(&mut guesses.iter().map(|guess| guess.start..=guess.end));
        self.definitions.retain(|found| !is_guessed[found.line]);
        self.definitions.append(&mut guesses);
        self
    }

    /// The definitions that hold a line, outermost first.
    pub fn holding(&self, line: usize) -> impl DoubleEndedIterator<Item = &Definition> {
        let last = self.definitions.partition_point(|found| found.start <= line).checked_sub(1);
        let outwards = std::iter::successors(last, |index| self.outer[*index]);
        let holding = outwards.map(|index| &self.definitions[index]).filter(|it| it.holds(line));
        holding.collect::<Vec<_>>().into_iter().rev()
    }

    /// The innermost function that holds a line.
    pub fn function_at(&self, line: usize) -> Option<&Definition> {
        self.holding(line).rfind(|definition| definition.kind == DefinitionKind::Function)
    }

    pub fn names_in(&self, lines: RangeInclusive<usize>) -> &[Name] {
        let from = &self.names[self.names.partition_point(|name| name.line < *lines.start())..];
        &from[..from.partition_point(|name| name.line <= *lines.end())]
    }
}

impl Definition {
    pub fn holds(&self, line: usize) -> bool {
        (self.start..=self.end).contains(&line)
    }
}

impl Name {
    /// The name and its surroundings, given the lines that were outlined.
    pub fn read<'a>(&self, lines: &[&'a str]) -> (&'a str, Mention<'a>) {
        self.read_line(lines[self.line - 1])
    }

    pub fn read_line<'a>(&self, line: &'a str) -> (&'a str, Mention<'a>) {
        (&line[self.bytes.clone()], Mention::at(line, self.bytes.start, self.bytes.end))
    }
}

/// The first line of the comments and attributes directly above line `start`.
pub fn start_of_preamble(lines: &[&str], start: usize) -> usize {
    const LONGEST: usize = 30;
    let belongs = |line: &&&str| {
        let text = line.trim();
        is_comment(line)
            || text.starts_with("#[")
            || text.starts_with("template")
            || (text.starts_with('@') && !text.ends_with([';', '}']) && !text.contains(" = "))
            || (text.ends_with("*/") && !text.contains("/*"))
    };
    start - lines[..start - 1].iter().rev().take(LONGEST).take_while(belongs).count()
}

#[cfg(test)]
mod tests;
