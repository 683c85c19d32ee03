//! `show --stats` for people: the totals, then a table of days and one of reviewers.

use owo_colors::Style as Paint;
use unicode_width::UnicodeWidthStr;

use super::page::{BOLD, DIM, GOOD, NORMAL, NOTE, Page, RISKY};
use crate::phrase::{count, counted};
use crate::report::Style;
use crate::report::inert::name;
use crate::report::stats::{Period, ReviewerRecord, Stats, known_cost};
use crate::report::wording::{cost, duration};
use crate::store::log::Activity;

/// Two weeks. `--verbose` shows all.
const SHOWN_DAYS: usize = 14;
const WIDEST_BAR: usize = 20;

/// The cells of a row, and the parts of its bar.
type Row = (Vec<String>, Vec<(f64, &'static str, Paint)>);

pub fn render_stats(stats: &Stats, style: &Style) -> String {
    let mut page = Page::new(style);
    if stats.days.is_empty() {
        page.text("Nothing has been reviewed or pushed here yet.", NORMAL);
    } else {
        totals(&mut page, &stats.total.activity);
        days(&mut page, stats, if style.verbose { usize::MAX } else { SHOWN_DAYS });
    }
    let reviewers = stats.total.reviewers();
    if !reviewers.is_empty() {
        let row = |it: &ReviewerRecord| {
            let cells = vec![name(it.name), it.fixed.to_string(), it.dismissed.to_string()];
            (cells, vec![(it.fixed as f64, "█", GOOD), (it.dismissed as f64, "░", RISKY)])
        };
        let rows = reviewers.iter().map(row).collect();
        table(&mut page, &["Findings by", "Fixed", "Dismissed"], rows, &[]);
    }
    page.finish()
}

fn totals(page: &mut Page, all: &Activity) {
    let pushes = counted(all.pushes, "push", "pushes");
    page.text(&format!("{} and {pushes} in all", count(all.reviews as usize, "review")), BOLD);
    if let Some(average) = all.waited_ms.checked_div(all.pushes) {
        let Activity { blocked, incomplete, skipped, .. } = all;
        let ends = format!("{blocked} blocked, {incomplete} incomplete, {skipped} skipped");
        page.labelled(("Pushes: ", DIM), &ends, NORMAL);
        let (average, longest) = (duration(average), duration(all.longest_wait_ms));
        let waits =
            format!("{average} on average, {longest} at most, {} in all", duration(all.waited_ms));
        page.labelled(("Waited: ", DIM), &waits, NORMAL);
    }
    let (spent, background) = (all.spent, all.background);
    let requests = |number: u64| counted(number, "request", "requests");
    let mut text = match known_cost(spent) {
        Some(usd) => {
            let priced = spent.requests.saturating_sub(spent.unpriced_requests);
            format!("{} for {}", cost(usd), requests(priced))
        }
        None => format!("not known: {} to a model with no price", requests(spent.requests)),
    };
    if background.cost_usd > 0.0 {
        text += &format!(" ({} of it in the background)", cost(background.cost_usd));
    }
    if (1..spent.requests).contains(&spent.unpriced_requests) {
        text += &format!(", and {} to a model with no price", requests(spent.unpriced_requests));
    }
    page.labelled(("Cost:   ", DIM), &text, NORMAL);
}

fn days(page: &mut Page, stats: &Stats, limit: usize) {
    let row = |(date, day): (&String, &Period)| {
        let it = &day.activity;
        let counts = [it.reviews, it.pushes, it.blocked, it.incomplete, it.skipped];
        let mut cells = vec![name(date)];
        cells.extend(counts.map(|number| number.to_string()));
        cells.push(duration(it.waited_ms));
        cells.push(known_cost(it.spent).map_or("?".to_owned(), |usd| format!("${usd:.2}")));
        (cells, vec![(it.spent.cost_usd, "█", NOTE)])
    };
    let hidden = stats.days.len().saturating_sub(limit);
    let headings =
        ["Day", "Reviews", "Pushes", "Blocked", "Incomplete", "Skipped", "Waited", "Cost"];
    let rows = stats.days.iter().skip(hidden).map(row).collect();
    table(page, &headings, rows, &["Skipped", "Incomplete", "Reviews", "Waited"]);
    if hidden > 0 {
        page.text(&format!("--verbose adds {}.", count(hidden, "earlier day")), DIM);
    }
}

/// The columns in `optional` give way, in that order, until the table fits. Bars get what is left.
fn table(page: &mut Page, headings: &[&str], rows: Vec<Row>, optional: &[&str]) {
    let width_of = |column: usize| {
        rows.iter().map(|row| row.0[column].width()).fold(headings[column].width(), usize::max)
    };
    let mut columns: Vec<(usize, usize)> =
        (0..headings.len()).map(|it| (it, width_of(it))).collect();
    let used = |columns: &[(usize, usize)]| columns.iter().map(|it| it.1 + 2).sum::<usize>();
    for heading in optional {
        if used(&columns) > page.width() + 2 {
            columns.retain(|(column, _)| headings[*column] != *heading);
        }
    }
    let laid_out = |cells: &[&str]| -> String {
        let cell = |&(column, width): &(usize, usize)| {
            let (text, gap) = (cells[column], " ".repeat(width - cells[column].width()));
            if column == 0 { format!("{text}{gap}  ") } else { format!("{gap}{text}  ") }
        };
        columns.iter().map(cell).collect()
    };
    let room = page.width().saturating_sub(used(&columns) + 1).min(WIDEST_BAR) as f64;
    let longest = rows.iter().map(|row| row.1.iter().map(|part| part.0).sum()).fold(0.0, f64::max);
    page.gap();
    page.line(&[(laid_out(headings).trim_end(), BOLD)]);
    for (cells, parts) in &rows {
        let text = laid_out(&cells.iter().map(String::as_str).collect::<Vec<_>>());
        let length =
            |amount: f64| if longest > 0.0 { (amount / longest * room).round() } else { 0.0 };
        let bars: Vec<String> = parts.iter().map(|it| it.1.repeat(length(it.0) as usize)).collect();
        let mut pieces = vec![(text.as_str(), NORMAL)];
        pieces.extend(bars.iter().zip(parts).map(|(bar, part)| (bar.as_str(), part.2)));
        page.line(&pieces);
    }
}
