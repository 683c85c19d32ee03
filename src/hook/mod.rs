//! The pre-push hook's files, and what git tells the hook.

mod input;
mod install;
mod manager;
mod program;
mod site;
mod status;

pub use input::Push;
pub use install::{Installed, Uninstalled, install, uninstall};
use manager::Manager;
pub use program::{MARK, path_clash};
pub use status::status;
