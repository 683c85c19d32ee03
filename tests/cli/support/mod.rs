//! What the tests share: a scratch repository, a scripted model and sample code.

mod model;
mod repo;

use std::collections::BTreeSet;

pub use model::{Model, Reply};
pub use repo::{Output, Repo};
pub use serde_json::{Value, json};

pub const BUG: &str = "return total / (len(items) - 1)";
pub const STATS: &str =
    "def mean(items):\n    total = sum(items)\n    return total / (len(items) - 1)\n";

/// `count` lines of the form `name_7 = 7`.
pub fn lines(count: usize, name: &str) -> String {
    (0..count).map(|n| format!("{name}_{n} = {n}\n")).collect()
}

/// Shaped like a GitHub token, and made here so that no such string is committed.
pub fn fake_token(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let body: String = (0..36).map(|_| random.alphanumeric()).collect();
    format!("gh{}_{body}", 'p')
}

/// The paths of a JSON report's files that have this status.
pub fn paths<'a>(report: &'a Value, status: &str) -> Vec<&'a str> {
    let files = report["files"].as_array().unwrap().iter();
    files
        .filter(|file| file["status"] == status)
        .map(|file| file["path"].as_str().unwrap())
        .collect()
}

/// Each finding of a JSON report as `path:line`, sorted.
pub fn places(report: &Value) -> Vec<String> {
    let place = |finding: &Value| {
        format!("{}:{}", finding["path"].as_str().unwrap(), finding["start_line"])
    };
    let mut places: Vec<_> = report["findings"].as_array().unwrap().iter().map(place).collect();
    places.sort();
    places
}

/// The reviewers of a JSON report that finished, without the coordinator.
pub fn ran(report: &Value) -> BTreeSet<&str> {
    let reviewers = report["reviewers"].as_array().unwrap().iter();
    let done = reviewers.filter(|reviewer| reviewer["status"] == "done");
    done.map(|reviewer| reviewer["name"].as_str().unwrap())
        .filter(|&name| name != "coordinator")
        .collect()
}

/// The codes of a JSON report's notices.
pub fn notices(report: &Value) -> Vec<&str> {
    report["notices"].as_array().unwrap().iter().map(|n| n["code"].as_str().unwrap()).collect()
}
