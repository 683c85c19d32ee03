//! Finds the files' headers among whatever other text a patch holds.

use std::borrow::Cow;

use super::section::{Cursor, Section};
use super::{PatchError, foreign, mail, names};
use crate::change::{Content, Edit, LineKind};

/// How the ids of the empty blob start, in SHA-1 and in SHA-256.
const EMPTY_BLOBS: [&str; 2] = ["e69d", "473a"];
const CUT_OFF: &str = "the patch is cut off: this file's header has no hunks";

#[derive(Default)]
pub struct Patch {
    /// In the patch's order. A series may have several for one file.
    pub sections: Vec<Section>,
    pub messages: Vec<String>,
    /// The text above the first header, where that is no mail and no log.
    pub preamble: Option<String>,
}

/// A mail from `git format-patch` whose signature has not been reached.
struct OpenMail {
    first_section: usize,
    diffstat_total: usize,
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    patch: Patch,
    open_mail: Option<OpenMail>,
    /// A commit's message has been read, and none of its files yet.
    is_after_message: bool,
}

pub fn parse(text: &str) -> Result<Patch, PatchError> {
    let text = without_colour(text);
    let mut parser = Parser {
        cursor: Cursor::new(&text),
        patch: Patch::default(),
        open_mail: None,
        is_after_message: false,
    };
    while let Some(line) = parser.cursor.peek() {
        match parser.section(line)? {
            Some(section) => {
                parser.patch.sections.push(section);
                parser.is_after_message = false;
            }
            None => parser.other_text(line)?,
        }
    }
    parser.refuse_cut_mail()?;
    let mut patch = parser.patch;
    match patch.sections.first() {
        Some(first) if patch.messages.is_empty() => {
            let above = text.lines().take(first.line - 1).filter(|line| !line.starts_with("diff "));
            let above = above.collect::<Vec<_>>().join("\n");
            patch.preamble = Some(above.trim().to_owned()).filter(|text| !text.is_empty());
        }
        None if !text.trim().is_empty() => {
            return Err(PatchError::new(1, "this is not a patch: it holds no unified diff")
                .hint("use `git diff`, `git format-patch`, `diff -u` or `p4 diff -du`"));
        }
        _ => {}
    }
    Ok(patch)
}

/// No line of a plain diff starts with an escape, so one that a file itself holds is kept.
fn without_colour(text: &str) -> Cow<'_, str> {
    if !text.starts_with('\x1b') && !text.contains("\n\x1b") {
        return Cow::Borrowed(text);
    }
    let mut pieces = text.split("\x1b[");
    let first = pieces.next().unwrap_or_default().to_owned();
    Cow::Owned(pieces.fold(first, |text, piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        text + rest.strip_prefix(['m', 'K']).unwrap_or(piece)
    }))
}

impl Parser<'_> {
    /// Reads the file that starts at `line`, if one does.
    fn section(&mut self, line: &str) -> Result<Option<Section>, PatchError> {
        let mut section = Section::at(self.cursor.line());
        let next = self.cursor.rest().get(1).copied().unwrap_or_default();
        if let Some(names) = self.cursor.take("diff --git ") {
            self.git_section(&mut section, names)?;
        } else if line.starts_with("--- ") && next.starts_with("+++ ") {
            let (old, new) = self.names_and_hunks(&mut section)?;
            section.name_from(&old, &new)?;
        } else if line.starts_with("==== //") && !next.starts_with("--- ") {
            return self.perforce_section(section, line);
        } else if let Some((old, new)) = binary_names(line) {
            section.name_from(&old, &new)?;
            section.opaque = Some(Content::Binary);
            self.cursor.advance(1);
        } else if self.patch.messages.is_empty()
            && let Some(path) = only_in(line)
        {
            section.name_exactly(None, &path)?;
            let reason = "the patch has only its name; make the patch with `diff -ruN`";
            section.opaque = Some(Content::Unreadable(reason.into()));
            self.cursor.advance(1);
        } else {
            return Ok(None);
        }
        Ok(Some(section))
    }

    fn git_section(&mut self, section: &mut Section, both: &str) -> Result<(), PatchError> {
        section.has_loose_name = false;
        let GitHeader { from, to, is_identical } = self.git_header(section);
        let mut pair = names::pair(both, " ");
        if ["Binary files ", "GIT binary patch"].iter().any(|s| self.cursor.take(s).is_some()) {
            section.opaque = Some(Content::Binary);
        } else if self.cursor.peek().is_some_and(|line| line.starts_with("--- ")) {
            let named = self.names_and_hunks(section)?;
            // Only `--no-index` has two unrelated names, whose spaces the first line leaves unclear.
            pair =
                pair.filter(|(old, new)| !names::shared_tail(old, new).is_empty()).or(Some(named));
        } else if !needs_no_hunks(section, from.as_ref().map(|_| is_identical)) {
            return Err(PatchError::new(section.line, CUT_OFF));
        }
        match (from, to, pair) {
            (Some(from), Some(to), _) => section.name_exactly(Some(&from), &to),
            (None, None, Some((old, new))) => section.name_from(&old, &new),
            _ => Err(PatchError::new(
                section.line,
                "this header does not name both sides of its file",
            )),
        }
    }

    fn git_header(&mut self, section: &mut Section) -> GitHeader {
        let mode = |text: &str| u32::from_str_radix(text.trim(), 8).ok();
        let mut header = GitHeader::default();
        let cursor = &mut self.cursor;
        loop {
            if let Some(rest) = cursor.take("old mode ") {
                section.old_mode = mode(rest);
            } else if let Some(rest) = cursor.take("new mode ") {
                section.new_mode = mode(rest);
            } else if let Some(rest) = cursor.take("new file mode ") {
                (section.edit, section.new_mode) = (Edit::Added, mode(rest));
            } else if let Some(rest) = cursor.take("deleted file mode ") {
                (section.edit, section.old_mode) = (Edit::Deleted, mode(rest));
            } else if let Some(name) = cursor.take("rename from ") {
                header.from = Some(names::unquoted(name));
            } else if let Some(name) = cursor.take("copy from ") {
                (header.from, section.is_copy) = (Some(names::unquoted(name)), true);
            } else if let Some(name) = cursor.take("rename to ").or_else(|| cursor.take("copy to "))
            {
                header.to = Some(names::unquoted(name));
            } else if let Some(share) = cursor.take("similarity index ") {
                header.is_identical = share.trim() == "100%";
            } else if let Some(rest) = cursor.take("index ") {
                let (ids, kept_mode) = rest.split_once(' ').unwrap_or((rest, ""));
                let (old, new) = ids.split_once("..").unwrap_or((ids, ""));
                section.blobs = Some((old.to_owned(), new.to_owned()));
                if let Some(kept) = mode(kept_mode) {
                    (section.old_mode, section.new_mode) = (Some(kept), Some(kept));
                }
            } else if cursor.take("dissimilarity index ").is_none() {
                return header;
            }
        }
    }

    /// Reads from the `---` line on, and gives the two names.
    fn names_and_hunks(&mut self, section: &mut Section) -> Result<(String, String), PatchError> {
        let (Some(old), Some(new)) = (self.cursor.take("--- "), self.cursor.take("+++ ")) else {
            return Err(self.cursor.error("the patch is cut off or damaged: `+++` should be here"));
        };
        let [(old, old_stamp), (new, new_stamp)] = [old, new].map(names::name_and_stamp);
        section.hunks = self.cursor.hunks()?;
        let only = |kind| section.hunks.iter().flat_map(|h| &h.lines).all(|l| l.kind == kind);
        // `diff -N` dates a missing file at the epoch, in the local time zone.
        let is_missing = |name: &str, stamp: &str| {
            name == "/dev/null"
                || ["1970-01-01", "1969-12-31", "(nonexistent)"]
                    .iter()
                    .any(|s| stamp.starts_with(s))
        };
        let starts_at_top =
            section.hunks[0].lines[0].old == 1 && section.hunks[0].lines[0].new == 1;
        if is_missing(&old, old_stamp) && starts_at_top && only(LineKind::Added) {
            section.edit = Edit::Added;
        } else if is_missing(&new, new_stamp) && starts_at_top && only(LineKind::Removed) {
            section.edit = Edit::Deleted;
        } else if section.edit != Edit::Modified {
            return Err(PatchError::new(
                section.line,
                "this file is marked as added or deleted, but its hunks say otherwise",
            ));
        }
        Ok((old, new))
    }

    /// `==== //depot/a#1 - /client/a ====` from `p4 diff`, `==== //depot/a#1 (text) ====` from
    /// `p4 describe`. The former also lists files that are open and unchanged.
    fn perforce_section(
        &mut self,
        mut section: Section,
        line: &str,
    ) -> Result<Option<Section>, PatchError> {
        let inner = line.trim_start_matches("==== ").split(" ====").next().unwrap_or_default();
        let (depot, rest) = inner.split_once('#').unwrap_or((inner, ""));
        let depot = percent_encoding::percent_decode_str(depot).decode_utf8_lossy();
        let local = rest.split_once(" - ").map(|(_, local)| local.replace('\\', "/"));
        let shared = local.as_ref().map(|local| names::shared_tail(&depot, local));
        let path = shared.filter(|tail| !tail.is_empty()).unwrap_or(names::without_prefix(&depot));
        section.name_exactly(None, path)?;
        let blanks = self.cursor.rest()[1..].iter().take_while(|line| line.is_empty()).count();
        let next = self.cursor.rest().get(1 + blanks).copied().unwrap_or_default();
        if next.starts_with("@@") {
            self.cursor.advance(1 + blanks);
            section.hunks = self.cursor.hunks()?;
            return Ok(Some(section));
        }
        section.opaque = Some(match local {
            _ if next.contains("files differ") || rest.contains("binary") => Content::Binary,
            Some(_) => return Ok(None),
            None => Content::Unreadable("the patch has only its name; use `--p4`".into()),
        });
        self.cursor.advance(1);
        Ok(Some(section))
    }

    fn other_text(&mut self, line: &str) -> Result<(), PatchError> {
        self.refuse_stray_diff_line(line)?;
        foreign::refuse(&self.cursor, self.is_after_message)?;
        if self.open_mail.is_some() && foreign::skip_interdiff(&mut self.cursor) {
            return Ok(());
        }
        if let Some(subject) = mail::subject(&mut self.cursor) {
            while let Some(header) = self.cursor.peek().filter(|line| is_mail_header(line)) {
                self.refuse_stray_diff_line(header)?;
                self.cursor.advance(1);
            }
            let body = mail::body(&mut self.cursor, self.open_mail.is_some());
            self.patch.messages.push(format!("{subject}\n{body}").trim().to_owned());
            self.is_after_message = true;
            return Ok(());
        }
        if mail::starts_commit(line) {
            self.patch.messages.push(mail::commit_message(&mut self.cursor));
            self.is_after_message = true;
            return Ok(());
        }
        if mail::starts_mail(line) {
            let first_section = self.patch.sections.len();
            self.open_mail = Some(OpenMail { first_section, diffstat_total: 1 });
        } else if line.trim_end() == "--" {
            self.open_mail = None;
        } else if let (Some(mail), Some(total)) = (&mut self.open_mail, mail::diffstat_total(line))
        {
            mail.diffstat_total = total;
        }
        self.cursor.advance(1);
        Ok(())
    }

    /// Refuses a line that belongs to a diff but cannot be read as one, so that it is not skipped as a comment.
    fn refuse_stray_diff_line(&self, line: &str) -> Result<(), PatchError> {
        let is_last = || self.cursor.rest()[1..].iter().all(|line| line.is_empty());
        let follows_file = !self.patch.sections.is_empty();
        if line.starts_with("diff --cc ") || line.starts_with("diff --combined ") {
            Err(self
                .cursor
                .error("a merge's combined diff cannot be reviewed")
                .hint("compare the merge with one parent: `git diff MERGE^ MERGE`"))
        } else if mail::is_encoded(line) {
            Err(self
                .cursor
                .error("the mail's body is encoded")
                .hint("decode it first: `git mailinfo message change.patch < MAIL`"))
        } else if line.starts_with("@@ -") || line.starts_with("+++ ") && follows_file {
            Err(self.cursor.error("this part of a diff has no file header above it"))
        } else if follows_file
            && (line.starts_with("diff -") || line.starts_with("--- "))
            && is_last()
        {
            Err(self.cursor.error(CUT_OFF))
        } else {
            Ok(())
        }
    }

    /// A mail may be cut between two hunks, and then only its diffstat tells.
    fn refuse_cut_mail(&self) -> Result<(), PatchError> {
        let Some(mail) = &self.open_mail else { return Ok(()) };
        let sections = &self.patch.sections[mail.first_section..];
        let lines = sections.iter().flat_map(|section| &section.hunks).flat_map(|hunk| &hunk.lines);
        let total = sections.len() + lines.filter(|line| line.is_changed()).count();
        if total < mail.diffstat_total {
            return Err(self.cursor.error("the patch is cut off: its last mail is not complete"));
        }
        Ok(())
    }
}

#[derive(Default)]
struct GitHeader {
    from: Option<String>,
    to: Option<String>,
    is_identical: bool,
}

/// An empty file that comes or goes, a plain rename and a change of mode have a header alone.
fn needs_no_hunks(section: &Section, rename_is_plain: Option<bool>) -> bool {
    let is_empty = |id: &str| EMPTY_BLOBS.iter().any(|empty| id.starts_with(empty));
    match (&section.blobs, section.edit) {
        (Some((_, new)), Edit::Added) => is_empty(new),
        (Some((old, _)), Edit::Deleted) => is_empty(old),
        (None, Edit::Modified) => rename_is_plain.unwrap_or(section.new_mode.is_some()),
        _ => false,
    }
}

fn is_mail_header(line: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    line.starts_with([' ', '\t']) || line.split_once(':').is_some_and(|(name, _)| is_name(name))
}

fn binary_names(line: &str) -> Option<(String, String)> {
    names::pair(line.strip_prefix("Binary files ")?.strip_suffix(" differ")?, " and ")
}

/// `diff -r` says `Only in new/src: a.c`, where `new` is one of the two folders compared.
fn only_in(line: &str) -> Option<String> {
    let (folder, name) = line.strip_prefix("Only in ")?.split_once(": ")?;
    let inner = folder.trim_start_matches(['.', '/']).split_once('/').map_or("", |(_, rest)| rest);
    (!folder.contains(' ') || folder.contains('/')).then(|| format!("{inner}/{name}"))
}
