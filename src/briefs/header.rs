//! Splits a reviewer's or a pack's file into its TOML header and its text.

use serde::de::DeserializeOwned;

use crate::change::with_plain_newlines;
use crate::error::{Error, Notice, Result};

const FENCES: [&str; 2] = ["+++", "---"];

pub struct Parsed<H> {
    pub header: H,
    pub body: String,
    pub notices: Vec<Notice>,
}

/// The header may be left out. A key that is not among `keys` gives a notice.
pub fn parse<H: DeserializeOwned>(path: &str, text: &str, keys: &[&str]) -> Result<Parsed<H>> {
    let text = with_plain_newlines(text);
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let (header, body) = split(path, &lines)?;
    let body = body.join("\n").trim().to_owned();
    if body.is_empty() {
        return Err(invalid(format!("{path}: there is no text to give to a reviewer"))
            .hint("write what to flag below the header, or delete the file"));
    }
    let located = |error: toml::de::Error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = 1 + header.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        invalid(format!("{path}:{line}: {}", error.message().trim()))
            .hint(format!("the header is TOML (`key = value`), with the keys {}", keys.join(", ")))
    };
    let table: toml::Table = toml::from_str(&header).map_err(located)?;
    let unknown = table.keys().filter(|key| !keys.contains(&key.as_str()));
    let notices = unknown.map(|key| unknown_key(path, key, keys)).collect();
    Ok(Parsed { header: toml::from_str(&header).map_err(located)?, body, notices })
}

pub fn invalid(message: String) -> Error {
    Error::new("bad_brief", message)
}

/// The known name that is most like `name`, if any is close.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let scored = known.into_iter().map(|known| (strsim::jaro_winkler(&name, known), known));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// The header keeps the line numbers that it has in the file.
fn split<'a>(path: &str, lines: &'a [&'a str]) -> Result<(String, &'a [&'a str])> {
    let open = lines.iter().take_while(|line| line.is_empty()).count();
    let Some(fence) = lines.get(open).map(|line| line.trim()).filter(|line| FENCES.contains(line))
    else {
        return Ok((String::new(), lines));
    };
    let rest = &lines[open + 1..];
    let close = rest.iter().position(|line| line.trim() == fence).ok_or_else(|| {
        invalid(format!("{path}:{}: the header is never closed", open + 1))
            .hint(format!("end it with a line of `{fence}`"))
    })?;
    Ok(("\n".repeat(open + 1) + &rest[..close].join("\n"), &rest[close + 1..]))
}

fn unknown_key(path: &str, key: &str, keys: &[&str]) -> Notice {
    let advice = match nearest(key, keys.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the keys are {}", keys.join(", ")),
    };
    Notice::new("unknown_brief_key", format!("{path}: ignored the unknown key `{key}`; {advice}"))
}
