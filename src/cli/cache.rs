//! `git review cache`: what the cache holds, and emptying it.

use clap::Subcommand;

use super::ui::Ui;
use crate::error::Result;
use crate::phrase::counted;
use crate::report::plain;
use crate::run::Workspace;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Empty the cache; open findings, dismissals, rules and notes stay
    Clear,
}

pub fn run(args: &Args, workspace: &Workspace, ui: &Ui) -> Result<u8> {
    let cache = workspace.store().cache;
    let text = match (&args.action, cache.folder()) {
        (_, None) => "There is no cache: this is not a repository, and HOME is not set.\n".into(),
        (Some(Action::Clear), _) => {
            let size = cache.clear()?;
            format!("Removed {} ({}).\n", entries(size.entries), megabytes(size.bytes))
        }
        (None, Some(folder)) => {
            let size = cache.size();
            let (used, bound) = (megabytes(size.bytes), workspace.settings().cache_max_bytes);
            let count = entries(size.entries);
            format!("{count}, {used} of at most {}, in {}\n", megabytes(bound), folder.display())
        }
    };
    ui.print(&plain(&text))?;
    Ok(0)
}

fn entries(count: usize) -> String {
    counted(count as u64, "entry", "entries")
}

fn megabytes(bytes: u64) -> String {
    format!("{:.2} MB", bytes as f64 / 1e6)
}
