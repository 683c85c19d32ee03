//! The text of a request.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use super::mask::replaced;
use super::secrets;

/// Text that may go to a model.
///
/// Files and messages are masked before they are laid out in a prompt. This is the last guard, for
/// a vendor's token anywhere else, such as in a path or a branch's name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Outgoing(Arc<str>);

impl Outgoing {
    pub fn new(text: &str) -> Self {
        Self(mask_tokens(text).into())
    }

    pub fn followed_by(&self, more: &str) -> Self {
        Self([&self.0, &*mask_tokens(more)].concat().into())
    }
}

impl Deref for Outgoing {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A token is known by itself, so this finds none in text that was masked before. Private keys and
/// passwords are known by the lines around them, which a diff rearranges.
fn mask_tokens(text: &str) -> Cow<'_, str> {
    replaced(text, secrets::tokens(text))
}
