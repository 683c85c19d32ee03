//! `git review config`: every setting with its value and where that came from.

use super::ui::Ui;
use crate::config::{Config, KEYS};
use crate::error::Result;
use crate::privacy::mask_text;
use crate::report::plain;

/// A longer value pushes its own origin to the right, and not everyone's.
const VALUE_COLUMN: usize = 48;

pub fn run(config: &Config, ui: &Ui) -> Result<u8> {
    let mut text = String::new();
    for key in KEYS {
        let value = key.shown(&config.settings).unwrap_or_else(|| "(unset)".into());
        // A command may have a token in it.
        let setting = format!("{} = {}", key.name, mask_text(&value));
        text += &format!("{setting:VALUE_COLUMN$}  # {}\n", config.origin(key.name));
    }
    ui.print(&plain(&text))?;
    Ok(0)
}
