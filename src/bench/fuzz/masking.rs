//! An input is a file's text, in which `%t` stands for a token and `%k` for a private key.

use std::sync::Arc;

use crate::change::{Change, FileChange, MemorySnapshot, Scope, ScopeKind};
use crate::checks::secrets_among;
use crate::privacy::{Excluded, MaskedChange, mask_text};
use crate::source::diff;

/// One for each notation that masking knows.
const PATHS: [&str; 3] = ["a.py", "a.yml", "a.env"];

pub fn check(input: &[u8]) {
    let mut rng = fastrand::Rng::with_seed(1);
    let [token, body] = [36, 64].map(|n| (0..n).map(|_| rng.alphanumeric()).collect::<String>());
    let armour = |word: &str| format!("-----{word} RSA PRIVATE KEY-----");
    let text = String::from_utf8_lossy(input);
    // The fuzzer learns both from comparisons, and writes them where nothing marks them as secret.
    if text.contains(&token) || text.contains(&body) {
        return;
    }
    let text = text
        .replace("%t", &format!(" ghp_{token} "))
        .replace("%k", &format!("{}\n{body}\n{}", armour("BEGIN"), armour("END")));
    let check_masked = |masked: &str| {
        assert_eq!(masked.lines().count(), text.lines().count(), "masking keeps the lines");
        assert!(!masked.contains(&token) && !masked.contains(&body), "no secret is left");
    };
    check_masked(&mask_text(&text));

    let path = PATHS[input.len() % PATHS.len()];
    let whole = FileChange::from_texts(path, None, Some(&text), diff("", &text));
    let reported = format!("{:?}", secrets_among(std::slice::from_ref(&whole)));
    assert!(!reported.contains(&token) && !reported.contains(&body), "no finding holds a secret");
    for file in masked(vec![FileChange { new: None, ..whole.clone() }, whole]) {
        check_masked(&file.lines().flat_map(|line| [&line.text, "\n"]).collect::<String>());
        file.new.as_deref().into_iter().for_each(check_masked);
    }
}

fn masked(files: Vec<FileChange>) -> Vec<FileChange> {
    let policy = Arc::new(MemorySnapshot::default());
    let change = Change { files, ..Change::empty(Scope::new(ScopeKind::Patch, "input"), policy) };
    MaskedChange::new(change, &Excluded::default()).files.clone()
}
