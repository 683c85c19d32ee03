//! One finding, laid out as a compiler lays out an error.

use unicode_width::UnicodeWidthStr;

use super::code;
use super::page::{BAD, BOLD, DIM, GUTTER, NORMAL, NOTE, Page, RISKY, clip};
use crate::finding::{Finding, Severity};
use crate::report::inert::{name, one_line};
use crate::report::{Style, wording};

/// One finding as the terminal report shows it, ending in a newline.
pub fn render_finding(finding: &Finding, style: &Style) -> String {
    let mut page = Page::new(style);
    full(&mut page, finding, style.verbose);
    page.finish()
}

pub(super) fn full(page: &mut Page, finding: &Finding, verbose: bool) {
    let paint = match finding.severity {
        Severity::Critical => BAD,
        Severity::Warning => RISKY,
        Severity::Suggestion => NOTE,
    };
    let label = format!("{}[{}]: ", finding.severity, finding.category);
    page.labelled((&label, paint), &one_line(&wording::title(finding)), BOLD);

    let replaced = finding.replacement.as_ref().map_or(0, |text| text.lines().count());
    let last_line = finding.lines.map_or(0, |lines| (lines.end + 2).max(lines.start + replaced));
    let gutter = last_line.to_string().len();
    let margin = " ".repeat(gutter);
    let note = |page: &mut Page, label: &str, text: &str, paint| {
        if !text.trim().is_empty() {
            page.labelled((&format!("{margin} = {label}"), GUTTER), text.trim(), paint);
        }
    };
    // Never folded, so that a terminal can make a link of it.
    page.line(&[(&margin, NORMAL), ("--> ", GUTTER), (&name(&finding.place()), NORMAL)]);
    note(page, "", &wording::place_remark(finding).unwrap_or_default(), DIM);
    if !finding.quote.is_empty() || !finding.excerpt.lines.is_empty() {
        page.line(&[(&margin, NORMAL), (" |", GUTTER)]);
        code::excerpt(page, finding, gutter, paint);
        page.line(&[(&margin, NORMAL), (" |", GUTTER)]);
    }
    note(page, "why: ", &finding.problem, NORMAL);
    note(page, "rule: ", finding.rule.as_deref().unwrap_or_default(), NORMAL);
    if verbose {
        note(page, "validator: ", &finding.reasoning, NORMAL);
    }
    note(page, "fix: ", &finding.fix, NORMAL);
    code::fix(page, finding, gutter);
    note(page, "", &wording::origin(finding), DIM);
}

/// The id, the place and as much of the title as fits.
pub(super) fn brief(page: &mut Page, finding: &Finding) {
    let (id, place) = (format!("  {} ", name(&finding.id)), name(&finding.place()) + " ");
    let room = page.width().saturating_sub(id.width() + place.width());
    let title = clip(&one_line(&wording::title(finding)), room.max(12));
    page.line(&[(&id, DIM), (&place, BOLD), (&title, NORMAL)]);
}
