//! Tells text that people wrote from text that a program drew at random.

/// The runs of letters in a name, split at capitals too: `readPEMFile2` is `read`, `PEM`, `File`.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let bytes = name.as_bytes();
    let continues = move |at: usize| match bytes[at - 1..] {
        [before, b'A'..=b'Z', ..] if before.is_ascii_lowercase() => false,
        [_, b'A'..=b'Z', b'a'..=b'z', ..] => false,
        [_, byte, ..] => byte.is_ascii_alphabetic(),
        _ => false,
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = (end..bytes.len()).find(|&at| bytes[at].is_ascii_alphabetic())?;
        end = (start + 1..).find(|&at| !continues(at))?;
        Some(&name[start..end])
    })
}

/// In either case.
pub fn is_among(list: &[&str], word: &str) -> bool {
    list.iter().any(|entry| entry.eq_ignore_ascii_case(word))
}

/// Whether most of the text is words that can be spoken, with English's share of vowels and of
/// rare letters. A test holds the share of random tokens that pass to under one in 200.
pub fn reads_as_words(text: &str) -> bool {
    let count = |letters: &[u8]| {
        text.bytes().filter(|byte| letters.contains(&byte.to_ascii_lowercase())).count()
    };
    let can_be_spoken = |word: &&str| {
        let consonants = word.split(|c: char| "aeiouy".contains(c.to_ascii_lowercase()));
        word.len() >= 3 && consonants.map(str::len).all(|run| run < word.len().min(5))
    };
    let spoken: usize = words(text).filter(can_be_spoken).map(str::len).sum();
    let letters: usize = words(text).map(str::len).sum();
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty()).count();
    spoken * 4 >= letters * 3
        && numbers <= 1 + letters / 16
        && count(b"aeiouy") * 3 >= letters
        && count(b"jqxz") * 20 <= letters
        && count(b"jqxzkwvy") * 6 <= letters
}

/// Random text has digits all through it, or falls into "words" of two or three letters.
pub fn looks_random(text: &str) -> bool {
    const SHORTEST: usize = 16;
    if text.len() < SHORTEST || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return false;
    }
    let is_switch = |pair: &&[u8]| {
        pair.iter().any(u8::is_ascii_digit) && pair.iter().any(u8::is_ascii_alphabetic)
    };
    let switches = text.as_bytes().windows(2).filter(is_switch).count();
    let letters: usize = words(text).map(str::len).sum();
    (switches > 2 || words(text).count() * 3 > letters) && !reads_as_words(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_split_at_punctuation_digits_and_capitals() {
        let found: Vec<_> = words("--db.readPEMFile2_URL é x").collect();
        assert_eq!(found, ["db", "read", "PEM", "File", "URL", "x"]);
    }

    #[test]
    fn names_read_as_words_and_random_text_hardly_ever_does() {
        for name in ["readPKCS1RSAPrivateKeyFromPEM", "PACIFICREGION123", "side-panel-v2-header"] {
            assert!(reads_as_words(name) && !looks_random(name), "{name}");
        }
        let mut rng = fastrand::Rng::with_seed(1);
        let base62: Vec<char> = ('A'..='Z').chain('0'..='9').chain('a'..='z').collect();
        // The shortest token of any vendor, and a usual one.
        for (alphabet, length, most) in [(&base62[..32], 16, 25), (&base62[..], 36, 2)] {
            let mut draw = || (0..length).filter_map(|_| rng.choice(alphabet)).collect::<String>();
            let mistaken = (0..5000).filter(|_| reads_as_words(&draw())).count();
            assert!(mistaken < most, "{mistaken} of length {length}");
        }
    }
}
