//! Where a command runs: the repository, if any, and the settings that hold there.

use std::sync::Arc;

use crate::change::{MemorySnapshot, Snapshot};
use crate::config::{Config, Flag, REPOSITORY_FILE, Settings, SettingsSources};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::source::Repository;
use crate::store::{Store, team_file};

/// Which copy of the repository's settings, conventions and rules is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolicySource {
    UserCopy,
    /// What the change starts from, so that it cannot edit the rules that it is held to.
    Base,
}

impl PolicySource {
    /// The one decision on trust: a pull request, and whatever CI checks out, is not the user's word.
    pub(super) fn of(env: &Environment, is_pull_request: bool) -> Self {
        if is_pull_request || env.is_ci() { Self::Base } else { Self::UserCopy }
    }
}

pub struct Workspace {
    pub env: Environment,
    pub repository: Option<Repository>,
    pub config: Config,
    /// Where the repository's settings, conventions and rules come from.
    pub policy: Arc<dyn Snapshot>,
    flags: Vec<Flag>,
}

impl Workspace {
    /// With the repository's settings as they are in the user's copy.
    pub fn open(env: &Environment, flags: Vec<Flag>) -> Result<Self> {
        let workspace = Self::open_without_policy(env, flags)?;
        match workspace.repository.as_ref().map(Repository::user_copy) {
            Some(user_copy) => workspace.with_policy(user_copy),
            None => Ok(workspace),
        }
    }

    /// Without the repository's settings, for as long as it is not known which copy to trust.
    pub(super) fn open_without_policy(env: &Environment, flags: Vec<Flag>) -> Result<Self> {
        let repository = Repository::discover(env)?;
        let policy = Arc::new(MemorySnapshot::default());
        let config = whole(load(env, repository.as_ref(), &*policy, &flags))?;
        Ok(Self { env: env.clone(), repository, config, policy, flags })
    }

    /// For the hook, which must go on: the settings that can be read, and why some could not.
    pub(super) fn salvage(
        env: &Environment,
        policy: Option<Arc<dyn Snapshot>>,
    ) -> (Self, Option<Error>) {
        let repository = Repository::discover(env).ok().flatten();
        let policy = policy.or_else(|| repository.as_ref().map(Repository::user_copy));
        let policy = policy.unwrap_or_else(|| Arc::new(MemorySnapshot::default()));
        let (mut config, error) = load(env, repository.as_ref(), &*policy, &[]);
        config.settings.timeout = Some(config.settings.hook.timeout);
        (Self { env: env.clone(), repository, config, policy, flags: Vec::new() }, error)
    }

    /// For commands that need a repository but no settings.
    pub fn find_repository(env: &Environment) -> Result<Repository> {
        Repository::discover(env)?.ok_or_else(|| not_a_repository(env))
    }

    pub(super) fn with_policy(self, policy: Arc<dyn Snapshot>) -> Result<Self> {
        let config = whole(load(&self.env, self.repository.as_ref(), &*policy, &self.flags))?;
        let repository =
            self.repository.map(|it| it.with_max_file_bytes(config.settings.max_file_bytes));
        Ok(Self { config, policy, repository, ..self })
    }

    pub fn settings(&self) -> &Settings {
        &self.config.settings
    }

    /// For commands that cannot do without one.
    pub fn repository(&self) -> Result<&Repository> {
        self.repository.as_ref().ok_or_else(|| not_a_repository(&self.env))
    }

    pub fn store(&self) -> Store {
        Store::open(self.repository.as_ref(), self.settings(), &self.env)
    }
}

/// The settings that can be read, and the first reason why some cannot.
fn load(
    env: &Environment,
    repository: Option<&Repository>,
    policy: &dyn Snapshot,
    flags: &[Flag],
) -> (Config, Option<Error>) {
    let git = repository.map_or_else(|| Repository::global_settings(env), |it| Ok(it.settings()));
    let (config, error) = Config::salvage(&SettingsSources {
        env,
        repository_file: team_file(policy, REPOSITORY_FILE).as_deref(),
        checkout_file: repository
            .and_then(|it| team_file(&*it.user_copy(), REPOSITORY_FILE))
            .as_deref(),
        repository_root: repository.and_then(Repository::work_dir),
        git: git.as_deref().unwrap_or_default(),
        flags,
    });
    (config, git.err().or(error))
}

fn whole((config, error): (Config, Option<Error>)) -> Result<Config> {
    error.map_or(Ok(config), Err)
}

fn not_a_repository(env: &Environment) -> Error {
    let folder = env.current_dir().display();
    Error::new("not_a_repository", format!("{folder} is not in a git repository"))
        .hint("run it inside one, or review a diff with `git review --patch <file>`")
}
