//! Layered settings that know their origin.

mod settings;

pub use settings::*;
