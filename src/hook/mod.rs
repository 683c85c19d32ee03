//! The hooks' files, what git tells the hooks, and whether a push will find a model.

pub mod background;
mod input;
mod install;
mod manager;
pub mod model_choice;
mod program;
mod script;
mod site;
mod status;

pub use input::Push;
pub use install::{Hooks, Installation, Removal, install, uninstall};
use manager::Manager;
pub use program::{MARK, path_clash};
pub use status::status;
