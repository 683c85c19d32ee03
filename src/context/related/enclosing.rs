//! Offers the function around each change: whole, and in the parts that matter if it is huge.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::parsed::ParsedFile;
use super::passages::{Passage, header};
use crate::syntax::{Definition, DefinitionKind, MentionShape, indent, is_import, is_keyword};

/// Lines on each side of a change that nearly always help.
const NEARBY: usize = 15;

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
    for (definition, weight) in parsed.touched() {
        let why = match definition.name.as_str() {
            "" => "the code around the change".to_owned(),
            name => format!("the rest of `{name}`, which the change is in"),
        };
        if definition.kind == DefinitionKind::Function {
            builder.add_function(definition, weight, &why);
        } else {
            builder.add(&why, 0.3 * weight, vec![definition.line..=definition.line]);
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
        self.add(why, 2.5 * weight, vec![function.start..=function.end]);
        self.add(why, weight, vec![header(function, 3)]);
        let mut places: Vec<usize> = self.parsed.places_in(function).map(|p| p.line).collect();
        places.dedup_by(|next, kept| *next < *kept + NEARBY);
        for line in places {
            self.add(why, 1.5 * weight, vec![within(line, NEARBY)]);
            self.add(why, 0.8 * weight, vec![within(line, 3 * NEARBY)]);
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
            if let Some(found) = uses.get_mut(word).filter(|_| !is_keyword(word)) {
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
        for line in places {
            let mut spans: Vec<_> = self.blocks_around(line, 1).map(|line| line..=line).collect();
            spans.push(line.saturating_sub(NEARBY)..=line + NEARBY);
            self.add("the code around the change", 0.5 * parsed.weight, spans);
        }
    }

    /// Without these, reviewers suspect names of being undefined or guess at their library.
    fn add_imports(&mut self) {
        let new = &self.parsed.new;
        let added = new.outline.names.iter().filter(|name| new.is_changed(name.line));
        let mut added: Vec<&str> = added.map(|name| name.read(&self.lines).0).collect();
        added.sort_unstable();
        added.dedup();
        let brings_one = |line: &str| {
            let last = line.rsplit([':', '.', '/']).next().unwrap_or(line);
            let mut names = crate::syntax::words(last).map(|(_, word)| word);
            names.any(|word| !is_keyword(word) && added.binary_search(&word).is_ok())
        };
        let imports =
            (1..).zip(&self.lines).filter(|(_, line)| is_import(line) && brings_one(line));
        let spans = imports.map(|(number, _)| number..=number).take(12).collect();
        self.add("imports of names that the change uses", 0.3 * self.parsed.weight, spans);
    }
}
