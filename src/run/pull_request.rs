//! `--pr` and `--post`: from a number or a URL to a change, and from its report back to the forge.

use crate::change::{Change, PullRequestLink, ScopeKind};
use crate::config::PostSettings;
use crate::environment::Environment;
use crate::error::{Error, Notice, Result};
use crate::forge::{self, Address, Discussion, Draft, Forge, Published, Say};
use crate::privacy::{MaskedChange, mask_text};
use crate::report::{Report, inert};
use crate::source::{Repository, Selection, Target};
use crate::store::Dismissal;

/// A pull request whose commits are in the repository.
pub struct PullRequest {
    address: Address,
    forge: Box<dyn Forge>,
    details: forge::PullRequestDetails,
    discussion: Discussion,
}

impl PullRequest {
    /// `target` is what the user gave to `--pr`.
    pub fn open(
        target: &str,
        repository: &Repository,
        env: &Environment,
        say: Say,
    ) -> Result<Self> {
        let address = Address::find(target, &repository.remotes(), env)?;
        let forge = forge::connect(&address, env, say)?;
        let unreadable = |error: Error| Error {
            message: format!("cannot read {}: {}", address.url(), error.message),
            ..error
        };
        let details = forge.pull_request().map_err(unreadable)?;
        fetch(repository, &address, &details)?;
        let discussion = forge.discussion().unwrap_or_else(|error| {
            let message = format!("the comments on {} were not read: {error}", address.name());
            Discussion::unread(Notice::new("pr_comments", message))
        });
        Ok(Self { address, forge, details, discussion })
    }

    /// The change, with its base's settings and rules and what was said about it.
    pub fn change(&self, repository: &Repository) -> Result<Change> {
        let details = &self.details;
        let target = Target::Range { base: details.base.clone(), head: details.head.clone() };
        let mut resolved = repository.resolve(&Selection {
            target,
            policy_from_base: true,
            ..Selection::default()
        })?;
        let scope = &mut resolved.scope;
        scope.kind = ScopeKind::Pr;
        let branches = format!("{} into {}", details.head_branch, details.base_branch);
        scope.label = format!("{} ({})", self.address.name(), mask_text(&branches));
        // Forks reuse branch names, and a URL is the name of no local branch.
        scope.branch = Some(self.address.url());
        scope.pull_request = Some(PullRequestLink {
            number: self.address.number,
            title: inert::one_line(&mask_text(&details.title)),
            url: self.address.url(),
        });
        let mut change = repository.load(&resolved)?;
        change.description =
            Some(forge::intent(&*self.forge, &self.address, details, &self.discussion));
        change.notices.extend_from_slice(&self.discussion.notices);
        Ok(change)
    }

    pub fn dismissals(&self) -> Vec<Dismissal> {
        self.discussion.dismissals()
    }

    pub fn post(
        &self,
        report: &Report,
        change: &MaskedChange,
        settings: &PostSettings,
    ) -> Result<Published> {
        let draft = Draft { report, change, may_approve: settings.approve };
        let published = self.forge.publish(&self.details, &draft);
        published.map_err(|error| Error {
            message: format!("the review was not posted: {}", error.message),
            ..error
        })
    }
}

/// Commits are checked by their ids, so it does not matter which source supplies them.
fn fetch(
    repository: &Repository,
    address: &Address,
    details: &forge::PullRequestDetails,
) -> Result<()> {
    let is_id =
        |id: &str| matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    if !is_id(&details.head) || !is_id(&details.base) {
        let message = format!("the server did not name the commits of {}", address.name());
        return Err(Error::new("pr_commits", message)
            .hint("if it was opened just now, try again in a moment"));
    }
    // A colon would make the name a refspec that writes to a local branch.
    let base_ref = format!("refs/heads/{}", details.base_branch.replace([':', '*'], ""));
    let mut first_error = None;
    for (id, reference) in [(&details.head, &details.head_ref), (&details.base, &base_ref)] {
        let sources = address.sources(&repository.remotes());
        // The ref may have moved or gone since the server answered, so the id is tried too.
        let mut attempts = sources.iter().flat_map(|source| [(source, reference), (source, id)]);
        while !repository.has_commit(id) {
            let Some((source, wanted)) = attempts.next() else {
                let cause =
                    first_error.map(|error: Error| format!(": {error}")).unwrap_or_default();
                return Err(Error::new(
                    "pr_fetch",
                    format!("cannot fetch {}{cause}", address.name()),
                )
                .hint(format!(
                    "run this in a clone of {} that `git fetch` works in",
                    address.project
                )));
            };
            first_error =
                first_error.or(repository.fetch(source, std::slice::from_ref(wanted)).err());
        }
    }
    Ok(())
}
