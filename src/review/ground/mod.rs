//! Ties a claim to code that is really in the change, or drops it.

mod indentation;

use std::cmp::Reverse;

use super::Guidance;
use super::prompt::answers::Claim;
use crate::change::{FileChange, Side};
use crate::finding::quote::{self, QuoteMatch};
use crate::finding::{Category, Finding, Severity};

/// `None` if the claim's code is invented, or the rule that it rests on.
pub fn ground(claim: &Claim, files: &[FileChange], guidance: &Guidance) -> Option<Finding> {
    let (file, found) = place(claim, files)?;
    let (pack, title) = pack_and_title(claim, file, guidance);
    let category = claim.category.unwrap_or_default();
    let mut finding = Finding {
        path: file.path.clone(),
        severity: claim.severity.min(worst_in(category)),
        category,
        confidence: claim.confidence,
        title,
        problem: claim.problem.trim().to_owned(),
        fix: claim.fix.trim().to_owned(),
        rule: claim.rule.clone().filter(|rule| guidance.has_rule(file, rule)),
        pack,
        ..Finding::default()
    };
    if claim.rule.is_some() && finding.rule.is_none() && finding.rests_on_rule() {
        return None;
    }
    match found {
        Some(found) => {
            finding.anchor(file, found.side, found.lines);
            finding.replacement = replacement(claim, &found, &finding.quote);
        }
        None => finding.quote = file.header().join("\n"),
    }
    Some(finding)
}

/// A missing test is never critical by itself.
pub fn worst_in(category: Category) -> Severity {
    if category == Category::Tests { Severity::Warning } else { Severity::Critical }
}

/// The file that holds the quote, and its lines unless it is the file's header. The path only says
/// which file to try first, and the line which of equal matches to take.
fn place<'f>(
    claim: &Claim,
    files: &'f [FileChange],
) -> Option<(&'f FileChange, Option<QuoteMatch>)> {
    let named = claim.path.replace('\\', "/");
    let likeness = |name: &str| {
        let mut endings = std::iter::successors(Some(name), |rest| Some(rest.split_once('/')?.1));
        let shared = endings.find(|ending| named.contains(ending)).map_or(0, str::len);
        (name == claim.path, shared, Reverse(name.len()))
    };
    let mut likeliest: Vec<&FileChange> = files.iter().collect();
    likeliest.sort_by_cached_key(|file| Reverse(file.names().map(likeness).max()));
    likeliest.into_iter().find_map(|file| {
        let matches = quote::in_hunks(file, &claim.quote);
        let nearest =
            matches.into_iter().min_by_key(|found| found.lines.start.abs_diff(claim.line));
        (nearest.is_some() || quote::is_header(file, &claim.quote)).then_some((file, nearest))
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

/// The replacement for all of `lines`. `None` unless it is certain which code it stands for.
fn replacement(claim: &Claim, found: &QuoteMatch, lines: &str) -> Option<String> {
    let new = claim.replacement.as_deref()?;
    let quoted = claim.quote.trim();
    let without_spaces = |text: &str| text.split_whitespace().collect::<String>();
    let widened = if found.side == Side::Old {
        return None;
    } else if without_spaces(lines) == without_spaces(quoted) {
        indentation::like_file(new, &claim.quote, lines)
    } else if lines.contains(quoted) {
        lines.replacen(quoted, new.trim(), 1)
    } else {
        return None;
    };
    (widened != lines).then_some(widened)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::sample::{BUG, RULE, Sample};

    fn grounded(claim: Claim) -> Option<Finding> {
        Sample::default().with(|subject| ground(&claim, &subject.plan.files.kept, subject.guidance))
    }

    fn critical() -> Claim {
        Claim {
            path: "src/stats.py".into(),
            quote: BUG.into(),
            severity: Severity::Critical,
            ..Claim::default()
        }
    }

    #[test]
    fn the_quote_finds_the_file() {
        for path in [
            "/repo/src/stats.py",
            "src/stats.py:3",
            "`stats.py`",
            "src\\stats.py",
            "src/app.py",
            "",
        ] {
            let finding = grounded(Claim { path: path.into(), ..critical() });
            assert_eq!(finding.unwrap().place(), "src/stats.py:3", "{path}");
        }
        assert_eq!(grounded(Claim { quote: BUG.replace('1', "2"), ..critical() }), None);
    }

    #[test]
    fn an_invented_rule_is_dropped_and_the_finding_only_if_it_rests_on_it() {
        use {Category::*, Severity::*};
        for (rule, category, severity, expected) in [
            (RULE, Convention, Warning, Some(Some(RULE))),
            ("Annotate everything.", Convention, Warning, None),
            ("Avoid division by zero", Correctness, Warning, Some(None)),
            ("Avoid division by zero", Convention, Critical, Some(None)),
        ] {
            let claim =
                Claim { rule: Some(rule.into()), category: Some(category), severity, ..critical() };
            assert_eq!(grounded(claim).as_ref().map(|it| it.rule.as_deref()), expected, "{rule}");
        }
    }

    #[test]
    fn a_missing_test_is_at_most_a_warning() {
        let finding = grounded(Claim { category: Some(Category::Tests), ..critical() });
        assert_eq!(finding.unwrap().severity, Severity::Warning);
    }

    #[test]
    fn a_replacement_covers_whole_lines_or_is_left_out() {
        for (quote, new, expected) in [
            (BUG, "return total / len(items)", Some("    return total / len(items)")),
            ("(len(items) - 1)", "len(items)", Some("    return total / len(items)")),
            ("def mean(items): ... return total", "def mean(xs): ... return 0", None),
        ] {
            let claim = Claim { quote: quote.into(), replacement: Some(new.into()), ..critical() };
            assert_eq!(grounded(claim).unwrap().replacement.as_deref(), expected, "{quote}");
        }
    }
}
