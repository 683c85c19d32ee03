//! Files that no reviewer needs to read.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum SkipReason {
    Lock,
    Noise,
    Generated,
    Binary,
    Submodule,
    Excluded,
    SecretFile,
}
