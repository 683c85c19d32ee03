//! What a run has spent.

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Usage {
    pub requests: u64,
    /// All prompt tokens, the cached ones included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// `None` where the price is not known.
    pub cost_usd: Option<f64>,
}
