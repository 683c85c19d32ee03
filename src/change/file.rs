//! One changed file.

use std::sync::Arc;

use super::{Hunk, Line, LineKind, Side};

#[derive(Clone, Debug, PartialEq)]
pub struct FileChange {
    /// From the root, with `/`. A byte that is not UTF-8 is written `\xNN`.
    pub path: String,
    /// The earlier name of a renamed file.
    pub old_path: Option<String>,
    pub edit: Edit,
    /// The old and the new git mode, when they differ.
    pub mode_change: Option<(u32, u32)>,
    pub content: Content,
    /// The whole decoded text before the change. A patch may not tell it.
    pub old: Option<Arc<str>>,
    /// The whole decoded text after the change. A patch may not tell it.
    pub new: Option<Arc<str>>,
    /// With three lines of context. Like the texts, they are shared until a copy is edited.
    pub hunks: Arc<[Hunk]>,
    /// Whether `linguist-generated` or `linguist-vendored` is set, if the attributes mention one.
    pub generated_by_attribute: Option<bool>,
    /// The new text has U+FFFD for bytes that do not fit its encoding.
    pub has_undecodable_bytes: bool,
    /// What the hunks do not show, in words for a reviewer. They end the header.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Added,
    /// Also renamed, when there is an `old_path`.
    Modified,
    Deleted,
    /// Named by the user though unchanged: every line counts as added.
    Whole,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Text,
    /// The text is the name of the target.
    Symlink,
    /// Text that an attribute calls binary has its lines until the change is masked.
    Binary,
    Submodule,
    /// Text that was not loaded. The hunks hold only what the built-in checks should see.
    TooLarge,
    /// The contents could not be had, for the reason given. The file fails the review.
    Unreadable(String),
}

impl FileChange {
    /// A text file from its two sides, each `None` where the file does not exist.
    pub fn from_texts(path: &str, old: Option<&str>, new: Option<&str>, hunks: Vec<Hunk>) -> Self {
        Self {
            path: path.to_owned(),
            old_path: None,
            edit: match (old, new) {
                (None, _) => Edit::Added,
                (_, None) => Edit::Deleted,
                _ => Edit::Modified,
            },
            mode_change: None,
            content: Content::Text,
            old: old.map(Arc::from),
            new: new.map(Arc::from),
            hunks: hunks.into(),
            generated_by_attribute: None,
            has_undecodable_bytes: false,
            notes: Vec::new(),
        }
    }

    /// Like [`Self::from_texts`], with the hunks worked out.
    #[cfg(test)]
    pub fn between(path: &str, old: Option<&str>, new: Option<&str>) -> Self {
        let diff = similar::TextDiff::from_lines(old.unwrap_or(""), new.unwrap_or(""));
        let hunk = |group: &Vec<similar::DiffOp>| {
            let lines = group.iter().flat_map(|op| diff.iter_changes(op)).map(|line| {
                let kind = match line.tag() {
                    similar::ChangeTag::Equal => LineKind::Context,
                    similar::ChangeTag::Insert => LineKind::Added,
                    similar::ChangeTag::Delete => LineKind::Removed,
                };
                (kind, line.value().trim_end_matches(['\r', '\n']).to_owned())
            });
            Hunk::new(group[0].old_range().start + 1, group[0].new_range().start + 1, lines)
        };
        Self::from_texts(path, old, new, diff.grouped_ops(3).iter().map(hunk).collect())
    }

    /// The same file with only some of its diff.
    pub fn with_hunks(&self, hunks: Vec<Hunk>) -> Self {
        Self { hunks: hunks.into(), ..self.clone() }
    }

    /// What happened to the file besides its lines: in git's words, then the notes.
    pub fn header(&self) -> Vec<String> {
        let mut header = Vec::new();
        match self.edit {
            Edit::Added => header.push("new file".to_owned()),
            Edit::Deleted => header.push("deleted file".to_owned()),
            Edit::Whole => header.push("unchanged file, to be reviewed whole".to_owned()),
            Edit::Modified => {}
        }
        if self.content == Content::Symlink {
            header.push("symbolic link, whose text is its target".to_owned());
        }
        if let Some(old_path) = &self.old_path {
            header.extend([format!("rename from {old_path}"), format!("rename to {}", self.path)]);
        }
        if let Some((old, new)) = self.mode_change {
            header.extend([format!("old mode {old:o}"), format!("new mode {new:o}")]);
        }
        header.extend(self.notes.iter().cloned());
        header
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.hunks.iter().flat_map(|hunk| &hunk.lines)
    }

    /// Copies the hunks if they are shared, so ask only when a line is to be edited.
    pub fn lines_mut(&mut self) -> impl Iterator<Item = &mut Line> {
        Arc::make_mut(&mut self.hunks).iter_mut().flat_map(|hunk| &mut hunk.lines)
    }

    /// The added and the removed lines.
    pub fn changed_lines(&self) -> impl Iterator<Item = &Line> {
        self.lines().filter(|line| line.is_changed())
    }

    pub fn lines_of(&self, kind: LineKind) -> impl Iterator<Item = &Line> {
        self.lines().filter(move |line| line.kind == kind)
    }

    pub fn added(&self) -> usize {
        self.lines_of(LineKind::Added).count()
    }

    pub fn removed(&self) -> usize {
        self.lines_of(LineKind::Removed).count()
    }

    /// Whether only the name differs.
    pub fn is_unchanged_rename(&self) -> bool {
        self.old_path.is_some()
            && self.hunks.is_empty()
            && self.mode_change.is_none()
            && self.content != Content::TooLarge
            && self.old == self.new
    }

    pub fn text(&self, side: Side) -> Option<&str> {
        match side {
            Side::Old => self.old.as_deref(),
            Side::New => self.new.as_deref(),
        }
    }

    /// Up to `count` lines from the top of one side, as far as they are known.
    pub fn first_lines(&self, side: Side, count: usize) -> Vec<&str> {
        if let Some(text) = self.text(side) {
            return text.lines().take(count).collect();
        }
        let lines = self.hunks.iter().flat_map(|hunk| hunk.side(side));
        lines.take_while(|(number, _)| *number <= count).map(|(_, it)| it.text.as_str()).collect()
    }

    /// The path, and the earlier one of a rename.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.path.as_str()).chain(self.old_path.as_deref())
    }
}
