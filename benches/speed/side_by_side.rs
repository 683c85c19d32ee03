//! Whole reviews of real commits at a fixed latency, beside the peer's.

use std::time::Duration;

use serde_json::{Value, json};

use crate::common::table::Table;
use crate::common::{Result, progress};
use crate::meter::{Figures, Rig, kb, ms};
use crate::model::Reply;
use crate::{Options, commits, peer};

const QUALITY: &str = include_str!("../../src/briefs/reviewers/quality.md");
/// With no words or category in common, so that they are not merged.
const PROBLEMS: [(&str, &str); 3] = [
    ("correctness", "Wrong result"),
    ("performance", "Quadratic growth"),
    ("design", "Leaky layering"),
];

struct Commit {
    name: String,
    /// With no finding, one, and several.
    ours: [Figures; 3],
    peer: Option<Figures>,
}

/// Takes the clean commits in turns, passing over those with too few lines to put findings on.
pub fn measure(options: &Options) -> Result<Vec<Table>> {
    let mut measured = Vec::new();
    for case in commits::in_turns()? {
        if measured.len() == options.commits {
            break;
        }
        let rig = commits::open(options, &case)?;
        let lines = commits::quotable_lines(&rig)?;
        if lines.len() < PROBLEMS.len() {
            continue;
        }
        progress(&case.id);
        commits::check_out(&rig)?;
        rig.model.takes(Duration::from_millis(options.latency));
        let spread = [0, lines.len() / 2, lines.len() - 1].map(|index| lines[index].clone());
        let ours = [review(&rig, &[])?, review(&rig, &spread[..1])?, review(&rig, &spread)?];
        let tier = rig.report()?["tier"].as_str().unwrap_or_default().to_owned();
        let peer = options.peer.as_ref().map(|binary| peer::review(&rig, binary)).transpose()?;
        let (files, lines) = commits::size(&rig)?;
        measured.push(Commit {
            name: format!("{} ({files} files, {lines} lines, {tier})", case.id),
            ours,
            peer,
        });
    }
    Ok(vec![by_commit(&measured), medians(&measured, options.latency)])
}

/// Only `quality` reports the findings: were three reviewers to agree, no validator would run.
fn review(rig: &Rig, flagged: &[(String, String)]) -> Result<Figures> {
    let finding = |((path, quote), (category, title)): (&(String, String), (&str, &str))| {
        let finding = json!({
            "path": path, "quote": quote, "severity": "warning", "category": category,
            "confidence": 90, "title": title, "problem": title,
        });
        (quote.clone(), finding)
    };
    let findings: Vec<(String, Value)> = flagged.iter().zip(PROBLEMS).map(finding).collect();
    let telling_line = QUALITY.lines().max_by_key(|line| line.len()).unwrap_or_default();
    rig.model.replies(move |request| {
        let shown = findings.iter().filter(|(quote, _)| request.text.contains(quote));
        let shown: Vec<&Value> = shown.map(|(_, finding)| finding).collect();
        let is_quality = request.kind == "review" && request.text.contains(telling_line);
        is_quality.then(|| Reply::Fields(json!({"findings": shown})))
    });
    let figures = rig.first_review(&[], 0)?;
    let reported = rig.report()?["findings"].as_array().map_or(0, Vec::len);
    if reported < flagged.len() {
        let scripted = flagged.len();
        return Err(format!(
            "{reported} of {scripted} findings were reported; is the binary from this checkout?"
        )
        .into());
    }
    Ok(figures)
}

fn by_commit(measured: &[Commit]) -> Table {
    let columns = "Commit | First request | No finding | One | Three | Sent | Not cacheable";
    let mut table = Table::new("Real commits, with the peer's figures in brackets", columns);
    for Commit { name, ours: [none, one, several], peer } in measured {
        let both = |show: fn(&Figures) -> String| match peer {
            Some(peer) => format!("{} ({})", show(none), show(peer)),
            None => show(none),
        };
        let cells = [
            both(|figures| ms(figures.first_request)),
            both(|figures| ms(figures.wall)),
            ms(one.wall),
            ms(several.wall),
            both(|figures| kb(figures.sent)),
            both(|figures| kb(figures.fresh)),
        ];
        table.row(name, cells);
    }
    table
}

fn medians(measured: &[Commit], latency: u64) -> Table {
    let title = format!("Medians of {} commits, at a latency of {latency} ms", measured.len());
    let mut table = Table::new(title, &format!("Review | {}", Figures::COLUMNS));
    let ours = |index: usize| {
        Figures::median(&measured.iter().map(|commit| commit.ours[index]).collect::<Vec<_>>())
    };
    for (index, name) in ["No finding", "One finding", "Three findings"].into_iter().enumerate() {
        table.row(name, ours(index).cells());
    }
    let peers: Vec<Figures> = measured.iter().filter_map(|commit| commit.peer).collect();
    if !peers.is_empty() {
        let (ours, peer) = (ours(0), Figures::median(&peers));
        table.row("Peer, no finding", peer.cells());
        let all = |of: Figures| {
            [of.first_request, of.wall, of.cpu, of.memory, of.requests, of.sent, of.fresh]
        };
        let ratios =
            all(ours).into_iter().zip(all(peer)).map(|(ours, peer)| format!("{:.2}", ours / peer));
        table.row("Ours over the peer's", ratios);
    }
    table
}
