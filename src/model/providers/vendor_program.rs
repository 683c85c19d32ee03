//! What the vendors' programs have in common: `@path`, and errors that come as prose.

use crate::model::program::{Output, Program};
use crate::model::status::Rejection;
use crate::model::{Failure, FailureKind};

/// The full-width at sign: a model reads it as `@`, and no program takes it for a file's name.
const STAND_IN: char = '\u{ff20}';
const NOTE: &str = "\n\nIn the text above, \u{ff20} stands for the ordinary at sign.";
const LOGGED_OUT: &[&str] =
    &["/login", "not logged in", "log in", "unauthorized", "invalid api key"];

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
        match word.split('@').skip(1).any(&is_mention) {
            true => safe.extend(word.chars().map(|c| if c == '@' { STAND_IN } else { c })),
            false => safe.push_str(word),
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
    let invalid =
        || Failure::new(FailureKind::UnknownModel, format!("`{model}` is not a model's name"));
    Some(model).filter(|model| !model.starts_with('-')).ok_or_else(invalid)
}

/// A program has already retried what can succeed, so none of its failures is transient.
pub fn failure(program: &Program, output: &Output, status: Option<u64>, detail: &str) -> Failure {
    let failed = program.failed(output, detail);
    let said = failed.message.to_lowercase();
    if status == Some(401) || LOGGED_OUT.iter().any(|phrase| said.contains(phrase)) {
        return logged_out(program);
    }
    let status = status.and_then(|status| status.try_into().ok()).unwrap_or(400);
    let body = said.into();
    let rejection =
        Rejection { status, body: &body, model: "", host: &program.label, key_source: None };
    let known = rejection.failure();
    match known.kind {
        FailureKind::Overflow | FailureKind::NoCredit => known,
        FailureKind::BadKey => logged_out(program),
        FailureKind::UnknownModel => Failure { kind: known.kind, ..failed },
        _ => failed.hint(format!("check that {} works by itself and is up to date", program.label)),
    }
}

pub fn logged_out(program: &Program) -> Failure {
    Failure::new(FailureKind::BadKey, format!("{} is not logged in", program.label))
        .hint(format!("run {} and log in", program.label))
}

#[cfg(test)]
mod tests {
    use super::*;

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
