//! The names and texts in a changed file that are worth looking for elsewhere.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::index::function_names;
use super::nearness::{is_distinctive, name_parts};
use super::parsed::{MAX_DEFINITIONS, ParsedFile, ParsedSide};
use super::source::Sources;
use super::weights::{self, NameWeights};
use crate::change::LineKind;
use crate::context::undefined::expected_module;
use crate::syntax::{
    Definition, DefinitionKind, Language, Meaning, Mention, MentionShape, Name, SourceFile,
    is_comment, is_import, is_keyword, is_word_byte, words,
};

/// For each file. The budget runs out long before the last of them is used.
const MAX_SYMBOLS: usize = 120;
/// In a longer file so many names are alike that none stands out, and each chunk would compare all.
const MAX_SIBLING_FILE_LINES: usize = 5_000;
const CONSTRUCTORS: [&str; 4] = ["__construct", "__init__", "constructor", "initialize"];
/// Further from a change than this, a call in the same function says little about it.
const REACH_LINES: usize = 60;
/// Other uses are looked for only of the fields near a change and the calls that it adds.
const MIN_OTHER_USES: f32 = 0.2;
/// A field that is named with its owner has fewer namesakes.
const QUALIFIED_FIELD: f32 = 1.4;

/// A name or a text to look for, and what is wanted of it.
#[derive(Clone)]
pub struct Symbol {
    pub text: String,
    pub relation: Relation,
    pub weight: f32,
    pub meaning: Meaning,
    pub is_call: bool,
    /// An added line calls it, and neither the language nor a library can provide it.
    pub must_be_defined: bool,
    /// What stood before its `.`, `->` or `::`.
    pub qualifier: Option<String>,
    /// The file in which the name was met, which decides what it is likely to mean.
    pub origin: Arc<SourceFile>,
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

/// Where in the changed file a symbol was met. Only the symbols that are kept get resolved.
#[derive(Clone, Copy)]
enum Met<'a> {
    Use(&'a ParsedSide, &'a Name),
    Definition(&'a ParsedSide, &'a Definition),
    /// In a string, or as a whole line.
    Text,
}

struct SymbolCollector<'a> {
    parsed: &'a ParsedFile<'a>,
    /// By text, relation and qualifier: `a.parse` and `b.parse` may be two functions.
    found: BTreeMap<(String, Relation, Option<&'a str>), (f32, Met<'a>)>,
}

pub fn of(parsed: &ParsedFile, sources: &Sources) -> Vec<Symbol> {
    if !parsed.is_program() || sources.is_late() {
        return Vec::new();
    }
    let mut collector = SymbolCollector { parsed, found: BTreeMap::new() };
    collector.add_names(&parsed.new, &parsed.old);
    collector.add_names(&parsed.old, &parsed.new);
    collector.add_definitions();
    if !parsed.is_aside {
        collector.add_texts();
    }
    let mut found: Vec<_> = collector.found.into_iter().collect();
    found.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
    let mut symbols = Vec::new();
    for ((text, relation, qualifier), (weight, met)) in found.into_iter().take(MAX_SYMBOLS) {
        let longest_word = words(&text).map(|(_, word)| word).max_by_key(|word| word.len());
        let mut symbol = Symbol {
            root: longest_word.unwrap_or(&text).to_owned(),
            meaning: Meaning::unknown(&text),
            text,
            relation,
            weight,
            is_call: false,
            must_be_defined: false,
            qualifier: qualifier.map(str::to_owned),
            origin: Arc::clone(&parsed.new.source),
            serves: parsed.file.path.clone(),
            via: None,
        };
        match met {
            Met::Use(side, name) => {
                let (word, at) = name.read_line(side.source.line(name.line));
                symbol.meaning = sources.meaning(&side.source, name.line, word, at);
                symbol.qualifier = at.qualifier().map(str::to_owned);
                symbol.is_call = at.is_call();
                if relation == Relation::Definition {
                    symbol.text.clone_from(&symbol.meaning.name);
                    let is_added = std::ptr::eq(side, &parsed.new) && side.is_changed(name.line);
                    let home =
                        || expected_module(&side.source, name.line, word, at, sources.modules());
                    symbol.must_be_defined = is_added && side.is_whole && home().is_some();
                }
            }
            Met::Definition(side, definition) => {
                symbol.meaning = Meaning::of_definition(&side.source, definition);
                symbol.root.clone_from(&definition.name);
            }
            Met::Text => {}
        }
        symbols.push(symbol);
    }
    symbols
}

impl Symbol {
    /// It is reached through a value other than the current object.
    pub fn is_foreign(&self) -> bool {
        let own = ["self", "Self", "this", "cls", "static"];
        self.qualifier.as_deref().is_some_and(|qualifier| !own.contains(&qualifier))
    }
}

impl<'a> SymbolCollector<'a> {
    fn add(&mut self, text: &str, relation: Relation, weight: f32, met: Met<'a>) {
        if !is_telling(text) {
            return;
        }
        let qualifier = match met {
            Met::Use(side, name) if relation == Relation::Definition => {
                let (_, at) = name.read_line(side.source.line(name.line));
                if at.is_call() { at.qualifier() } else { None }
            }
            _ => None,
        };
        let known = self.found.entry((text.to_owned(), relation, qualifier)).or_insert((0.0, met));
        if known.0 < weight {
            *known = (weight, met);
        } else {
            let repeated = known.0 + weights::REPEATED_NAME * weight;
            known.0 = known.0.max(repeated.min(weights::MOST_REPEATED * weight));
        }
    }

    /// The names on one side's changed lines and, on the new side, in the functions around them.
    fn add_names(&mut self, side: &'a ParsedSide, other: &ParsedSide) {
        let parsed = self.parsed;
        let (lines, other_lines) = (side.source.lines(), other.source.lines());
        let on_other = other.outline.names.iter().filter(|name| other.is_changed(name.line));
        let on_both: BTreeSet<&str> = on_other.map(|name| name.read(&other_lines).0).collect();
        let is_new_side = std::ptr::eq(side, &parsed.new);
        let touched: BTreeSet<usize> = parsed.touched().map(|(it, _)| it.line).collect();
        let mut locals_by_function: HashMap<usize, BTreeSet<&str>> = HashMap::new();
        for on_line in side.outline.names.chunk_by(|a, b| a.line == b.line) {
            let line = on_line[0].line;
            let function =
                side.outline.holding(line).find(|it| it.kind == DefinitionKind::Function);
            let closeness = match function {
                _ if is_import(lines[line - 1]) || side.source.import_at(line).is_some() => {
                    continue;
                }
                _ if side.is_changed(line) => 1.0,
                Some(function) if is_new_side && touched.contains(&function.line) => {
                    match parsed.distance(line) {
                        _ if line == function.line => weights::SIGNATURE_NAME,
                        distance @ 0..=REACH_LINES => {
                            weights::NEARBY_NAME / (1.0 + distance as f32 / weights::HALVING_LINES)
                        }
                        _ => continue,
                    }
                }
                _ => continue,
            };
            let locals = function.map(|function| {
                let known = locals_by_function.entry(function.line);
                &*known.or_insert_with(|| locals(side, &lines, function))
            });
            for name in on_line {
                let (word, mention) = name.read(&lines);
                let is_local = mention.qualifier().is_none()
                    && !mention.before.ends_with('@')
                    && locals.is_some_and(|locals| locals.contains(word));
                if !is_local && is_telling(word) && mention.shape() != MentionShape::Defines {
                    let is_kept = side.is_changed(line) && on_both.contains(word);
                    let closeness = if is_kept { weights::KEPT_NAME } else { closeness };
                    self.add_name(word, mention, closeness, Met::Use(side, name));
                }
            }
        }
    }

    fn add_name(&mut self, word: &str, mention: Mention, closeness: f32, met: Met<'a>) {
        let is_type = word.starts_with(char::is_uppercase) && !mention.is_member();
        let NameWeights { mut definition, other_uses } = if mention.is_call() && !is_exception(word)
        {
            weights::CALL
        } else if !word.contains(char::is_lowercase) {
            weights::CONSTANT
        } else if is_type || mention.before.ends_with("struct ") {
            weights::TYPE
        } else if !self.parsed.new.outline.parsed && !is_distinctive(word) {
            // Without a grammar, a plain word is as likely prose or a local variable.
            return;
        } else if mention.after.starts_with("->") || is_path_to_field(mention) {
            weights::PATH_TO_FIELD
        } else if mention.is_assigned() {
            weights::WRITTEN_FIELD
        } else {
            weights::READ_FIELD
        };
        if other_uses > 1.0 {
            // Functions use many fields, and those far from the change matter least.
            definition *= closeness.sqrt();
        }
        let weight = self.parsed.weight * closeness;
        self.add(word, Relation::Definition, weight * definition, met);
        if other_uses * closeness <= MIN_OTHER_USES || self.parsed.is_aside {
            return;
        }
        let weight = weight * closeness * other_uses;
        if mention.is_call() {
            return self.add(word, Relation::Peers, weight, met);
        }
        self.add(word, Relation::Uses, weight, met);
        // `socket.timeout` is one field, where `timeout` may be many.
        if let Some(owner) = owning_field(mention) {
            self.add(
                &format!("{owner}{word}"),
                Relation::Uses,
                QUALIFIED_FIELD * weight,
                Met::Text,
            );
        }
    }

    /// Who depends on what the change touches, and what else does the same job.
    fn add_definitions(&mut self) {
        let parsed = self.parsed;
        let (new, old) = (&parsed.new, &parsed.old);
        let text =
            if new.source.line_count() <= MAX_SIBLING_FILE_LINES { &*new.source.text } else { "" };
        let neighbours: BTreeMap<&str, Vec<String>> =
            function_names(text).map(|(_, name)| (name, name_parts(name))).collect();
        let touched = parsed.touched().map(|(definition, weight)| (new, definition, weight));
        let redeclared = old.outline.definitions.iter().filter(|it| old.is_changed(it.line));
        let redeclared = redeclared.map(|it| (old, it, weights::CHANGED_SIGNATURE * parsed.weight));
        for (side, definition, weight) in
            touched.take(MAX_DEFINITIONS).chain(redeclared.take(MAX_DEFINITIONS))
        {
            let (name, met) = (definition.name.as_str(), Met::Definition(side, definition));
            match definition.kind {
                DefinitionKind::Function if CONSTRUCTORS.contains(&name) => {
                    let mut around = side.outline.holding(definition.line);
                    if let Some(class) = around.rfind(|it| it.kind == DefinitionKind::Type) {
                        self.add(
                            &class.name,
                            Relation::Callers,
                            weight,
                            Met::Definition(side, class),
                        );
                    }
                }
                DefinitionKind::Function if !parsed.is_aside => {
                    self.add(name, Relation::Callers, weight, met);
                    self.add(name, Relation::Parallel, weight, met);
                    for (sibling, likeness) in siblings(name, &neighbours) {
                        self.add(
                            sibling,
                            Relation::Sibling,
                            weights::SIBLING * weight * likeness,
                            met,
                        );
                    }
                }
                DefinitionKind::Value => self.add(name, Relation::Uses, weight, met),
                _ => {}
            }
        }
    }

    /// Strings that are keys, such as flags and settings, and lines that may have twins.
    fn add_texts(&mut self) {
        const TELLING_LINE_BYTES: std::ops::Range<usize> = 28..160;
        let parsed = self.parsed;
        for line in parsed.file.changed_lines() {
            let text = line.text.trim();
            if is_comment(text) || is_import(text) {
                continue;
            }
            if line.kind == LineKind::Removed && TELLING_LINE_BYTES.contains(&text.len()) {
                self.add(text, Relation::Copies, weights::REMOVED_LINE * parsed.weight, Met::Text);
            }
            let is_key = |quoted: &&str| {
                (4..60).contains(&quoted.len())
                    && quoted.contains(char::is_alphabetic)
                    && quoted.chars().all(|c| c.is_alphanumeric() || "-_.:/".contains(c))
            };
            for quote in ['"', '\''] {
                for key in text.split(quote).skip(1).step_by(2).filter(is_key) {
                    let is_plain = key.chars().all(char::is_lowercase);
                    let weight =
                        if is_plain { weights::PLAIN_STRING_KEY } else { weights::STRING_KEY };
                    self.add(
                        &format!("{quote}{key}{quote}"),
                        Relation::Copies,
                        weight * parsed.weight,
                        Met::Text,
                    );
                }
            }
        }
    }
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

/// How an exception is put together seldom matters to the code that raises it.
pub fn is_exception(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && (word.ends_with("Error") || word.ends_with("Exception"))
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
fn siblings<'a>(name: &str, others: &BTreeMap<&'a str, Vec<String>>) -> Vec<(&'a str, f32)> {
    let own = name_parts(name);
    let likeness = |(other, parts): (&&'a str, &Vec<String>)| {
        let shared = parts.iter().filter(|part| own.contains(part)).count();
        (*other, shared as f32 / parts.len().max(own.len()).max(1) as f32)
    };
    let mut alike: Vec<_> =
        others.iter().filter(|(other, _)| **other != name).map(likeness).collect();
    alike.retain(|(_, likeness)| *likeness >= 0.5);
    alike.sort_by(|a, b| b.1.total_cmp(&a.1));
    let crowd = (alike.len() as f32).sqrt();
    alike.into_iter().take(3).map(|(name, likeness)| (name, likeness / crowd)).collect()
}
