//! Submit gates: reminders in a convention file, shown when a changed file matches.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gate {
    pub summary: String,
    /// The optional paragraph below the gate, word for word.
    pub reasons: Option<String>,
    /// The convention file that holds it.
    pub source: String,
    /// Every changed file that it applies to.
    pub files: Vec<String>,
    pub confirmed: bool,
}
