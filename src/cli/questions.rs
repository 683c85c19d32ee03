//! The two questions that a review asks on a terminal.

use super::dialogue::{Dialogue, wrapped};
use super::ui::Ui;
use crate::context::gates::Gate;
use crate::error::Result;

/// The untracked files that the user wants reviewed with the change.
pub fn files_to_include(untracked: &[String], ui: &Ui) -> Result<Vec<String>> {
    let heading = "These files are untracked, in folders that the change touches:";
    let chosen = choose(heading, untracked.iter(), "Which should be reviewed too?", ui)?;
    Ok(chosen.into_iter().map(|at| untracked[at].clone()).collect())
}

pub fn confirm_gates(gates: &mut [Gate], ui: &Ui) -> Result<()> {
    let summaries = gates.iter().map(|gate| &gate.summary);
    for at in choose("Before you submit:", summaries, "Which of these are done?", ui)? {
        gates[at].confirmed = true;
    }
    Ok(())
}

/// The positions of the chosen options.
fn choose<'a>(
    heading: &str,
    options: impl Iterator<Item = &'a String>,
    question: &str,
    ui: &Ui,
) -> Result<Vec<usize>> {
    let style = ui.stdout_style();
    let row = |(at, option): (usize, &String)| {
        let option = wrapped(&option.replace('\n', " "), "     ", &style);
        format!("{:>3}  {}", at + 1, option.strip_prefix("     ").unwrap_or(&option))
    };
    let rows: Vec<String> = options.enumerate().map(row).collect();
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    ui.print(&(wrapped(heading, "", &style) + &rows.concat()))?;
    let question = format!("{question} Give their numbers, all or none");
    let chosen = Dialogue { ui }.ask(&question, "none", |typed| positions(typed, rows.len()))?;
    Ok(chosen.unwrap_or_default())
}

/// Reads `all`, `none`, or numbers and ranges such as `1, 3-5`.
fn positions(typed: &str, count: usize) -> Result<Vec<usize>, String> {
    let number = |word: &str| word.parse().ok().filter(|number| (1..=count).contains(number));
    let mut chosen = Vec::new();
    for word in typed.to_lowercase().split([',', ' ']).filter(|word| !word.is_empty()) {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        match (word, number(first), number(last)) {
            ("all" | "a" | "yes" | "y", ..) => chosen.extend(0..count),
            ("none" | "no" | "n", ..) => {}
            (_, Some(first), Some(last)) => chosen.extend(first.min(last) - 1..first.max(last)),
            _ => return Err(format!("`{word}` is not a number from 1 to {count}, all or none.")),
        }
    }
    chosen.sort_unstable();
    chosen.dedup();
    Ok(chosen)
}

#[cfg(test)]
mod tests {
    use super::positions;

    #[test]
    fn reads_numbers_ranges_and_words() {
        for (typed, chosen) in [("3, 1-2 2", &[0, 1, 2][..]), ("All", &[0, 1, 2, 3]), ("none", &[])]
        {
            assert_eq!(positions(typed, 4).unwrap(), chosen, "{typed}");
        }
        assert!(["0", "5", "1-", "some"].iter().all(|typed| positions(typed, 4).is_err()));
    }
}
