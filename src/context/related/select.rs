//! Takes the passages with the most value for their size, until the budget is spent.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use foldhash::{HashMap, HashSet};

use super::passages::Passage;
use super::shown::DiffLines;
use super::source::Sources;
use super::weights::{FURTHER_REASON, MIN_DENSITY, SCRAP_BYTES};
use super::{Snippet, render};
use crate::context::listing::line_cost;

/// The line that gives the numbers of a run.
const RANGE_BYTES: usize = 12;

/// All the passages of the same lines. A function that uses several of the names that a change
/// touches is likely its twin, so their values add up.
struct MergedPassage<'a> {
    /// The most valuable of them, which gives the reason.
    best: &'a Passage,
    lines: Vec<usize>,
    value: f32,
    serves: BTreeSet<&'a str>,
    symbols: BTreeSet<&'a str>,
}

#[derive(Default)]
struct TakenLines<'a> {
    /// By path.
    lines: HashMap<&'a str, HashSet<usize>>,
    headings: BTreeSet<(&'a str, &'a str)>,
}

pub fn within_budget(
    mut passages: Vec<Passage>,
    shown: &DiffLines,
    sources: &Sources,
    budget: usize,
) -> Vec<Snippet> {
    passages.sort_by(|a, b| b.value.total_cmp(&a.value));
    let merged = merged(&passages, shown, sources, budget);
    let mut selection = TakenLines::default();
    // Densities are positive, so their bits sort as they do.
    let entry = |selection: &TakenLines, index: usize| {
        let density = merged[index].value / (selection.cost(&merged[index]) + SCRAP_BYTES) as f32;
        (density.to_bits(), Reverse(index))
    };
    let mut open: BTreeSet<usize> = (0..merged.len()).collect();
    let mut queue: BinaryHeap<_> = open.iter().map(|&index| entry(&selection, index)).collect();
    let (mut taken, mut left) = (Vec::new(), budget);
    while let Some((_, Reverse(index))) = queue.pop().filter(|top| top.0 >= MIN_DENSITY.to_bits()) {
        let option = &merged[index];
        let cost = selection.cost(option);
        if cost > left || !open.remove(&index) {
            continue;
        }
        left -= cost;
        selection.take(option);
        taken.push(option);
        // Whatever overlaps it has just become cheaper.
        let cheaper = open.iter().filter(|&&other| cost > 0 && merged[other].overlaps(option));
        queue.extend(cheaper.map(|&other| entry(&selection, other)));
    }
    loop {
        let snippets = snippets(&taken);
        if render(&snippets.iter().collect::<Vec<_>>()).len() <= budget {
            return snippets;
        }
        taken.pop();
    }
}

fn merged<'a>(
    passages: &'a [Passage],
    shown: &DiffLines,
    sources: &Sources,
    budget: usize,
) -> Vec<MergedPassage<'a>> {
    let mut merged: BTreeMap<(&str, Vec<usize>), MergedPassage> = BTreeMap::new();
    for passage in passages {
        let source = &passage.source;
        let all = passage.spans.iter().flat_map(Clone::clone);
        let in_file = all.filter(|line| (1..=source.line_count()).contains(line));
        let mut lines: Vec<usize> = in_file
            .filter(|line| !shown.has(&source.path, *line) && !sources.is_rewritten(source, *line))
            .take(budget)
            .collect();
        lines.sort_unstable();
        lines.dedup();
        if lines.iter().any(|line| source.line(*line).contains(char::is_alphanumeric)) {
            let key = (source.path.as_str(), lines.clone());
            let unseen = MergedPassage {
                best: passage,
                lines,
                value: 0.0,
                serves: BTreeSet::new(),
                symbols: BTreeSet::new(),
            };
            let option = merged.entry(key).or_insert(unseen);
            option.value += if option.serves.is_empty() {
                passage.value
            } else {
                FURTHER_REASON * passage.value
            };
            option.serves.insert(&passage.serves);
            option.symbols.extend(passage.symbol.as_deref());
        }
    }
    merged.into_values().collect()
}

impl<'a> MergedPassage<'a> {
    fn path(&self) -> &'a str {
        &self.best.source.path
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.lines.first() <= other.lines.last()
            && other.lines.first() <= self.lines.last()
            && self.path() == other.path()
    }
}

impl<'a> TakenLines<'a> {
    /// About what the option would add to the rendered text.
    fn cost(&self, option: &MergedPassage) -> usize {
        let (path, why) = (option.path(), option.best.why.as_str());
        let taken = self.lines.get(path);
        let fresh = option.lines.iter().filter(|line| taken.is_none_or(|it| !it.contains(line)));
        let sizes = fresh.map(|number| line_cost(0, option.best.source.line(*number)) - 1);
        let runs = option.lines.chunk_by(|a, b| a + 1 == *b).count();
        match sizes.sum() {
            0 => 0,
            text if self.headings.contains(&(path, why)) => text + runs * RANGE_BYTES,
            text if taken.is_some() => text + runs * RANGE_BYTES + why.len() + 4,
            text => text + runs * RANGE_BYTES + path.len() + why.len() + 8,
        }
    }

    fn take(&mut self, option: &MergedPassage<'a>) {
        self.lines.entry(option.path()).or_default().extend(&option.lines);
        self.headings.insert((option.path(), &option.best.why));
    }
}

/// Runs of lines, in the order of their files and numbers.
fn snippets(taken: &[&MergedPassage]) -> Vec<Snippet> {
    // Of the merged that have a line, the largest says why it is there.
    let mut by_size = taken.to_vec();
    by_size.sort_by_key(|option| Reverse(option.lines.len()));
    let mut by_line: BTreeMap<(&str, usize), Vec<&MergedPassage>> = BTreeMap::new();
    for option in by_size {
        for line in &option.lines {
            by_line.entry((option.path(), *line)).or_default().push(option);
        }
    }
    let mut snippets: Vec<Snippet> = Vec::new();
    let mut next_line = 0;
    for ((path, number), options) in by_line {
        let serves: BTreeSet<_> = options.iter().flat_map(|it| &it.serves).collect();
        let symbols: BTreeSet<_> = options.iter().flat_map(|it| &it.symbols).collect();
        let line = Snippet {
            path: path.to_owned(),
            start_line: number,
            text: format!("{}\n", options[0].best.source.line(number)),
            why: options[0].best.why.clone(),
            serves: serves.into_iter().map(|it| (*it).to_owned()).collect(),
            symbols: symbols.into_iter().map(|it| (*it).to_owned()).collect(),
        };
        match snippets.last_mut() {
            Some(last)
                if number == next_line
                    && (&last.path, &last.why) == (&line.path, &line.why)
                    && (&last.serves, &last.symbols) == (&line.serves, &line.symbols) =>
            {
                last.text.push_str(&line.text);
            }
            _ => snippets.push(line),
        }
        next_line = number + 1;
    }
    snippets.retain(|snippet| !snippet.text.trim().is_empty());
    snippets
}
