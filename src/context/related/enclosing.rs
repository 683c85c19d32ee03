//! Offers the function around each change: whole, and in the parts that matter if it is huge.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::offers::{Offer, header};
use super::seed::Seed;
use crate::syntax::{Definition, Kind, Shape, indent, is_import, is_keyword};

/// Lines on each side of a change that nearly always help.
const NEARBY: usize = 15;

struct Offering<'a> {
    seed: &'a Seed<'a>,
    lines: Vec<&'a str>,
    offers: Vec<Offer>,
}

pub fn offers(seed: &Seed) -> Vec<Offer> {
    if !seed.new.is_whole {
        return Vec::new();
    }
    let mut offering = Offering { seed, lines: seed.new.source.lines(), offers: Vec::new() };
    for (definition, weight) in seed.touched() {
        let why = match definition.name.as_str() {
            "" => "the code around the change".to_owned(),
            name => format!("the rest of `{name}`, which the change is in"),
        };
        if definition.kind == Kind::Function {
            offering.add_function(definition, weight, &why);
        } else {
            offering.add(&why, 0.3 * weight, vec![definition.line..=definition.line]);
            let in_member = |line| seed.new.outline.function_at(line).is_some();
            if !seed.places_in(definition).all(|place| in_member(place.line)) {
                offering.add(&why, weight, vec![definition.start..=definition.end]);
            }
        }
    }
    offering.add_surroundings();
    offering.add_imports();
    offering.offers
}

impl Offering<'_> {
    fn add(&mut self, why: &str, value: f32, spans: Vec<RangeInclusive<usize>>) {
        let source = Arc::clone(&self.seed.new.source);
        let serves = self.seed.file.path.clone();
        self.offers.push(Offer { source, spans, value, why: why.to_owned(), serves, symbol: None });
    }

    fn add_function(&mut self, function: &Definition, weight: f32, why: &str) {
        let within = |line: usize, reach: usize| {
            line.saturating_sub(reach).max(function.start)..=(line + reach).min(function.end)
        };
        self.add(why, 2.5 * weight, vec![function.start..=function.end]);
        self.add(why, weight, vec![header(function, 3)]);
        let mut places: Vec<usize> = self.seed.places_in(function).map(|p| p.line).collect();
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
        let width = |number: usize| indent(self.seed.new.source.line(number));
        let mut margin = (line..line + 3).find_map(width).unwrap_or(0);
        (top..line).rev().filter(move |&number| {
            let text = self.seed.new.source.line(number).trim();
            let is_code = !text.starts_with(['#', '{']);
            let outer = width(number).filter(|width| is_code && *width < margin);
            margin = outer.unwrap_or(margin);
            outer.is_some()
        })
    }

    /// The function's other lines with a name that the change touches. Rare names tell most.
    fn other_uses(&self, function: &Definition) -> Vec<(usize, f32)> {
        let Seed { new, old, .. } = self.seed;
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
                let sets = mention.is_assigned() || mention.shape() == Shape::Declares;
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
        let seed = self.seed;
        let is_outside = |line: &usize| {
            seed.new.outline.function_at(*line).is_none() && !is_import(seed.new.source.line(*line))
        };
        let code = seed.places.iter().filter(|place| place.is_code);
        let mut places: Vec<usize> = code.map(|place| place.line).filter(is_outside).collect();
        places.dedup_by(|next, kept| *next < *kept + NEARBY);
        for line in places {
            let mut spans: Vec<_> = self.blocks_around(line, 1).map(|line| line..=line).collect();
            spans.push(line.saturating_sub(NEARBY)..=line + NEARBY);
            self.add("the code around the change", 0.5 * seed.weight, spans);
        }
    }

    /// Without these, reviewers suspect names of being undefined or guess at their library.
    fn add_imports(&mut self) {
        let new = &self.seed.new;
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
        self.add("imports of names that the change uses", 0.3 * self.seed.weight, spans);
    }
}
