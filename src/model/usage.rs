//! What a run has spent.

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Usage {
    pub requests: u64,
    /// All prompt tokens, the cached ones included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// `None` where the price is not known.
    pub cost_usd: Option<f64>,
}

/// The cost of a sum is that of the parts whose price is known.
impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cost_usd = [self.cost_usd, other.cost_usd].into_iter().flatten().reduce(|a, b| a + b);
    }
}

/// What one request was billed for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Tokens {
    /// All prompt tokens, those read from and written to the cache included.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// Thinking included.
    pub output: u64,
    /// Where the provider states the cost itself.
    pub cost_usd: Option<f64>,
}

impl Tokens {
    /// Requests are counted apart, as they are sent.
    pub fn usage(self, cost_usd: Option<f64>) -> Usage {
        Usage {
            requests: 0,
            input_tokens: self.input,
            cached_tokens: self.cache_read,
            output_tokens: self.output,
            cost_usd,
        }
    }
}

/// A count in a provider's reply, by JSON pointer; zero if it is missing.
pub(super) fn count(reply: &serde_json::Value, pointer: &str) -> u64 {
    reply.pointer(pointer).and_then(serde_json::Value::as_u64).unwrap_or(0).min(u32::MAX.into())
}
