//! `git review config`: lists every setting with its value and origin, or changes one.

use super::ui::Ui;
use crate::config::{Config, KEYS, Key, Origin, REPOSITORY_FILE, SettingEdit, SettingsFile};
use crate::environment::Environment;
use crate::error::Result;
use crate::privacy::mask_text;
use crate::report::plain;
use crate::run::Workspace;
use crate::store::user_file::{self, Damage};

/// A longer value pushes its own origin to the right, and not everyone's.
const VALUE_COLUMN: usize = 48;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Check a value and write it to your settings file
    Set {
        #[command(flatten)]
        target: Target,
        /// Its value, or the items of a list
        #[arg(required = true, value_name = "VALUE", allow_negative_numbers = true)]
        values: Vec<String>,
    },
    /// Remove a setting from your settings file
    Unset(Target),
}

#[derive(Debug, clap::Args)]
struct Target {
    /// The setting's name, such as hook.timeout
    setting: String,
    /// Change the team's file instead, .git-review.toml
    #[arg(long)]
    shared: bool,
}

pub fn run(args: &Args, env: &Environment, ui: &Ui) -> Result<u8> {
    match &args.command {
        None => list(&Workspace::open(env, Vec::new())?.config, ui)?,
        Some(Command::Set { target, values }) => set(target, values, env, ui)?,
        Some(Command::Unset(target)) => unset(target, env, ui)?,
    }
    Ok(0)
}

fn list(config: &Config, ui: &Ui) -> Result<()> {
    ui.notices(&config.notices);
    let mut text = String::new();
    for key in KEYS {
        text += &format!("{:VALUE_COLUMN$}  # {}\n", line(key, config), config.origin(key.name));
    }
    ui.print(&plain(&text))
}

fn line(key: &Key, config: &Config) -> String {
    let value = key.shown(&config.settings).unwrap_or_else(|| "(unset)".into());
    // A command may have a token in it.
    format!("{} = {}", key.name, mask_text(&value))
}

fn set(target: &Target, values: &[String], env: &Environment, ui: &Ui) -> Result<()> {
    let file = target.file(env)?;
    let words: Vec<&str> = values.iter().map(String::as_str).collect();
    let edit = SettingEdit::set(&target.setting, &words, &file, env)?;
    save(std::slice::from_ref(&edit), &file, ui)?;
    ui.print(&plain(&format!("Set {} in {}\n", target.setting, file.path.display())))?;

    let key = edit.key()?;
    if let Some(config) = settings_now(env, ui) {
        let is_in_force = match config.origin(key.name) {
            Origin::UserFile { .. } => !target.shared,
            Origin::RepositoryFile { .. } => target.shared,
            _ => false,
        };
        if !is_in_force {
            ui.warn(&format!("here {}, from {}", line(key, &config), config.origin(key.name)));
        }
    }
    if target.shared {
        ui.hint(&format!("commit {REPOSITORY_FILE} to share this with the team"));
    }
    Ok(())
}

fn unset(target: &Target, env: &Environment, ui: &Ui) -> Result<()> {
    let (file, edit) = (target.file(env)?, SettingEdit::unset(&target.setting));
    let (name, path) = (&target.setting, file.path.display());
    if save(std::slice::from_ref(&edit), &file, ui)? {
        ui.print(&plain(&format!("Removed {name} from {path}\n")))?;
    } else {
        edit.key()?;
        ui.print(&plain(&format!("{name} is not set in {path}\n")))?;
    }
    if let (Some(config), Ok(key)) = (settings_now(env, ui), edit.key()) {
        ui.status(&format!("Now {} ({})", line(key, &config), config.origin(key.name)));
    }
    Ok(())
}

/// Writes all the edits or none, and tells whether the file has changed.
pub fn save(edits: &[SettingEdit], file: &SettingsFile, ui: &Ui) -> Result<bool> {
    if edits.iter().any(SettingEdit::writes_credential) {
        file.make_private()?;
    }
    let (mut has_changed, mut commented_out) = (false, Vec::new());
    user_file::edit(&file.path, |original| {
        let mut text = original.to_owned();
        for edit in edits {
            let edited = edit.apply(&text).map_err(|error| {
                let offset = error.span().map_or(0, |span| span.start);
                let problem = format!("not valid TOML: {}", error.message());
                Damage::at_byte(text.replace("\r\n", "\n").as_bytes(), offset, problem)
            })?;
            commented_out.extend(edited.commented_out);
            text = edited.text;
        }
        has_changed = text != original;
        Ok(text)
    })?;
    if !commented_out.is_empty() {
        let names = commented_out.join(", ");
        ui.warn(&format!("the file's settings for the earlier model are now comments: {names}"));
    }
    Ok(has_changed)
}

/// A fault in some other setting is only a warning, so that faults can be mended one by one.
fn settings_now(env: &Environment, ui: &Ui) -> Option<Config> {
    match Workspace::open(env, Vec::new()) {
        Ok(workspace) => {
            ui.notices(&workspace.config.notices);
            Some(workspace.config)
        }
        Err(error) => {
            ui.warn(&error.message);
            None
        }
    }
}

impl Target {
    fn file(&self, env: &Environment) -> Result<SettingsFile> {
        if self.shared {
            SettingsFile::of_repository(Workspace::find_repository(env)?.work_dir())
        } else {
            SettingsFile::of_user(env)
        }
    }
}
