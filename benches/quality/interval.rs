//! 95% intervals.

const Z: f64 = 1.96;

/// The share of `true`, with Wilson's interval, which stays honest near 0% and 100%.
pub fn share(outcomes: impl IntoIterator<Item = bool>) -> String {
    let outcomes: Vec<bool> = outcomes.into_iter().collect();
    if outcomes.is_empty() {
        return "-".to_owned();
    }
    let hits = outcomes.iter().filter(|&&hit| hit).count();
    let n = outcomes.len() as f64;
    let p = hits as f64 / n;
    let centre = p + Z * Z / (2.0 * n);
    let spread = Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt();
    let percent = |bound: f64| (100.0 * bound / (1.0 + Z * Z / n)).abs();
    let (low, high) = (percent(centre - spread), percent(centre + spread));
    format!("{hits}/{n}, {:.0}% ({low:.0} to {high:.0})", 100.0 * p)
}

/// The mean of counts, with the normal interval.
pub fn mean(values: impl IntoIterator<Item = f64>) -> String {
    let values: Vec<f64> = values.into_iter().collect();
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (n - 1.0);
    let spread = Z * (variance / n).sqrt();
    match values.len() {
        0 => "-".to_owned(),
        1 => format!("{mean:.1}"),
        _ => format!("{mean:.1} ({:.1} to {:.1})", (mean - spread).max(0.0), mean + spread),
    }
}
