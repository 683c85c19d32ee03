//! Answers what reviewers and validators ask to see, from the masked snapshot alone.

mod excerpt;
mod path;
mod read;
pub(super) mod search;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::seen::Seen;
use crate::change::Snapshot;
use crate::privacy::MaskedChange;
use path::LookupPath;
use search::Query;

/// More than this in one round is browsing, and would leave each answer too small to help.
const MAX_LOOKUPS: usize = 12;
/// Room for a heading and for the words on what was left out.
const FRAME_BYTES: usize = 250;
const MAX_ARGUMENT_BYTES: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct Lookup {
    pub kind: LookupKind,
    pub path: Option<String>,
    pub query: Option<String>,
    pub start_line: Option<usize>,
    pub end_line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LookupKind {
    Read,
    Search,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LookupReply {
    /// With its heading, ready for a prompt.
    pub text: String,
    pub seen: Seen,
}

/// Models write `0` or `""` for null, numbers as strings, and their own words for the kind.
impl From<Value> for Lookup {
    fn from(value: Value) -> Self {
        let text = |key: &str| {
            let text = value[key].as_str()?.lines().map(str::trim).find(|line| !line.is_empty())?;
            Some(text[..text.floor_char_boundary(MAX_ARGUMENT_BYTES)].to_owned())
        };
        let number = |key: &str| {
            let number = value[key].as_f64().or_else(|| text(key)?.parse().ok())?;
            (number >= 1.0).then_some(number.min(f64::from(u32::MAX)) as usize)
        };
        let (path, query) = (text("path"), text("query"));
        let has_lines = number("start_line").or(number("end_line")).is_some();
        let reads = text("kind").is_some_and(|kind| kind.eq_ignore_ascii_case("read"));
        // A read that names no line but has a query means the place where that stands.
        let searches = query.is_some() && !(reads && path.is_some() && has_lines);
        Self {
            kind: if searches { LookupKind::Search } else { LookupKind::Read },
            path,
            query,
            start_line: number("start_line"),
            end_line: number("end_line"),
        }
    }
}

/// What a look-up comes to, before its reply is fitted to the budget.
enum PreparedLookup {
    Done(LookupReply),
    Read(read::FileRead),
    Search(Query),
}

/// One reply for each look-up, in order. The code in them fits `budget_bytes` together.
pub fn answer_all(
    change: &MaskedChange,
    lookups: &[Lookup],
    budget_bytes: usize,
) -> Vec<LookupReply> {
    answer(&*change.snapshot, lookups, budget_bytes)
}

fn answer(snapshot: &dyn Snapshot, lookups: &[Lookup], budget_bytes: usize) -> Vec<LookupReply> {
    let (granted, refused) = lookups.split_at(lookups.len().min(MAX_LOOKUPS));
    let work: Vec<PreparedLookup> =
        granted.iter().map(|lookup| prepare(snapshot, lookup)).collect();
    let queries = work.iter().filter_map(|work| match work {
        PreparedLookup::Search(query) => Some(query),
        _ => None,
    });
    let results = search::run(snapshot, &queries.collect::<Vec<_>>());
    let reply = |work: &PreparedLookup, room: usize| match work {
        PreparedLookup::Done(reply) => reply.clone(),
        PreparedLookup::Read(reading) => reading.reply(room.saturating_sub(FRAME_BYTES)),
        PreparedLookup::Search(query) => {
            results[query].reply(query, room.saturating_sub(FRAME_BYTES))
        }
    };

    // The smallest go first, so that what they leave of their share goes to the larger ones.
    let mut replies: Vec<LookupReply> = work.iter().map(|work| reply(work, budget_bytes)).collect();
    let mut by_size: Vec<usize> = (0..replies.len()).collect();
    by_size.sort_by_key(|&index| replies[index].text.len());
    let mut left = budget_bytes;
    for (done, &index) in by_size.iter().enumerate() {
        let share = left / (by_size.len() - done);
        if replies[index].text.len() > share {
            replies[index] = reply(&work[index], share);
        }
        left = left.saturating_sub(replies[index].text.len());
    }

    let note = format!(
        "== {} more look-ups were not answered: at most {MAX_LOOKUPS} in a round.\n",
        refused.len()
    );
    let notes = std::iter::once(note).chain(std::iter::repeat(String::new()));
    replies.extend(notes.take(refused.len()).map(|text| LookupReply { text, seen: Seen::Nothing }));
    replies
}

fn prepare(snapshot: &dyn Snapshot, lookup: &Lookup) -> PreparedLookup {
    let asked = lookup.path.as_deref().unwrap_or_default();
    let refuse = |why: &str, seen| {
        let verb = if lookup.kind == LookupKind::Read { "read" } else { "search in" };
        PreparedLookup::Done(LookupReply { text: format!("== {verb} {asked}\n{why}\n"), seen })
    };
    match (lookup.kind, &lookup.query, LookupPath::of(snapshot, asked)) {
        (LookupKind::Read, ..) if lookup.path.is_none() => {
            refuse("A read needs a `path`, and a search a `query`.", Seen::Nothing)
        }
        (LookupKind::Search, None, _) => refuse("A search needs a `query`.", Seen::Nothing),
        (_, _, LookupPath::Outside) => refuse(
            "That is outside the repository. Paths start at its root, as in the diff.",
            Seen::Nothing,
        ),
        (_, _, LookupPath::Secret) => {
            refuse("That file holds secrets, so it is never shown.", Seen::Nothing)
        }
        (LookupKind::Search, Some(text), LookupPath::Missing(glob)) if glob.contains('*') => {
            PreparedLookup::Search(Query { text: text.clone(), under: glob })
        }
        (_, _, LookupPath::Missing(path)) => {
            refuse(&path::explain_missing(snapshot, &path), Seen::Missing { path })
        }
        (LookupKind::Search, Some(text), LookupPath::File(under) | LookupPath::Folder(under)) => {
            PreparedLookup::Search(Query { text: text.clone(), under })
        }
        (LookupKind::Read, _, LookupPath::Folder(path)) => {
            PreparedLookup::Done(read::folder(snapshot, &path))
        }
        (LookupKind::Read, _, LookupPath::File(path)) => match snapshot.text(&path) {
            Some(text) => PreparedLookup::Read(read::FileRead::new(path, text, lookup)),
            None => refuse("That file is not text.", Seen::Nothing),
        },
    }
}

pub(super) use path::{children, exists};

#[cfg(test)]
mod tests;
