//! Who reviews a change.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    Quick,
    #[default]
    Standard,
    Ensemble,
    Thorough,
}
