//! The text of a request.

use std::ops::Deref;
use std::sync::Arc;

use super::mask::mask_shapes;

/// Text that may go to a model.
///
/// Files and messages are masked before they are laid out in a prompt. This is the last guard, for
/// a credential of a known shape anywhere else, such as in a path or a branch's name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Outgoing(Arc<str>);

impl Outgoing {
    pub fn new(text: &str) -> Self {
        Self(mask_shapes(text).into())
    }

    pub fn followed_by(&self, more: &str) -> Self {
        Self([&self.0, &*mask_shapes(more)].concat().into())
    }
}

impl Deref for Outgoing {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
