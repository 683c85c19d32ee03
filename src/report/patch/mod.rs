//! The findings' fixes as a patch for the files as they are now.
//!
//! `locate` finds a finding's lines again, `file` turns its replacement into edits of the file's
//! own bytes, and `hunks` writes those in the form that `git apply` reads.

mod file;
mod hunks;
mod locate;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::Range;

pub use file::WorkFile;
use hunks::LineEdit;

use crate::change::Side;
use crate::finding::Finding;
use crate::triage::CLIPPED;

/// `git apply` silently skips what is outside its folder, so it has to run at the top.
pub const APPLY: &str = r#"git -C "$(git rev-parse --show-toplevel)" apply"#;

/// Why a finding has no fix in the patch.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LeftOut {
    #[error("its fix is described in words, with no code")]
    NoReplacement,
    #[error("no validator has approved the code of its fix")]
    Unchecked,
    #[error("its file is not in the work tree, or is a link")]
    NoFile,
    #[error("its code has changed since the review")]
    Stale,
    #[error("the reviewer read its code in a shortened form")]
    Condensed,
    #[error("its fix is in the file already")]
    Applied,
    #[error("its code is now in several places")]
    Ambiguous,
    #[error("it overlaps the fix for {0}")]
    Overlaps(String),
    #[error("its fix changes a line that holds a secret")]
    Secret,
    #[error("its fix adds control characters or invisible ones")]
    Invisible,
    #[error("its fix cannot be written in the file's encoding (see the `encoding` git attribute)")]
    Encoding,
}

#[derive(Default)]
pub struct Fixes {
    files: BTreeMap<String, FileFixes>,
    /// The ids of the findings in the patch, in the order in which they were given.
    included: Vec<String>,
    pub left_out: Vec<(Finding, LeftOut)>,
}

struct FileFixes {
    file: Result<WorkFile, LeftOut>,
    fixes: Vec<Fix>,
}

struct Fix {
    id: String,
    /// The quoted lines, as git counts them from 0.
    lines: Range<usize>,
    edits: Vec<LineEdit>,
}

impl Fixes {
    /// Of two fixes that overlap, the one given first is kept. Each file is read once, if at all.
    pub fn of(findings: &[Finding], read: impl Fn(&str) -> Result<WorkFile, LeftOut>) -> Self {
        let mut all = Self::default();
        for finding in findings {
            match all.add(finding, &read) {
                Ok(()) => all.included.push(finding.id.clone()),
                Err(reason) => all.left_out.push((finding.clone(), reason)),
            }
        }
        all
    }

    fn add(
        &mut self,
        finding: &Finding,
        read: impl Fn(&str) -> Result<WorkFile, LeftOut>,
    ) -> Result<(), LeftOut> {
        let (Some(replacement), Side::New) = (&finding.replacement, finding.side) else {
            return Err(LeftOut::NoReplacement);
        };
        if !finding.replacement_ok {
            return Err(LeftOut::Unchecked);
        }
        let FileFixes { file, fixes } = (self.files.entry(finding.path.clone()))
            .or_insert_with_key(|path| FileFixes { file: read(path), fixes: Vec::new() });
        let file = file.as_ref().map_err(LeftOut::clone)?;
        let (quoted, new_lines) = match locate::in_file(finding, replacement, &file.masked_lines())
        {
            Err(LeftOut::Stale)
                if finding.path.ends_with(".ipynb") || finding.quote.contains(CLIPPED) =>
            {
                return Err(LeftOut::Condensed);
            }
            located => located?,
        };
        let (lines, edits) = file.edits(quoted, &new_lines)?;
        let overlaps =
            |other: &&Fix| other.lines.start < lines.end && lines.start < other.lines.end;
        if let Some(other) = fixes.iter().find(overlaps) {
            return Err(LeftOut::Overlaps(other.id.clone()));
        }
        fixes.push(Fix { id: finding.id.clone(), lines, edits });
        fixes.sort_by_key(|fix| fix.lines.start);
        Ok(())
    }

    /// Empty if no fix applies. These are bytes, as the files may be in any encoding.
    pub fn patch(&self) -> Vec<u8> {
        let of_file = |(file, fixes): (&WorkFile, &[Fix])| {
            let edits: Vec<&LineEdit> = fixes.iter().flat_map(|fix| &fix.edits).collect();
            hunks::write(file, &edits, &[])
        };
        self.patched_files().flat_map(of_file).collect()
    }

    /// One finding's fix alone. It applies before or after any of the others.
    pub fn patch_for(&self, id: &str) -> Option<Vec<u8>> {
        self.patched_files().find_map(|(file, fixes)| {
            let edits: Vec<&LineEdit> =
                fixes.iter().find(|fix| fix.id == id)?.edits.iter().collect();
            let others = fixes.iter().filter(|fix| fix.id != id).map(|fix| fix.lines.clone());
            Some(hunks::write(file, &edits, &others.collect::<Vec<_>>()))
        })
    }

    pub fn count(&self) -> usize {
        self.included.len()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.patched_files().map(|(file, _)| file.path())
    }

    /// The command that applies the patch from any folder. It names the findings, so that it still
    /// means the same after another review or on another branch.
    pub fn command(&self) -> Option<String> {
        let ids = self.included.join(" ");
        (!ids.is_empty()).then(|| format!("git review show --format patch {ids} | {APPLY}"))
    }

    fn patched_files(&self) -> impl Iterator<Item = (&WorkFile, &[Fix])> {
        let patched = self.files.values().filter(|it| !it.fixes.is_empty());
        patched.filter_map(|it| Some((it.file.as_ref().ok()?, it.fixes.as_slice())))
    }
}
