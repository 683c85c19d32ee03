//! How much attention a change needs, from its size and its paths.

use super::{SkipReason, TriagedFiles};
use crate::briefs::Tier;
use crate::word_set::WordSet;

const MAX_SMALL_FILES: usize = 20;
const MAX_TRIVIAL_LINES: usize = 10;
const MAX_LITE_LINES: usize = 100;
static SENSITIVE_WORDS: WordSet = WordSet::new(
    "auth authn authz authentication authorization crypto secret token password oauth jwt cert key
    ssh",
);
const SENSITIVE_ENDINGS: [&str; 3] = ["auth", "tls", "ssl"];

pub fn of(files: &TriagedFiles) -> Tier {
    let is_sensitive = files.counted().flat_map(|file| file.names()).any(is_sensitive)
        || files.skipped.values().any(|&reason| reason == SkipReason::SecretFile);
    match files.lines() {
        _ if is_sensitive || files.counted().count() > MAX_SMALL_FILES => Tier::Full,
        0..=MAX_TRIVIAL_LINES => Tier::Trivial,
        lines if lines <= MAX_LITE_LINES => Tier::Lite,
        _ => Tier::Full,
    }
}

pub fn is_sensitive(path: &str) -> bool {
    // Whole runs of letters count too, so that `JWTs` is not read as `JW` and `Ts` alone.
    let runs = path.split(|c: char| !c.is_alphabetic());
    let mut words = runs.flat_map(|run| camel_words(run).into_iter().chain([run]));
    let lower = path.to_ascii_lowercase();
    lower.ends_with(".pem")
        || lower.ends_with(".env")
        || words.any(|word| {
            let word = word.to_lowercase();
            SENSITIVE_WORDS.contains(word.strip_suffix('s').unwrap_or(&word))
                || SENSITIVE_ENDINGS.iter().any(|ending| word.ends_with(ending))
        })
}

/// `myAPIKey` is `my`, `API` and `Key`.
fn camel_words(run: &str) -> Vec<&str> {
    let letters: Vec<(usize, char)> = run.char_indices().collect();
    let starts_word = |at: usize| {
        let is_lower = |at: usize| letters.get(at).is_some_and(|(_, c)| c.is_lowercase());
        at == 0 || letters[at].1.is_uppercase() && (is_lower(at - 1) || is_lower(at + 1))
    };
    let starts = (0..letters.len()).filter(|&at| starts_word(at)).map(|at| letters[at].0);
    let bounds: Vec<usize> = starts.chain([run.len()]).collect();
    bounds.windows(2).map(|pair| &run[pair[0]..pair[1]]).collect()
}

#[cfg(test)]
mod tests {
    use super::is_sensitive;

    #[test]
    fn whole_words_are_sensitive() {
        for path in [
            "auth/login.py",
            "apiKey.ts",
            "APIKeyStore.java",
            "src/tokens.rs",
            "lib/vtls/openssl.c",
            "oauth2.go",
            "basicauth.go",
            "JWTs.kt",
            "ca.pem",
            "prod.env",
            "ssh_config",
        ] {
            assert!(is_sensitive(path), "{path}");
        }
        for path in ["keyboard.rs", "author.py", "tokenizer.py", "monkey.js", "concert/list.ts"] {
            assert!(!is_sensitive(path), "{path}");
        }
    }
}
