//! One pack: a stack's known mistakes, and the files that switch it on.

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pack {
    pub name: String,
    /// The Markdown below the header.
    pub text: String,
    /// In lower case, without the dot.
    pub extensions: Vec<String>,
    /// Names to look for in a file's imports and its `#!` line.
    pub imports: Vec<String>,
    /// It is about product code, so test files do not switch it on.
    pub skips_tests: bool,
}

#[derive(Deserialize)]
pub(super) struct Header {
    extensions: Option<Vec<String>>,
    imports: Option<Vec<String>>,
    tests: Option<bool>,
}

impl Header {
    pub const KEYS: &[&str] = &["extensions", "imports", "tests"];
}

impl Pack {
    /// What the header leaves out comes from the pack that this one replaces.
    pub(super) fn new(name: String, header: Header, text: String, replaced: Option<Self>) -> Self {
        let base = replaced.unwrap_or_default();
        let bare = |extension: &String| extension.trim_start_matches(['*', '.']).to_lowercase();
        let extensions = header.extensions.unwrap_or(base.extensions).iter().map(bare).collect();
        let skips_tests = header.tests.map_or(base.skips_tests, |tests| !tests);
        Self {
            name,
            text,
            extensions,
            imports: header.imports.unwrap_or(base.imports),
            skips_tests,
        }
    }
}
