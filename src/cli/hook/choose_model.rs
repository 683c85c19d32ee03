//! The questions with which `hook install` settles on a model, and saves it for every push.

use std::io;

use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

use super::{say, status};
use crate::cli::config::save;
use crate::cli::dialogue::Dialogue;
use crate::config::{ProviderName, Settings, SettingsFile};
use crate::environment::Environment;
use crate::error::Result;
use crate::hook::model_choice::{self, ModelChoice};
use crate::model::{Client, Info};
use crate::report::plain;
use crate::run::Workspace;

enum MenuItem {
    Found(ModelChoice, Info),
    /// A vendor and its name.
    TypedKey(ProviderName, &'static str),
    Server,
    NoModel,
    Later,
}

const VENDORS: [(ProviderName, &str); 3] = [
    (ProviderName::Anthropic, "Anthropic"),
    (ProviderName::Openai, "OpenAI"),
    (ProviderName::Gemini, "Google Gemini"),
];

/// Asks unless every push will find a model that works. Tells whether there is one in the end.
pub fn if_needed(env: &Environment, dialogue: Dialogue) -> Result<bool> {
    let ui = dialogue.ui;
    // No answer would mend settings that cannot be read.
    let Ok(workspace) = Workspace::open(env, Vec::new()) else { return Ok(false) };
    let settings = workspace.settings();
    if settings.provider == ProviderName::None {
        return Ok(false);
    }
    let checked = Client::connect(settings, env).and_then(|client| {
        client.map(|it| model_choice::check(&it, settings).map(|()| it)).transpose()
    });
    let working = checked.as_ref().ok().and_then(Option::as_ref).map(Client::info);
    let reason = match (&checked, working) {
        (Err(error), _) => format!("The model cannot be used: {error}"),
        (_, None) => "No model is set up yet.".to_owned(),
        (_, Some(info)) if status::variables_only_in_shell(info, &workspace).is_empty() => {
            return Ok(true);
        }
        (_, Some(_)) => {
            "The model is set only in this shell, so a push from an editor would not find it."
                .to_owned()
        }
    };
    say(&format!("\n{reason}"), ui)?;

    let found = model_choice::available(working, &workspace.config, env);
    let mut menu: Vec<_> = found.into_iter().map(|(it, info)| MenuItem::Found(it, info)).collect();
    if !settings.local_only {
        menu.extend(VENDORS.map(|(provider, name)| MenuItem::TypedKey(provider, name)));
    }
    menu.extend([MenuItem::Server, MenuItem::NoModel, MenuItem::Later]);
    let file = SettingsFile::of_user(env)?;
    loop {
        say(
            &format!("Who should review your code? The answer is saved in {}", file.path.display()),
            ui,
        )?;
        let Some(item) = pick(&menu, dialogue)? else { return Ok(working.is_some()) };
        match choose(item, settings, env, dialogue) {
            Ok(None) => return Ok(working.is_some()),
            Ok(Some(choice)) => {
                save(&choice.edits, &file, ui)?;
                let privacy = if choice.has_key() { ", which only you can read" } else { "" };
                say(&format!("Saved in {}{privacy}", file.path.display()), ui)?;
                return Ok(!matches!(item, MenuItem::NoModel));
            }
            Err(error) => {
                ui.error(&error);
                say("Nothing was saved.\n", ui)?;
            }
        }
    }
}

/// `None` at the end of input.
fn pick<'a>(menu: &'a [MenuItem], dialogue: Dialogue) -> Result<Option<&'a MenuItem>> {
    for (number, item) in (1..).zip(menu) {
        dialogue.ui.print(&plain(&format!("{number:>3}  {}\n", item.label())))?;
    }
    let default = if matches!(menu[0], MenuItem::Found(..)) { "1" } else { "" };
    dialogue.ask("Number", default, |typed| {
        let item = typed.parse::<usize>().ok().and_then(|number| menu.get(number.checked_sub(1)?));
        item.ok_or_else(|| format!("Type a number from 1 to {}.", menu.len()))
    })
}

/// Asks for what the item needs, and checks it. `None` if the user gives up.
fn choose(
    item: &MenuItem,
    now: &Settings,
    env: &Environment,
    dialogue: Dialogue,
) -> Result<Option<ModelChoice>> {
    let choice = match item {
        MenuItem::Later => return Ok(None),
        MenuItem::NoModel => return ModelChoice::of(&[("provider", "none")], env).map(Some),
        MenuItem::Found(choice, _) => choice.clone(),
        MenuItem::TypedKey(provider, name) => {
            let Some(key) = secret(&format!("Your {name} API key (not shown):"), dialogue)? else {
                return Ok(None);
            };
            ModelChoice::with_key(*provider, &key, env)?
        }
        MenuItem::Server => {
            let question = "Its address, such as http://127.0.0.1:8080/v1:";
            let Some(address) = dialogue.line(question)? else { return Ok(None) };
            let question = "The model's name, or Enter if it has only one:";
            let Some(model) = dialogue.line(question)? else { return Ok(None) };
            let question = "Its key (not shown), or Enter if it needs none:";
            let Some(key) = secret(question, dialogue)? else { return Ok(None) };
            let provider = ProviderName::OpenaiCompatible.to_string();
            let values = [
                ("provider", &*provider),
                ("base_url", &address),
                ("model", &model),
                ("api_key", &key),
            ];
            ModelChoice::of(&values, env)?
        }
    };
    let client = choice.connect(now, env)?;
    say(&format!("Checking {}; no code is sent", client.info().destination()), dialogue.ui)?;
    model_choice::check(&client, &Settings::default())?;
    Ok(Some(choice))
}

/// Reads a line without showing it.
fn secret(question: &str, dialogue: Dialogue) -> Result<Option<String>> {
    let Ok(usual) = tcgetattr(io::stdin()) else { return dialogue.line(question) };
    let mut silent = usual.clone();
    silent.local_modes.remove(LocalModes::ECHO);
    silent.local_modes.insert(LocalModes::ECHONL);
    let _ = tcsetattr(io::stdin(), OptionalActions::Now, &silent);
    let typed = dialogue.line(question);
    let _ = tcsetattr(io::stdin(), OptionalActions::Now, &usual);
    typed
}

impl MenuItem {
    fn label(&self) -> String {
        match self {
            Self::Found(choice, info) => {
                let key = choice.key_variable.map(|name| format!(", saving the key in {name}"));
                format!("{} ({}){}", info.destination(), info.provider, key.unwrap_or_default())
            }
            Self::TypedKey(_, name) => format!("{name}, with a key that you paste"),
            Self::Server => {
                "Another server with OpenAI's API: llama.cpp, LM Studio, vLLM, a gateway".to_owned()
            }
            Self::NoModel => {
                "No model: only the built-in checks, such as for credentials".to_owned()
            }
            Self::Later => "Change nothing".to_owned(),
        }
    }
}
