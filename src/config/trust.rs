//! What a repository's own file may set. It arrives with a clone, so anyone may have written it.

use std::path::{Component, Path};

use super::value::{Raw, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    Always,
    Never,
    /// A switch that it may move in the safe direction alone.
    Only(bool),
    /// A folder, if that is inside its work tree.
    Inside,
    /// An amount of money, if that is no more than the user's.
    Lower,
}

impl Trust {
    /// Why a repository may not give this value, if so. `users` is the value so far, as TOML.
    pub fn refusal(self, value: &Raw, users: &str, root: Option<&Path>) -> Option<String> {
        match self {
            Self::Always => None,
            Self::Never => Some("a repository cannot set it; use your own settings".into()),
            Self::Only(safe) => (bool::parse(value) == Some(!safe))
                .then(|| format!("a repository can only set it to {safe}")),
            Self::Inside => {
                let folder = value.text()?;
                (!root.is_some_and(|root| is_inside(root, folder)))
                    .then(|| "a repository can only name a folder in its own work tree".into())
            }
            Self::Lower => match (f64::parse(value), users.parse::<f64>()) {
                (Some(asked), Ok(limit)) if asked <= limit => None,
                _ => Some(format!("a repository can only lower it, and your limit is {users}")),
            },
        }
    }

    pub fn for_manual(self) -> &'static str {
        match self {
            Self::Always => "yes",
            Self::Never => "no",
            Self::Only(true) => "only to true",
            Self::Only(false) => "only to false",
            Self::Inside => "only inside it",
            Self::Lower => "only lower",
        }
    }
}

/// The folder need not exist yet; whatever part of it does is followed through its links.
fn is_inside(root: &Path, folder: &str) -> bool {
    let stays_in_work_tree = |path: &Path, root: &Path| {
        path.strip_prefix(root).is_ok_and(|rest| {
            rest.components().all(|part| match part {
                Component::Normal(name) => !name.eq_ignore_ascii_case(".git"),
                other => other == Component::CurDir,
            })
        })
    };
    let path = root.join(folder);
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok());
    let (Some(Ok(real)), Ok(real_root)) = (existing.map(Path::canonicalize), root.canonicalize())
    else {
        return false;
    };
    !folder.starts_with('~')
        && stays_in_work_tree(&path, root)
        && stays_in_work_tree(&real, &real_root)
}
