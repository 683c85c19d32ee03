//! Credentials for tests, made at run time so that none is committed.

pub fn random(seed: u64, length: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| rng.alphanumeric()).collect()
}

pub fn github_token(seed: u64) -> String {
    format!("ghp_{}", random(seed, 36))
}

/// A header, eight full lines, a short one and a footer.
pub fn key_lines(seed: u64) -> Vec<String> {
    let marker = |word: &str| format!("-----{word} RSA PRIVATE KEY-----");
    let body = (0..8).map(|line| random(seed.wrapping_mul(100).wrapping_add(line), 64));
    let end = [format!("{}==", random(!seed, 14)), marker("END")];
    std::iter::once(marker("BEGIN")).chain(body).chain(end).collect()
}
