//! How much a value looks like a secret.

use std::ops::Range;

use super::names;
use crate::privacy::secrets::MASKED;
use crate::privacy::secrets::words::{looks_random, words};
use crate::word_set::WordSet;

static KEYWORDS: WordSet = WordSet::new(
    "and any auto bool boolean bytes disabled empty enabled false hashed hidden \
    inherit int nil none not null nullable number object off optional redacted required str string \
    text true undefined unknown yes",
);
/// Words that a message has and a passphrase seldom does.
static GRAMMAR: WordSet =
    WordSet::new("a an and are be cannot for in is must no not of or please the this to your");
/// Names that hold digits, as passwords do.
static TECHNICAL: WordSet = WordSet::new(
    "aes amd ansi argon arm ascii base bit blake chacha cp cve ecdsa ed es \
    float gcm h hmac hs http i id int ipv iso latin mb md oauth p pbkdf pkcs ps python rfc rs rsa \
    sha ssl t tls tlsv u uint utf v win x",
);
static FILE_EXTENSIONS: WordSet = WordSet::new(
    "cfg conf crt env gpg html ini jks js json key md p12 pem php \
    properties py sh toml ts txt xml yaml yml",
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueRank {
    /// `letmein`, `same-origin`, `1234`: any text.
    Plain,
    /// `hunter2`, `let-me-in!`: what people choose as passwords.
    Mixed,
    Random,
}

/// `None` for a value that a reviewer needs to see and that is no secret wherever it stands.
pub fn rank(value: &str) -> Option<ValueRank> {
    if value.len() < 3
        || value.contains(MASKED)
        || value.contains("://")
        || has_template_slot(value)
        || is_variable_name(value)
        || is_pattern(value)
    {
        return None;
    }
    // Random text may look like any of the rest by chance.
    if looks_random(value) {
        return Some(ValueRank::Random);
    }
    let harmless = [is_reference, is_path, is_syntax, is_message, is_blank_to_fill];
    if harmless.iter().any(|is_harmless| is_harmless(value)) {
        return None;
    }
    Some(if is_mixed(value) { ValueRank::Mixed } else { ValueRank::Plain })
}

fn has_template_slot(value: &str) -> bool {
    const SLOTS: [(&str, &str); 7] = [
        ("${", "}"),
        ("#{", "}"),
        ("{{", "}}"),
        ("$(", ")"),
        ("%(", ")"),
        ("<%", "%>"),
        ("\\(", ")"),
    ];
    // A value without quotes ends at the first space inside its slot.
    SLOTS.iter().any(|(open, close)| {
        value
            .split_once(open)
            .is_some_and(|(before, rest)| before.is_empty() || rest.contains(close))
    })
}

/// `$name`, `:name`, `{name}`, `<name>`, `%s` and the like.
fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:".contains(&byte))
            && !is_mixed(name)
    };
    let is_wrapped = |(open, close)| value.starts_with(open) && value.ends_with(close);
    let in_braces = value.split_once('{').and_then(|(_, rest)| rest.split_once('}'));
    [('{', '}'), ('<', '>'), ('[', ']'), ('%', '%'), ('%', 's')].into_iter().any(is_wrapped)
        || in_braces.is_some_and(|(code, _)| code.split(['(', '[']).next().is_some_and(is_name))
        || value.strip_prefix(['$', ':', '@', '%']).is_some_and(is_name)
        || value.starts_with("%s")
        || value.starts_with("%.")
}

fn is_path(value: &str) -> bool {
    ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || value
            .rsplit_once('.')
            .is_some_and(|(_, extension)| FILE_EXTENSIONS.contains_any_case(extension))
}

/// `DB_PASSWORD`, as given to what will read the variable.
fn is_variable_name(value: &str) -> bool {
    value.contains('_')
        && !value.ends_with(|c: char| c.is_ascii_digit())
        && value.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

/// A regular expression, as for checking a password.
fn is_pattern(value: &str) -> bool {
    ["\\d", "\\w", "\\s", "a-z", "A-Z", "0-9]"].iter().any(|part| value.contains(part))
        && value.contains(['[', '(', '+'])
}

/// A keyword, a version, an option, or the code between two strings.
fn is_syntax(value: &str) -> bool {
    let is_version = value.contains('.')
        && value.trim_start_matches(['^', '~', '=', '>', 'v']).split('.').all(|part| {
            part.starts_with(|c: char| c.is_ascii_digit()) && part.len() <= 4 || part == "x"
        });
    !value.contains(|c: char| c.is_ascii_alphanumeric())
        || KEYWORDS.contains_any_case(value.split('|').next().unwrap_or(value))
        || is_version
        || value.starts_with("--")
        || value.starts_with(' ')
        || value.ends_with([' ', ':'])
}

fn is_blank_to_fill(value: &str) -> bool {
    value.ends_with("...")
        || value.contains("***")
        || words(value).any(|word| word.eq_ignore_ascii_case("your"))
        || value.bytes().all(|byte| matches!(byte, b'x' | b'X'))
}

fn is_message(value: &str) -> bool {
    let is_sentence = || {
        let mut rest = value.chars().skip(1);
        value.starts_with(char::is_uppercase) && !rest.any(|c| c.is_ascii_digit())
            || words(value)
                .any(|word| GRAMMAR.contains_any_case(word) || names::rank(word).is_some())
    };
    let is_translation = !value.is_ascii()
        && value.starts_with(char::is_uppercase)
        && value.chars().all(char::is_alphabetic);
    value.contains(' ') && is_sentence() || is_translation
}

fn is_mixed(value: &str) -> bool {
    let is_separator = |c: char| "-_./:".contains(c);
    let is_address = value.split_once('@').is_some_and(|(_, host)| {
        host.rsplit_once('.').is_some_and(|(_, end)| end.bytes().all(|b| b.is_ascii_lowercase()))
    });
    let has_sign = value.get(1..).is_some_and(|rest| rest.contains(|c| "!@#$%^&*+~".contains(c)));
    // `db1.internal` and `billing-tls-v2` are names, though they hold digits.
    let is_slug = !value.contains(|c: char| c.is_ascii_uppercase())
        && (value.contains(['.', '/']) || value.matches(is_separator).count() > 1);
    let is_technical = |part: &str| words(part).all(|word| TECHNICAL.contains_any_case(word));
    let has_digit = value.contains(|c: char| c.is_ascii_digit())
        && !is_slug
        && !value.starts_with("0x")
        && !is_technical(value)
        && !value.split(is_separator).any(|part| {
            part.contains(|c: char| c.is_ascii_digit())
                && words(part).count() > 0
                && is_technical(part)
        });
    value.len() >= 6 && !value.contains(' ') && !is_address && (has_sign || has_digit)
}

/// The default in `${NAME:-default}` or Spring's `${name:default}`, or else all of `span`.
pub fn without_variable(text: &str, span: Range<usize>) -> Range<usize> {
    // Spring's mark for a password that is not hashed.
    if let Some(password) = text[span.clone()].strip_prefix("{noop}") {
        return span.end - password.len()..span.end;
    }
    let inside = text[span.clone()].strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    match inside.and_then(|inside| inside.split_once(':')) {
        Some((name, default)) if !name.contains(['{', '}']) && !default.starts_with(['?', '+']) => {
            let default = default.strip_prefix(['-', '=']).unwrap_or(default);
            span.end - 1 - default.len()..span.end - 1
        }
        _ => span,
    }
}
