//! Answers what reviewers and validators ask to see, from the masked snapshot alone.

mod place;
mod read;
pub(super) mod search;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::seen::Seen;
use crate::change::Snapshot;
use crate::privacy::MaskedChange;
use place::Place;
use search::Query;

/// More than this in one round is browsing, and would leave each answer too small to help.
const MAX_LOOKUPS: usize = 12;
/// Room for a heading and for the words on what was left out.
const FRAME_BYTES: usize = 250;
const MAX_ARGUMENT_BYTES: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct Lookup {
    pub kind: Kind,
    pub path: Option<String>,
    pub query: Option<String>,
    pub start_line: Option<usize>,
    pub end_line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Read,
    Search,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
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
        let reads = text("kind").is_some_and(|kind| kind.eq_ignore_ascii_case("read"));
        let searches = query.is_some() && !(reads && path.is_some());
        Self {
            kind: if searches { Kind::Search } else { Kind::Read },
            path,
            query,
            start_line: number("start_line"),
            end_line: number("end_line"),
        }
    }
}

/// What a look-up comes to, before its reply is fitted to the budget.
enum Work {
    Done(Reply),
    Read(read::Reading),
    Search(Query),
}

/// One reply for each look-up, in order. The code in them fits `budget_bytes` together.
pub fn answer_all(change: &MaskedChange, lookups: &[Lookup], budget_bytes: usize) -> Vec<Reply> {
    answer(&*change.snapshot, lookups, budget_bytes)
}

pub fn answer(snapshot: &dyn Snapshot, lookups: &[Lookup], budget_bytes: usize) -> Vec<Reply> {
    let (granted, refused) = lookups.split_at(lookups.len().min(MAX_LOOKUPS));
    let work: Vec<Work> = granted.iter().map(|lookup| prepare(snapshot, lookup)).collect();
    let queries = work.iter().filter_map(|work| match work {
        Work::Search(query) => Some(query),
        _ => None,
    });
    let results = search::run(snapshot, &queries.collect::<Vec<_>>());
    let reply = |work: &Work, room: usize| match work {
        Work::Done(reply) => reply.clone(),
        Work::Read(reading) => reading.reply(room.saturating_sub(FRAME_BYTES)),
        Work::Search(query) => results[query].reply(query, room.saturating_sub(FRAME_BYTES)),
    };

    // The smallest go first, so that what they leave of their share goes to the larger ones.
    let mut replies: Vec<Reply> = work.iter().map(|work| reply(work, budget_bytes)).collect();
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
    replies.extend(notes.take(refused.len()).map(|text| Reply { text, seen: Seen::Nothing }));
    replies
}

fn prepare(snapshot: &dyn Snapshot, lookup: &Lookup) -> Work {
    let asked = lookup.path.as_deref().unwrap_or_default();
    let refuse = |why: &str, seen| {
        let verb = if lookup.kind == Kind::Read { "read" } else { "search in" };
        Work::Done(Reply { text: format!("== {verb} {asked}\n{why}\n"), seen })
    };
    match (lookup.kind, &lookup.query, Place::of(snapshot, asked)) {
        (Kind::Read, ..) if lookup.path.is_none() => {
            refuse("A read needs a `path`, and a search a `query`.", Seen::Nothing)
        }
        (Kind::Search, None, _) => refuse("A search needs a `query`.", Seen::Nothing),
        (_, _, Place::Outside) => refuse(
            "That is outside the repository. Paths start at its root, as in the diff.",
            Seen::Nothing,
        ),
        (_, _, Place::Secret) => {
            refuse("That file holds secrets, so it is never shown.", Seen::Nothing)
        }
        (Kind::Search, Some(text), Place::Missing(glob)) if glob.contains('*') => {
            Work::Search(Query { text: text.clone(), under: glob })
        }
        (_, _, Place::Missing(path)) => {
            refuse(&place::explain_missing(snapshot, &path), Seen::Missing { path })
        }
        (Kind::Search, Some(text), Place::File(under) | Place::Folder(under)) => {
            Work::Search(Query { text: text.clone(), under })
        }
        (Kind::Read, _, Place::Folder(path)) => Work::Done(read::folder(snapshot, &path)),
        (Kind::Read, _, Place::File(path)) => match snapshot.text(&path) {
            Some(text) => Work::Read(read::Reading::new(path, text, lookup)),
            None => refuse("That file is not text.", Seen::Nothing),
        },
    }
}

pub(super) use place::{children, exists};

#[cfg(test)]
mod tests;
