//! What a request may do without, and what a server's complaint asks it to give up.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::FailureKind;

/// How requests for one model are written. It starts with everything that helps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RequestForm {
    pub max_output_tokens: usize,
    /// Whether Chat Completions' limit goes by its newer name, `max_completion_tokens`.
    pub renames_limit: bool,
    pub streams: bool,
    /// Chat Completions counts the tokens of a stream only when asked to.
    pub asks_for_usage: bool,
    pub marks_cache: bool,
    pub sends_effort: bool,
    pub has_system_role: bool,
    pub constraint: Constraint,
}

/// What the server is asked to hold the answer to. Short of `Schema`, the prompt describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Schema,
    AnyJson,
    Nothing,
}

type Concession = fn(&mut RequestForm);

/// Words in a complaint, and what to give up for them, the cheapest loss first.
const CONCESSIONS: &[(&str, Concession)] = &[
    ("max_completion_tokens", |form| form.renames_limit = true),
    ("stream_options|include_usage", |form| form.asks_for_usage = false),
    ("cache|caching|content.{0,40}string", |form| form.marks_cache = false),
    ("effort|think|reasoning|requested parameters", |form| form.sends_effort = false),
    (r"\bstream", |form| form.streams = false),
    (SCHEMA_WORDS, |form| {
        if form.constraint == Constraint::Schema {
            form.constraint = Constraint::AnyJson;
        }
    }),
    (SCHEMA_WORDS, |form| form.constraint = Constraint::Nothing),
    // At Anthropic this field holds the effort as well as the schema.
    ("output_config", |form| form.sends_effort = false),
    (r"\bsystem|developer instruction|\binstructions\b|roles must alternate", |form| {
        form.has_system_role = false;
    }),
];
/// LiteLLM turns a schema into a forced tool for a Claude that it does not know, which refuses that.
const SCHEMA_WORDS: &str = "response.?format|schema|json.?(mode|object)|output_config|grammar|\
    structured.?output|text\\.format|mime.?type|tool_choice|requested parameters";
const LIMIT_WORDS: &str = "max.?(completion.?|output.?|new.?)?tokens|(maximum|output) tokens";
/// Below this, a number in a complaint is a status code or a position, and no output limit.
const LOWEST_LIMIT: usize = 1_000;

impl RequestForm {
    pub fn new(max_output_tokens: usize) -> Self {
        Self {
            max_output_tokens,
            renames_limit: false,
            streams: true,
            asks_for_usage: true,
            marks_cache: true,
            sends_effort: true,
            has_system_role: true,
            constraint: Constraint::Schema,
        }
    }

    /// The forms that may cure a failure, the best first. None takes back an earlier concession,
    /// so trying them comes to an end.
    pub fn remedies(self, kind: FailureKind, complaint: &str) -> Vec<Self> {
        let complaint = complaint.to_lowercase();
        let with_limit = |max_output_tokens| Self { max_output_tokens, ..self };
        if kind == FailureKind::Overflow {
            // The room asked for the answer counts toward a token-a-minute limit, so where that
            // room takes most of the limit, no prompt is short enough.
            let limit = complaint.split_once("(tpm)").and_then(|(_, rest)| numbers(rest).next());
            let crowded = limit.filter(|limit| self.max_output_tokens > limit / 2);
            return Vec::from_iter(crowded.map(|limit| with_limit(limit / 4)));
        }
        // An outage may speak of streams or systems too, and is no reason to give anything up.
        let is_about_fields = mentions(&complaint, "not support|unsupported|requested parameters");
        if kind != FailureKind::Rejected && !is_about_fields {
            return Vec::new();
        }
        let blamed = CONCESSIONS.iter().filter(|(words, _)| mentions(&complaint, words));
        let conceded = blamed.map(|(_, concede)| {
            let mut form = self;
            concede(&mut form);
            form
        });
        self.stated_limit(&complaint).map(with_limit).into_iter().chain(conceded).collect()
    }

    fn stated_limit(self, complaint: &str) -> Option<usize> {
        if !blames_output_limit(complaint) {
            return None;
        }
        let limit = numbers(complaint).filter(|number| *number < self.max_output_tokens).max()?;
        Some(limit - usize::from(complaint.contains("exclusive")))
    }
}

pub fn blames_output_limit(complaint: &str) -> bool {
    mentions(&complaint.to_lowercase(), LIMIT_WORDS)
}

fn mentions(complaint: &str, words: &str) -> bool {
    Regex::new(words).is_ok_and(|words| words.is_match(complaint))
}

/// Those that stand alone, and so are no part of a model's name, a port or an id.
fn numbers(text: &str) -> impl Iterator<Item = usize> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[ \[(`'=,]([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)\b").expect("a valid pattern")
    });
    let all = NUMBER.captures_iter(text).filter_map(|found| found[1].replace(',', "").parse().ok());
    all.filter(|number| *number >= LOWEST_LIMIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FULL: usize = 32_000;

    fn remedy(kind: FailureKind, complaint: &str) -> Option<RequestForm> {
        RequestForm::new(FULL).remedies(kind, complaint).first().copied()
    }

    #[test]
    fn a_lower_output_limit_is_read_from_the_complaint() {
        for (complaint, limit) in [
            ("max_tokens is too large: 32000. At most 4096 completion tokens here.", 4096),
            ("max_tokens: 32000 > 8192, the most for model-3-20241022 (code 400)", 8192),
            ("the valid range of max_tokens is [1,8192]", 8192),
            ("`max_completion_tokens` must be at most `16,384`", 16_384),
            ("maxOutputTokens is 32000, not from 1 (inclusive) to 8193 (exclusive)", 8192),
        ] {
            assert_eq!(remedy(FailureKind::Rejected, complaint), Some(RequestForm::new(limit)));
        }
        assert_eq!(remedy(FailureKind::Rejected, "max_tokens is too large"), None);
    }

    #[test]
    fn the_answer_leaves_room_for_a_prompt_under_a_token_a_minute_limit() {
        let under = |limit| {
            let complaint = format!("on tokens per min (TPM): Limit {limit}, Requested 900000.");
            remedy(FailureKind::Overflow, &complaint).map(|form| form.max_output_tokens)
        };
        assert_eq!([30_000, 200_000].map(under), [Some(7_500), None]);
    }

    #[test]
    fn only_what_is_blamed_is_given_up() {
        use FailureKind::{Rejected, Unavailable, UnknownModel};
        let full = RequestForm::new(FULL);
        for (kind, complaint, form) in [
            (Rejected, "stream_options: extra", RequestForm { asks_for_usage: false, ..full }),
            (Rejected, "Be verified to stream it", RequestForm { streams: false, ..full }),
            (Rejected, "unknown: cache_control", RequestForm { marks_cache: false, ..full }),
            (Rejected, "JSON mode is off", RequestForm { constraint: Constraint::AnyJson, ..full }),
            (
                UnknownModel,
                "none takes the requested parameters",
                RequestForm { sends_effort: false, ..full },
            ),
            (
                Unavailable,
                "System role not supported",
                RequestForm { has_system_role: false, ..full },
            ),
        ] {
            assert_eq!(remedy(kind, complaint), Some(form), "{complaint}");
        }
        assert_eq!(remedy(Rejected, "the upstream said no"), None);
        assert_eq!(remedy(Unavailable, "the system is busy, and the stream broke"), None);
    }
}
