//! What may be sent to a model: secrets are masked, and excluded files hidden.
//!
//! Two types can be made only here. A review takes a [`MaskedChange`], and a request to a model
//! holds nothing but [`Outgoing`] text.

mod excluded;
mod mask;
mod outgoing;
pub mod paths;
pub mod secrets;

use std::ops::Deref;

pub use excluded::Excluded;
pub use mask::{mask_file, mask_text};
pub use outgoing::Outgoing;
pub use paths::{is_secret, is_secret_file};

use crate::change::Change;

/// A change of which no part holds a secret, or can fetch a secret or an excluded file.
#[derive(Clone)]
pub struct MaskedChange(Change);

impl MaskedChange {
    pub fn new(change: Change, excluded: &Excluded) -> Self {
        let mut change = mask::mask(change);
        change.snapshot = excluded.hide_in(change.snapshot);
        Self(change)
    }
}

impl Deref for MaskedChange {
    type Target = Change;

    fn deref(&self) -> &Change {
        &self.0
    }
}
