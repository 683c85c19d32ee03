//! Reads the messages that stand between the diffs of a series or a log.

use percent_encoding::percent_decode_str;

use super::section::Cursor;

/// The fixed date with which `git format-patch` marks the start of each mail.
const FORMAT_PATCH_DATE: &str = " Mon Sep 17 00:00:00 2001";

pub fn starts_mail(line: &str) -> bool {
    line.starts_with("From ") && line.ends_with(FORMAT_PATCH_DATE)
}

pub fn starts_commit(line: &str) -> bool {
    let id = line.strip_prefix("commit ").and_then(|rest| rest.split(' ').next());
    id.is_some_and(|id| id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Whether a header says that the body is not plain text.
pub fn is_encoded(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    line.strip_prefix("content-transfer-encoding:")
        .is_some_and(|encoding| matches!(encoding.trim(), "base64" | "quoted-printable"))
}

/// Reads a `Subject` header with its continuation lines.
pub fn subject(cursor: &mut Cursor) -> Option<String> {
    let mut subject = decoded(cursor.take("Subject: ")?);
    while let Some(more) = cursor.take(" ").or_else(|| cursor.take("\t")) {
        // Encoded words carry their own spaces.
        subject.push_str(if more.starts_with("=?") { "" } else { " " });
        subject.push_str(&decoded(more));
    }
    let untagged = subject.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    Some(untagged.map_or(subject.as_str(), |(_, rest)| rest).trim().to_owned())
}

/// Reads up to the diffstat or the diff. In git's own mails, a quoted plain diff is still message.
pub fn body(cursor: &mut Cursor, is_from_git: bool) -> String {
    let rest = cursor.rest();
    let is_end = |line: &&str| {
        matches!(line.trim_end(), "---" | "--")
            || line.starts_with("diff --git ")
            || starts_mail(line)
    };
    let is_plain_diff = |line: &&str| {
        ["--- ", "diff -", "==== //", "@@ -", "Binary files "].iter().any(|s| line.starts_with(s))
    };
    let sure_end = if is_from_git { rest.iter().position(is_end) } else { None };
    let end = sure_end.or_else(|| rest.iter().position(|l| is_end(l) || is_plain_diff(l)));
    let end = end.unwrap_or(rest.len());
    let body = rest[..end].join("\n");
    cursor.advance(end);
    body
}

/// Reads the indented message below a `commit` line.
pub fn commit_message(cursor: &mut Cursor) -> String {
    let headers = cursor.rest().iter().skip(1).take_while(|line| line.contains(": ")).count();
    cursor.advance(1 + headers);
    let mut lines = Vec::new();
    while let Some(line) = cursor.peek().filter(|line| line.is_empty() || line.starts_with("    "))
    {
        lines.push(line.get(4..).unwrap_or_default());
        cursor.advance(1);
    }
    lines.join("\n").trim().to_owned()
}

/// The files, insertions and deletions of ` 2 files changed, 3 insertions(+)`, added up.
pub fn diffstat_total(line: &str) -> Option<usize> {
    let is_summary = line.starts_with(' ')
        && (line.contains(" file changed") || line.contains(" files changed"));
    if !is_summary {
        return None;
    }
    let count = |part: &str| part.split_whitespace().next()?.parse::<u32>().ok();
    line.split(',').map(|part| Some(count(part)? as usize)).sum()
}

/// Undoes the one header encoding that git writes.
fn decoded(text: &str) -> String {
    let word = text.split_once("=?UTF-8?q?").and_then(|(a, b)| Some((a, b.strip_suffix("?=")?)));
    let Some((before, word)) = word else { return text.to_owned() };
    let escaped = word.replace('%', "%25").replace('=', "%").replace('_', " ");
    format!("{before}{}", percent_decode_str(&escaped).decode_utf8_lossy())
}
