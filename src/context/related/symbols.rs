//! The names and texts in a changed file that are worth looking for elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::index::function_names;
use super::nearness::{is_distinctive, name_parts};
use super::parsed::{ParsedFile, ParsedSide};
use super::source::Source;
use crate::change::LineKind;
use crate::syntax::{
    Definition, DefinitionKind, Language, Mention, MentionShape, is_comment, is_import, is_keyword,
    is_word_byte,
};

const MAX_SYMBOLS: usize = 120;
/// Further from a change than this, a call in the same function says little about it.
const REACH_LINES: usize = 60;

#[derive(Clone)]
pub struct Symbol {
    pub text: String,
    pub relation: Relation,
    pub weight: f32,
    pub is_call: bool,
    /// What stood before its `.`, `->` or `::`.
    pub qualifier: Option<String>,
    /// The file in which the name was met, which decides what it is likely to mean.
    pub origin: Arc<Source>,
    /// The changed file that it comes from.
    pub serves: String,
    /// The word in the changed file from which the search began.
    pub root: String,
    /// The definition that led here, when the changed file did not.
    pub via: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Definition,
    /// Other reads and writes of a field, a global or a constant.
    Uses,
    /// Callers of a changed function.
    Callers,
    /// Other callers of a function that the change calls, which show how it is meant to be used.
    Peers,
    /// Other functions with the name of a changed one: overloads, overrides, other back ends.
    Parallel,
    /// A function of the same file that is named like a changed one.
    Sibling,
    /// Other places with the same string, or the same line.
    Copies,
}

struct SymbolCollector<'a> {
    parsed: &'a ParsedFile<'a>,
    symbols: BTreeMap<(String, Relation), Symbol>,
}

pub fn of(parsed: &ParsedFile) -> Vec<Symbol> {
    if !parsed.is_program() {
        return Vec::new();
    }
    let mut collector = SymbolCollector { parsed, symbols: BTreeMap::new() };
    collector.add_names(&parsed.new, &parsed.old);
    collector.add_names(&parsed.old, &parsed.new);
    collector.add_definitions();
    if !parsed.is_aside {
        collector.add_texts();
    }
    let mut symbols: Vec<Symbol> = collector.symbols.into_values().collect();
    symbols.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    symbols.truncate(MAX_SYMBOLS);
    symbols
}

impl Symbol {
    /// It is reached through a value other than the current object.
    pub fn is_foreign(&self) -> bool {
        let own = ["self", "Self", "this", "cls", "static"];
        self.qualifier.as_deref().is_some_and(|qualifier| !own.contains(&qualifier))
    }
}

impl SymbolCollector<'_> {
    fn add(&mut self, text: &str, relation: Relation, weight: f32, mention: Option<Mention>) {
        if !is_telling(text) {
            return;
        }
        let key = (text.to_owned(), relation);
        if let Some(known) = self.symbols.get_mut(&key).filter(|known| known.weight >= weight) {
            // A name that comes up again and again is what the change is about.
            known.weight = known.weight.max((known.weight + 0.15 * weight).min(1.6 * weight));
            return;
        }
        let symbol = Symbol {
            text: text.to_owned(),
            relation,
            weight,
            is_call: mention.is_some_and(Mention::is_call),
            qualifier: mention.and_then(Mention::qualifier).map(str::to_owned),
            origin: Arc::clone(&self.parsed.new.source),
            serves: self.parsed.file.path.clone(),
            root: longest_word(text).to_owned(),
            via: None,
        };
        self.symbols.insert(key, symbol);
    }

    /// The names on one side's changed lines and, on the new side, in the functions around them.
    fn add_names(&mut self, side: &ParsedSide, other: &ParsedSide) {
        let parsed = self.parsed;
        let (lines, other_lines) = (side.source.lines(), other.source.lines());
        let on_other = other.outline.names.iter().filter(|name| other.is_changed(name.line));
        let on_both: BTreeSet<&str> = on_other.map(|name| name.read(&other_lines).0).collect();
        let is_new_side = std::ptr::eq(side, &parsed.new);
        let mut functions: Vec<&Definition> = if is_new_side {
            parsed.touched().map(|(definition, _)| definition).collect()
        } else {
            side.outline.definitions.iter().collect()
        };
        functions.retain(|definition| definition.kind == DefinitionKind::Function);
        let locals: Vec<_> = functions.iter().map(|found| locals(side, &lines, found)).collect();
        for name in &side.outline.names {
            let (word, mention) = name.read(&lines);
            let function = functions.iter().position(|function| function.holds(name.line));
            let closeness = if side.is_changed(name.line) {
                if on_both.contains(word) { 0.7 } else { 1.0 }
            } else if is_new_side && let Some(function) = function {
                let distance = parsed.distance(name.line);
                let in_signature = name.line == functions[function].line;
                match distance {
                    _ if in_signature => 0.4,
                    0..=REACH_LINES => 0.5 / (1.0 + distance as f32 / 10.0),
                    _ => continue,
                }
            } else {
                continue;
            };
            let is_local = mention.qualifier().is_none()
                && !mention.before.ends_with('@')
                && function.is_some_and(|function| locals[function].contains(word));
            if !is_local
                && !is_import(lines[name.line - 1])
                && mention.shape() != MentionShape::Defines
            {
                self.add_name(word, mention, closeness);
            }
        }
    }

    fn add_name(&mut self, word: &str, mention: Mention, closeness: f32) {
        let is_constant = !word.contains(char::is_lowercase);
        let is_type = word.starts_with(char::is_uppercase) && !mention.is_member();
        let (definition, others, relation) = match () {
            () if mention.is_call() => (1.0, 0.3, Relation::Peers),
            () if is_constant => (0.5, 0.4, Relation::Uses),
            () if is_type || mention.before.ends_with("struct ") => (0.5, 0.0, Relation::Uses),
            // Without a grammar, a plain word is as likely prose or a local variable.
            () if !self.parsed.new.outline.parsed && !is_distinctive(word) => return,
            // In `a.b.c`, it is `c` that is read or written.
            () if mention.after.starts_with("->") || is_path_to_field(mention) => {
                (0.3, 0.25, Relation::Uses)
            }
            () if mention.is_assigned() => (0.7 * closeness.sqrt(), 1.6, Relation::Uses),
            () => (0.7 * closeness.sqrt(), 1.1, Relation::Uses),
        };
        let weight = self.parsed.weight * closeness;
        self.add(word, Relation::Definition, weight * definition, Some(mention));
        if others * closeness > 0.2 && !self.parsed.is_aside {
            self.add(word, relation, weight * closeness * others, Some(mention));
            // `socket.timeout` is one field, where `timeout` may be many.
            if let Some(owner) = owning_field(mention).filter(|_| relation == Relation::Uses) {
                self.add(
                    &format!("{owner}{word}"),
                    relation,
                    1.4 * weight * closeness * others,
                    None,
                );
            }
        }
    }

    /// Who depends on what the change touches, and what else does the same job.
    fn add_definitions(&mut self) {
        let parsed = self.parsed;
        let neighbours: BTreeSet<&str> = function_names(&parsed.new.source.text).collect();
        let old =
            parsed.old.outline.definitions.iter().filter(|old| parsed.old.is_changed(old.line));
        for (definition, weight) in
            parsed.touched().chain(old.map(|old| (old, 1.5 * parsed.weight)))
        {
            let name = &definition.name;
            match definition.kind {
                DefinitionKind::Function
                    if ["__construct", "__init__", "constructor", "initialize"]
                        .contains(&&**name) =>
                {
                    let class = parsed
                        .new
                        .outline
                        .holding(definition.line)
                        .rfind(|d| d.kind == DefinitionKind::Type);
                    self.add(
                        class.map_or("", |class| &class.name),
                        Relation::Callers,
                        weight,
                        None,
                    );
                }
                DefinitionKind::Function => {
                    if parsed.is_aside {
                        continue;
                    }
                    self.add(name, Relation::Callers, weight, None);
                    self.add(name, Relation::Parallel, weight, None);
                    for (sibling, likeness) in siblings(name, &neighbours) {
                        self.add(sibling, Relation::Sibling, 0.5 * weight * likeness, None);
                        if let Some(symbol) =
                            self.symbols.get_mut(&(sibling.into(), Relation::Sibling))
                        {
                            symbol.root.clone_from(name);
                        }
                    }
                }
                DefinitionKind::Value => self.add(name, Relation::Uses, weight, None),
                DefinitionKind::Type | DefinitionKind::Scope => {}
            }
        }
    }

    /// Strings that are keys, such as flags and settings, and lines that may have twins.
    fn add_texts(&mut self) {
        const TELLING_LINE_BYTES: std::ops::Range<usize> = 28..160;
        let parsed = self.parsed;
        for line in parsed.file.lines().filter(|line| line.kind != LineKind::Context) {
            let text = line.text.trim();
            if is_comment(text) || is_import(text) {
                continue;
            }
            if line.kind == LineKind::Removed && TELLING_LINE_BYTES.contains(&text.len()) {
                self.add(text, Relation::Copies, 0.5 * parsed.weight, None);
            }
            let is_key = |quoted: &&str| {
                (4..60).contains(&quoted.len())
                    && quoted.contains(char::is_alphabetic)
                    && quoted.chars().all(|c| c.is_alphanumeric() || "-_.:/".contains(c))
            };
            for quote in ['"', '\''] {
                for key in text.split(quote).skip(1).step_by(2).filter(is_key) {
                    self.add(
                        &format!("{quote}{key}{quote}"),
                        Relation::Copies,
                        0.8 * parsed.weight,
                        None,
                    );
                }
            }
        }
    }
}

fn longest_word(text: &str) -> &str {
    crate::syntax::words(text).map(|(_, word)| word).max_by_key(|word| word.len()).unwrap_or(text)
}

fn is_path_to_field(mention: Mention) -> bool {
    let after_next = |rest: &str| rest.bytes().find(|byte| !is_word_byte(*byte));
    mention.after.strip_prefix('.').is_some_and(|rest| after_next(rest) != Some(b'('))
}

/// The `b.` of `a.b.name`.
fn owning_field(mention: Mention<'_>) -> Option<&str> {
    let owner = mention.qualifier().filter(|owner| !owner.is_empty() && mention.is_member())?;
    let start = mention.before.rfind(owner)?;
    Mention { before: &mention.before[..start], after: "" }
        .is_member()
        .then(|| &mention.before[start..])
}

pub fn is_telling(word: &str) -> bool {
    word.len() > 2 && !is_keyword(word) && !word.starts_with(|c: char| c.is_ascii_digit())
}

/// A function's parameters and variables.
fn locals<'a>(side: &ParsedSide, lines: &[&'a str], function: &Definition) -> BTreeSet<&'a str> {
    let assigning_declares =
        Language::of(&side.source.path).is_some_and(Language::declares_by_assigning);
    let opens_body = |line: &usize| lines[line - 1].trim_end().ends_with(['{', ':']);
    let signature_end = (function.line..=function.end).take(12).find(opens_body);
    let declared = side.outline.names_in(function.line..=function.end).iter().filter(|name| {
        let (word, mention) = name.read(lines);
        if mention.qualifier().is_some()
            || mention.is_call()
            || word.starts_with(char::is_uppercase)
        {
            return false;
        }
        let prefix = mention.before.trim();
        let in_pattern = ["let ", "const ", "for ", "for(", "if let "].iter().any(|keyword| {
            prefix.starts_with(keyword) && !prefix.contains(['=', ':']) && !prefix.contains(" in")
        });
        let is_parameter = name.line <= signature_end.unwrap_or(function.line)
            && !mention.before.ends_with("struct ");
        is_parameter
            || in_pattern
            || mention.after.contains(":=")
            || (mention.is_assigned() && assigning_declares)
            || (mention.shape() == MentionShape::Declares && !prefix.is_empty())
    });
    declared.map(|name| name.read(lines).0).collect()
}

/// The few names that share most words with `name`, such as `open_reader` for `close_reader`.
fn siblings<'a>(name: &str, others: &BTreeSet<&'a str>) -> Vec<(&'a str, f32)> {
    let own = name_parts(name);
    let likeness = |other: &&'a str| {
        let parts = name_parts(other);
        let shared = parts.iter().filter(|part| own.contains(part)).count();
        (*other, shared as f32 / parts.len().max(own.len()).max(1) as f32)
    };
    let mut alike: Vec<_> = others.iter().filter(|other| **other != name).map(likeness).collect();
    alike.retain(|(_, likeness)| *likeness >= 0.5);
    alike.sort_by(|a, b| b.1.total_cmp(&a.1));
    let crowd = (alike.len() as f32).sqrt();
    alike.into_iter().take(3).map(|(name, likeness)| (name, likeness / crowd)).collect()
}
