//! Rebuilds both whole versions of a file from its hunks and the version that is at hand.

use std::sync::Arc;

use crate::change::{FileChange, Hunk, Side, Snapshot};

/// A hunk is not looked for further than this from its place, which also bounds the work.
const FURTHEST_SHIFT: usize = 2000;

/// The lines of one side of the hunks, which for an added or deleted file are all of it.
pub fn text_of(hunks: &[Hunk], side: Side) -> String {
    hunks.iter().flat_map(|hunk| hunk.side(side)).flat_map(|(_, line)| [&line.text, "\n"]).collect()
}

/// Fills in `old` and `new` if the hunks fit the file in `tree`, before or after the edit.
/// A loose name is also tried without its leading folders, as `patch -p` would.
pub fn complete(file: &mut FileChange, has_loose_name: bool, tree: &dyn Snapshot) {
    let path = file.path.clone();
    let shorter = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    let tries = if has_loose_name { usize::MAX } else { 1 };
    for name in [path.as_str()].into_iter().chain(shorter).take(tries) {
        let versions = [(Side::Old, file.old_path.as_deref().unwrap_or(name)), (Side::New, name)];
        let fits = versions
            .into_iter()
            .filter_map(|(side, name)| Placement::of(tree.text(name)?, &file.hunks, side));
        // Lines added at the end fit before and after; the side that shows more is the true one.
        if let Some(fit) = fits.min_by_key(|fit| (fit.shift, usize::MAX - fit.matched)) {
            fit.fill(file);
            file.path = name.to_owned();
            return;
        }
    }
}

/// Where one side of the hunks stands in a text.
struct Placement {
    text: String,
    side: Side,
    /// For each hunk, the number of lines above it.
    offsets: Vec<usize>,
    shift: usize,
    matched: usize,
}

impl Placement {
    fn of(text: String, hunks: &[Hunk], side: Side) -> Option<Self> {
        let lines: Vec<&str> = text.lines().map(|line| line.trim_end_matches('\r')).collect();
        let (mut offsets, mut shift, mut matched) = (Vec::new(), 0, 0);
        let (mut free_from, mut drift) = (0, 0);
        for hunk in hunks {
            let wanted: Vec<&str> = hunk.side(side).map(|(_, line)| line.text.as_str()).collect();
            let first = hunk.lines.first()?;
            let stated = if side == Side::Old { first.old } else { first.new } - 1;
            let expected = stated.saturating_add_signed(drift);
            let nearby =
                (0..FURTHEST_SHIFT).flat_map(|n| [Some(expected + n), expected.checked_sub(n)]);
            let fits =
                |at: &usize| *at >= free_from && lines.get(*at..at + wanted.len()) == Some(&wanted);
            let place = nearby.flatten().find(fits)?;
            drift = place.checked_signed_diff(stated)?;
            free_from = place + wanted.len();
            shift += place.abs_diff(expected);
            matched += wanted.len();
            offsets.push(place);
        }
        Some(Self { text, side, offsets, shift, matched })
    }

    /// Makes the other version, and numbers the hunks by where they were found.
    fn fill(self, file: &mut FileChange) {
        let other_side = if self.side == Side::Old { Side::New } else { Side::Old };
        let lines: Vec<&str> = self.text.lines().collect();
        let mut other: Vec<&str> = Vec::with_capacity(lines.len());
        let mut renumbered = Vec::new();
        let mut done = 0;
        for (hunk, &place) in file.hunks.iter().zip(&self.offsets) {
            other.extend(&lines[done..place]);
            let (here, there) = (place + 1, other.len() + 1);
            let (old, new) = if self.side == Side::Old { (here, there) } else { (there, here) };
            renumbered.push(Hunk::new(
                old,
                new,
                hunk.lines.iter().map(|l| (l.kind, l.text.clone())),
            ));
            other.extend(hunk.side(other_side).map(|(_, line)| line.text.as_str()));
            done = place + hunk.side(self.side).count();
        }
        other.extend(&lines[done..]);
        let ending = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let other: String = other.iter().flat_map(|line| [*line, ending]).collect();
        let (at_hand, other) = (Some(Arc::from(self.text)), Some(Arc::from(other)));
        (file.old, file.new) =
            if self.side == Side::Old { (at_hand, other) } else { (other, at_hand) };
        file.hunks = renumbered.into();
    }
}
