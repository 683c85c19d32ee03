//! Whether a push from an editor or a GUI finds the model that this shell finds, and how to make it.
//!
//! Such a push has read no shell start-up file, so it has none of the user's variables.

use std::path::Path;

use super::program::BARE_PATH;
use crate::config::{
    Config, KEYS, Key, ProviderName, SettingEdit, Settings, SettingsFile, VARIABLE_PREFIX,
    providers_own,
};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::model::{Client, Info};

/// A provider that can be offered, and the variables in which its own tools keep its key and address.
struct KnownProvider {
    provider: ProviderName,
    keys: &'static [&'static str],
    address: Option<&'static str>,
}

/// In the order in which `auto` tries them.
const KNOWN_PROVIDERS: [KnownProvider; 7] = {
    use ProviderName::{Anthropic, Claude, Codex, Gemini, Ollama, Openai, OpenaiCompatible};
    const fn candidate(
        provider: ProviderName,
        keys: &'static [&'static str],
        address: Option<&'static str>,
    ) -> KnownProvider {
        KnownProvider { provider, keys, address }
    }
    [
        candidate(
            Anthropic,
            &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
            Some("ANTHROPIC_BASE_URL"),
        ),
        candidate(Openai, &["OPENAI_API_KEY", "AZURE_OPENAI_API_KEY"], Some("OPENAI_BASE_URL")),
        candidate(Gemini, &["GOOGLE_API_KEY", "GEMINI_API_KEY"], Some("GOOGLE_GEMINI_BASE_URL")),
        candidate(OpenaiCompatible, &["OPENROUTER_API_KEY"], Some("OPENROUTER_BASE_URL")),
        candidate(Ollama, &[], Some("OLLAMA_HOST")),
        candidate(Claude, &[], None),
        candidate(Codex, &[], None),
    ]
};

const OPENROUTER_URL: &str = "https://openrouter.ai/api/v1";

/// Settings that name a model, ready to be saved.
#[derive(Clone)]
pub struct ModelChoice {
    pub edits: Vec<SettingEdit>,
    /// The variable whose key would be saved.
    pub key_variable: Option<&'static str>,
}

impl ModelChoice {
    /// From settings and their values. Empty values are left out.
    pub fn of(values: &[(&str, &str)], env: &Environment) -> Result<Self> {
        let file = SettingsFile::of_user(env)?;
        let given = values.iter().filter(|(_, value)| !value.is_empty());
        let edits = given.map(|(name, value)| SettingEdit::set(name, &[value], &file, env));
        // What is saved must be what was checked, with no older key or address beside it.
        let edits = [Ok(SettingEdit::ForgetProvider)].into_iter().chain(edits);
        Ok(Self { edits: edits.collect::<Result<_>>()?, key_variable: None })
    }

    /// For a vendor, at the address that this shell has for it.
    pub fn with_key(provider: ProviderName, key: &str, env: &Environment) -> Result<Self> {
        if key.is_empty() {
            return Err(Error::new("missing_key", "no key was given"));
        }
        let candidate = KNOWN_PROVIDERS.iter().find(|it| it.provider == provider);
        let address = candidate.and_then(|it| env.var(it.address?)).unwrap_or_default();
        Self::of(
            &[("provider", &provider.to_string()), ("api_key", key), ("base_url", address)],
            env,
        )
    }

    pub fn has_key(&self) -> bool {
        self.edits.iter().any(SettingEdit::writes_credential)
    }

    /// Connects with nothing but what would be saved, and `local_only` as it is in `now`.
    pub fn connect(&self, now: &Settings, env: &Environment) -> Result<Client> {
        let settings =
            Settings { local_only: now.local_only, ..SettingEdit::preview(&self.edits, env) };
        let is_vendors = |name: &str| {
            name.starts_with("AZURE_OPENAI_")
                || KNOWN_PROVIDERS
                    .iter()
                    .any(|it| it.keys.contains(&name) || it.address == Some(name))
        };
        Client::connect(&settings, &env.without(is_vendors))?
            .ok_or_else(|| Error::new("no_model", "that names no model"))
    }
}

/// Whether each of the client's models answers and takes the key. It sends no code and spends nothing.
pub fn check(client: &Client, settings: &Settings) -> Result<()> {
    let info = client.info();
    let mut models = vec![&info.model, &info.top_model];
    models.dedup();
    models.extend(info.fallback_model.iter().chain(settings.models.values()));
    models.into_iter().try_for_each(|model| client.check(model)).map_err(|failure| Error {
        code: "model_check",
        message: failure.message,
        hint: failure.hint,
    })
}

/// The environment of a push that no shell started, as far as settings go.
pub fn without_setting_variables(env: &Environment) -> Environment {
    env.without(|name| name.starts_with(VARIABLE_PREFIX))
}

/// The variables without which a push would not reach the model of `info`.
/// `saved` are the settings without variables. Nothing is connected to, so nothing is asked twice.
pub fn only_in_shell(
    info: &Info,
    config: &Config,
    saved: &Settings,
    env: &Environment,
) -> Vec<String> {
    let settings = &config.settings;
    let differs = |key: &&Key| config.is_from_variable(key.name) && !key.is_same(settings, saved);
    let mut names: Vec<String> = model_keys().filter(differs).map(Key::variable).collect();
    let Some(candidate) = candidate_for(info) else { return names };
    names.extend(candidate.key_variable(settings, env).map(str::to_owned));
    if settings.base_url.is_none() {
        names.extend(candidate.address.filter(|name| env.var(name).is_some()).map(str::to_owned));
    }
    names
}

/// A vendor's program that only this shell's `PATH` leads to.
pub fn program_only_in_shell(info: &Info, env: &Environment) -> Option<std::path::PathBuf> {
    let name = ["claude", "codex"].into_iter().find(|name| *name == info.provider)?;
    if BARE_PATH.split(':').any(|folder| Path::new(folder).join(name).is_file()) {
        return None;
    }
    env.find_program(name)
}

/// What this machine and this shell have, the model that is in use now first.
pub fn available(
    current: Option<&Info>,
    config: &Config,
    env: &Environment,
) -> Vec<(ModelChoice, Info)> {
    let mut found = Vec::new();
    found.extend(current.and_then(|info| saveable(info, config, env)));
    for KnownProvider { provider, .. } in KNOWN_PROVIDERS {
        let mut bare = Config::default();
        (bare.settings.provider, bare.settings.local_only) = (provider, config.settings.local_only);
        if let Ok(Some(client)) = Client::connect(&bare.settings, env)
            && !found.iter().any(|(_, info): &(_, Info)| info.provider == client.info().provider)
            // The others are there if their key or their program is.
            && (provider != ProviderName::Ollama || check(&client, &bare.settings).is_ok())
        {
            found.extend(saveable(client.info(), &bare, env));
        }
    }
    found
}

/// `None` if settings alone would lead somewhere else, and so give the key to another host.
fn saveable(info: &Info, config: &Config, env: &Environment) -> Option<(ModelChoice, Info)> {
    let settings = &config.settings;
    let candidate = candidate_for(info);
    let key_variable = candidate.and_then(|it| it.key_variable(settings, env));
    let usual_address = (key_variable == Some("OPENROUTER_API_KEY")).then_some(OPENROUTER_URL);
    let address = candidate.and_then(|it| env.var(it.address?)).or(usual_address);
    let from_vendor = [
        ("provider", info.provider.as_str()),
        ("api_key", key_variable.and_then(|name| env.var(name)).unwrap_or_default()),
        ("base_url", address.unwrap_or_default()),
    ];
    let mut edits = ModelChoice::of(&from_vendor, env).ok()?.edits;
    // `auto` gives the `api_key` setting only to the server that `base_url` names.
    let is_key_unused = settings.provider == ProviderName::Auto
        && (key_variable.is_some() || settings.base_url.is_none());
    let is_copied = |key: &&Key| match key.name {
        "provider" => false,
        "api_key" | "api_key_command" | "headers" if is_key_unused => false,
        name => config.is_from_user(name),
    };
    edits.extend(model_keys().filter(is_copied).filter_map(|key| SettingEdit::copy(key, config)));
    let choice = ModelChoice { edits, key_variable };
    let reached = choice.connect(settings, env).ok()?.info().clone();
    (reached.host == info.host).then_some((choice, reached))
}

/// The settings that say where code goes.
fn model_keys() -> impl Iterator<Item = &'static Key> {
    let others = ["provider", "command", "local_only"];
    KEYS.iter().filter(move |key| providers_own().chain(others).any(|name| name == key.name))
}

fn candidate_for(info: &Info) -> Option<&'static KnownProvider> {
    KNOWN_PROVIDERS.iter().find(|it| it.provider.to_string() == info.provider)
}

impl KnownProvider {
    /// The vendor's variable that the key comes from.
    fn key_variable(&self, settings: &Settings, env: &Environment) -> Option<&'static str> {
        let has_own_key = settings.api_key.is_some() || settings.api_key_command.is_some();
        // Any other server of that kind is not given OpenRouter's key.
        let is_elsewhere = self.provider == ProviderName::OpenaiCompatible
            && settings.base_url.as_ref().is_some_and(|url| url != OPENROUTER_URL);
        if (has_own_key && settings.provider != ProviderName::Auto) || is_elsewhere {
            return None;
        }
        self.keys.iter().copied().find(|name| env.var(name).is_some())
    }
}
