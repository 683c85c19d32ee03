//! Finds values that are secret by their place: in a URL, or given to a name such as `password`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::{Certainty, MASKED, Secret, ascii_regex};
use crate::privacy::paths::Notation;

static IN_URL: LazyLock<Regex> =
    LazyLock::new(|| ascii_regex(r#"://[^\s/:"'`<>]*:([^\s/"'`<>]+)@[\w\[$\{]"#));

/// The name has to end in the telling word: `password_field = "pw"` holds no password.
static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r#"(?xi)
        (?<word> pass(?:word|wd|phrase) | _pass | pwd | secret | token
               | (?:api|access|secret|private|auth|signing|encryption|master)[_-]?key )
        (?: > (?<element> [^<\s]+ ) </
          | \\?["']?\]? [\ \t]* (?: :[\ \t]* &?(?:'static\ )? str(?:ing)? [\ \t]* )?
            (?: := | => | ={1,3} | : ) [\ \t]*
            (?: [br@]?" (?<double> (?:[^"\\\r\n]|\\[^\r\n])+ ) "
              | [br]?' (?<single> [^'\r\n]+ ) '
              | \\" (?<escaped> [^"\\\r\n]+ ) \\"
              | (?<bare> [^\s"'`]+ ) ) )"#,
    )
});

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(r#"(?m)^[ \t#]*(?:export[ \t]+)?[\w.]+[ \t]*=[ \t]*([^\s][^\r\n]*)"#)
});

pub fn find(text: &str, notation: Notation) -> Vec<Secret> {
    let bytes = text.as_bytes();
    let first_group = |groups: Captures| Some(groups.get(1)?.range());
    let mut found = Vec::new();
    if notation == Notation::Variables {
        let values = VARIABLE.captures_iter(bytes).filter_map(first_group);
        found.extend(values.filter(|v| !is_plain_value(&text[v.clone()])).map(|v| (v, "value")));
    }
    let in_urls = IN_URL.captures_iter(bytes).filter_map(first_group);
    found.extend(in_urls.filter(|v| !is_reference(&text[v.clone()])).map(|v| (v, "password")));
    let mut at = 0;
    while let Some(groups) = ASSIGNED.captures_at(bytes, at) {
        let value = assigned_value(text, &groups, notation);
        // What was passed over may hold another assignment, as in `token=a&password=b`.
        let Some(word) = groups.name("word") else { break };
        // So may a bare value, which runs on to the quote in `SECRET=a;password="b"`.
        let quoted = value.as_ref().filter(|_| groups.name("bare").is_none());
        at = quoted.map_or(word.end(), |value| value.end);
        found.extend(value.map(|value| (value, "secret")));
    }
    found.into_iter().map(|(span, name)| Secret::at(span, name, Certainty::Guessable)).collect()
}

fn assigned_value(text: &str, groups: &Captures, notation: Notation) -> Option<Range<usize>> {
    let word = groups.name("word")?;
    let before =
        text[..word.start()].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let name = &text[before.len()..word.end()];
    // The word is part of a placeholder.
    if before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '-').ends_with(MASKED) {
        return None;
    }
    let literal = ["double", "single", "escaped", "element"].iter().find_map(|n| groups.name(n));
    let span = match (literal, groups.name("bare")) {
        // `shown ? "password" : "text"` assigns nothing.
        (Some(_), _) if before.trim_end_matches(['"', '\'', ' ']).ends_with(" ?") => return None,
        (Some(literal), _) => literal.range(),
        (None, bare) => bare_value(text, before, name, bare?.range(), notation)?,
    };
    let value = &text[span.clone()];
    // To a parser a token is a word, so a token has to look random.
    let is_random = value.len() >= 12 && value.contains(|c: char| c.is_ascii_digit());
    let needs_random = word.as_bytes().eq_ignore_ascii_case(b"token") || name.ends_with("_pass");
    (!is_harmless(name, value) && (is_random || !needs_random)).then_some(span)
}

/// In code an unquoted value is an expression, unless it is spelled as a shell variable, a
/// command's option, or part of a query or a connection string.
fn bare_value(
    text: &str,
    before: &str,
    name: &str,
    span: Range<usize>,
    notation: Notation,
) -> Option<Range<usize>> {
    let mut value = &text[span.clone()];
    let is_tight = &text[before.len() + name.len()..span.start] == "=";
    let is_parameter = is_tight && (before.ends_with([';', '?', '&']) || before.ends_with("--"));
    let is_variable = is_tight && !name.contains(|c: char| c.is_ascii_lowercase());
    if is_parameter {
        value = value.split([';', '&']).next()?;
    }
    let is_expression = value.starts_with(['$', '!', '*', '&', '|', '>', '=', ':', '\\'])
        || notation == Notation::Code
            && (value.contains(['(', '[']) || value.ends_with([',', ')']));
    let is_value = notation != Notation::Code || is_parameter || is_variable;
    (is_value && !is_expression).then(|| span.start..span.start + value.len())
}

fn is_harmless(name: &str, value: &str) -> bool {
    let letters = |text: &str| text.replace(['_', '-', '.', ' ', ':'], "").to_ascii_lowercase();
    let is_own_name = letters(name).ends_with(&letters(value));
    let is_variable_name =
        value.contains('_') && value.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let is_sentence = value.contains(' ') && !value.starts_with(|c: char| c.is_ascii_lowercase());
    let is_place =
        ["/", "./", "../", "~/", "http://", "https://"].iter().any(|p| value.starts_with(p))
            && !value.contains(|c: char| c.is_ascii_uppercase());
    // In `"password=" + typed + "&"` the quotes pair up the other way round.
    let is_between_strings =
        value.starts_with([' ', '+', ',', ')', ';']) && value.ends_with([' ', '+', ',', '(']);
    let is_keyword = ["true", "false", "null", "none", "string", "required", "optional"]
        .iter()
        .any(|word| value.trim_end_matches(',').eq_ignore_ascii_case(word));
    // A dependency such as `rpassword = "7.3"`.
    let is_version =
        value.contains('.') && value.chars().all(|c| c.is_ascii_digit() || ".^~=".contains(c));
    value.len() < 4
        || is_reference(value)
        || is_own_name
        || is_variable_name
        || is_sentence
        || is_place
        || is_between_strings
        || is_keyword
        || is_version
}

/// A template's slot or a variable, which a reviewer needs to see; or what is already masked.
fn is_reference(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.chars().all(|c| c.is_ascii_alphabetic() || c == '_') || name.starts_with('(')
    });
    let is_slot = [('{', '}'), ('<', '>'), ('%', '%'), ('%', 's'), ('*', '*')]
        .iter()
        .any(|(open, close)| value.starts_with(*open) && value.ends_with(*close));
    is_variable || is_slot || ["${", "{{", "#{", MASKED].iter().any(|mark| value.contains(mark))
}

fn is_plain_value(value: &str) -> bool {
    let value = value.trim().trim_matches(['"', '\'']);
    let is_masked = value.starts_with(MASKED) && value.ends_with(']');
    is_masked || value.parse::<u16>().is_ok() || matches!(value, "" | "true" | "false")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str, notation: Notation) -> Vec<&str> {
        find(text, notation).iter().map(|secret| &text[secret.spans[0].clone()]).collect()
    }

    #[test]
    fn literal_passwords_are_found() {
        for text in [
            "password = \"hunter2\"",
            "connect(db_password='hunter2')",
            "{\"clientSecret\": \"hunter2\"}",
            "\"{\\\"password\\\":\\\"hunter2\\\"}\"",
            "const API_KEY: &str = \"hunter2\";",
            "config['password'] = 'hunter2'",
            "if password == \"hunter2\":",
            "postgres://app:hunter2@db/main",
            "ENV DB_PASSWORD=hunter2",
            "mysql --password=hunter2 main",
            "\"Server=db;Password=hunter2;Pooling=true\"",
            "<password>hunter2</password>",
        ] {
            assert_eq!(values(text, Notation::Code), ["hunter2"], "{text}");
        }
        assert_eq!(values("db:\n  password: hunter2\n", Notation::Settings), ["hunter2"]);
        assert_eq!(values("PORT=80\nDSN=a b\r\n", Notation::Variables), ["a b"]);
    }

    #[test]
    fn ordinary_code_is_left_to_be_read() {
        for text in [
            "password = read_password()",
            "login(user, password=password)",
            "pub password: String,",
            "rpassword = \"7.3.1\"",
            "password = \"\"",
            "KEY_PASSWORD = \"password\"",
            "password_field = \"login-pw\"",
            "api_key = \"OPENAI_API_KEY\"",
            "\"password\": \"Enter your password\"",
            "token = \"identifier\"",
            "type = hidden ? \"password\" : \"text\"",
            "url = \"?password=\" + typed + \"&next\"",
            "f\"postgres://{user}:{password}@{host}\"",
            "export PASSWORD=\"$1\" SECRET=$(cat file)",
            "http://localhost:8080/@me",
        ] {
            assert_eq!(values(text, Notation::Code), [""; 0], "{text}");
        }
        let workflow = "id-token: write\npassword: ${{ secrets.PASSWORD }}\nsecret: false\n";
        assert_eq!(values(workflow, Notation::Settings), [""; 0]);
    }
}
