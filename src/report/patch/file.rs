//! A file of the work tree, both as the text that reviewers saw and as the bytes that git patches.

use std::ops::Range;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::LeftOut;
use super::hunks::LineEdit;
use crate::change::FileChange;
use crate::privacy::{MASKED, mask_file};
use crate::report::inert::is_hidden;
use crate::triage::CLIPPED;

pub struct WorkFile {
    path: String,
    bytes: Vec<u8>,
    encoding: &'static Encoding,
    /// Some bytes do not fit `encoding`, so the real one is not known.
    has_stray_bytes: bool,
    masked: Arc<str>,
    text_lines: Vec<TextLine>,
    /// Where each line starts for git, which ends one at any byte 10. In UTF-16 that is not always
    /// where a line of text ends.
    git_line_starts: Vec<usize>,
    /// By git's line.
    holds_secret: Vec<bool>,
}

/// Ranges of the file's bytes.
struct TextLine {
    code: Range<usize>,
    ending: Range<usize>,
}

impl WorkFile {
    /// `attribute` gives the value of one of the file's git attributes.
    pub fn new(
        path: &str,
        mut bytes: Vec<u8>,
        attribute: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, LeftOut> {
        let named = |label: &str| Encoding::for_label(label.trim_end_matches("-BOM").as_bytes());
        let mut declared = attribute("encoding").and_then(|label| named(&label));
        // Git turns such a file into UTF-8 before it applies a patch, and back afterwards.
        if let Some(label) = attribute("working-tree-encoding") {
            let on_disk = named(&label.to_uppercase()).ok_or(LeftOut::Encoding)?;
            if on_disk != UTF_8 {
                bytes = on_disk.decode(&bytes).0.into_owned().into_bytes();
                declared = None;
            }
        }
        let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((declared.unwrap_or(UTF_8), 0));
        let (text, has_stray_bytes) = encoding.decode_without_bom_handling(&bytes[mark..]);
        let masked = mask_file(FileChange::from_texts(path, None, Some(&text), Vec::new()));
        let masked = masked.new.ok_or(LeftOut::Secret)?;
        let is_masked: Vec<bool> = text.lines().zip(masked.lines()).map(|(a, b)| a != b).collect();
        let text_lines = split_lines(&bytes, mark, encoding);
        if text_lines.len() != masked.lines().count() {
            return Err(LeftOut::Encoding);
        }
        let after_newlines = memchr::memchr_iter(b'\n', &bytes).map(|at| at + 1);
        let git_line_starts: Vec<usize> =
            [0].into_iter().chain(after_newlines).filter(|&at| at < bytes.len()).collect();
        let mut file = Self {
            path: path.to_owned(),
            holds_secret: vec![false; git_line_starts.len()],
            bytes,
            encoding,
            has_stray_bytes,
            masked,
            text_lines,
            git_line_starts,
        };
        for (index, _) in is_masked.iter().enumerate().filter(|(_, is_masked)| **is_masked) {
            let lines = file.git_lines_over(file.text_lines[index].code.clone());
            file.holds_secret[lines].fill(true);
        }
        Ok(file)
    }

    pub(super) fn path(&self) -> &str {
        &self.path
    }

    pub(super) fn masked_lines(&self) -> Vec<&str> {
        self.masked.lines().collect()
    }

    /// With its line ending.
    pub(super) fn git_line(&self, index: usize) -> Option<&[u8]> {
        let start = *self.git_line_starts.get(index)?;
        Some(&self.bytes[start..self.git_line_start(index + 1)])
    }

    pub(super) fn holds_secret(&self, git_line: usize) -> bool {
        self.holds_secret[git_line]
    }

    /// What puts `new_lines` in the place of the `quoted` lines of text, and git's lines for those.
    pub(super) fn edits(
        &self,
        quoted: Range<usize>,
        new_lines: &[String],
    ) -> Result<(Range<usize>, Vec<LineEdit>), LeftOut> {
        let replaced =
            self.text_lines[quoted.start].code.start..self.text_lines[quoted.end - 1].ending.end;
        let mut lines = self.git_lines_over(replaced.clone());
        let before = &self.bytes[self.git_line_start(lines.start)..replaced.start];
        let after = &self.bytes[replaced.end..self.git_line_start(lines.end)];
        let new = [before, &self.rewritten(quoted, new_lines)?, after].concat();
        let mut new: Vec<&[u8]> = new.split_inclusive(|&byte| byte == b'\n').collect();
        // In UTF-16LE, the last byte of a line is the first of git's next one.
        if !after.is_empty() && new.last().copied() == self.git_line(lines.end - 1) {
            new.pop();
            lines.end -= 1;
        }
        let old: Vec<&[u8]> = lines.clone().filter_map(|index| self.git_line(index)).collect();
        let mut edits = Vec::new();
        for step in capture_diff_slices(Algorithm::Myers, &old, &new) {
            if step.tag() == DiffTag::Equal {
                continue;
            }
            let removed = lines.start + step.old_range().start..lines.start + step.old_range().end;
            if removed.clone().any(|index| self.holds_secret(index)) {
                return Err(LeftOut::Secret);
            }
            let added = new[step.new_range()].iter().map(|line| line.to_vec()).collect();
            edits.push(LineEdit { removed, added });
        }
        if edits.is_empty() { Err(LeftOut::Applied) } else { Ok((lines, edits)) }
    }

    /// The bytes for `new_lines`. A line that the fix leaves alone keeps its own.
    fn rewritten(&self, quoted: Range<usize>, new_lines: &[String]) -> Result<Vec<u8>, LeftOut> {
        let old = &self.text_lines[quoted.clone()];
        let old_texts: Vec<&str> = self.masked.lines().skip(quoted.start).take(old.len()).collect();
        let new_texts: Vec<&str> = new_lines.iter().map(String::as_str).collect();
        let usual_ending = self.ending_near(quoted.start);
        let mut lines: Vec<(Vec<u8>, &[u8])> = Vec::new();
        for step in capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts) {
            let old = &old[step.old_range()];
            if step.tag() == DiffTag::Equal {
                for line in old {
                    let ending = &self.bytes[line.ending.clone()];
                    let ending = if ending.is_empty() { &usual_ending } else { ending };
                    lines.push((self.bytes[line.code.clone()].to_vec(), ending));
                }
            } else {
                let written = self.written(&new_texts[step.new_range()], old)?;
                lines.extend(written.into_iter().map(|code| (code, &usual_ending[..])));
            }
        }
        if let (Some(old_last), Some(new_last)) = (old.last(), lines.last_mut())
            && old_last.ending.is_empty()
        {
            new_last.1 = &[];
        }
        Ok(lines.iter().flat_map(|(code, ending)| [code.as_slice(), ending].concat()).collect())
    }

    /// Lines from the model in the file's encoding. They take the place of `old`.
    fn written(&self, texts: &[&str], old: &[TextLine]) -> Result<Vec<Vec<u8>>, LeftOut> {
        let old: Vec<u8> =
            old.iter().flat_map(|it| &self.bytes[it.code.start..it.ending.end]).copied().collect();
        let old_text = self.encoding.decode_without_bom_handling(&old).0;
        // The model saw each stray byte as U+FFFD, and those that it kept get their bytes back.
        let strays = old.utf8_chunks().map(|chunk| chunk.invalid());
        let mut strays = strays.filter(|bytes| !bytes.is_empty() && self.encoding == UTF_8);
        let marks = |text: &str| text.matches(char::REPLACEMENT_CHARACTER).count();
        let kept: usize = texts.iter().map(|text| marks(text)).sum();
        if kept > 0 && kept != marks(&old_text) {
            return Err(LeftOut::Encoding);
        }
        let mut write = |text: &str| {
            for (placeholder, reason) in [(MASKED, LeftOut::Secret), (CLIPPED, LeftOut::Condensed)]
            {
                if text.contains(placeholder) && !old_text.contains(placeholder) {
                    return Err(reason);
                }
            }
            if text.contains(|c| is_hidden(c) && (c == '\r' || !old_text.contains(c))) {
                return Err(LeftOut::Invisible);
            }
            if !self.has_stray_bytes {
                return encode(text, self.encoding).ok_or(LeftOut::Encoding);
            }
            let mut bytes = Vec::new();
            for character in text.chars() {
                let stray =
                    if character == char::REPLACEMENT_CHARACTER { strays.next() } else { None };
                let known = character.is_ascii() || old_text.contains(character);
                match (stray, encode(character.encode_utf8(&mut [0; 4]), self.encoding)) {
                    (Some(stray), _) => bytes.extend(stray),
                    (None, Some(encoded)) if known => bytes.extend(encoded),
                    (None, _) => return Err(LeftOut::Encoding),
                }
            }
            Ok(bytes)
        };
        texts.iter().map(|text| write(text)).collect()
    }

    /// That of this line, or of the one above if this is the last and has none.
    fn ending_near(&self, line: usize) -> Vec<u8> {
        let ending = self.text_lines[..=line].iter().rfind(|line| !line.ending.is_empty());
        match ending {
            Some(line) => self.bytes[line.ending.clone()].to_vec(),
            None => encode("\n", self.encoding).unwrap_or_default(),
        }
    }

    fn git_line_start(&self, index: usize) -> usize {
        self.git_line_starts.get(index).copied().unwrap_or(self.bytes.len())
    }

    fn git_lines_over(&self, bytes: Range<usize>) -> Range<usize> {
        let first = self.git_line_starts.partition_point(|&start| start <= bytes.start);
        first.saturating_sub(1)..self.git_line_starts.partition_point(|&start| start < bytes.end)
    }
}

fn split_lines(bytes: &[u8], mut start: usize, encoding: &'static Encoding) -> Vec<TextLine> {
    let [newline, both] = ["\n", "\r\n"].map(|text| encode(text, encoding).unwrap_or_default());
    let width = newline.len().max(1);
    let mut lines = Vec::new();
    while start < bytes.len() {
        let found = bytes[start..].chunks(width).position(|unit| unit == newline);
        let end = found.map_or(bytes.len(), |units| start + (units + 1) * width);
        let ending = match found {
            Some(_) if bytes[start..end].ends_with(&both) => both.len(),
            Some(_) => width,
            None => 0,
        };
        lines.push(TextLine { code: start..end - ending, ending: end - ending..end });
        start = end;
    }
    lines
}

/// `None` if the encoding lacks one of the characters. `encoding_rs` reads UTF-16 but never writes it.
fn encode(text: &str, encoding: &'static Encoding) -> Option<Vec<u8>> {
    if encoding == UTF_16LE {
        Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect())
    } else if encoding == UTF_16BE {
        Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect())
    } else {
        let (bytes, _, lacks_one) = encoding.encode(text);
        (!lacks_one).then(|| bytes.into_owned())
    }
}
