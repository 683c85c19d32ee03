//! What a commit runs. It prints at most one line, and never fails the command that made the commit.

use super::gate::SKIP;
use crate::cli::ui::Ui;
use crate::environment::Environment;
use crate::report::inert::one_line;
use crate::run::background;

pub fn run(arguments: &[String], env: &Environment, ui: &Ui) {
    if env.is_on(SKIP) {
        return;
    }
    let rewriter = arguments.first().map(String::as_str).or(env.var("PRE_COMMIT_REWRITE_COMMAND"));
    let line = match background::start(env, rewriter == Some("rebase")).as_deref() {
        Ok([]) => return,
        Ok([(branch, first), others @ ..]) => {
            let (more, show) = match others.len() {
                0 if !first.id.is_empty() => (String::new(), first.id.as_str()),
                0 => (String::new(), "--open"),
                more => (format!(", and {more} more"), "--open"),
            };
            let (place, title) = (&first.place, first.title.trim_end_matches('.'));
            format!("critical finding on {branch}: {place} {title}{more} (git review show {show})")
        }
        Err(error) => error.message.clone(),
    };
    ui.print_aside(&format!("git review: {}\n", one_line(&line)));
}
