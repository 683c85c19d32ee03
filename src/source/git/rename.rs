//! Pairs deleted files with added ones.
//!
//! The measure and the order of the steps are those of `git diff -M`, because a file near the
//! threshold must come out as it does in git.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use gix::bstr::BString;
use rayon::prelude::*;

use super::Repository;
use super::delta::{Delta, Item, split_path};

const IDENTICAL: usize = 60_000;
const SIMILAR: usize = IDENTICAL / 2;
/// A file that kept its name is taken at this score, before better matches are looked for.
const SIMILAR_NAMESAKE: usize = IDENTICAL * 3 / 4;
const CANDIDATES_PER_FILE: usize = 4;
/// With more pairs than this left, only identical files and namesakes count as renamed.
const MAX_PAIRS: usize = 1000 * 1000;
const MAX_SPAN_BYTES: usize = 64;
const SPAN_BUCKETS: u32 = 107_927;

/// A delta whose old side was at `old_path`, if it has one.
pub struct Paired {
    pub old_path: Option<BString>,
    pub delta: Delta,
}

impl Repository {
    pub(super) fn pair_renames(&self, deltas: &[Delta]) -> Vec<Paired> {
        let candidate =
            |at: usize, item| Candidate { at, name: split_path(&deltas[at].path).1, item };
        let mut pairing = Pairing::default();
        for (at, delta) in deltas.iter().enumerate() {
            match (delta.old, delta.new) {
                (Some(old), None) => pairing.gone.push(candidate(at, old)),
                (None, Some(new)) => pairing.arrived.push(candidate(at, new)),
                _ => {}
            }
        }
        let spans = |file: &Candidate<'_>| {
            file.item.is_file().then(|| self.contents(file.item).ok())?.map(|it| Spans::of(&it))
        };
        pairing.accept(pairing.identical());
        pairing.accept(pairing.namesakes(spans));
        pairing.accept(pairing.similar(spans));

        let paired = |(at, delta): (usize, &Delta)| {
            let source = pairing.source_of.get(&at).map(|&from| &deltas[from]);
            let old = source.map_or(delta.old, |source| source.old);
            let old_path = source.map(|source| source.path.clone());
            Paired { old_path, delta: Delta { old, ..delta.clone() } }
        };
        deltas
            .iter()
            .enumerate()
            .filter(|(at, _)| !pairing.moved.contains(at))
            .map(paired)
            .collect()
    }
}

struct Candidate<'a> {
    /// Its place among the deltas.
    at: usize,
    name: &'a [u8],
    item: Item,
}

/// Each step proposes pairs of places, deleted then added, best first.
#[derive(Default)]
struct Pairing<'a> {
    gone: Vec<Candidate<'a>>,
    arrived: Vec<Candidate<'a>>,
    source_of: HashMap<usize, usize>,
    moved: HashSet<usize>,
}

impl Pairing<'_> {
    fn accept(&mut self, proposals: Vec<(usize, usize)>) {
        for (from, to) in proposals {
            if !self.source_of.contains_key(&to) && self.moved.insert(from) {
                self.source_of.insert(to, from);
            }
        }
        self.gone.retain(|file| !self.moved.contains(&file.at));
        self.arrived.retain(|file| !self.source_of.contains_key(&file.at));
    }

    fn identical(&self) -> Vec<(usize, usize)> {
        let key = |item: Item| (item.id, if item.is_file() { Item::FILE } else { item.mode });
        let mut by_contents: HashMap<_, Vec<&Candidate<'_>>> = HashMap::new();
        for file in &self.gone {
            by_contents.entry(key(file.item)).or_default().push(file);
        }
        let propose = |new: &Candidate<'_>| {
            let twins = by_contents.get_mut(&key(new.item)).filter(|twins| !twins.is_empty())?;
            let best = twins.iter().position(|old| old.name == new.name).unwrap_or(0);
            Some((twins.remove(best).at, new.at))
        };
        self.arrived.iter().filter_map(propose).collect()
    }

    fn namesakes(
        &self,
        spans: impl Fn(&Candidate<'_>) -> Option<Spans> + Sync,
    ) -> Vec<(usize, usize)> {
        let mut by_name: HashMap<&[u8], [Vec<&Candidate<'_>>; 2]> = HashMap::new();
        for (side, files) in [&self.gone, &self.arrived].into_iter().enumerate() {
            files.iter().for_each(|file| by_name.entry(file.name).or_default()[side].push(file));
        }
        let propose = |(_, [gone, arrived]): (_, [Vec<&Candidate<'_>>; 2])| {
            let ([old], [new]) = (&gone[..], &arrived[..]) else { return None };
            (spans(old)?.score(&spans(new)?) >= SIMILAR_NAMESAKE).then_some((old.at, new.at))
        };
        by_name.into_par_iter().filter_map(propose).collect()
    }

    fn similar(
        &self,
        spans: impl Fn(&Candidate<'_>) -> Option<Spans> + Sync,
    ) -> Vec<(usize, usize)> {
        if !(1..=MAX_PAIRS).contains(&(self.gone.len() * self.arrived.len())) {
            return Vec::new();
        }
        let gone: Vec<_> =
            self.gone.par_iter().filter_map(|old| Some((old, spans(old)?))).collect();
        // A better match takes the very place of the worst, since places decide ties later.
        let best_for = |new: &Candidate<'_>| {
            let mut best = [None; CANDIDATES_PER_FILE];
            let Some(new_spans) = spans(new) else { return best };
            for (old, spans) in &gone {
                let rank = (spans.score(&new_spans), old.name == new.name);
                let rank_of = |place: &Option<(_, _)>| place.map(|(rank, _)| rank);
                let worst = best.iter_mut().min_by_key(|place| rank_of(place));
                if let Some(worst) = worst.filter(|worst| rank_of(worst) < Some(rank)) {
                    *worst = Some((rank, (old.at, new.at)));
                }
            }
            best
        };
        let mut ranked: Vec<_> =
            self.arrived.par_iter().flat_map_iter(best_for).flatten().collect();
        ranked.retain(|((score, _), _)| *score >= SIMILAR);
        ranked.sort_by_key(|(rank, _)| Reverse(*rank));
        ranked.into_iter().map(|(_, pair)| pair).collect()
    }
}

/// A file as a bag of lines, long ones cut into pieces.
struct Spans {
    size: usize,
    /// How many bytes fall to each hash, sorted by hash.
    bytes_by_hash: Vec<(u32, usize)>,
}

impl Spans {
    fn of(contents: &[u8]) -> Self {
        let is_text = !contents[..contents.len().min(8000)].contains(&0);
        let mut spans = Vec::new();
        for line in contents.split_inclusive(|&byte| byte == b'\n') {
            let line = match line.strip_suffix(b"\r\n") {
                Some(start) if is_text => Cow::Owned([start, b"\n"].concat()),
                _ => Cow::Borrowed(line),
            };
            spans.extend(line.chunks(MAX_SPAN_BYTES).map(|span| (span_hash(span), span.len())));
        }
        spans.sort_unstable();
        let total = |same: &[(u32, usize)]| (same[0].0, same.iter().map(|span| span.1).sum());
        let bytes_by_hash = spans.chunk_by(|one, other| one.0 == other.0).map(total).collect();
        Self { size: contents.len(), bytes_by_hash }
    }

    /// The share of the larger file that both have, out of [`IDENTICAL`].
    fn score(&self, other: &Self) -> usize {
        let (smaller, larger) = (self.size.min(other.size), self.size.max(other.size));
        if smaller == 0 || smaller * 2 < larger {
            return 0;
        }
        let mut theirs = other.bytes_by_hash.iter().peekable();
        let shared = self.bytes_by_hash.iter().filter_map(|&(hash, bytes)| {
            while theirs.next_if(|span| span.0 < hash).is_some() {}
            theirs.next_if(|span| span.0 == hash).map(|span| bytes.min(span.1))
        });
        shared.sum::<usize>() * IDENTICAL / larger
    }
}

fn span_hash(span: &[u8]) -> u32 {
    let (low, high) = span.iter().fold((0u32, 0u32), |(low, high), &byte| {
        ((low << 7 | high >> 25).wrapping_add(byte.into()), high << 7 | low >> 25)
    });
    low.wrapping_add(high.wrapping_mul(0x61)) % SPAN_BUCKETS
}
