//! What is being pushed, as git or a hook manager tells it.

use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::source::RefUpdate;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Push {
    /// A name or a URL. Empty if nobody said.
    pub remote: String,
    pub updates: Vec<RefUpdate>,
}

impl Push {
    /// From the remote that the hook was given and its standard input, a line for each ref.
    pub fn from_git(remote: Option<&str>, input: &str) -> Result<Self> {
        let lines = input.lines().map(str::trim).filter(|line| !line.is_empty());
        let updates = lines.map(|line| update(line).ok_or_else(|| malformed(line)));
        Ok(Self {
            remote: remote.unwrap_or_default().into(),
            updates: updates.collect::<Result<_>>()?,
        })
    }

    /// pre-commit and prek keep git's input to themselves, and describe one ref in variables.
    pub fn from_pre_commit(env: &Environment) -> Option<Self> {
        let var = |name: &str| env.var(&format!("PRE_COMMIT_{name}"));
        // There are no ids when a root commit is pushed.
        let local_id = var("TO_REF").or(var("LOCAL_BRANCH"))?;
        let local_ref = var("LOCAL_BRANCH").unwrap_or(local_id);
        let update = RefUpdate {
            local_ref: local_ref.into(),
            local_id: local_id.into(),
            remote_ref: var("REMOTE_BRANCH").unwrap_or(local_ref).into(),
            remote_id: var("FROM_REF").unwrap_or_default().into(),
        };
        let remote = var("REMOTE_URL").or(var("REMOTE_NAME")).unwrap_or_default();
        Some(Self { remote: remote.into(), updates: vec![update] })
    }
}

/// Read from the right, as the local ref is what was typed and may hold spaces: `main@{1 day ago}`.
fn update(line: &str) -> Option<RefUpdate> {
    let is_id =
        |id: &&str| matches!(id.len(), 40 | 64) && id.bytes().all(|c| c.is_ascii_hexdigit());
    let mut fields = line.rsplitn(4, ' ');
    Some(RefUpdate {
        remote_id: fields.next().filter(is_id)?.into(),
        remote_ref: fields.next()?.into(),
        local_id: fields.next().filter(is_id)?.into(),
        local_ref: fields.next()?.into(),
    })
}

fn malformed(line: &str) -> Error {
    let start: String = line.chars().take(80).collect();
    Error::new("hook_input", format!("the hook's input is not git's list of refs: `{start}`"))
        .hint("pass the hook's own arguments and standard input on to `git review hook run`")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn reads_back_what_git_writes(
            local_ref in "[!-~]([ -~]{0,20}[!-~])?",
            local_id in "[0-9a-f]{40}|[0-9a-f]{64}",
            remote_ref in "refs/[!-~é]{1,20}",
            remote_id in "[0-9a-f]{40}|0{64}",
            ending in "|\n|\r\n|\n\n",
        ) {
            let input = format!("{local_ref} {local_id} {remote_ref} {remote_id}{ending}");
            let updates = Push::from_git(Some("origin"), &input).unwrap().updates;
            prop_assert_eq!(updates, [RefUpdate { local_ref, local_id, remote_ref, remote_id }]);
        }
    }

    #[test]
    fn a_line_that_was_cut_off_is_an_error() {
        let line = format!("refs/heads/a {0} refs/heads/a {0}", "1".repeat(40));
        for end in 1..line.len() {
            assert_eq!(Push::from_git(None, &line[..end]).unwrap_err().code, "hook_input");
        }
    }
}
