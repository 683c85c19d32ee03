//! The arithmetic behind the benchmarks' figures.

#[path = "../../benches/quality/interval.rs"]
mod interval;
#[path = "../../benches/speed/prefix.rs"]
mod prefix;

#[test]
fn shares_have_wilson_intervals() {
    let of = |hits: usize, all: usize| interval::share((0..all).map(|index| index < hits));
    assert_eq!(of(8, 10), "8/10, 80% (49 to 94)");
    assert_eq!(of(0, 8), "0/8, 0% (0 to 32)");
    assert_eq!(of(12, 12), "12/12, 100% (76 to 100)");
    assert_eq!(of(0, 0), "-");
}

#[test]
fn a_mean_has_an_interval_when_there_are_several_values() {
    assert_eq!(interval::mean([1.0, 2.0, 3.0]), "2.0 (0.9 to 3.1)");
    assert_eq!(interval::mean([4.0]), "4.0");
}

#[test]
fn only_a_repeated_prefix_is_served_from_the_cache() {
    let prompts = ["shared-a-tail", "other", "shared-b-tail", "shared-a-tail"].map(String::from);
    assert_eq!(
        prefix::fresh_bytes(&prompts),
        "shared-a-tail".len() + "other".len() + "b-tail".len()
    );
}
