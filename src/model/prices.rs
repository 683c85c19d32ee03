//! List prices, in US dollars per million tokens, as of December 2026.

use std::collections::BTreeSet;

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
    claude(input, output, cache_read).dearer_above(272_000)
}

const fn flat(input: f64, output: f64, cache_read: f64) -> Price {
    Price { input, output, cache_read, cache_write: input, long_prompt: None }
}

impl Price {
    const fn dearer_above(self, above: u64) -> Self {
        Self { long_prompt: Some(Surcharge { above, input: 2.0, output: 1.5 }), ..self }
    }

    fn cost(self, tokens: &Tokens) -> f64 {
        let surcharge = self.long_prompt.filter(|surcharge| tokens.input > surcharge.above);
        let (input_factor, output_factor) = surcharge.map_or((1.0, 1.0), |s| (s.input, s.output));
        let uncached = tokens.input.saturating_sub(tokens.cache_read + tokens.cache_write);
        let input = uncached as f64 * self.input
            + tokens.cache_read as f64 * self.cache_read
            + tokens.cache_write as f64 * self.cache_write;
        (input * input_factor + tokens.output as f64 * self.output * output_factor) / 1e6
    }
}

const HAIKU: Price = Price {
    long_prompt: Some(Surcharge { above: 100_000, input: 5.0, output: 5.0 }),
    ..claude(0.10, 0.50, 0.01)
};

/// `opus`, `sonnet` and `haiku` are what the `claude` program calls the newest of each.
const LIST: &[(&[&str], Price)] = &[
    (&["claude-fable-5-2"], claude(8.0, 40.0, 0.20)),
    (&["claude-fable-5-1", "claude-mythos-5-1"], claude(10.0, 50.0, 0.25)),
    (&["claude-fable-5", "claude-mythos-5"], claude(10.0, 50.0, 1.0)),
    (&["opus", "claude-opus-5-6", "claude-opus-5-5"], claude(4.0, 20.0, 0.20)),
    (&["claude-opus-5", "claude-opus-4-8", "claude-opus-4-7"], claude(5.0, 25.0, 0.50)),
    (&["claude-opus-4-6", "claude-opus-4-5"], claude(5.0, 25.0, 0.50)),
    (&["sonnet", "claude-sonnet-5-6", "claude-sonnet-5-5"], claude(2.0, 10.0, 0.10)),
    (&["claude-sonnet-5"], claude(2.0, 10.0, 0.20)),
    (&["claude-sonnet-4-6", "claude-sonnet-4-5"], claude(3.0, 15.0, 0.30)),
    (&["haiku", "claude-haiku-5-5"], HAIKU),
    (&["claude-haiku-4-5"], claude(1.0, 5.0, 0.10)),
    (&["gpt-6.3-astra", "gpt-6.2-astra"], gpt(8.0, 40.0, 0.40)),
    (&["gpt-6.2-sol", "gpt-6.1-sol"], gpt(2.0, 10.0, 0.10)),
    (&["gpt-6.1-terra"], gpt(1.0, 5.0, 0.05)),
    (&["gpt-6-astra"], gpt(10.0, 50.0, 1.0)),
    (&["gpt-6-sol"], gpt(2.0, 10.0, 0.20)),
    (&["gpt-6-luna"], gpt(0.10, 0.50, 0.01)),
    (&["gpt-5.6", "gpt-5.6-sol"], gpt(4.0, 20.0, 0.40)),
    (&["gpt-5.6-terra"], gpt(2.0, 12.0, 0.20)),
    (&["gpt-5.6-luna"], gpt(0.20, 1.20, 0.02)),
    (&["gpt-5.6-cyber", "gpt-5.5-cyber"], gpt(12.50, 75.0, 1.25)),
    (&["gpt-5.5"], flat(5.0, 30.0, 0.50).dearer_above(272_000)),
    (&["gpt-5.4"], flat(2.50, 15.0, 0.25).dearer_above(272_000)),
    (&["gpt-5.4-mini"], flat(0.75, 4.50, 0.075)),
    (&["gpt-5.3-codex", "gpt-5.2"], flat(1.75, 14.0, 0.175)),
    (&["gpt-5.1", "gpt-5"], flat(1.25, 10.0, 0.125)),
    (&["gpt-5-mini"], flat(0.25, 2.0, 0.025)),
    (&["gpt-4.1", "o3"], flat(2.0, 8.0, 0.50)),
    (&["gpt-4o"], flat(2.50, 10.0, 1.25)),
    (&["gpt-5.5-pro", "gpt-5.4-pro"], flat(30.0, 180.0, 30.0).dearer_above(272_000)),
    (&["gpt-5.2-pro"], flat(21.0, 168.0, 21.0)),
    (&["gpt-5-pro"], flat(15.0, 120.0, 15.0)),
    (&["o3-pro"], flat(20.0, 80.0, 20.0)),
    (&["gemini-4-carbon"], flat(4.0, 20.0, 0.20)),
    (&["gemini-4-neon"], flat(3.0, 15.0, 0.15)),
    (&["gemini-4-argon"], flat(2.0, 10.0, 0.10)),
    (&["gemini-4-hydrogen", "gemini-helium"], flat(1.50, 7.50, 0.075)),
    (&["gemini-3.8-flash", "gemini-3.7-flash", "gemini-3.6-flash"], flat(0.75, 3.75, 0.075)),
    (&["gemini-3.5-flash"], flat(1.50, 9.0, 0.15)),
    (&["gemini-3.5-flash-lite", "gemini-2.5-flash"], flat(0.30, 2.50, 0.03)),
    (&["gemini-3.1-pro-preview"], flat(2.0, 12.0, 0.20).dearer_above(200_000)),
    (&["gemini-2.5-pro"], flat(1.25, 10.0, 0.125).dearer_above(200_000)),
];

/// As much as any vendor's top model has cost. The few dearer ones, for special work, are listed.
const ASSUMED: Price = claude(10.0, 50.0, 1.0);

#[derive(Clone, Debug)]
pub struct Prices {
    /// From the settings. It applies to every model, so that a stale list can be overruled.
    own: Option<Price>,
    /// The models that the user did not choose, and that may cost money.
    distrusted: BTreeSet<String>,
}

impl Prices {
    /// `is_free` is for a server that is known to run the models itself.
    pub fn new(settings: &Settings, is_free: bool) -> Self {
        let own = settings.input_price.or(settings.output_price).map(|_| {
            let input = settings.input_price.unwrap_or(0.0);
            flat(input, settings.output_price.unwrap_or(0.0), input)
        });
        let distrusted = if is_free { BTreeSet::new() } else { settings.repository_models.clone() };
        Self { own, distrusted }
    }

    /// What is known to have been spent.
    pub fn cost(&self, model: &str, tokens: &Tokens) -> Option<f64> {
        tokens.cost_usd.or_else(|| Some(self.own.or_else(|| listed(model))?.cost(tokens)))
    }

    /// What `max_cost` counts. A repository must not lift the limit by naming a model with no
    /// price, so such a model counts as a dear one.
    pub fn counted_cost(&self, model: &str, tokens: &Tokens) -> Option<f64> {
        let assumed = || self.distrusted.contains(model).then(|| ASSUMED.cost(tokens));
        self.cost(model, tokens).or_else(assumed)
    }
}

/// Gateways and clouds write `vendor/model` or `region.anthropic.model`, dots for dashes, and a
/// date or a version at the end.
fn listed(model: &str) -> Option<Price> {
    let name = model.rsplit('/').next()?.rsplit("anthropic.").next()?;
    let id = name.split('@').next()?.replace('.', "-");
    let is_version =
        |rest: &str| rest.is_empty() || rest.starts_with("-20") || rest.starts_with("-v1");
    let matches = |name: &&str| id.strip_prefix(&name.replace('.', "-")).is_some_and(is_version);
    LIST.iter().find(|(names, _)| names.iter().any(matches)).map(|&(_, price)| price)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cents(settings: &Settings, model: &str, tokens: Tokens) -> Option<i64> {
        Prices::new(settings, false).cost(model, &tokens).map(|usd| (usd * 100.0).round() as i64)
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
        for name in [
            "claude-opus-5-6-20261221",
            "claude-opus-5-6@default",
            "global.anthropic.claude-opus-5-6",
            "bedrock/us.anthropic.claude-opus-5-6-v1:0",
        ] {
            assert_eq!(listed(name), listed("opus"), "{name}");
        }
        assert_ne!(listed("claude-opus-5"), listed("claude-opus-5-6"));
        assert_eq!(listed("gpt-6.2-sol-pro"), None);
    }

    #[test]
    fn only_a_repositorys_unpriced_model_on_a_server_that_may_charge_gets_a_price_assumed() {
        let repository_models = ["theirs", "haiku"].map(str::to_owned).into();
        let settings = Settings { repository_models, ..Settings::default() };
        let tokens = Tokens { output: 1_000_000, ..Tokens::default() };
        let counted = |is_free, model| Prices::new(&settings, is_free).counted_cost(model, &tokens);
        assert_eq!(
            ["theirs", "haiku", "mine"].map(|model| counted(false, model)),
            [Some(50.0), Some(0.5), None]
        );
        assert_eq!(counted(true, "theirs"), None);
        assert_eq!(cents(&settings, "theirs", tokens), None);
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
