//! The briefs that other vendors' programs get.

use crate::briefs::Reviewer;
use crate::change::FileClass;

/// `codex` looks for bugs, and `gemini` at documentation and interfaces.
pub fn second_opinion(program: &str) -> Reviewer {
    let brief = match program {
        "gemini" => include_str!("../prompt/gemini.md"),
        _ => include_str!("../prompt/codex.md"),
    };
    Reviewer {
        name: program.to_owned(),
        brief: brief.to_owned(),
        files: vec![FileClass::Code, FileClass::Tests, FileClass::Docs, FileClass::Data],
        tier: None,
        ensemble: false,
        thorough: true,
        escalation: false,
        after_others: false,
        importance: 0,
        reads: Vec::new(),
    }
}
