//! Ties a claim to code that is really in the change, or drops it.

use super::answers::Claim;
use super::guidance::Guidance;
use super::quote::{self, Match};
use crate::change::{FileChange, Side};
use crate::finding::Finding;

/// `None` if the claim's code or its rule is invented.
pub fn ground(claim: &Claim, files: &[FileChange], guidance: &Guidance) -> Option<Finding> {
    let file = named_file(&claim.path, files.iter())?;
    if claim.rule.as_ref().is_some_and(|rule| !guidance.has_rule(file, rule)) {
        return None;
    }
    let (pack, title) = pack_and_title(claim, file, guidance);
    let mut finding = Finding {
        path: file.path.clone(),
        severity: claim.severity,
        category: claim.category.unwrap_or_default(),
        confidence: claim.confidence,
        title,
        problem: claim.problem.trim().to_owned(),
        fix: claim.fix.trim().to_owned(),
        rule: claim.rule.clone(),
        pack,
        ..Finding::default()
    };
    let matches = quote::in_hunks(file, &claim.quote);
    match matches.iter().min_by_key(|found| found.lines.start.abs_diff(claim.line)) {
        Some(found) => {
            finding.anchor(file, found.side, found.lines);
            finding.replacement = replacement(claim, found, &finding.quote);
        }
        None if quote::is_header(file, &claim.quote) => finding.quote = file.header().join("\n"),
        None => return None,
    }
    Some(finding)
}

/// Forgives a diff's `a/` and `b/`, a rename's old name, and leaving out folders where that is
/// unambiguous.
pub fn named_file<'a>(
    name: &str,
    files: impl Iterator<Item = &'a FileChange> + Clone,
) -> Option<&'a FileChange> {
    let trimmed = name.trim();
    let bare = ["./", "a/", "b/", "/"].iter().find_map(|prefix| trimmed.strip_prefix(prefix));
    let names = || [name, trimmed].into_iter().chain(bare);
    let by_path = |name: &str| files.clone().find(|file| file.path == name);
    let by_old_path =
        |name: &str| files.clone().find(|file| file.old_path.as_deref() == Some(name));
    names().find_map(by_path).or_else(|| names().find_map(by_old_path)).or_else(|| {
        let ending = format!("/{trimmed}");
        let mut endings = files.clone().filter(|file| file.path.ends_with(&ending));
        endings.next().filter(|_| endings.next().is_none())
    })
}

/// The pack may be named in its field or as a `[tag]` before the title.
fn pack_and_title(
    claim: &Claim,
    file: &FileChange,
    guidance: &Guidance,
) -> (Option<String>, String) {
    let title = claim.title.trim();
    let tagged = title.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let packs = guidance.packs(file);
    let known = |name: &str| {
        let name = name.trim_matches(['[', ']', ' ']);
        packs.iter().find(|pack| pack.name.eq_ignore_ascii_case(name)).map(|pack| pack.name.clone())
    };
    match tagged.and_then(|(tag, rest)| Some((known(tag)?, rest))) {
        Some((pack, rest)) => (Some(pack), rest.trim().to_owned()),
        None => (claim.pack.as_deref().and_then(known), title.to_owned()),
    }
}

/// Widens the replacement from what was quoted to the whole lines that hold it.
fn replacement(claim: &Claim, found: &Match, lines: &str) -> Option<String> {
    let new = claim.replacement.as_deref().filter(|_| found.side == Side::New)?.trim();
    let quoted = claim.quote.trim();
    let widened = if lines.contains(quoted) {
        lines.replacen(quoted, new, 1)
    } else if found.whole {
        format!("{}{new}", &lines[..lines.len() - lines.trim_start().len()])
    } else {
        return None;
    };
    (widened != lines).then_some(widened)
}
