//! Which commits a run reviews.

use serde::Deserialize;

use crate::Options;
use crate::common::Result;
use crate::common::corpus::{self, Case};

/// One commit to review.
#[derive(Deserialize)]
pub struct Trial {
    #[serde(flatten)]
    pub case: Case,
    #[serde(flatten)]
    pub bug: Option<Bug>,
    #[serde(skip)]
    pub buried: bool,
}

#[derive(Deserialize)]
pub struct Bug {
    pub path: String,
    pub start_line: u64,
    pub end_line: u64,
    pub severity: String,
    pub summary: String,
}

impl Trial {
    pub fn name(&self) -> String {
        format!("{}{}", self.case.id, if self.buried { "-buried" } else { "" })
    }
}

pub fn pick(options: &Options) -> Result<Vec<Trial>> {
    let bugs: Vec<Trial> = corpus::parse(include_str!("../corpus/regressions.jsonl"))?;
    let clean = corpus::clean()?.into_iter().map(|case| Trial { case, bug: None, buried: false });
    let mut trials = if options.ids.is_empty() {
        let mut drawn = draw(bugs, options.bugs, options.seed);
        drawn.extend(draw(clean.collect(), options.clean, options.seed));
        drawn
    } else {
        named(bugs.into_iter().chain(clean).collect(), &options.ids)?
    };
    let buried = options.bury.map_or(0, |count| count.unwrap_or(usize::MAX));
    for trial in trials.iter_mut().filter(|trial| trial.bug.is_some()).take(buried) {
        trial.buried = true;
    }
    Ok(trials)
}

/// A hash gives the same order on every machine and with every version of a random generator.
fn draw(mut trials: Vec<Trial>, count: usize, seed: u64) -> Vec<Trial> {
    trials.sort_by_cached_key(|trial| {
        *blake3::hash(format!("{seed} {}", trial.case.id).as_bytes()).as_bytes()
    });
    trials.truncate(count);
    trials
}

fn named(mut all: Vec<Trial>, ids: &[String]) -> Result<Vec<Trial>> {
    let take = |id: &String| match all.iter().position(|trial| trial.case.id == *id) {
        Some(index) => Ok(all.swap_remove(index)),
        None => Err(format!("`{id}` is named twice, or is no id in benches/corpus").into()),
    };
    ids.iter().map(take).collect()
}
