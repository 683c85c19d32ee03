//! Parses the code at each match, and makes passages of the lines that show it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rayon::prelude::*;

use super::matches::Match;
use super::nearness::is_distinctive;
use super::shown::DiffLines;
use super::source::Sources;
use super::symbols::{Relation, Symbol, is_exception, is_telling};
use super::weights::{MIN_MATCH, NEXT_HOP};
use crate::syntax::{Definition, DefinitionKind, Meaning, Mention, Outline, SourceFile, words};

/// As much of a long definition as is offered for a start: checks and early returns come first.
const HEAD_LINES: usize = 20;
/// A function that merely uses a name is offered whole up to this length.
const WHOLE_USER_LINES: usize = 70;
const WHOLE_DEFINITION_LINES: usize = 150;
const ACCESSOR_LINES: usize = 8;

// Shares of a match's value. A part and its whole come to a little over 1, so that the part is
// taken where the whole is too long, and the whole is cheap once the part is taken.
const PART: f32 = 0.6;
const WHOLE_DEFINITION: f32 = 0.6;
const WHOLE_USER: f32 = 0.4;
const NEIGHBOURING_FIELDS: f32 = 0.4;
/// The line that stores a function is seldom its only mention, and so was undervalued as a caller.
const THROUGH_POINTER: f32 = 1.5;

/// Lines that could be shown. Offers overlap: a small one is the fallback for a large one.
pub struct Passage {
    pub source: Arc<SourceFile>,
    /// They may reach past the ends of the file.
    pub spans: Vec<RangeInclusive<usize>>,
    pub value: f32,
    pub why: String,
    pub serves: String,
    pub symbol: Option<String>,
}

/// One file's matches on their way to being passages.
struct PassageBuilder<'a> {
    sources: &'a Sources<'a>,
    lines: Vec<&'a str>,
    outline: Outline,
    passages: Vec<Passage>,
    further: Vec<Symbol>,
}

/// The passages, and symbols to what the definitions among them call.
pub fn from_matches(
    matches: &[Match],
    shown: &DiffLines,
    sources: &Sources,
) -> (Vec<Passage>, Vec<Symbol>) {
    let mut by_file: BTreeMap<&str, Vec<&Match>> = BTreeMap::new();
    for found in matches {
        by_file.entry(&found.source.path).or_default().push(found);
    }
    let in_file = |(path, matches): (&str, Vec<&Match>)| {
        let lines = matches[0].source.lines();
        let wanted: Vec<usize> = matches.iter().map(|found| found.line).collect();
        let outline = Outline::around(path, &lines, &wanted);
        let mut builder =
            PassageBuilder { sources, lines, outline, passages: Vec::new(), further: Vec::new() };
        matches.iter().for_each(|found| builder.add_match(found, shown));
        (builder.passages, builder.further)
    };
    let (passages, further): (Vec<_>, Vec<_>) =
        by_file.into_par_iter().filter(|_| !sources.is_late()).map(in_file).unzip();
    (passages.into_iter().flatten().collect(), further.into_iter().flatten().collect())
}

/// The end of a definition's comment, its signature, and `body` more lines.
pub fn header(definition: &Definition, body: usize) -> RangeInclusive<usize> {
    const COMMENT_LINES: usize = 8;
    let start = definition.start.max(definition.line.saturating_sub(COMMENT_LINES));
    start..=definition.end.min(definition.line + body)
}

/// A symbol that was met in the code at a match, with the match's own relation and weight.
fn onward(found: &Match, meaning: Meaning, at: Mention, via: &str) -> Symbol {
    Symbol {
        text: meaning.name.clone(),
        meaning,
        is_call: at.is_call(),
        must_be_defined: false,
        qualifier: at.qualifier().map(str::to_owned),
        origin: Arc::clone(&found.source),
        via: Some(via.to_owned()),
        ..found.symbol.clone()
    }
}

impl PassageBuilder<'_> {
    fn add(&mut self, found: &Match, why: &str, share: f32, spans: Vec<RangeInclusive<usize>>) {
        self.passages.push(Passage {
            source: Arc::clone(&found.source),
            spans,
            value: found.value * share,
            why: why.to_owned(),
            serves: found.symbol.serves.clone(),
            symbol: Some(found.symbol.root.clone()),
        });
    }

    fn add_match(&mut self, found: &Match, shown: &DiffLines) {
        let Symbol { text, relation, .. } = found.symbol;
        let name = words(text).last().map_or("", |(_, word)| word);
        let on_line = self.outline.names_in(found.line..=found.line).iter();
        let mention = on_line.map(|name| name.read(&self.lines)).find(|(word, _)| *word == name);
        let sets_field = mention.is_some_and(|(_, at)| {
            at.is_assigned() && (at.is_member() || at.before.ends_with('@'))
        });
        let mut definitions = self.outline.definitions.iter();
        let defined = definitions.find(|it| it.line == found.line && it.name == *text).cloned();
        let is_changed = |it: &Definition| {
            it.kind == DefinitionKind::Function
                && (it.line..=it.end).any(|line| shown.is_changed(&found.source.path, line))
        };
        if defined.as_ref().is_some_and(is_changed) {
            return;
        }
        if *relation == Relation::Callers
            && let Some((_, mention)) = mention
        {
            self.add_alias(found, mention);
        }
        match (relation, defined) {
            (Relation::Definition | Relation::Parallel | Relation::Sibling, Some(definition)) => {
                self.add_definition(found, &definition);
            }
            (Relation::Definition, None) if sets_field => self.add_use(found),
            (Relation::Uses | Relation::Callers | Relation::Peers, None) if mention.is_some() => {
                self.add_use(found)
            }
            (Relation::Copies, _) => self.add_use(found),
            _ => {}
        }
    }

    fn add_definition(&mut self, found: &Match, definition: &Definition) {
        let Definition { name, kind, start, line, end } = definition;
        let why = &match (found.symbol.relation, &found.symbol.via) {
            (Relation::Parallel, _) => format!("another `{name}`, parallel to the changed one"),
            (Relation::Sibling, _) => format!("`{name}`, named like a changed function"),
            (_, Some(via)) => format!("definition of `{name}`, which `{via}` uses"),
            (_, None) => format!("definition of `{name}`"),
        };
        if end - line <= HEAD_LINES {
            self.add(found, why, 1.0, vec![header(definition, HEAD_LINES)]);
        } else {
            self.add(found, why, PART, vec![header(definition, HEAD_LINES)]);
            let is_class = *kind == DefinitionKind::Type && self.holds_functions(definition);
            if end - line <= WHOLE_DEFINITION_LINES && !is_class {
                self.add(
                    found,
                    why,
                    WHOLE_DEFINITION,
                    vec![header(definition, WHOLE_DEFINITION_LINES)],
                );
            }
        }
        // The other fields of a type say what states one field can be in.
        let owner = self.outline.holding(*line).rfind(|owner| owner.kind == DefinitionKind::Type);
        if *kind == DefinitionKind::Value
            && let Some(owner) = owner
        {
            let around = start.saturating_sub(14).max(owner.line)..=(end + 14).min(owner.end);
            self.add(found, why, NEIGHBOURING_FIELDS, vec![owner.line..=owner.line, around]);
        }
        // A sibling is a guess already.
        if *kind != DefinitionKind::Type && found.symbol.relation != Relation::Sibling {
            self.add_further(found, definition);
        }
    }

    fn holds_functions(&self, class: &Definition) -> bool {
        let body = &self.lines[class.line..class.end];
        body.iter().any(|line| line.trim_end().ends_with(") {") || line.contains("def "))
    }

    /// The less a definition does itself, the more of its meaning lies in each thing that it
    /// calls. A short accessor stands for the field that it reads.
    fn add_further(&mut self, found: &Match, definition: &Definition) {
        let is_accessor = definition.kind == DefinitionKind::Function
            && definition.end - definition.line <= ACCESSOR_LINES;
        let names = self.outline.names_in(definition.line..=definition.end).iter();
        let is_field = |word: &str, at: Mention| {
            is_accessor
                && is_distinctive(word)
                && !word.starts_with(char::is_uppercase)
                && !at.after.starts_with(['.', '-', ':'])
        };
        let used: BTreeMap<&str, (usize, Mention)> = names
            .map(|name| (name.line, name.read(&self.lines)))
            .filter(|(_, (word, _))| {
                is_telling(word) && !is_exception(word) && *word != definition.name
            })
            .filter(|(_, (word, at))| at.is_call() || is_field(word, *at))
            .map(|(line, (word, at))| (word, (line, at)))
            .collect();
        let weight = NEXT_HOP * found.value / (used.len() as f32).powf(0.6);
        if weight < MIN_MATCH {
            return;
        }
        for (word, (line, at)) in used {
            let relation = if at.is_call() { Relation::Definition } else { Relation::Uses };
            let meaning = self.sources.meaning(&found.source, line, word, at);
            let symbol =
                Symbol { relation, weight, ..onward(found, meaning, at, &definition.name) };
            self.further.push(symbol);
        }
    }

    /// After `table.slot = function`, a call of `slot` is a call of the function.
    fn add_alias(&mut self, found: &Match, mention: Mention) {
        let names = self.outline.names_in(found.line..=found.line).iter();
        let mut slots = names
            .map(|name| name.read(&self.lines))
            .filter(|(_, at)| at.is_assigned() || at.after.starts_with(": "));
        if let (Some((slot, at)), false) = (slots.next(), mention.is_call()) {
            let symbol = onward(found, Meaning::unknown(slot), at, &found.symbol.text);
            self.further.push(Symbol { weight: THROUGH_POINTER * found.value, ..symbol });
        }
    }

    fn add_use(&mut self, found: &Match) {
        let Match { symbol: Symbol { text, relation, via, .. }, line, .. } = found;
        let (before, after, why) = match relation {
            Relation::Callers if let Some(via) = via => {
                (7, 7, format!("calls `{via}` through `{text}`"))
            }
            Relation::Callers => (7, 7, format!("calls `{text}`, which changed")),
            Relation::Peers => (4, 4, format!("also calls `{text}`")),
            Relation::Copies if text.ends_with(['"', '\'']) => (3, 5, format!("also has {text}")),
            Relation::Copies => (4, 4, "still has a line that the change removes".to_owned()),
            _ => (3, 3, format!("also uses `{text}`")),
        };
        let Some(function) = self.outline.function_at(*line).cloned() else {
            return self.add(found, &why, PART, vec![line.saturating_sub(2)..=line + 2]);
        };
        let around =
            line.saturating_sub(before).max(function.line)..=(line + after).min(function.end);
        self.add(found, &why, PART, vec![function.line..=function.line, around]);
        if *relation != Relation::Copies && function.end - function.line <= WHOLE_USER_LINES {
            self.add(found, &why, WHOLE_USER, vec![header(&function, WHOLE_USER_LINES)]);
        }
    }
}
