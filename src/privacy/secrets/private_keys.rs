//! Finds the bodies of private keys, however they are quoted, escaped or indented.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::words::reads_as_words;
use super::{Certainty, Secret, is_made_up};

const NAME: &str = "private key";
/// Room for `Proc-Type`, `DEK-Info`, `Version` and `Comment` between a header and its body.
const HEADER_GAP: usize = 300;
/// Room for a key's short last line, and the quotes and indentation of the code around it.
const LINE_GAP: usize = 200;
/// Less than a body's line at any usual width, and more than most identifiers.
const LONG_RUN: usize = 24;
/// The smallest real key, Ed25519, takes 64 characters, and PuTTY's form of it 48.
const SMALLEST_BODY: usize = 48;
/// Runs that are all shorter than this are more likely names in code than a key's lines.
const NARROWEST_LINE: usize = 40;
/// The widths at which PEM, OpenSSH and MIME wrap.
const LINE_WIDTHS: Range<usize> = 60..77;

static ARMOUR: LazyLock<Finder> = LazyLock::new(|| Finder::new("PRIVATE KEY"));
static PUTTY: LazyLock<Finder> = LazyLock::new(|| Finder::new("Private-Lines:"));

pub fn find(text: &str) -> Vec<Secret> {
    let armoured = markers(text, "BEGIN ").map(|marker| marker.end);
    let putty = PUTTY.find_iter(text.as_bytes()).map(|start| start + PUTTY.needle().len());
    let mut header_ends: Vec<usize> = armoured.chain(putty).collect();
    header_ends.sort_unstable();
    // A key ends before the next header, so no text is read twice.
    let limits = header_ends.iter().skip(1).copied().chain([text.len()]);
    header_ends
        .iter()
        .zip(limits)
        .filter_map(|(&end, limit)| key_after(&text[..limit], end))
        .collect()
}

/// Lines that may be part of a key whose header is out of sight, as in one hunk of a patch.
pub fn loose_key_lines(text: &str) -> Vec<Secret> {
    let is_line =
        |run: &Range<usize>| LINE_WIDTHS.contains(&run.len()) && is_mixed(&text[run.clone()]);
    let last_lines = markers(text, "END ").filter_map(|marker| {
        let from = text.floor_char_boundary(marker.start.saturating_sub(LINE_GAP));
        let end = from + text[from..marker.start].rfind('\n')?;
        let start = from + text[from..end].rfind('\n').unwrap_or(0);
        let run = runs(&text[..end], start).max_by_key(Range::len)?;
        (!text[run.end..marker.start].contains([']', '('])).then_some(run)
    });
    let lines = runs(text, 0).filter(is_line).chain(last_lines);
    lines.map(|run| Secret::at(run, "key material", Certainty::Possible)).collect()
}

/// Each `-----BEGIN RSA PRIVATE KEY` or the like, from `word` on.
fn markers<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    ARMOUR.find_iter(text.as_bytes()).filter_map(move |at| {
        let from = text.floor_char_boundary(at.saturating_sub(32));
        let start = from + text[from..at].rfind(word)?;
        text[..start]
            .trim_end_matches(' ')
            .ends_with("--")
            .then(|| start..at + ARMOUR.needle().len())
    })
}

fn key_after(text: &str, header_end: usize) -> Option<Secret> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut short_runs = Vec::new();
    for run in runs(text, header_end) {
        let word = &text[run.clone()];
        let limit = spans.last().map_or(header_end + HEADER_GAP, |last| last.end + LINE_GAP);
        if run.start > limit {
            break;
        }
        if matches!(word, "END" | "BEGIN" | "MAC") && text[..run.start].trim_end().ends_with('-') {
            if word != "BEGIN" {
                spans.extend(short_runs);
            }
            break;
        }
        if spans.is_empty() {
            // Code that looks for a header goes on with long names, paths and rulers.
            let is_name = reads_as_words(word) || text[run.end..].starts_with('(');
            if run.len() >= LONG_RUN && is_mixed(word) && !is_name {
                spans.push(run);
            }
        } else if run.len() >= LONG_RUN {
            short_runs.clear();
            spans.push(run);
        } else if run.len() > 1 && word != "Private" {
            short_runs.push(run);
        }
    }
    let body: String = spans.iter().map(|span| &text[span.clone()]).collect();
    let after_first = text[spans.first()?.end..].trim_start_matches(['\\', 'n', '\r', '\n', ' ']);
    let is_shortened = body.len() < SMALLEST_BODY || after_first.starts_with("...");
    let is_narrow = spans.iter().all(|span| span.len() < NARROWEST_LINE);
    // Over thousands of random characters a telltale word proves nothing, so only the start counts.
    let is_example = is_shortened || is_narrow || is_made_up(&body[..body.len().min(256)]);
    let certainty = if is_example { Certainty::Example } else { Certainty::Credential };
    Some(Secret { name: NAME, certainty, start: header_end, spans })
}

/// Runs of base64 characters. An escape such as `\n` ends a run; JSON's `\/` does not.
fn runs(text: &str, mut at: usize) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let is_base64 = |at: usize| match bytes[at..] {
        [b'\\', b'/', ..] | [b'+' | b'/' | b'=', ..] => true,
        [b'n' | b'r' | b't', ..] if bytes[..at].ends_with(b"\\") => false,
        [first, ..] => first.is_ascii_alphanumeric(),
        [] => false,
    };
    std::iter::from_fn(move || {
        let start = (at..bytes.len()).find(|at| is_base64(*at))?;
        at = (start..bytes.len()).find(|at| !is_base64(*at)).unwrap_or(bytes.len());
        Some(start..at)
    })
}

/// Base64 has far more capitals than an identifier or a path, and hex has one case only.
fn is_mixed(run: &str) -> bool {
    let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
    capitals * 5 > run.len() && run.bytes().any(|byte| byte.is_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::privacy::secrets::samples::{key_lines, random};

    #[test]
    fn the_whole_body_is_found_in_every_spelling() {
        let lines = key_lines(1);
        let body = lines[1..lines.len() - 1].concat();
        for separator in ["\n", "\r\n", "\\n", "\\\\n", "\\n\" +\n        \"", "\n  # ", " "] {
            let text = format!("key = \"{}\"\nnext_line()", lines.join(separator));
            let [key] = &find(&text)[..] else { panic!("{text}") };
            assert_eq!(key.certainty, Certainty::Credential);
            assert_eq!(key.spans.iter().map(|span| &text[span.clone()]).collect::<String>(), body);
        }
    }

    #[test]
    fn encrypted_and_putty_keys_are_found() {
        let mut lines = key_lines(2);
        lines.insert(1, "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0F1E\n".into());
        assert_eq!(find(&lines.join("\n"))[0].spans.len(), 9);
        let putty = format!("Private-Lines: 2\n{}\nAb1=\nPrivate-MAC: 00", random(3, 64));
        assert_eq!(find(&putty)[0].spans.len(), 2);
    }

    #[test]
    fn a_header_without_a_real_body_is_no_credential() {
        let lines = key_lines(3);
        let (header, footer) = (&lines[0], &lines[lines.len() - 1]);
        let code =
            format!("pem.replace(\"{header}\", \"\").replace(\"{footer}\", \"\");\n{}", lines[1]);
        assert_eq!(find(&code), []);
        for after in [
            "return readPKCS1RSAPrivateKeyFromPEM(pem);\nreturn readPKCS8EncodedPrivateKeySpec(pem);",
            "kind = PKCS8EncodedPrivateKeySpecification.orEncryptedPrivateKeyInformation;",
            "// See src/main/java/org/example/security/keys/loading/formats/PrivateKeys.java",
        ] {
            assert_eq!(find(&format!("if (pem.startsWith(\"{header}\")) {{\n{after}")), []);
        }
        assert_eq!(find(&format!("{header}\n...\n{footer}")), []);
        let shortened = format!("{header}\n{}\n...\n{footer}", lines[1]);
        assert_eq!(find(&shortened)[0].certainty, Certainty::Example);
    }
}
