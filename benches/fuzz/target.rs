//! Hands libFuzzer's inputs to the target that `FUZZ_TARGET` names. `benches/fuzz/run` builds it.
#![no_main]

use std::sync::LazyLock;

use git_review::bench::fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let named = TARGETS.into_iter().find(|(name, _)| *name == wanted);
    named.expect("FUZZ_TARGET names a folder in benches/fuzz/seeds").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
