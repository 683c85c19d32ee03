//! What must hold for any input to the parsers. A target panics where it does not.

mod answers;
mod documents;
mod masking;
mod patches;

pub type Target = fn(&[u8]);

/// Each has its seeds in `benches/fuzz/seeds/NAME`.
pub const TARGETS: [(&str, Target); 5] = [
    ("answer", answers::check),
    ("mask", masking::check),
    ("patch", patches::check),
    ("plan", documents::check_gates_and_plan),
    ("rules", documents::check_rules),
];

/// Cuts an input at its lines of `%%`. Missing parts are empty.
fn parts<const N: usize>(text: &str) -> [&str; N] {
    let mut parts = text.splitn(N, "%%\n");
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

/// As an editor on Windows would save it. `None` if it has those marks already.
fn with_crlf_and_mark(text: &str) -> Option<String> {
    (!text.contains(['\r', '\u{feff}'])).then(|| format!("\u{feff}{}", text.replace('\n', "\r\n")))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    #[test]
    fn every_seed_passes_its_target() {
        let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/fuzz/seeds");
        for (name, target) in super::TARGETS {
            for seed in fs::read_dir(seeds.join(name)).unwrap() {
                target(&fs::read(seed.unwrap().path()).unwrap());
            }
        }
    }
}
