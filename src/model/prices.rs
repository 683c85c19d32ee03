//! List prices, in US dollars per million tokens, as of December 2026.

use super::usage::Tokens;
use crate::config::Settings;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Price {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
    long_prompt: Option<Surcharge>,
}

/// What prices are multiplied by once a prompt is longer than `above` tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Surcharge {
    above: u64,
    input: f64,
    output: f64,
}

const fn claude(input: f64, output: f64, cache_read: f64) -> Price {
    Price { input, output, cache_read, cache_write: input * 1.25, long_prompt: None }
}

const fn gpt(input: f64, output: f64, cache_read: f64) -> Price {
    let long_prompt = Some(Surcharge { above: 272_000, input: 2.0, output: 1.5 });
    Price { long_prompt, ..claude(input, output, cache_read) }
}

const fn flat(input: f64, output: f64, cache_read: f64) -> Price {
    Price { input, output, cache_read, cache_write: input, long_prompt: None }
}

const HAIKU: Price = Price {
    long_prompt: Some(Surcharge { above: 100_000, input: 5.0, output: 5.0 }),
    ..claude(0.10, 0.50, 0.01)
};

const LIST: &[(&str, Price)] = &[
    ("claude-fable-5-2", claude(8.0, 40.0, 0.20)),
    ("claude-opus-5-6", claude(4.0, 20.0, 0.20)),
    ("claude-opus-5-5", claude(4.0, 20.0, 0.20)),
    ("claude-sonnet-5-6", claude(2.0, 10.0, 0.10)),
    ("claude-sonnet-5-5", claude(2.0, 10.0, 0.10)),
    ("claude-haiku-5-5", HAIKU),
    ("gpt-6.2-astra", gpt(8.0, 40.0, 0.40)),
    ("gpt-6.2-sol", gpt(2.0, 10.0, 0.10)),
    ("gpt-6.1-terra", gpt(1.0, 5.0, 0.05)),
    ("gpt-6-luna", gpt(0.10, 0.50, 0.01)),
    ("gemini-4-carbon", flat(4.0, 20.0, 0.20)),
    ("gemini-4-neon", flat(3.0, 15.0, 0.15)),
    ("gemini-4-hydrogen", flat(1.50, 7.50, 0.075)),
    ("gemini-helium", flat(1.50, 7.50, 0.075)),
    ("gemini-3.5-flash-lite", flat(0.30, 2.50, 0.03)),
];

#[derive(Clone, Copy, Debug)]
pub struct Prices {
    /// From the settings. It applies to every model, so that a stale list can be overruled.
    own: Option<Price>,
}

impl Prices {
    pub fn new(settings: &Settings) -> Self {
        let own = settings.input_price.or(settings.output_price).map(|_| {
            let input = settings.input_price.unwrap_or(0.0);
            flat(input, settings.output_price.unwrap_or(0.0), input)
        });
        Self { own }
    }

    pub fn cost(&self, model: &str, tokens: &Tokens) -> Option<f64> {
        if let Some(stated) = tokens.cost_usd {
            return Some(stated);
        }
        let price = self.own.or_else(|| listed(model))?;
        let surcharge = price.long_prompt.filter(|surcharge| tokens.input > surcharge.above);
        let (input_factor, output_factor) = surcharge.map_or((1.0, 1.0), |s| (s.input, s.output));
        let uncached = tokens.input.saturating_sub(tokens.cache_read + tokens.cache_write);
        let input = uncached as f64 * price.input
            + tokens.cache_read as f64 * price.cache_read
            + tokens.cache_write as f64 * price.cache_write;
        Some((input * input_factor + tokens.output as f64 * price.output * output_factor) / 1e6)
    }
}

/// Gateways write `vendor/model`, dots for dashes, or a date at the end.
fn listed(model: &str) -> Option<Price> {
    let id = model.rsplit('/').next()?.replace('.', "-");
    let matches = |name: &str| {
        id.strip_prefix(&name.replace('.', "-"))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with("-20"))
    };
    LIST.iter().find(|(name, _)| matches(name)).map(|&(_, price)| price)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cents(settings: &Settings, model: &str, tokens: Tokens) -> Option<i64> {
        Prices::new(settings).cost(model, &tokens).map(|usd| (usd * 100.0).round() as i64)
    }

    #[test]
    fn cache_reads_and_writes_have_their_own_prices() {
        let (cache_read, cache_write) = (1_000_000, 1_000_000);
        let tokens =
            Tokens { input: 3_000_000, cache_read, cache_write, output: 100_000, cost_usd: None };
        assert_eq!(
            cents(&Settings::default(), "claude-sonnet-5-6", tokens),
            Some(200 + 10 + 250 + 100)
        );
    }

    #[test]
    fn a_long_prompt_costs_more_where_the_vendor_says_so() {
        let cost = |input| {
            let tokens = Tokens { input, output: 100_000, ..Tokens::default() };
            cents(&Settings::default(), "gpt-6.2-sol", tokens)
        };
        assert_eq!((cost(200_000), cost(300_000)), (Some(40 + 100), Some(120 + 150)));
    }

    #[test]
    fn gateway_names_are_known_and_lookalikes_are_not() {
        assert_eq!(listed("anthropic/claude-sonnet-5.6"), listed("claude-sonnet-5-6"));
        assert!(listed("claude-opus-5-6-20261221").is_some());
        assert_eq!(listed("gpt-6.2-sol-pro"), None);
    }

    #[test]
    fn a_stated_cost_beats_the_settings_which_beat_the_list() {
        let settings =
            Settings { input_price: Some(1.0), output_price: Some(3.0), ..Settings::default() };
        let tokens = Tokens { input: 1_000_000, output: 1_000_000, ..Tokens::default() };
        assert_eq!(cents(&Settings::default(), "mine", tokens), None);
        assert_eq!(cents(&settings, "gpt-6.2-sol", tokens), Some(400));
        assert_eq!(cents(&settings, "mine", Tokens { cost_usd: Some(0.07), ..tokens }), Some(7));
    }
}
