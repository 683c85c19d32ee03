//! Finds and opens the repository, and answers questions about its settings.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use gix::bstr::ByteSlice;

use super::objects::{LARGE_FILE_BYTES, MAX_OBJECT_BYTES};
use super::program::GitProgram;
use super::refs::{Refs, StoredRefs};
use super::unreadable;
use super::work_tree::{DiskFiles, Status};
use crate::config::GitSetting;
use crate::environment::Environment;
use crate::error::Result;

#[derive(Clone)]
pub struct Repository {
    shared: Arc<Shared>,
    program: GitProgram,
    /// A larger file is never loaded.
    pub(super) max_loaded_bytes: u64,
}

struct Shared {
    git: gix::ThreadSafeRepository,
    /// A gix handle serves one thread at a time. Lending them out keeps their caches warm.
    idle: Mutex<Vec<gix::Repository>>,
    common_dir: PathBuf,
    /// `None` for reftable, which only the `git` program can read.
    stored_refs: Option<StoredRefs>,
    status: OnceLock<Result<Status>>,
    disk_files: DiskFiles,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    pub name: String,
    pub url: String,
}

impl Remote {
    /// The host in lower case and the path, from a URL in any form that git takes. A path on disk
    /// has neither.
    pub fn host_and_path(&self) -> Option<(String, String)> {
        let url = gix::url::parse(self.url.as_bytes().as_bstr()).ok()?;
        Some((url.host()?.to_ascii_lowercase(), url.path.to_string()))
    }
}

impl Repository {
    /// The repository around the current folder, or `None` outside one.
    pub fn discover(env: &Environment) -> Result<Option<Self>> {
        // Git gives `GIT_DIR=.` to a hook when it runs inside `.git`, and gix misreads that.
        if env.var("GIT_DIR").is_some_and(|dir| Path::new(dir) == Path::new(".")) {
            let options = open_options(gix::open::Options::default(), env).open_path_as_is(true);
            let git = gix::ThreadSafeRepository::open_opts(env.current_dir(), options);
            return Self::open(git.map_err(unreadable)?, env).map(Some);
        }
        let search = gix::discover::upwards::Options {
            match_ceiling_dir_or_error: false,
            ..Default::default()
        };
        let found = gix::ThreadSafeRepository::discover_with_environment_overrides_opts(
            env.current_dir(),
            search,
            |options, _| open_options(options, env),
        );
        match found {
            Ok(git) => Self::open(git, env).map(Some),
            Err(error) if error.downcast_any_ref::<gix::discover::upwards::Error>().is_some() => {
                Ok(None)
            }
            Err(error) => Err(unreadable(error)),
        }
    }

    /// The same repository as a push sees it: git sends the original objects, whatever
    /// `git replace` shows in their place.
    pub fn without_replacements(&self) -> Self {
        let program = GitProgram { ignores_replacements: true, ..self.program.clone() };
        Self { program, ..self.clone() }
    }

    /// The same repository, on which no `git` program runs past `deadline`.
    pub fn with_deadline(&self, deadline: Instant) -> Self {
        Self {
            program: GitProgram { deadline: Some(deadline), ..self.program.clone() },
            ..self.clone()
        }
    }

    /// The same repository, which loads files of at least this size.
    pub fn with_max_file_bytes(&self, bytes: usize) -> Self {
        let max_loaded_bytes = (bytes as u64).clamp(LARGE_FILE_BYTES, MAX_OBJECT_BYTES);
        Self { max_loaded_bytes, ..self.clone() }
    }

    fn open(git: gix::ThreadSafeRepository, env: &Environment) -> Result<Self> {
        let local = git.to_thread_local();
        let real = |path: &Path| path.canonicalize().map_err(unreadable);
        let program = GitProgram {
            env: Arc::new(env.clone()),
            git_dir: real(local.git_dir())?,
            work_dir: local.workdir().map(real).transpose()?,
            ignores_replacements: false,
            deadline: None,
        };
        let storage = local.config_snapshot().string("extensions.refStorage");
        let shared = Shared {
            stored_refs: storage.is_none_or(|it| it == "files").then(|| StoredRefs(git.clone())),
            git,
            common_dir: real(local.common_dir())?,
            idle: Mutex::new(vec![local]),
            status: OnceLock::new(),
            disk_files: DiskFiles::default(),
        };
        Ok(Self { shared: Arc::new(shared), program, max_loaded_bytes: LARGE_FILE_BYTES })
    }

    /// The top of the work tree, or `None` in a bare repository.
    pub fn work_dir(&self) -> Option<&Path> {
        self.program.work_dir.as_deref()
    }

    /// This worktree's own git folder.
    pub fn git_dir(&self) -> &Path {
        &self.program.git_dir
    }

    /// The git folder that all linked worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.shared.common_dir
    }

    /// The short name of the branch that is checked out.
    pub fn branch(&self) -> Option<String> {
        self.refs().head().ok()?.branch
    }

    /// Every `review.*` value in git's configuration, weakest first.
    pub fn settings(&self) -> Vec<GitSetting> {
        self.with(|git| {
            let config = git.config_snapshot();
            let sections = config.plumbing().sections_by_name("review").into_iter().flatten();
            sections.flat_map(settings_in).collect()
        })
    }

    pub fn config_value(&self, key: &str) -> Option<String> {
        self.with(|git| git.config_snapshot().string(key).map(|value| value.to_string()))
    }

    /// Every value of a key that may have several.
    pub(super) fn config_values(&self, key: &str) -> Vec<String> {
        self.with(|git| {
            let config = git.config_snapshot();
            config.plumbing().strings(key).iter().flatten().map(ToString::to_string).collect()
        })
    }

    /// The folder in which git looks for hooks. It need not exist.
    pub fn hooks_dir(&self) -> Result<PathBuf> {
        let named = self.with(|git| git.config_snapshot().trusted_path("core.hooksPath"));
        Ok(match named.map_err(unreadable)? {
            Some(path) => self.work_dir().unwrap_or(self.common_dir()).join(path),
            None => self.common_dir().join("hooks"),
        })
    }

    /// With the URL that each fetches from, before `insteadOf` rewrites it.
    pub fn remotes(&self) -> Vec<Remote> {
        let names = self.with(gix::Repository::remote_names);
        let remote = |name: String| {
            Some(Remote {
                url: self.config_values(&format!("remote.{name}.url")).into_iter().next()?,
                name,
            })
        };
        names.iter().map(ToString::to_string).filter_map(remote).collect()
    }

    /// Fetches the objects that `refs` reach. The work tree, branches and `FETCH_HEAD` stay as they are.
    pub fn fetch(&self, remote: &str, refs: &[String]) -> Result<()> {
        self.program().fetch(remote, refs)
    }

    pub(super) fn with<T>(&self, work: impl FnOnce(&gix::Repository) -> T) -> T {
        let idle = || self.shared.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let lent = idle().pop();
        let mut git = lent.unwrap_or_else(|| self.shared.git.to_thread_local());
        git.objects.ignore_replacements = self.program.ignores_replacements;
        let result = work(&git);
        idle().push(git);
        result
    }

    pub(super) fn env(&self) -> &Environment {
        &self.program.env
    }

    pub(super) fn program(&self) -> &GitProgram {
        &self.program
    }

    pub(super) fn refs(&self) -> &dyn Refs {
        match &self.shared.stored_refs {
            Some(stored) => stored,
            None => &self.program,
        }
    }

    pub(super) fn disk_files(&self) -> &DiskFiles {
        &self.shared.disk_files
    }

    /// The uncommitted work, as it was when first asked for.
    pub(super) fn status(&self) -> Result<&Status> {
        // Not `get_or_init`: a pool thread that waited here could be one that the work needs.
        let status = self.shared.status.get().unwrap_or_else(|| {
            let status = Status::read(self);
            self.shared.status.get_or_init(|| status)
        });
        status.as_ref().map_err(Clone::clone)
    }
}

fn open_options(options: gix::open::Options, env: &Environment) -> gix::open::Options {
    // Git passes `-c key=value` down in this variable, which gix does not read.
    let from_command_line = env.var("GIT_CONFIG_PARAMETERS").and_then(shlex::split);
    let mut permissions = gix::open::Permissions::all();
    let homes = ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"];
    let has_home = homes.iter().any(|name| env.var(name).is_some());
    permissions.config.user = has_home;
    permissions.config.git = has_home;
    permissions.config.system = !env.is_on("GIT_CONFIG_NOSYSTEM");
    options
        .permissions(permissions)
        // As git does: another user's repository could name commands in its configuration.
        .bail_if_untrusted(true)
        .cli_overrides(from_command_line.unwrap_or_default())
        .config_overrides([
            // Nothing is written, so mixed line endings cannot be lost.
            "core.safecrlf=false",
            // Each thread has such a cache, and a larger one does not speed up a search.
            "core.deltaBaseCacheLimit=8m",
            "gitoxide.objects.cacheLimit=0",
            &format!("gitoxide.objects.allocLimit={MAX_OBJECT_BYTES}"),
        ])
}

fn settings_in(section: gix::config::file::SectionRef<'_>) -> Vec<GitSetting> {
    let prefix = match section.header().subsection_name() {
        Some(subsection) => format!("review.{subsection}"),
        None => "review".to_owned(),
    };
    let origin = match &section.meta().path {
        Some(path) => path.display().to_string(),
        None => "git -c".to_owned(),
    };
    let mut seen = std::collections::BTreeMap::new();
    let setting = |name: String| {
        // A list repeats its name, once for each value.
        let name = name.to_ascii_lowercase();
        let nth = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0);
        // A name with no `=` after it is git's short way to say true.
        let value = match section.value_implicit(&name)? {
            Some(last) => section.values(&name).into_iter().nth(nth).unwrap_or(last),
            None => "true".into(),
        };
        Some(GitSetting {
            key: format!("{prefix}.{name}"),
            value: value.to_str_lossy().into_owned(),
            origin: origin.clone(),
        })
    };
    section.value_names().filter_map(setting).collect()
}
