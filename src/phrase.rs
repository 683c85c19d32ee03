//! Numbers and lists in a sentence.

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    counted(number as u64, noun, &format!("{noun}s"))
}

pub fn counted(number: u64, one: &str, several: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { several })
}

/// The first `most` names and how many others there are, such as `a, b and 3 more`.
pub fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    some_shown(names, most, str::to_owned)
}

/// The same, with each name as `show` writes it.
pub fn some_shown(names: &[impl AsRef<str>], most: usize, show: impl Fn(&str) -> String) -> String {
    let shown: Vec<String> = names.iter().take(most).map(|name| show(name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
