//! What may be sent to a model: secrets are masked, and secret and excluded files withheld.
//!
//! Two types can be made only here. A review takes a [`MaskedChange`], and a request to a model
//! holds nothing but [`Outgoing`] text.

mod change;
mod excluded;
mod mask;
mod outgoing;
mod paths;
pub mod secrets;

pub use change::MaskedChange;
pub use excluded::Excluded;
pub use mask::{mask_file, mask_text};
pub use outgoing::Outgoing;
pub use paths::{is_dotenv, is_example, is_secret, is_secret_file};
pub use secrets::MASKED;
