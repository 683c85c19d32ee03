//! What the vendors' programs have in common: files of settings, `@path`, and errors that come as
//! prose.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::http;
use crate::model::program::{Output, Program};
use crate::model::status::Rejection;
use crate::model::{Failure, FailureKind};

/// The full-width at sign: a model reads it as `@`, and no program takes it for a file's name.
const STAND_IN: char = '\u{ff20}';
const NOTE: &str = "\n\nIn the text above, \u{ff20} stands for the ordinary at sign.";
const LOGGED_OUT: &[&str] =
    &["/login", "not logged in", "log in", "unauthorized", "invalid api key"];
const TOO_OLD: &[&str] =
    &["unknown option", "unknown argument", "unexpected argument", "unknown configuration field"];

/// A program's own settings; the default if it has none. A file that cannot be read is a failure,
/// since it may name the only server that is allowed to see the code.
pub fn read_settings<T: Default>(
    path: &Path,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<T, Failure> {
    let parsed = match std::fs::read(path) {
        Ok(bytes) if bytes.trim_ascii().is_empty() => Ok(T::default()),
        Ok(bytes) => parse(&encoding_rs::UTF_8.decode(&bytes).0),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        Err(error) => Err(error.to_string()),
    };
    parsed.map_err(|cause| {
        Failure::new(FailureKind::Misconfigured, format!("cannot read {}", path.display()))
            .quoting(&cause)
            .hint("mend that file: it may say where the code must go, so nothing was sent")
    })
}

/// Like [`read_settings`], for JSON that may hold comments.
pub fn read_json_settings(path: &Path) -> Result<Value, Failure> {
    // Strings are matched too, and kept, so that the `//` of a URL starts no comment.
    static STRING_OR_COMMENT: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|//.*|/\*(?s:.*?)\*/"#).ok());
    read_settings(path, |text| {
        let plain = STRING_OR_COMMENT.as_ref().map(|pattern| pattern.replace_all(text, "$1"));
        serde_json::from_str(plain.as_deref().unwrap_or(text)).map_err(|error| error.to_string())
    })
}

/// The host of a gateway's URL, for people to read. The rest of a URL may hold a key.
pub fn host_name(url: &str) -> String {
    let host = http::parse_url(url).and_then(|url| url.host().map(str::to_owned));
    host.unwrap_or_else(|| "your gateway".to_owned())
}

/// These programs replace `@path` in a prompt with that file, so a diff could name one.
pub fn without_mentions(prompt: &str) -> String {
    replace_at_signs(prompt, |_| true)
}

/// A second defence for programs that should expand nothing: decorators and addresses stay as
/// they are, and only a mention that could lead out of the empty folder is changed.
pub fn without_outside_mentions(prompt: &str) -> String {
    replace_at_signs(prompt, |path| {
        path.starts_with(['/', '~', '"', '\'']) || path.contains('\\') || path.contains("..")
    })
}

/// `is_mention` sees what follows an at sign, up to the end of the word.
fn replace_at_signs(prompt: &str, is_mention: impl Fn(&str) -> bool) -> String {
    let mut safe = String::with_capacity(prompt.len());
    for word in prompt.split_inclusive(char::is_whitespace) {
        if word.split('@').skip(1).any(&is_mention) {
            safe.extend(word.chars().map(|c| if c == '@' { STAND_IN } else { c }));
        } else {
            safe.push_str(word);
        }
    }
    if safe.len() > prompt.len() {
        safe.push_str(NOTE);
    }
    safe
}

/// Puts the at signs back, so that quotes match the code.
pub fn restore_mentions(answer: &str) -> String {
    answer.replace(STAND_IN, "@").replace("\\uff20", "@").replace("\\uFF20", "@")
}

/// A repository may name the model, and the name must not pass for a flag.
pub fn model_argument(model: &str) -> Result<&str, Failure> {
    if model.starts_with('-') {
        let message = format!("`{model}` is not a model's name");
        return Err(Failure::new(FailureKind::UnknownModel, message));
    }
    Ok(model)
}

/// What it means that a program gave no answer. `status` is its server's, and `detail` its words.
pub fn failure(
    program: &Program,
    output: &Output,
    model: &str,
    status: Option<u64>,
    detail: &str,
) -> Failure {
    let label = &program.label;
    let failed = program.failed(output, detail);
    let said = failed.message.to_lowercase();
    if status == Some(401) || LOGGED_OUT.iter().any(|phrase| said.contains(phrase)) {
        return logged_out(program);
    }
    let is_about_flags = |line: &&str| TOO_OLD.iter().any(|it| line.to_lowercase().contains(it));
    if detail.is_empty()
        && let Some(line) = output.stderr.lines().find(is_about_flags)
    {
        let message = format!("this version of {label} cannot be run safely");
        let failure = Failure::new(FailureKind::Misconfigured, message).quoting(line);
        return failure.hint(format!("update {label}, or set another `provider`"));
    }
    let status = status.filter(|status| (400..600).contains(status)).unwrap_or(400) as u16;
    let body = json!({"error": {"message": failed.message}});
    let known = Rejection { status, body: &body, model, host: label, key_source: None }.failure();
    match known.kind {
        FailureKind::BadKey => logged_out(program),
        FailureKind::Rejected => {
            failed.hint(format!("check that {label} works by itself and is up to date"))
        }
        _ => known,
    }
}

pub fn logged_out(program: &Program) -> Failure {
    let label = &program.label;
    Failure::new(FailureKind::BadKey, format!("{label} is not logged in, or its key was refused"))
        .hint(format!("run {label} and log in, or check the key that it uses"))
}

/// The program has retried by itself, and starting it again is slow, so this stops the review.
pub fn unreachable(program: &Program, detail: &str) -> Failure {
    let label = &program.label;
    Failure::new(FailureKind::Misconfigured, format!("{label} cannot reach its server"))
        .quoting(detail)
        .hint(format!("check the network, and the gateway in the settings of {label}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_read_as_people_save_them() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        assert_eq!(read_json_settings(&path), Ok(Value::Null));
        let read = |text: &str| {
            std::fs::write(&path, text).unwrap();
            read_json_settings(&path)
        };
        let commented =
            "\u{feff}{ // A \"note\r\n /* more\n */ \"url\": \"https://a.test/*\\\"*/\" }";
        assert_eq!(read(commented), Ok(json!({"url": "https://a.test/*\"*/"})));
        assert_eq!(read("\n"), Ok(Value::Null));
        assert!(read("{\"url\": ").unwrap_err().message.contains("settings.json"));
    }

    #[test]
    fn no_mention_survives_and_quotes_come_back_whole() {
        let code = "@property\n# see @/home/notes, \\@x and a@b.example\n";
        let safe = without_mentions(code);
        assert!(!safe.contains('@'));
        assert!(restore_mentions(&safe).starts_with(code));
    }

    #[test]
    fn the_second_defence_leaves_ordinary_code_alone() {
        let code = "@property\nimport '@scope/name'\n@@ -1 +1 @@ a@b.example";
        assert_eq!(without_outside_mentions(code), code);
        for mention in
            ["@/notes", "(@~/notes)", "@../notes", "@a/../../notes", "@\"/my notes\"", "@a@/notes"]
        {
            assert!(!without_outside_mentions(mention).contains('@'), "{mention}");
        }
    }
}
