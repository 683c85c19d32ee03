//! Searches a file that is too large to load for credentials, one piece at a time.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Read};

use super::delta::Item;
use super::objects::MAX_OBJECT_BYTES;
use super::work_tree::DiskFile;
use super::{Repository, unreadable};
use crate::change::{Content, FileChange, Hunk, LineKind, decode, has_source_extension};
use crate::error::Result;
use crate::privacy::secrets::{self, Certainty};

const PIECE_BYTES: u64 = 1 << 20;
/// How much is kept on each side of a credential's start. It holds an 8,192-bit private key.
const MARGIN_BYTES: usize = 8 << 10;
/// Enough to tell whether the file is marked as generated.
const FIRST_LINES: usize = 6;
/// More would be a list of credentials, of which only the first few are reported.
const MAX_CREDENTIALS: usize = 200;

impl Repository {
    /// The file without its text. Its hunks hold its first lines, and those around each credential
    /// that `old` does not have. Binary data has none.
    pub(super) fn large_file(
        &self,
        path: &str,
        old: Option<Item>,
        new: Item,
    ) -> Result<FileChange> {
        let mut earlier = Search::default();
        if let Some(old) = old.filter(|old| old.is_blob()) {
            self.stream(old, |reader| earlier.read(path, reader))?;
        }
        let mut search = Search { seen: earlier.seen, ..Search::default() };
        let is_text = self.stream(new, |reader| search.read(path, reader))?;
        for (number, text) in (1..).zip(search.first_lines) {
            let is_old = earlier.first_lines.contains(&text);
            let kind = if is_old { LineKind::Context } else { LineKind::Added };
            search.lines.entry(number).or_insert((kind, text));
        }
        let lines = Vec::from_iter(search.lines);
        let hunk = |run: &[(usize, (LineKind, String))]| {
            Hunk::new(run[0].0, run[0].0, run.iter().map(|(_, line)| line.clone()))
        };
        let hunks = lines.chunk_by(|one, next| one.0 + 1 == next.0).map(hunk).collect();
        Ok(FileChange {
            content: if is_text { Content::TooLarge } else { Content::Binary },
            old: None,
            new: None,
            ..FileChange::from_texts(path, old.map(|_| ""), Some(""), hunks)
        })
    }

    fn stream<T>(
        &self,
        item: Item,
        read: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> Result<T> {
        match self.disk_file(item.id) {
            Some(DiskFile::Loaded(bytes)) => read(&mut bytes.as_slice()).map_err(unreadable),
            Some(DiskFile::TooLarge(path)) => {
                File::open(path).and_then(|mut file| read(&mut file)).map_err(unreadable)
            }
            // gix can only read an object whole.
            _ => self.program().stream_blob(item.id, read),
        }
    }
}

#[derive(Default)]
struct Search {
    first_lines: Vec<String>,
    /// The credentials met so far.
    seen: HashSet<String>,
    /// The lines around credentials, by number. One on which a credential starts counts as added.
    lines: BTreeMap<usize, (LineKind, String)>,
    found: usize,
}

impl Search {
    /// Returns whether the file is text. Binary data is not read past its first piece.
    fn read(&mut self, path: &str, reader: &mut dyn Read) -> io::Result<bool> {
        let mut reader = reader.take(MAX_OBJECT_BYTES);
        // `text` starts on line `first_line`. Credentials that start before `searched` are done.
        let (mut text, mut first_line, mut searched) = (String::new(), 1, 0);
        loop {
            let mut bytes = Vec::new();
            let is_last = reader.by_ref().take(PIECE_BYTES).read_to_end(&mut bytes)? == 0;
            let is_first = self.first_lines.is_empty();
            let Some(piece) = decode(bytes, !is_first || has_source_extension(path)) else {
                return Ok(false);
            };
            if is_first {
                let start = &piece[..piece.floor_char_boundary(MARGIN_BYTES)];
                let whole_lines = start.rsplit_once('\n').map_or("", |(lines, _)| lines);
                let lines = whole_lines.split('\n').take(FIRST_LINES);
                self.first_lines = lines.map(|line| line.trim_end().to_owned()).collect();
            }
            text.push_str(&piece);
            // A credential near the end may go on in the next piece, and waits for it.
            let end = text.len().saturating_sub(if is_last { 0 } else { MARGIN_BYTES });
            for secret in secrets::by_shape(&text) {
                if secret.certainty == Certainty::Credential
                    && (searched..end).contains(&secret.start)
                    && self.seen.insert(secret.value(&text))
                    && self.found < MAX_CREDENTIALS
                {
                    self.keep_lines_around(&text, secret.start, first_line);
                }
            }
            if is_last {
                return Ok(true);
            }
            let done = text.floor_char_boundary(end.saturating_sub(MARGIN_BYTES));
            first_line += newlines(&text[..done]);
            text.drain(..done);
            searched = end - done;
        }
    }

    fn keep_lines_around(&mut self, text: &str, at: usize, first_line: usize) {
        self.found += 1;
        let start = text.floor_char_boundary(at.saturating_sub(MARGIN_BYTES));
        let end = text.floor_char_boundary(at + MARGIN_BYTES);
        let first = first_line + newlines(&text[..start]);
        let (own, last) = (first + newlines(&text[start..at]), first + newlines(&text[start..end]));
        for (number, line) in (first..).zip(text[start..end].lines()) {
            // A line that is cut may show part of a secret, which masking would not recognise.
            let is_cut = number == first && start > 0 || number == last && end < text.len();
            if number == own {
                self.lines.insert(number, (LineKind::Added, line.to_owned()));
            } else if !is_cut {
                self.lines.entry(number).or_insert((LineKind::Context, line.to_owned()));
            }
        }
    }
}

fn newlines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::privacy::secrets::samples::github_token;

    #[test]
    fn a_credential_is_found_at_its_line_wherever_the_pieces_end() {
        let (piece, token) = (PIECE_BYTES as usize, github_token(1));
        for offset in [0, piece - MARGIN_BYTES - 8, piece - 8, piece] {
            let text = format!("{}t = '{token}'\n", "é = 12\n".repeat(offset / 8));
            let mut search = Search::default();
            assert!(search.read("a.txt", &mut text.as_bytes()).unwrap());
            let added = search.lines.iter().filter(|(_, (kind, _))| *kind == LineKind::Added);
            let added: Vec<_> = added.map(|(number, (_, text))| (*number, text.clone())).collect();
            assert_eq!(added, [(offset / 8 + 1, format!("t = '{token}'"))]);
        }
    }
}
