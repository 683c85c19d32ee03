//! The two questions that a review asks on a terminal.

use inquire::{InquireError, MultiSelect};

use super::interrupt::INTERRUPTED;
use crate::context::gates::Gate;
use crate::report::plain;

/// The untracked files that the user wants reviewed with the change.
pub fn files_to_include(untracked: &[String]) -> Vec<String> {
    let question =
        "These files are untracked, in folders that the change touches. Review them too?";
    choose(question, untracked.iter()).into_iter().map(|at| untracked[at].clone()).collect()
}

pub fn confirm_gates(gates: &mut [Gate]) {
    for at in choose("Which of these are done?", gates.iter().map(|gate| &gate.summary)) {
        gates[at].confirmed = true;
    }
}

/// The positions of the chosen options. Escape chooses none.
fn choose<'a>(question: &str, options: impl Iterator<Item = &'a String>) -> Vec<usize> {
    let options: Vec<String> = options.map(|option| plain(option).replace('\n', " ")).collect();
    if options.is_empty() {
        return Vec::new();
    }
    let help = "space picks one, → picks all, enter goes on";
    match MultiSelect::new(question, options).with_help_message(help).raw_prompt() {
        Ok(chosen) => chosen.into_iter().map(|option| option.index).collect(),
        Err(InquireError::OperationInterrupted) => std::process::exit(INTERRUPTED.into()),
        Err(_) => Vec::new(),
    }
}
