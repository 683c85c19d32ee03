//! The function around each change: whole, and in the parts that matter if it is huge.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::parsed::{MAX_DEFINITIONS, ParsedFile};
use super::passages::{Passage, header};
use crate::syntax::{Definition, DefinitionKind, MentionShape, indent, is_import, is_keyword};

/// Lines on each side of a change that nearly always help.
const NEARBY: usize = 15;
/// The surroundings of this many separate changes already overflow any budget.
const MAX_PLACES: usize = 30;

// Values, as in `weights`. The parts of a function add up, so a short one is always taken whole,
// and of a long one the lines near the change come first.
const WHOLE_FUNCTION: f32 = 2.5;
const NEARBY_LINES: f32 = 1.5;
const FURTHER_LINES: f32 = 0.8;
const OUTSIDE_FUNCTIONS: f32 = 0.5;
/// The header of the class around a change, or the imports that it uses: a line or two each.
const HEADINGS: f32 = 0.3;

struct PassageBuilder<'a> {
    parsed: &'a ParsedFile<'a>,
    lines: Vec<&'a str>,
    passages: Vec<Passage>,
}

pub fn passages(parsed: &ParsedFile) -> Vec<Passage> {
    if !parsed.new.is_whole {
        return Vec::new();
    }
    let mut builder =
        PassageBuilder { parsed, lines: parsed.new.source.lines(), passages: Vec::new() };
    for (definition, weight) in parsed.touched().take(MAX_DEFINITIONS) {
        let why = match definition.name.as_str() {
            "" => "the code around the change".to_owned(),
            name => format!("the rest of `{name}`, which the change is in"),
        };
        if definition.kind == DefinitionKind::Function {
            builder.add_function(definition, weight, &why);
        } else {
            builder.add(&why, HEADINGS * weight, vec![definition.line..=definition.line]);
            let in_member = |line| parsed.new.outline.function_at(line).is_some();
            if !parsed.places_in(definition).all(|place| in_member(place.line)) {
                builder.add(&why, weight, vec![definition.start..=definition.end]);
            }
        }
    }
    builder.add_surroundings();
    builder.add_imports();
    builder.passages
}

impl PassageBuilder<'_> {
    fn add(&mut self, why: &str, value: f32, spans: Vec<RangeInclusive<usize>>) {
        let source = Arc::clone(&self.parsed.new.source);
        let serves = self.parsed.file.path.clone();
        self.passages.push(Passage {
            source,
            spans,
            value,
            why: why.to_owned(),
            serves,
            symbol: None,
        });
    }

    fn add_function(&mut self, function: &Definition, weight: f32, why: &str) {
        let within = |line: usize, reach: usize| {
            line.saturating_sub(reach).max(function.start)..=(line + reach).min(function.end)
        };
        self.add(why, WHOLE_FUNCTION * weight, vec![header(function, function.end)]);
        self.add(why, weight, vec![header(function, 3)]);
        let mut places: Vec<usize> = self.parsed.places_in(function).map(|p| p.line).collect();
        places.dedup_by(|next, kept| *next < *kept + NEARBY);
        for line in places.into_iter().take(MAX_PLACES) {
            self.add(why, NEARBY_LINES * weight, vec![within(line, NEARBY)]);
            self.add(why, FURTHER_LINES * weight, vec![within(line, 3 * NEARBY)]);
            let conditions = self.blocks_around(line, function.line).map(|line| line..=line);
            self.add(why, weight, conditions.collect());
        }
        for (line, value) in self.other_uses(function) {
            self.add(why, value * weight, vec![within(line, 1)]);
        }
    }

    /// The lines that open the blocks in which `line` stands, back to line `top`.
    fn blocks_around(&self, line: usize, top: usize) -> impl Iterator<Item = usize> {
        let width = |number: usize| indent(self.parsed.new.source.line(number));
        let mut margin = (line..line + 3).find_map(width).unwrap_or(0);
        (top..line).rev().filter(move |&number| {
            let text = self.parsed.new.source.line(number).trim();
            let is_code = !text.starts_with(['#', '{']);
            let outer = width(number).filter(|width| is_code && *width < margin);
            margin = outer.unwrap_or(margin);
            outer.is_some()
        })
    }

    /// The function's other lines with a name that the change touches. Rare names tell most.
    fn other_uses(&self, function: &Definition) -> Vec<(usize, f32)> {
        let ParsedFile { new, old, .. } = self.parsed;
        let names = new.outline.names_in(function.start..=function.end);
        let mut uses: BTreeMap<&str, Vec<(usize, f32)>> = BTreeMap::new();
        for name in names.iter().filter(|name| new.is_changed(name.line)) {
            uses.entry(name.read(&self.lines).0).or_default();
        }
        let was = old.outline.definitions.iter().filter(|was| was.name == function.name);
        let removed = was.flat_map(|was| old.outline.names_in(was.start..=was.end));
        for name in removed.filter(|name| old.is_changed(name.line)) {
            uses.entry(&old.source.line(name.line)[name.bytes.clone()]).or_default();
        }
        for name in names.iter().filter(|name| !new.is_changed(name.line)) {
            let (word, mention) = name.read(&self.lines);
            if !is_keyword(word)
                && let Some(found) = uses.get_mut(word)
            {
                let sets = mention.is_assigned() || mention.shape() == MentionShape::Declares;
                found.push((name.line, if sets { 1.0 } else { 0.5 }));
            }
        }
        let diluted = uses.into_values().flat_map(|found| {
            let crowd = (found.len() as f32).powf(0.75);
            found.into_iter().map(move |(line, value)| (line, value / crowd))
        });
        diluted.collect()
    }

    /// For a change outside any function.
    fn add_surroundings(&mut self) {
        let parsed = self.parsed;
        let is_outside = |line: &usize| {
            parsed.new.outline.function_at(*line).is_none()
                && !is_import(parsed.new.source.line(*line))
        };
        let code = parsed.places.iter().filter(|place| place.is_code);
        let mut places: Vec<usize> = code.map(|place| place.line).filter(is_outside).collect();
        places.dedup_by(|next, kept| *next < *kept + NEARBY);
        for line in places.into_iter().take(MAX_PLACES) {
            let mut spans: Vec<_> = self.blocks_around(line, 1).map(|line| line..=line).collect();
            spans.push(line.saturating_sub(NEARBY / 2)..=line + NEARBY / 2);
            self.add("the code around the change", OUTSIDE_FUNCTIONS * parsed.weight, spans);
        }
    }

    /// Without these, reviewers suspect names of being undefined or guess at their library.
    fn add_imports(&mut self) {
        let new = &self.parsed.new;
        let added = new.outline.names.iter().filter(|name| new.is_changed(name.line));
        let mut added: Vec<&str> = added.map(|name| name.read(&self.lines).0).collect();
        added.sort_unstable();
        added.dedup();
        let is_used = |word: &str| added.binary_search(&word).is_ok();
        let mut lines = BTreeSet::new();
        for import in new.source.imports().iter().filter(|import| is_used(&import.local)) {
            // Of a long list, the first and last lines have the module.
            let has_name = |line: &usize| new.source.line(*line).contains(&import.local);
            let own_line = import.lines.clone().find(has_name);
            lines.extend(own_line.into_iter().chain([*import.lines.start(), *import.lines.end()]));
        }
        let spans = lines.into_iter().map(|number| number..=number).take(16).collect();
        self.add("imports of names that the change uses", HEADINGS * self.parsed.weight, spans);
    }
}
