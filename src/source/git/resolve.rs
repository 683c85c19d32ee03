//! Decides which change the command line means.

use gix::ObjectId;

use super::Repository;
use super::arguments::{range, single};
use super::base::{Base, Bases, no_merge_base};
use super::delta::{Delta, path_text};
use super::history::{abbreviated, too_shallow};
use super::pathspec::Pathspecs;
use super::refs::Head;
use super::resolved::{LocalWork, Resolved};
use crate::change::ScopeKind;
use crate::error::{Error, Result};
use crate::phrase::count;

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub target: Target,
    /// An optional revision, then paths.
    pub arguments: Vec<String>,
    /// What came after `--`.
    pub paths: Vec<String>,
    /// There was a `--`, even with nothing after it, so no argument before it is a path.
    pub is_separated: bool,
    pub base_flag: Option<String>,
    pub base_setting: Option<String>,
    /// So that a change cannot edit the rules that it is held to.
    pub policy_from_base: bool,
    /// Forgotten files that the user agreed to add.
    pub include_untracked: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Default,
    Quick,
    Staged,
    Uncommitted,
    Worktree,
    /// What `head` adds since its merge base with `base`.
    Range {
        base: String,
        head: String,
    },
}

impl Repository {
    /// Finds the change and its files, without reading those that git has stored.
    pub fn resolve(&self, selection: &Selection) -> Result<Resolved> {
        let arguments = self.arguments(selection)?;
        let mut resolver = Resolver {
            repository: self,
            head: self.refs().head()?,
            bases: Bases::new(self, selection.base_setting.as_deref())?,
            specs: Pathspecs::new(self, &arguments.paths)?,
        };
        let mut change = resolver.change(selection, arguments.revision)?;
        if !resolver.specs.is_empty() {
            let is_named = arguments.revision.is_some_and(|it| !resolver.is_base_name(it));
            let from_disk = !is_named
                && !matches!(selection.target, Target::Staged | Target::Range { .. })
                && self.work_dir().is_some();
            self.narrow(&mut change, resolver.specs, from_disk)?;
            change.paths = arguments.paths.into_iter().map(str::to_owned).collect();
        }
        if !selection.include_untracked.is_empty() {
            let mut agreed = self.status()?.untracked.clone();
            agreed.retain(|path| selection.include_untracked.contains(&path_text(path)));
            change.extend(self.additions(&agreed)?);
            change.scope.label += &format!(", with {}", count(agreed.len(), "untracked file"));
        }
        if selection.policy_from_base {
            change.policy_from_base(self);
        }
        Ok(change)
    }
}

struct Resolver<'a> {
    repository: &'a Repository,
    head: Head,
    bases: Bases<'a>,
    specs: Pathspecs,
}

/// The newer end of a change.
struct Tip {
    name: String,
    commit: ObjectId,
    branch: Option<String>,
}

impl Resolver<'_> {
    fn change(&mut self, selection: &Selection, mut revision: Option<&str>) -> Result<Resolved> {
        let mut base = selection.base_flag.as_deref();
        if base.is_none() {
            base = revision.take_if(|name| self.is_base_name(name));
        }
        let base = base.map(|name| self.base(name)).transpose()?;
        let is_on_disk =
            matches!(selection.target, Target::Staged | Target::Uncommitted | Target::Worktree);
        if is_on_disk && self.repository.work_dir().is_none() {
            return Err(Error::new("bare_repository", "a bare repository has no uncommitted work")
                .hint("name a range, such as `git review main..topic`"));
        }
        match (&selection.target, revision, base) {
            (Target::Default | Target::Quick, Some(revision), base) => self.named(revision, base),
            (Target::Default | Target::Quick, None, Some(base)) => {
                self.branch(&base, self.tip("HEAD")?)
            }
            (Target::Default, None, None) => self.unnamed(),
            (Target::Quick, None, None) => self.quick(),
            (Target::Staged, None, None) => self.staged(),
            (Target::Uncommitted, None, None) => self.uncommitted(),
            (Target::Worktree, None, base) => self.worktree(base),
            (Target::Range { base, head }, None, None) => self.range(base, head),
            (_, revision, base) => {
                let extra =
                    revision.map(str::to_owned).or(base.map(|base| base.name)).unwrap_or_default();
                Err(Error::new("usage", format!("`{extra}` cannot be combined with a flag that also says what to review"))
                    .hint("leave one out; for a branch and its uncommitted work, use `--worktree --base <revision>`"))
            }
        }
    }

    fn named(&self, revision: &str, base: Option<Base>) -> Result<Resolved> {
        match (range(revision), base) {
            (Some(_), Some(_)) => Err(Error::new(
                "usage",
                format!("`--base` cannot be used with the range `{revision}`"),
            )
            .hint("leave out `--base`: the start of the range is the base")),
            (Some((base, head)), None) => self.range(base, head),
            (None, Some(base)) => self.branch(&base, self.tip(revision)?),
            (None, None) if self.bases.branch_named(revision).is_none() => {
                self.commit(self.tip(single(revision))?, "commit")
            }
            (None, None) => {
                let tip = self.tip(revision)?;
                let base =
                    self.bases.choose(tip.commit, tip.branch.as_deref())?.ok_or_else(|| {
                        Error::new("no_base", format!("found no base branch for `{revision}`"))
                            .hint(format!("name one: `git review --base <revision> {revision}`"))
                    })?;
                self.branch(&base, tip)
            }
        }
    }

    /// The branch's own commits, else the newest work that there is.
    fn unnamed(&mut self) -> Result<Resolved> {
        if let Some(branch) = self.own_branch()?.filter(|branch| !branch.commits.is_empty()) {
            return Ok(branch);
        }
        if self.repository.work_dir().is_some() {
            let staged = self.staged()?;
            if self.specs.match_any(&staged.deltas) {
                return Ok(staged);
            }
            let edits = self.edits()?;
            if self.specs.match_any(&edits.deltas) {
                return Ok(edits);
            }
        }
        match self.unpushed()? {
            Some(unpushed) => Ok(unpushed),
            None => self.last_commit(),
        }
    }

    fn quick(&self) -> Result<Resolved> {
        let edits = self.edits()?;
        if edits.deltas.is_empty() && self.specs.is_empty() {
            self.last_commit()
        } else {
            Ok(edits)
        }
    }

    fn own_branch(&self) -> Result<Option<Resolved>> {
        let Some(commit) = self.head.commit else { return Ok(None) };
        let base = self.bases.choose(commit, self.head.branch.as_deref())?;
        base.map(|base| self.branch(&base, self.tip("HEAD")?)).transpose()
    }

    fn branch(&self, base: &Base, tip: Tip) -> Result<Resolved> {
        self.since(ScopeKind::Branch, format!("{} against {}", tip.name, base.name), base, tip)
    }

    fn range(&self, base: &str, head: &str) -> Result<Resolved> {
        self.since(ScopeKind::Range, format!("{base}..{head}"), &self.base(base)?, self.tip(head)?)
    }

    fn since(&self, kind: ScopeKind, label: String, base: &Base, tip: Tip) -> Result<Resolved> {
        let forks = match base.commits[..] {
            [only] => self.repository.merge_bases(tip.commit, only)?,
            _ => self.repository.forks(tip.commit, &base.commits)?,
        };
        let commits = self.repository.new_commits(&[tip.commit], &forks)?.commits;
        let label = format!("{label} ({})", count(commits.len(), "commit"));
        let (fork, notice) = (self.repository.joined(&forks))
            .ok_or_else(|| no_merge_base(self.repository, &base.name, &tip.name))?;
        let change = self.up_to(kind, label, Some(fork), tip)?;
        Ok(Resolved { commits, notices: notice.into_iter().collect(), ..change })
    }

    /// `None` also when nothing was ever pushed, as that would be the whole history.
    fn unpushed(&self) -> Result<Option<Resolved>> {
        let published = self.bases.published();
        let commit = match self.head.commit {
            Some(commit) if !published.is_empty() => commit,
            _ => return Ok(None),
        };
        let new = self.repository.new_commits(&[commit], &published)?;
        let Some((fork, notice)) =
            self.repository.joined(&self.repository.latest_of(&new.boundary)?)
        else {
            return Ok(None);
        };
        let tip = self.tip("HEAD")?;
        let label = format!("{} on {}", count(new.commits.len(), "unpushed commit"), tip.name);
        let change = self.up_to(ScopeKind::Branch, label, Some(fork), tip)?;
        Ok(Some(Resolved { commits: new.commits, notices: notice.into_iter().collect(), ..change }))
    }

    fn last_commit(&self) -> Result<Resolved> {
        match self.head.commit {
            Some(commit)
                if self.specs.is_empty() || !self.repository.commit(commit)?.is_cut_off =>
            {
                self.commit(self.tip("HEAD")?, "the last commit,")
            }
            // Named files can be reviewed whole without any history.
            _ => self.edits(),
        }
    }

    /// One commit against its first parent.
    fn commit(&self, tip: Tip, noun: &str) -> Result<Resolved> {
        let (commit, name) = (self.repository.commit(tip.commit)?, abbreviated(tip.commit));
        if commit.is_cut_off {
            return Err(too_shallow(&format!("the parent of commit {name} has not been fetched")));
        }
        let change = self.up_to(
            ScopeKind::Commit,
            format!("{noun} {name}"),
            commit.parents.first().copied(),
            tip,
        )?;
        Ok(Resolved { commits: vec![commit.id], ..change })
    }

    fn up_to(
        &self,
        kind: ScopeKind,
        label: String,
        base: Option<ObjectId>,
        tip: Tip,
    ) -> Result<Resolved> {
        let mut change = self.repository.between(kind, label, base, Some(tip.commit))?;
        if Some(tip.commit) == self.head.commit && tip.branch == self.head.branch {
            change.local_work = LocalWork::Head;
        }
        change.scope.branch = tip.branch;
        Ok(change)
    }

    fn staged(&self) -> Result<Resolved> {
        let change =
            self.on_head(ScopeKind::Staged, "staged changes", self.repository.staged()?)?;
        Ok(Resolved { local_work: LocalWork::Index, ..change })
    }

    /// Tracked files only: an untracked one is sent to a model only when the user asks.
    fn edits(&self) -> Result<Resolved> {
        self.on_head(
            ScopeKind::Uncommitted,
            "uncommitted edits",
            self.repository.status()?.edits.clone(),
        )
    }

    fn uncommitted(&self) -> Result<Resolved> {
        self.on_head(ScopeKind::Uncommitted, "uncommitted work", self.all_work()?)
    }

    fn worktree(&self, base: Option<Base>) -> Result<Resolved> {
        let committed = match base {
            Some(base) => Some(self.branch(&base, self.tip("HEAD")?)?),
            None => {
                self.own_branch()?.map_or_else(|| self.unpushed(), |branch| Ok(Some(branch)))?
            }
        };
        let Some(mut change) = committed else {
            return self.on_head(ScopeKind::Worktree, "uncommitted work", self.all_work()?);
        };
        change.extend(self.all_work()?);
        change.scope.kind = ScopeKind::Worktree;
        change.scope.label += " and uncommitted work";
        change.scope.head = None;
        Ok(Resolved { local_work: LocalWork::WorkTree, ..change })
    }

    fn all_work(&self) -> Result<Vec<Delta>> {
        let status = self.repository.status()?;
        Ok([status.edits.clone(), self.repository.additions(&status.untracked)?].concat())
    }

    fn on_head(&self, kind: ScopeKind, what: &str, work: Vec<Delta>) -> Result<Resolved> {
        let Head { branch, commit } = self.head.clone();
        let label = branch.as_ref().map_or(what.to_owned(), |branch| format!("{what} on {branch}"));
        let mut change = self.repository.between(kind, label, commit, commit)?;
        change.extend(work);
        change.scope.head = None;
        change.scope.branch = branch;
        Ok(Resolved { local_work: LocalWork::WorkTree, ..change })
    }

    fn is_base_name(&self, revision: &str) -> bool {
        self.bases.branch_named(revision).is_some_and(|branch| self.bases.is_base(branch))
    }

    fn base(&self, revision: &str) -> Result<Base> {
        Ok(Base::new(revision, self.commit_named(revision)?))
    }

    fn tip(&self, revision: &str) -> Result<Tip> {
        let commit = self.commit_named(revision)?;
        let named = self.bases.branch_named(revision);
        let branch = match named {
            Some(branch) => Some(branch.local_name().unwrap_or(branch.name()).to_owned()),
            None if Some(commit) == self.head.commit => self.head.branch.clone(),
            None => None,
        };
        let name = match &branch {
            Some(branch) if revision == "HEAD" => branch.clone(),
            _ => revision.to_owned(),
        };
        Ok(Tip { name, commit, branch })
    }

    fn commit_named(&self, revision: &str) -> Result<ObjectId> {
        self.repository.commit_named(revision).ok_or_else(|| {
            if self.head.commit.is_none() && revision.starts_with("HEAD") {
                return Error::new("unknown_revision", "this branch has no commit yet")
                    .hint("run `git review --uncommitted`");
            }
            let problem =
                format!("`{revision}` is not a branch, commit or file in this repository");
            let is_relative = revision.contains(['~', '^', '{', ':']);
            let is_id = revision.len() >= 7 && revision.chars().all(|it| it.is_ascii_hexdigit());
            if !is_relative && !is_id {
                Error::new("unknown_revision", problem).hint(self.bases.fetch_hint(revision))
            } else if self.repository.is_shallow() {
                too_shallow(&problem)
            } else {
                Error::new("unknown_revision", problem).hint("`git log --oneline` lists commits")
            }
        })
    }
}
