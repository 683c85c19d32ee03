//! Searches for the vendors' keywords in one pass, and tries a pattern only where one is.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

use super::shapes::{KeywordRole, SHAPES, Shape};
use super::words::reads_as_words;
use super::{Certainty, Secret, is_made_up};

/// Room for a 4096-bit key in base64. It bounds the work at each keyword.
const LONGEST_TOKEN: usize = 8192;
/// No pattern matches less after its keyword, so most keywords in ordinary code need none compiled.
const SHORTEST_REST: usize = 16;
/// The start of the key that Azure documents for its storage emulator.
const EMULATOR_KEY: &str = "Eby8vdM02xNOcqFlqUwJ";

struct Keywords {
    searcher: AhoCorasick,
    /// For each keyword, its index in `SHAPES`.
    shapes: Vec<usize>,
}

static KEYWORDS: LazyLock<Keywords> = LazyLock::new(|| {
    let numbered = SHAPES.iter().enumerate();
    let (shapes, keywords): (Vec<usize>, Vec<&str>) =
        numbered.flat_map(|(n, shape)| shape.keywords.iter().map(move |word| (n, *word))).unzip();
    let searcher = AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).build(keywords);
    Keywords { searcher: searcher.expect("a few short keywords fit an automaton"), shapes }
});
static PATTERNS: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];

pub fn find(text: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    let mut taken = 0;
    for hit in KEYWORDS.searcher.find_overlapping_iter(text) {
        if hit.start() >= taken
            && let Some(secret) = token_at(text, hit.range(), KEYWORDS.shapes[hit.pattern()])
        {
            // A vendor's token may stand inside a vaguer one, as after `Bearer`.
            if secret.certainty != Certainty::Possible {
                taken = secret.spans[0].end;
            }
            secrets.push(secret);
        }
    }
    secrets.sort_by_key(|secret| secret.certainty == Certainty::Possible);
    secrets
}

fn pattern(index: usize) -> &'static Regex {
    PATTERNS[index].get_or_init(|| {
        // ASCII classes compile many times faster than Unicode ones.
        let regex =
            RegexBuilder::new(&format!("^(?:{})", SHAPES[index].rest)).unicode(false).build();
        regex.expect("every pattern is compiled by a test")
    })
}

fn token_at(text: &str, keyword: Range<usize>, index: usize) -> Option<Secret> {
    let (shape, bytes) = (&SHAPES[index], text.as_bytes());
    let start =
        token_start(shape, &bytes[..keyword.start], bytes[keyword.start].is_ascii_alphabetic())?;
    let rest = &bytes[keyword.end..bytes.len().min(keyword.end + LONGEST_TOKEN)];
    let is_unbroken =
        |head: &[u8]| head.iter().all(|b| b.is_ascii_graphic() && !b"(,;".contains(b));
    if shape.role != KeywordRole::Label && !rest.get(..SHORTEST_REST).is_some_and(is_unbroken) {
        return None;
    }
    let groups = pattern(index).captures(rest)?;
    let found = groups.get(1).or(groups.get(0))?;
    if rest.get(found.end()).is_some_and(u8::is_ascii_alphanumeric) {
        return None;
    }
    let body = keyword.end + found.start()..keyword.end + found.end();
    let mut certainty = certainty(shape, &text[body.clone()])?;
    if certainty == Certainty::Credential
        && shape.role == KeywordRole::Prefix
        && ends_in_base64(&bytes[..start])
    {
        certainty = Certainty::Possible;
    }
    let span = if groups.len() > 1 { body } else { start..body.end };
    Some(Secret::at(span, shape.name, certainty))
}

/// `None` where the keyword is only the middle of a longer word.
fn token_start(shape: &Shape, before: &[u8], starts_with_letter: bool) -> Option<usize> {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_~.-".contains(byte);
    match (shape.role, before) {
        (KeywordRole::Infix(least), _) => {
            let lead = before.iter().rev().take(64).take_while(is_part).count();
            (lead >= least).then(|| before.len() - lead)
        }
        // An escape such as `\n` or `%3D` ends in a letter, and is no part of a word.
        (KeywordRole::Label, _) | (_, [.., b'\\', _] | [.., b'%', _, _]) => Some(before.len()),
        (_, [.., last]) if last.is_ascii_alphanumeric() && starts_with_letter => None,
        _ => Some(before.len()),
    }
}

/// In an embedded image or font, any keyword turns up by chance after a `+` or a `/`.
fn ends_in_base64(before: &[u8]) -> bool {
    const RUN: usize = 40;
    before.last_chunk::<RUN>().is_some_and(|run| {
        run.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte))
            && run.iter().filter(|byte| byte.is_ascii_uppercase()).count() * 5 > RUN
    })
}

fn certainty(shape: &Shape, body: &str) -> Option<Certainty> {
    if is_made_up(body) || body.starts_with(EMULATOR_KEY) {
        (shape.role != KeywordRole::Hint).then_some(Certainty::Example)
    } else if is_wording(body) {
        None
    } else if shape.role == KeywordRole::Hint {
        Some(Certainty::Possible)
    } else if reads_as_words(body) {
        Some(Certainty::Example)
    } else {
        Some(Certainty::Credential)
    }
}

/// Names such as `connectionPoolSize` or `page-header-title`: no digits, and few capitals or only
/// capitals with separators.
fn is_wording(body: &str) -> bool {
    let count = |test: fn(&u8) -> bool| body.bytes().filter(test).count();
    let (upper, lower) = (count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
    count(u8::is_ascii_digit) == 0 && (upper * 5 < lower || lower == 0 && body.contains('_'))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::strategy::{Strategy, ValueTree};
    use proptest::test_runner::TestRunner;

    use super::*;
    use crate::privacy::secrets::samples::{github_token, random};

    fn certainties(text: &str) -> Vec<Certainty> {
        find(text).iter().map(|secret| secret.certainty).collect()
    }

    #[test]
    fn a_random_token_of_every_shape_is_found_whole() {
        let mut runner = TestRunner::deterministic();
        for shape in SHAPES {
            let pattern = format!("(?-u:{})", shape.rest);
            let rests = proptest::string::string_regex(&pattern).unwrap();
            for keyword in shape.keywords {
                let rest = rests.new_tree(&mut runner).unwrap().current();
                let lead = if let KeywordRole::Infix(least) = shape.role {
                    random(1, least)
                } else {
                    String::new()
                };
                let text = format!("x = \"{lead}{keyword}{rest}\"");
                let found = find(&text);
                let secret = found.iter().find(|secret| secret.name == shape.name).expect(&text);
                assert_eq!(secret.spans[0].end, text.len() - 1, "{text}");
                assert_ne!(secret.certainty, Certainty::Example, "{text}");
            }
        }
        let vendors: BTreeSet<_> =
            SHAPES.iter().map(|shape| shape.name.split(' ').next()).collect();
        assert!(vendors.len() > 50);
    }

    #[test]
    fn a_token_is_found_after_an_escape_but_not_inside_a_word() {
        let token = github_token(1);
        for before in ["", "token:", "\\n", "%3D", "é", "https://"] {
            assert_eq!(
                certainties(&format!("{before}{token}")),
                [Certainty::Credential],
                "{before}"
            );
        }
        assert_eq!(certainties(&format!("word{token}")), []);
        assert_eq!(certainties(&format!("Bearer {token}"))[0], Certainty::Credential);
    }

    #[test]
    fn documented_values_and_placeholders_are_examples() {
        for (keyword, rest) in [
            ("AKIA", "IOSFODNN7EXAMPLE".to_owned()),
            ("ghp_", "x".repeat(36)),
            ("ghp_", "0123456789abcdefghijklmnopqrstuvwxyz".to_owned()),
            ("glpat-", "your-token-goes-here-1".to_owned()),
        ] {
            assert_eq!(certainties(&format!("{keyword}{rest}")), [Certainty::Example], "{rest}");
        }
    }

    #[test]
    fn words_and_embedded_data_in_the_shape_of_a_token_are_no_credentials() {
        for (before, rest) in [
            ("ASIA", "PACIFICREGIONONE".to_owned()),
            ("ASIA", "PACIFICSALES2024".to_owned()),
            ("hvs.", "getConnection2PoolLimits".to_owned()),
            ("sk-admin-", "navigation-sidebar-v2-collapsed-item-highlighted".to_owned()),
            (&format!("{}+AIza", random(1, 60)), format!("{}/{}", random(2, 35), random(3, 9))),
        ] {
            assert!(
                !certainties(&format!("{before}{rest}")).contains(&Certainty::Credential),
                "{rest}"
            );
        }
    }

    #[test]
    fn an_installation_token_is_found_with_all_its_parts() {
        let token =
            format!("ghs_{}_eyJ{}.eyJ{}.{}", 482_913, random(1, 17), random(2, 200), random(3, 86));
        let text = format!("https://x-access-token:{token}@example.com");
        let first = &find(&text)[0];
        assert_eq!((first.certainty, first.value(&text)), (Certainty::Credential, token));
    }

    #[test]
    fn long_names_are_no_tokens() {
        for text in [
            "hvs.connectionPoolMaximumAge",
            "class=\"sk-admin-navigation-sidebar-collapsed-item-highlighted\"",
            "Bearer authentication/authorization",
        ] {
            assert_eq!(certainties(text), [], "{text}");
        }
    }
}
