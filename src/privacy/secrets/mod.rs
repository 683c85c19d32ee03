//! Finds where the secrets in a text are.

mod passwords;
mod private_keys;
#[cfg(test)]
pub mod samples;
mod shapes;
mod tokens;
mod words;

use std::ops::Range;

pub(super) use private_keys::loose_key_lines;
pub(super) use tokens::find as tokens;

use super::paths::Notation;
use crate::digest::digest;

/// What every placeholder starts with.
pub const MASKED: &str = "[masked:";

#[derive(Clone, Debug, PartialEq)]
pub struct Secret {
    /// For people, such as `GitHub token`.
    pub name: &'static str,
    pub certainty: Certainty,
    /// The offset at which it is reported: a token's start, or a key's header.
    pub start: usize,
    /// The bytes to hide, in order. None holds a line break.
    pub spans: Vec<Range<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// Reported and masked.
    Credential,
    /// The right shape, but plainly made up. Masked, in case it is not.
    Example,
    /// Random, and perhaps public or expired. Masked.
    Possible,
    /// Known by its place, and very likely real. Masked without a hash, and worth a warning.
    Password,
    /// Known by its place, and perhaps short enough to be guessed from a hash. Masked without one.
    Guessable,
}

impl Secret {
    fn at(span: Range<usize>, name: &'static str, certainty: Certainty) -> Self {
        Self { name, certainty, start: span.start, spans: vec![span] }
    }

    /// The secret itself, without whatever wraps its lines.
    pub fn value(&self, text: &str) -> String {
        self.spans.iter().map(|span| &text[span.clone()]).collect()
    }

    /// What stands in for each span. Four hash digits tell two tokens apart and give nothing away.
    pub fn placeholder(&self, text: &str) -> String {
        let kind = self.name.to_ascii_lowercase().replace(' ', "-");
        let hash = || digest([self.value(text)])[..4].to_owned();
        match self.certainty {
            Certainty::Password | Certainty::Guessable => format!("{MASKED}{kind}]"),
            Certainty::Example => format!("{MASKED}example-{kind}:{}]", hash()),
            Certainty::Credential | Certainty::Possible => {
                format!("{MASKED}{kind}:{}]", hash())
            }
        }
    }
}

/// Tokens and private keys: what is recognised by its own shape.
pub fn by_shape(text: &str) -> Vec<Secret> {
    let mut secrets = private_keys::find(text);
    secrets.extend(tokens::find(text));
    secrets
}

/// Passwords and the like: what is recognised by where it stands in a file of this name.
pub fn by_place(text: &str, path: &str) -> Vec<Secret> {
    passwords::find(text, Notation::of(path))
}

/// Whether a value was typed by a person to show where a secret goes.
fn is_made_up(value: &str) -> bool {
    const WORDS: [&str; 12] = [
        "change-me",
        "change_me",
        "example",
        "placeholder",
        "redacted",
        "changeme",
        "dummy",
        "sample",
        "fake",
        "your",
        "xxxxxx",
        "notreal",
    ];
    let has_word = WORDS.iter().any(|word| {
        // A short word in mixed case turns up in random text too often.
        value.contains(word)
            || value.contains(&word.to_ascii_uppercase())
            || word.len() > 6 && value.to_ascii_lowercase().contains(word)
    });
    let mut bytes = value.as_bytes().to_vec();
    let in_sequence = bytes.windows(2).filter(|pair| pair[1].wrapping_sub(pair[0]) <= 1).count();
    bytes.sort_unstable();
    bytes.dedup();
    has_word || bytes.len() < 5 || in_sequence * 3 > value.len() * 2
}
