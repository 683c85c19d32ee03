//! Numbered code: a finding's excerpt, and its fix as a word-level diff.
//!
//! `annotate-snippets` draws much the same, but it does not fold code or notes to the terminal's
//! width, and without colour it does not mark the words that a fix changes.

use owo_colors::Style as Paint;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use unicode_width::UnicodeWidthChar;

use super::page::{BOLD, DIM, GUTTER, NORMAL, Page};
use crate::finding::Finding;
use crate::report::inert::plain;

const TAB_STOP: usize = 4;
/// A longer run of lines loses its middle.
const MOST_LINES: usize = 12;
/// A line is folded into this many rows at most.
const MOST_ROWS: usize = 3;
/// Comparing words takes quadratic time at worst.
const MOST_WORDS: usize = 4000;

/// A character, and whether the fix changes it.
type Cell = (char, bool);

struct CodeLine {
    number: Option<usize>,
    sign: (&'static str, Paint),
    paint: Paint,
    cells: Vec<Cell>,
}

/// The finding's lines, marked, and those around them.
pub fn excerpt(page: &mut Page, finding: &Finding, gutter: usize, mark: Paint) {
    let (first, texts): (_, Vec<&str>) = match finding.excerpt.lines.as_slice() {
        [] => (finding.lines.map(|lines| lines.start), finding.quote.lines().collect()),
        lines => (Some(finding.excerpt.first_line), lines.iter().map(String::as_str).collect()),
    };
    let line = |(index, text): (usize, &str)| {
        let number = first.map(|first| first + index);
        let is_flagged = finding.lines.zip(number).is_none_or(|(lines, at)| lines.contains(at));
        let (sign, paint) = if is_flagged { ((">", mark), BOLD) } else { (("|", GUTTER), DIM) };
        let cells = shown(text).chars().map(|character| (character, false)).collect();
        CodeLine { number, sign, paint, cells }
    };
    let lines = texts.into_iter().enumerate().map(line).collect();
    print(page, gutter, shared_indent(finding), lines);
}

/// The quote against its replacement, without the lines at either end that stay as they are.
pub fn fix(page: &mut Page, finding: &Finding, gutter: usize) {
    let Some(replacement) = &finding.replacement else { return };
    let old: Vec<String> = finding.quote.lines().map(shown).collect();
    let new: Vec<String> = replacement.lines().map(shown).collect();
    let before = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[before..], &new[before..]);
    let after = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[..old.len() - after], &new[..new.len() - after]);
    let (old_cells, new_cells) = compare(&old.join("\n"), &new.join("\n"));
    let sides = [
        ("-", Paint::new().red(), old_cells, old.len()),
        ("+", Paint::new().green(), new_cells, new.len()),
    ];
    for (sign, paint, cells, count) in sides {
        let line = |(index, cells): (usize, &[Cell])| CodeLine {
            number: finding.lines.map(|lines| lines.start + before + index),
            sign: (sign, paint),
            paint,
            cells: cells.to_vec(),
        };
        let lines = cells.split(|cell| cell.0 == '\n').take(count).enumerate().map(line).collect();
        print(page, gutter, shared_indent(finding), lines);
    }
}

/// One inert line, with spaces for its tabs.
fn shown(line: &str) -> String {
    let mut text = String::new();
    let mut column = 0;
    for character in plain(line.trim_end()).chars() {
        let is_blank = matches!(character, '\t' | '\n');
        let width = if is_blank { TAB_STOP - column % TAB_STOP } else { width_of(character) };
        if is_blank {
            text.extend(std::iter::repeat_n(' ', width));
        } else {
            text.push(character);
        }
        column += width;
    }
    text
}

fn width_of(character: char) -> usize {
    character.width().unwrap_or(0)
}

/// The indentation that every line has, which would only push the code off a narrow screen.
fn shared_indent(finding: &Finding) -> usize {
    let excerpt = finding.excerpt.lines.iter().map(String::as_str);
    let replacement = finding.replacement.iter().flat_map(|text| text.lines());
    let lines = excerpt.chain(finding.quote.lines()).chain(replacement).map(shown);
    let indent = |line: String| line.find(|character| character != ' ');
    lines.filter_map(indent).min().unwrap_or(0)
}

/// Marks the words of each side that the other lacks. If most of them differ, marks would only be
/// noise, and none is made.
fn compare(old: &str, new: &str) -> (Vec<Cell>, Vec<Cell>) {
    let cells = |words: &[&str], changed: bool| -> Vec<Cell> {
        words.iter().flat_map(|word| word.chars()).map(|character| (character, changed)).collect()
    };
    let (old, new) = (words(old), words(new));
    if old.len() + new.len() <= MOST_WORDS {
        let (mut left, mut right) = (Vec::new(), Vec::new());
        for step in capture_diff_slices(Algorithm::Myers, &old, &new) {
            left.extend(cells(&old[step.old_range()], step.tag() != DiffTag::Equal));
            right.extend(cells(&new[step.new_range()], step.tag() != DiffTag::Equal));
        }
        let visible = || left.iter().filter(|cell| !cell.0.is_whitespace());
        let keeps_a_third = visible().filter(|cell| !cell.1).count() * 3 > visible().count();
        if keeps_a_third && !new.is_empty() {
            return (left, right);
        }
    }
    (cells(&old, false), cells(&new, false))
}

/// Identifiers and numbers whole, and any other character alone.
fn words(text: &str) -> Vec<&str> {
    let in_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let end = rest.find(|character| !in_word(character)).unwrap_or(rest.len());
        let (word, tail) = rest.split_at(end.max(first.len_utf8()));
        words.push(word);
        rest = tail;
    }
    words
}

fn print(page: &mut Page, gutter: usize, indent: usize, lines: Vec<CodeLine>) {
    let is_long = lines.len() > MOST_LINES + 1;
    let hidden = if is_long { MOST_LINES / 2..lines.len() - MOST_LINES / 2 } else { 0..0 };
    let room = page.width().saturating_sub(gutter + 3).max(8);
    for (index, line) in lines.iter().enumerate() {
        if !hidden.contains(&index) {
            let cells = line.cells.get(indent..).unwrap_or_default();
            for (row, cells) in rows(cells, room).iter().enumerate() {
                let number = match line.number {
                    Some(number) if row == 0 => number.to_string(),
                    _ => String::new(),
                };
                print_row(page, &format!("{number:>gutter$} "), line, cells);
            }
        } else if index == hidden.start {
            page.line(&[(&format!("{:gutter$} … {} more lines", "", hidden.len()), DIM)]);
        }
    }
}

/// Folds a line. Of one that is too long, the part from just before its first change is kept.
fn rows(cells: &[Cell], room: usize) -> Vec<Vec<Cell>> {
    const ELLIPSIS: Cell = ('…', false);
    let first_change = cells.iter().position(|cell| cell.1).unwrap_or(0);
    let start = if first_change > room * (MOST_ROWS - 1) { first_change - room / 2 } else { 0 };
    let mut rows = Vec::new();
    let (mut row, mut used) = (Vec::new(), 0);
    for &cell in (start > 0).then_some(&ELLIPSIS).into_iter().chain(&cells[start..]) {
        if used + width_of(cell.0) > room {
            if rows.len() + 1 == MOST_ROWS {
                row.pop();
                row.push(ELLIPSIS);
                break;
            }
            rows.push(std::mem::take(&mut row));
            used = 0;
        }
        used += width_of(cell.0);
        row.push(cell);
    }
    rows.push(row);
    rows
}

fn print_row(page: &mut Page, number: &str, line: &CodeLine, cells: &[Cell]) {
    let run = |cells: &[Cell]| {
        let paint = if cells[0].1 { line.paint.bold().reversed() } else { line.paint };
        (cells.iter().map(|cell| cell.0).collect::<String>(), paint)
    };
    let runs: Vec<(String, Paint)> = cells.chunk_by(|a, b| a.1 == b.1).map(run).collect();
    let mut pieces = vec![(number, GUTTER), line.sign, (" ", NORMAL)];
    pieces.extend(runs.iter().map(|(text, paint)| (text.as_str(), *paint)));
    page.line(&pieces);
    let visible = || cells.iter().filter(|cell| cell.0 != ' ');
    if !page.has_color() && visible().any(|cell| cell.1) && !visible().all(|cell| cell.1) {
        let mark = |cell: &Cell| if cell.1 { "~" } else { " " }.repeat(width_of(cell.0));
        let marks: String = cells.iter().map(mark).collect();
        page.line(&[(&" ".repeat(number.len()), NORMAL), ("| ", GUTTER), (&marks, NORMAL)]);
    }
}
