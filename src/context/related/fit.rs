//! Takes the offers with the most value for their size, until the budget is spent.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::offers::Offer;
use super::shown::Shown;
use super::{Snippet, render};
use crate::context::listing::line_cost;

/// Added to every offer's size, since many scraps are harder to read than one passage.
const SCRAP_BYTES: usize = 200;
/// Value for each byte, below which an offer is not worth reading even if there is room.
const MIN_DENSITY: f32 = 0.000_025;

/// All the offers of the same lines. A function that uses several of the names that a change
/// touches is likely its twin, so their values add up.
struct Bid<'a> {
    /// The most valuable of them, which gives the reason.
    best: &'a Offer,
    lines: Vec<usize>,
    value: f32,
    serves: BTreeSet<&'a str>,
    symbols: BTreeSet<&'a str>,
}

#[derive(Default)]
struct Basket<'a> {
    lines: BTreeSet<(&'a str, usize)>,
    headings: BTreeSet<(&'a str, &'a str)>,
}

pub fn fit(mut offers: Vec<Offer>, shown: &Shown, budget: usize) -> Vec<Snippet> {
    offers.sort_by(|a, b| b.value.total_cmp(&a.value));
    let bids = bids(&offers, shown, budget);
    let mut basket = Basket::default();
    // Densities are positive, so their bits sort as they do.
    let entry = |basket: &Basket, index: usize| {
        let density = bids[index].value / (basket.cost(&bids[index]) + SCRAP_BYTES) as f32;
        (density.to_bits(), Reverse(index))
    };
    let mut open: BTreeSet<usize> = (0..bids.len()).collect();
    let mut queue: BinaryHeap<_> = open.iter().map(|&index| entry(&basket, index)).collect();
    let (mut taken, mut left) = (Vec::new(), budget);
    while let Some((_, Reverse(index))) = queue.pop().filter(|top| top.0 >= MIN_DENSITY.to_bits()) {
        let bid = &bids[index];
        let cost = basket.cost(bid);
        if cost > left || !open.remove(&index) {
            continue;
        }
        left -= cost;
        basket.take(bid);
        taken.push(bid);
        // Whatever overlaps it has just become cheaper.
        let cheaper = open.iter().filter(|&&other| cost > 0 && bids[other].overlaps(bid));
        queue.extend(cheaper.map(|&other| entry(&basket, other)));
    }
    loop {
        let snippets = snippets(&taken);
        if render(&snippets.iter().collect::<Vec<_>>()).len() <= budget {
            return snippets;
        }
        taken.pop();
    }
}

fn bids<'a>(offers: &'a [Offer], shown: &Shown, budget: usize) -> Vec<Bid<'a>> {
    let mut bids: BTreeMap<(&str, Vec<usize>), Bid> = BTreeMap::new();
    for offer in offers {
        let source = &offer.source;
        let all = offer.spans.iter().flat_map(Clone::clone);
        let in_file = all.filter(|line| (1..=source.line_count()).contains(line));
        let lines: BTreeSet<usize> =
            in_file.filter(|line| !shown.has(&source.path, *line)).take(budget).collect();
        let lines: Vec<usize> = lines.into_iter().collect();
        if lines.iter().any(|line| source.line(*line).contains(char::is_alphanumeric)) {
            let key = (source.path.as_str(), lines.clone());
            let unseen = Bid {
                best: offer,
                lines,
                value: 0.0,
                serves: BTreeSet::new(),
                symbols: BTreeSet::new(),
            };
            let bid = bids.entry(key).or_insert(unseen);
            bid.value += if bid.serves.is_empty() { offer.value } else { 0.6 * offer.value };
            bid.serves.insert(&offer.serves);
            bid.symbols.extend(offer.symbol.as_deref());
        }
    }
    bids.into_values().collect()
}

impl<'a> Bid<'a> {
    fn path(&self) -> &'a str {
        &self.best.source.path
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.lines.first() <= other.lines.last()
            && other.lines.first() <= self.lines.last()
            && self.path() == other.path()
    }
}

impl<'a> Basket<'a> {
    /// About what the bid would add to the rendered text.
    fn cost(&self, bid: &Bid) -> usize {
        let (path, why) = (bid.path(), bid.best.why.as_str());
        let fresh = bid.lines.iter().filter(|line| !self.lines.contains(&(path, **line)));
        let numbered = fresh.map(|number| (*number, bid.best.source.line(*number)));
        let written = numbered.filter(|(_, line)| !line.trim().is_empty());
        let has_file = self.headings.range((path, "")..).next().is_some_and(|next| next.0 == path);
        match written.map(|(number, line)| line_cost(number, line)).sum() {
            0 => 0,
            text if self.headings.contains(&(path, why)) => text + 4,
            text if has_file => text + why.len() + 4,
            text => text + path.len() + why.len() + 8,
        }
    }

    fn take(&mut self, bid: &Bid<'a>) {
        self.lines.extend(bid.lines.iter().map(|line| (bid.path(), *line)));
        self.headings.insert((bid.path(), &bid.best.why));
    }
}

/// Runs of lines, in the order of their files and numbers.
fn snippets(taken: &[&Bid]) -> Vec<Snippet> {
    // Of the bids that have a line, the largest says why it is there.
    let mut by_size = taken.to_vec();
    by_size.sort_by_key(|bid| Reverse(bid.lines.len()));
    let mut owners: BTreeMap<(&str, usize), (&Offer, BTreeSet<&str>, BTreeSet<&str>)> =
        BTreeMap::new();
    for bid in by_size {
        for line in &bid.lines {
            let owner = owners.entry((bid.path(), *line)).or_insert((
                bid.best,
                BTreeSet::new(),
                BTreeSet::new(),
            ));
            owner.2.extend(&bid.symbols);
            owner.1.extend(&bid.serves);
        }
    }
    let mut snippets: Vec<Snippet> = Vec::new();
    let mut next_line = 0;
    for ((path, number), (offer, serves, symbols)) in owners {
        let continues = |last: &Snippet| {
            let serves_same = last.serves.iter().map(String::as_str).eq(serves.iter().copied());
            number == next_line
                && last.path == path
                && last.why == offer.why
                && serves_same
                && last.symbols.iter().eq(&symbols)
        };
        if !snippets.last().is_some_and(continues) {
            snippets.push(Snippet {
                path: path.to_owned(),
                start_line: number,
                text: String::new(),
                why: offer.why.clone(),
                serves: serves.into_iter().map(str::to_owned).collect(),
                symbols: symbols.into_iter().map(str::to_owned).collect(),
            });
        }
        if let Some(snippet) = snippets.last_mut() {
            snippet.text.push_str(offer.source.line(number));
            snippet.text.push('\n');
        }
        next_line = number + 1;
    }
    snippets.retain(|snippet| !snippet.text.trim().is_empty());
    snippets
}
