//! Tells this program from Gerrit's client, which has the same name, without running either.

use std::fs;
use std::path::{Path, PathBuf};

use crate::environment::Environment;

/// Every file that this project installs holds it, and the scripts search for it.
pub const MARK: &str = "git-review:gate";

const NAME: &str = "git-review";

/// Where hooks look for the program after `PATH`, as a shell spells it.
pub(super) const USUAL_FOLDERS: &str =
    "$HOME/.local/bin:$HOME/.cargo/bin:$HOME/bin:/usr/local/bin:/opt/homebrew/bin";
/// What an editor or a GUI can be expected to have on `PATH`.
pub(super) const BARE_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// The other program that `git review` would start in place of this one.
pub fn path_clash(env: &Environment) -> Option<PathBuf> {
    env.find_program(NAME).filter(|first| !is_ours(first))
}

/// Where a hook finds this program. A link on `PATH` is preferred to its target, which a package
/// manager moves with every upgrade.
pub(super) fn own_path(env: &Environment) -> Option<PathBuf> {
    env.find_program(NAME).filter(|path| is_running(path)).or_else(|| std::env::current_exe().ok())
}

/// Whether a hook that names no path finds this program in a push from an editor or a GUI.
pub(super) fn is_in_usual_folder(env: &Environment) -> bool {
    let home = env.var("HOME").unwrap_or_default();
    let mut folders = USUAL_FOLDERS.split(':').chain(BARE_PATH.split(':'));
    folders.any(|folder| is_ours(&Path::new(&folder.replace("$HOME", home)).join(NAME)))
}

fn is_ours(path: &Path) -> bool {
    let holds_mark = |bytes: Vec<u8>| memchr::memmem::find(&bytes, MARK.as_bytes()).is_some();
    is_running(path) || fs::read(path).is_ok_and(holds_mark)
}

fn is_running(path: &Path) -> bool {
    let running = std::env::current_exe().and_then(fs::canonicalize);
    running.is_ok_and(|running| fs::canonicalize(path).is_ok_and(|path| path == running))
}
