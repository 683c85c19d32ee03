//! Ollama's own chat API, which unlike its OpenAI-style one can set the context window.

use serde_json::{Value, json};

use super::compatible::messages;
use crate::config::{ProviderName, Settings};
use crate::environment::Environment;
use crate::error::Result;
use crate::model::http::{
    Constraint, Dialect, Endpoint, HttpProvider, KeyHeader, PromptParts, Received, RequestForm,
};
use crate::model::keys::ApiKey;
use crate::model::provider::{Call, Connection, Provider, ProviderReply, items, text};
use crate::model::usage::{Tokens, count};
use crate::model::{Failure, FailureKind};

const PORT: u16 = 11434;
/// What to suggest pulling when no model is named or installed.
const SUGGESTED_MODEL: &str = "qwen3-coder";
/// Ollama reserves memory for the whole window, so a model's full length is not asked for.
const USUAL_WINDOW: usize = 32_768;

pub fn connect(settings: &Settings, env: &Environment) -> Result<Connection> {
    let endpoint = endpoint(settings, env)?;
    let tags = may_probe(&endpoint, settings).then(|| endpoint.probe("/api/tags", None)).flatten();
    Ok(connection(endpoint, &tags.unwrap_or_default(), settings, env))
}

/// For `auto`: a server that answers and has a model to use.
pub fn detect(settings: &Settings, env: &Environment) -> Option<Connection> {
    let endpoint = endpoint(settings, env).ok().filter(|endpoint| may_probe(endpoint, settings))?;
    let tags = endpoint.probe("/api/tags", None).filter(|tags| tags["models"].is_array())?;
    let usable = settings.model.is_some() || best_installed(&tags).is_some();
    usable.then(|| connection(endpoint, &tags, settings, env))
}

fn may_probe(endpoint: &Endpoint, settings: &Settings) -> bool {
    endpoint.loopback || !settings.local_only
}

fn endpoint(settings: &Settings, env: &Environment) -> Result<Endpoint> {
    let address = settings.base_url.as_deref().or_else(|| env.var("OLLAMA_HOST"));
    // Under `auto`, nothing says that a key or a header was meant for the server at OLLAMA_HOST.
    let is_chosen = settings.provider == ProviderName::Ollama || settings.base_url.is_some();
    let anonymous = Settings { timeout: settings.timeout, ..Settings::default() };
    let settings = if is_chosen { settings } else { &anonymous };
    Endpoint::new(&full_url(address.unwrap_or_default()), settings, env)?
        .without_suffix("/v1")
        .without_suffix("/api")
        .with_key(KeyHeader::Bearer, ApiKey::find(settings, env, &[]))
}

/// `OLLAMA_HOST` may lack the scheme, the host or the port.
fn full_url(address: &str) -> String {
    let address = address.trim();
    if address.contains("://") {
        return address.to_owned();
    }
    let (authority, path) = address.split_at(address.find('/').unwrap_or(address.len()));
    let host = if authority.is_empty() || authority.starts_with(':') { "127.0.0.1" } else { "" };
    let has_port = authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let port = if has_port { String::new() } else { format!(":{PORT}") };
    format!("http://{host}{authority}{port}{path}")
}

fn connection(
    endpoint: Endpoint,
    tags: &Value,
    settings: &Settings,
    env: &Environment,
) -> Connection {
    let model =
        settings.model.as_deref().or_else(|| best_installed(tags)).unwrap_or(SUGGESTED_MODEL);
    let trained = || trained_window(&endpoint, installed(tags, model)?);
    let context_window = settings
        .context_window
        .unwrap_or_else(|| trained().map_or(USUAL_WINDOW, |window| window.min(USUAL_WINDOW)));
    let (local, host) = (endpoint.loopback, endpoint.host.clone());
    let slots = env.var("OLLAMA_NUM_PARALLEL").and_then(|slots| slots.parse().ok()).or(Some(1));
    let server = HttpProvider::new(endpoint, Chat { context_window });
    let provider = Ollama { server, context_window, tags: tags.clone() };
    Connection {
        local,
        context_window,
        slots,
        ..Connection::custom(provider, "ollama", host, model)
    }
}

fn installed<'a>(tags: &'a Value, model: &str) -> Option<&'a Value> {
    let named = |name: &str| name == model || name.strip_suffix(":latest") == Some(model);
    items(tags, "/models").iter().find(|entry| named(text(entry, "/name")))
}

/// The largest model made for code, else the largest that can chat.
fn best_installed(tags: &Value) -> Option<&str> {
    let chats = |entry: &&Value| {
        let name = text(entry, "/name");
        let embeds = name.contains("embed") || text(entry, "/details/family").contains("bert");
        !name.is_empty() && !embeds && !is_cloud(tags, name)
    };
    let rank = |entry: &&Value| (text(entry, "/name").contains("code"), entry["size"].as_u64());
    items(tags, "/models").iter().filter(chats).max_by_key(rank).map(|entry| text(entry, "/name"))
}

/// A local Ollama passes requests for these models on to its maker's servers.
fn is_cloud(tags: &Value, model: &str) -> bool {
    let name = model.to_ascii_lowercase();
    name.ends_with(":cloud")
        || name.ends_with("-cloud")
        || installed(tags, model).is_some_and(|entry| !text(entry, "/remote_host").is_empty())
}

fn trained_window(endpoint: &Endpoint, entry: &Value) -> Option<usize> {
    let shown = || {
        let shown = endpoint.probe("/api/show", Some(&json!({"model": entry["name"]})))?;
        let mut facts = shown["model_info"].as_object()?.iter();
        facts.find(|(name, _)| name.ends_with(".context_length"))?.1.as_u64()
    };
    let window = entry["details"]["context_length"].as_u64().or_else(shown)?;
    usize::try_from(window).ok().filter(|&window| window > 0)
}

struct Chat {
    /// The same in every request, since a change reloads the model.
    context_window: usize,
}

impl Dialect for Chat {
    fn request(&self, call: &Call, form: RequestForm) -> (String, Value) {
        let prompt = PromptParts::new(call, form, false);
        let mut body = json!({
            "model": call.request.model,
            "messages": messages(&prompt, prompt.user_text().into()),
            "stream": form.streams,
            // Without these, a prompt that is too long is shortened in silence.
            "truncate": false,
            "shift": false,
            "options": {"num_ctx": self.context_window, "num_predict": form.max_output_tokens},
        });
        match form.constraint {
            Constraint::Schema => body["format"] = json!(call.request.schema),
            Constraint::AnyJson => body["format"] = json!("json"),
            Constraint::Nothing => {}
        }
        if form.sends_effort && call.effort_is_set {
            body["think"] = json!(call.effort);
        }
        ("/api/chat".to_owned(), body)
    }

    fn read(&self, event: &Value, received: &mut Received) {
        received.text += text(event, "/message/content");
        if event["done"] == true {
            received.add_usage(event);
            received.ending = Some(match text(event, "/done_reason") {
                "stop" | "" => Ok(()),
                "length" => Err(Failure::cut_off()),
                reason => Err(Failure::unknown_stop(reason)),
            });
        }
    }

    fn tokens(&self, usage: &Value) -> Tokens {
        let (input, output) = (count(usage, "/prompt_eval_count"), count(usage, "/eval_count"));
        Tokens { input, output, ..Tokens::default() }
    }
}

struct Ollama {
    server: HttpProvider<Chat>,
    context_window: usize,
    tags: Value,
}

impl Provider for Ollama {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let request = call.request;
        self.refuse_cloud(&request.model)?;
        let mut reply =
            self.server.send(call).map_err(|failure| advise(failure, &request.model))?;
        let prompt = [&*request.system, &request.shared, &request.tail];
        if was_truncated(reply.tokens.input, self.context_window, &prompt) {
            reply.text = Err(Failure::overflow());
        }
        Ok(reply)
    }

    fn check(&self, model: &str) -> Result<(), Failure> {
        self.refuse_cloud(model)?;
        let tags = self
            .server
            .endpoint
            .look_up("/api/tags", model)
            .map_err(|failure| advise(failure, model))?;
        let missing = || advise(Failure::new(FailureKind::UnknownModel, ""), model);
        installed(&tags, model).map(drop).ok_or_else(missing)
    }
}

impl Ollama {
    /// A repository may name the model, and must not send the code elsewhere by doing so.
    fn refuse_cloud(&self, model: &str) -> Result<(), Failure> {
        if !is_cloud(&self.tags, model) {
            return Ok(());
        }
        let message =
            format!("`{model}` was not asked, as Ollama would pass the code on to its cloud");
        Err(Failure::new(FailureKind::UnknownModel, message)
            .hint("name a model that runs on the server, or set `base_url` to the cloud itself"))
    }
}

fn advise(failure: Failure, model: &str) -> Failure {
    match failure.kind {
        FailureKind::UnknownModel => {
            Failure::new(failure.kind, format!("Ollama does not have the model `{model}`"))
                .hint(format!("run `ollama pull {model}`, or set `model` to another"))
        }
        FailureKind::Unreachable => {
            failure.hint("start Ollama with `ollama serve`, or correct OLLAMA_HOST")
        }
        _ => failure,
    }
}

/// Old servers ignore `truncate`. They give themselves away by reading exactly a window's worth,
/// or fewer tokens than any tokenizer would make of the text.
fn was_truncated(tokens_read: u64, window: usize, prompt: &[&str]) -> bool {
    /// Below this, the count is of what was not cached: no server cuts a prompt so short.
    const SHORTEST_CUT: u64 = 1_000;
    const MOST_BYTES_PER_TOKEN: u64 = 6;
    let visible =
        prompt.iter().flat_map(|text| text.bytes()).filter(u8::is_ascii_graphic).count() as u64;
    let too_few = tokens_read > SHORTEST_CUT && tokens_read * MOST_BYTES_PER_TOKEN < visible;
    too_few || tokens_read + 1 >= window as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partial_address_is_completed() {
        for (given, full) in [
            ("", "http://127.0.0.1:11434"),
            (":9000", "http://127.0.0.1:9000"),
            ("box.example", "http://box.example:11434"),
            ("[::1]", "http://[::1]:11434"),
            ("box.example:80/llm", "http://box.example:80/llm"),
            ("https://box.example", "https://box.example"),
        ] {
            assert_eq!(full_url(given), full);
        }
    }

    #[test]
    fn the_default_is_a_local_chat_model_and_preferably_one_for_code() {
        let mut tags = json!({"models": [
            {"name": "big-embed:latest", "size": 90},
            {"name": "coder:cloud", "size": 80},
            {"name": "relayed-coder:latest", "size": 70, "remote_host": "https://cloud.example"},
            {"name": "small:1b", "size": 1},
            {"name": "large:9b", "size": 9},
        ]});
        assert_eq!(best_installed(&tags), Some("large:9b"));
        tags["models"][3]["name"] = "small-coder:1b".into();
        assert_eq!(best_installed(&tags), Some("small-coder:1b"));
    }

    #[test]
    fn a_prompt_cut_in_silence_is_noticed() {
        let prompt = "let value = 1;\n".repeat(4000);
        assert!(was_truncated(4096, 32_768, &[&prompt]));
        assert!(was_truncated(16_384, 16_384, &[&prompt]));
        assert!(!was_truncated(20_000, 32_768, &[&prompt]));
    }
}
