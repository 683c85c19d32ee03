//! What source text defines and mentions.

mod line;

pub use line::{Mention, Shape, is_comment, is_word_byte, words};
