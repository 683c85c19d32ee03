//! Parses the code at each lead and offers the lines that show it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rayon::prelude::*;

use super::clues::{Aim, Clue, is_telling};
use super::leads::Lead;
use super::nearness::is_distinctive;
use super::shown::Shown;
use super::source::Source;
use crate::syntax::{Definition, Kind, Mention, Outline, words};

/// As much of a long definition as is offered for a start: checks and early returns come first.
const HEAD_LINES: usize = 20;
/// A function that merely uses a name is offered whole up to this length.
const WHOLE_USER_LINES: usize = 70;
const WHOLE_DEFINITION_LINES: usize = 150;
const ACCESSOR_LINES: usize = 8;

/// Lines that could be shown. Offers overlap: a small one is the fallback for a large one.
pub struct Offer {
    pub source: Arc<Source>,
    /// They may reach past the ends of the file.
    pub spans: Vec<RangeInclusive<usize>>,
    pub value: f32,
    pub why: String,
    pub serves: String,
    pub symbol: Option<String>,
}

/// One file's leads on their way to being offers.
struct Offering<'a> {
    lines: Vec<&'a str>,
    outline: Outline,
    offers: Vec<Offer>,
    further: Vec<Clue>,
}

/// The offers, and clues to what the definitions among them call.
pub fn from_leads(leads: &[Lead], shown: &Shown) -> (Vec<Offer>, Vec<Clue>) {
    let mut by_file: BTreeMap<&str, Vec<&Lead>> = BTreeMap::new();
    for lead in leads {
        by_file.entry(&lead.source.path).or_default().push(lead);
    }
    let in_file = |(path, leads): (&str, Vec<&Lead>)| {
        let lines = leads[0].source.lines();
        let wanted: Vec<usize> = leads.iter().map(|lead| lead.line).collect();
        let outline = Outline::around(path, &lines, &wanted);
        let mut offering = Offering { lines, outline, offers: Vec::new(), further: Vec::new() };
        leads.iter().for_each(|lead| offering.add_lead(lead, shown));
        (offering.offers, offering.further)
    };
    let (offers, further): (Vec<_>, Vec<_>) = by_file.into_par_iter().map(in_file).unzip();
    (offers.into_iter().flatten().collect(), further.into_iter().flatten().collect())
}

/// The end of a definition's comment, its signature, and `body` more lines.
pub fn header(definition: &Definition, body: usize) -> RangeInclusive<usize> {
    const COMMENT_LINES: usize = 8;
    let start = definition.start.max(definition.line.saturating_sub(COMMENT_LINES));
    start..=definition.end.min(definition.line + body)
}

impl Offering<'_> {
    fn add(&mut self, lead: &Lead, why: &str, share: f32, spans: Vec<RangeInclusive<usize>>) {
        self.offers.push(Offer {
            source: Arc::clone(&lead.source),
            spans,
            value: lead.value * share,
            why: why.to_owned(),
            serves: lead.clue.serves.clone(),
            symbol: Some(lead.clue.root.clone()),
        });
    }

    fn add_lead(&mut self, lead: &Lead, shown: &Shown) {
        let Clue { text, aim, .. } = lead.clue;
        let name = words(text).last().map_or("", |(_, word)| word);
        let on_line = self.outline.names_in(lead.line..=lead.line).iter();
        let mention = on_line.map(|name| name.read(&self.lines)).find(|(word, _)| *word == name);
        let sets_field = mention.is_some_and(|(_, at)| {
            at.is_assigned() && (at.is_member() || at.before.ends_with('@'))
        });
        let mut definitions = self.outline.definitions.iter();
        let defined =
            definitions.find(|found| found.line == lead.line && found.name == *text).cloned();
        let is_changed = |found: &Definition| {
            found.kind == Kind::Function
                && (found.line..=found.end).any(|line| shown.is_changed(&lead.source.path, line))
        };
        if defined.as_ref().is_some_and(is_changed) {
            return;
        }
        if let Some((_, mention)) = mention.filter(|_| *aim == Aim::Callers) {
            self.add_alias(lead, mention);
        }
        match (aim, defined) {
            (Aim::Definition | Aim::Parallel | Aim::Sibling, Some(definition)) => {
                self.add_definition(lead, &definition);
            }
            (Aim::Definition, None) if sets_field => self.add_use(lead),
            (Aim::Uses | Aim::Callers | Aim::Peers, None) if mention.is_some() => {
                self.add_use(lead)
            }
            (Aim::Copies, _) => self.add_use(lead),
            _ => {}
        }
    }

    fn add_definition(&mut self, lead: &Lead, definition: &Definition) {
        let Definition { name, kind, start, line, end } = definition;
        let why = &match (lead.clue.aim, &lead.clue.via) {
            (Aim::Parallel, _) => format!("another `{name}`, parallel to the changed one"),
            (Aim::Sibling, _) => format!("`{name}`, named like a changed function"),
            (_, Some(via)) => format!("definition of `{name}`, which `{via}` uses"),
            (_, None) => format!("definition of `{name}`"),
        };
        if end - start <= HEAD_LINES {
            self.add(lead, why, 1.0, vec![*start..=*end]);
        } else {
            self.add(lead, why, 0.55, vec![header(definition, HEAD_LINES)]);
            let is_class = *kind == Kind::Type && self.holds_functions(definition);
            if end - line <= WHOLE_DEFINITION_LINES && !is_class {
                self.add(lead, why, 0.6, vec![header(definition, WHOLE_DEFINITION_LINES)]);
            }
        }
        // The other fields of a type say what states one field can be in.
        let owner = self.outline.holding(*line).rfind(|owner| owner.kind == Kind::Type);
        if let Some(owner) = owner.filter(|_| *kind == Kind::Value) {
            let around = start.saturating_sub(14).max(owner.line)..=(end + 14).min(owner.end);
            self.add(lead, why, 0.4, vec![owner.line..=owner.line, around]);
        }
        if *kind != Kind::Type {
            self.add_further(lead, definition);
        }
    }

    fn holds_functions(&self, class: &Definition) -> bool {
        let body = &self.lines[class.line..class.end];
        body.iter().any(|line| line.trim_end().ends_with(") {") || line.contains("def "))
    }

    /// The less a definition does itself, the more of its meaning lies in each thing that it
    /// calls. A short accessor stands for the field that it reads.
    fn add_further(&mut self, lead: &Lead, definition: &Definition) {
        let is_accessor =
            definition.kind == Kind::Function && definition.end - definition.line <= ACCESSOR_LINES;
        let names = self.outline.names_in(definition.line..=definition.end).iter();
        let is_field = |word: &str, at: Mention| {
            is_accessor
                && is_distinctive(word)
                && !word.starts_with(char::is_uppercase)
                && !at.after.starts_with(['.', '-', ':'])
        };
        let used: BTreeMap<&str, Mention> = names
            .map(|name| name.read(&self.lines))
            .filter(|(word, _)| is_telling(word) && *word != definition.name)
            .filter(|(word, at)| at.is_call() || is_field(word, *at))
            .collect();
        let weight = 0.8 * lead.value / (used.len() as f32).powf(0.6);
        for (word, mention) in used {
            let aim = if mention.is_call() { Aim::Definition } else { Aim::Uses };
            self.further.push(lead.onward(word, mention, aim, weight, &definition.name));
        }
    }

    /// After `table.slot = function`, a call of `slot` is a call of the function.
    fn add_alias(&mut self, lead: &Lead, mention: Mention) {
        let names = self.outline.names_in(lead.line..=lead.line).iter();
        let mut slots = names
            .map(|name| name.read(&self.lines))
            .filter(|(_, at)| at.is_assigned() || at.after.starts_with(": "));
        if let Some((slot, at)) = slots.next().filter(|_| !mention.is_call()) {
            self.further.push(lead.onward(
                slot,
                at,
                Aim::Callers,
                1.5 * lead.value,
                &lead.clue.text,
            ));
        }
    }

    fn add_use(&mut self, lead: &Lead) {
        let Lead { clue: Clue { text, aim, via, .. }, line, .. } = lead;
        let (before, after, why) = match aim {
            Aim::Callers if let Some(via) = via => {
                (7, 7, format!("calls `{via}` through `{text}`"))
            }
            Aim::Callers => (7, 7, format!("calls `{text}`, which changed")),
            Aim::Peers => (4, 4, format!("also calls `{text}`")),
            Aim::Copies if text.ends_with(['"', '\'']) => (3, 5, format!("also has {text}")),
            Aim::Copies => (4, 4, "still has a line that the change removes".to_owned()),
            _ => (3, 3, format!("also uses `{text}`")),
        };
        let Some(function) = self.outline.function_at(*line).cloned() else {
            return self.add(lead, &why, 0.6, vec![line.saturating_sub(2)..=line + 2]);
        };
        let around =
            line.saturating_sub(before).max(function.line)..=(line + after).min(function.end);
        self.add(lead, &why, 0.6, vec![function.line..=function.line, around]);
        if function.end - function.line <= WHOLE_USER_LINES {
            self.add(lead, &why, 0.5, vec![header(&function, WHOLE_USER_LINES)]);
        }
    }
}
