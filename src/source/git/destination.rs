//! Tells which remote-tracking branches speak for the place that a push goes to.

use std::path::PathBuf;

use gix::bstr::ByteSlice;
use gix::url::Scheme;

use super::Repository;

impl Repository {
    /// Tells whether a remote-tracking branch, such as `origin/main`, was fetched from
    /// `destination`: a URL, or a remote's name for all its push URLs. Where a hook manager passed
    /// neither on, any may be.
    pub(super) fn tracks(&self, destination: &str) -> impl Fn(&str) -> bool {
        let urls = |key| self.config_values(&format!("remote.{destination}.{key}"));
        let configured = [urls("pushurl"), urls("url")].into_iter().find(|urls| !urls.is_empty());
        let targets = configured.unwrap_or_else(|| vec![destination.to_owned()]);
        let is_destination = |url: &str| {
            let spellings = [url.to_owned(), self.rewritten(url)];
            targets.iter().all(|target| spellings.iter().any(|url| self.is_same(url, target)))
        };
        let remotes: Vec<_> =
            self.remotes().into_iter().map(|it| (it.name + "/", is_destination(&it.url))).collect();
        move |branch| {
            let owners = remotes.iter().filter(|(prefix, _)| branch.starts_with(prefix));
            let owner = owners.max_by_key(|(prefix, _)| prefix.len());
            destination.is_empty() || owner.is_some_and(|&(_, is_destination)| is_destination)
        }
    }

    /// After the longest `url.<base>.insteadOf` that applies.
    fn rewritten(&self, url: &str) -> String {
        let bases: Vec<String> = self.with(|git| {
            let config = git.config_snapshot();
            let sections = config.plumbing().sections_by_name("url").into_iter().flatten();
            sections.filter_map(|it| Some(it.header().subsection_name()?.to_string())).collect()
        });
        let matching = bases.iter().flat_map(|base| {
            let prefixes = self.config_values(&format!("url.{base}.insteadOf"));
            prefixes.into_iter().filter_map(move |it| Some((base, url.strip_prefix(&it)?)))
        });
        let longest = matching.min_by_key(|(_, rest)| rest.len());
        longest.map_or_else(|| url.to_owned(), |(base, rest)| format!("{base}{rest}"))
    }

    fn is_same(&self, one: &str, other: &str) -> bool {
        let parse = |url: &str| gix::url::parse(url.as_bytes().as_bstr()).ok();
        one == other
            || parse(one).zip(parse(other)).is_some_and(|(one, other)| {
                match (self.folder(&one), self.folder(&other)) {
                    (None, None) => is_same_hosted(&one, &other),
                    (one, other) => one == other,
                }
            })
    }

    fn folder(&self, url: &gix::Url) -> Option<PathBuf> {
        if url.scheme != Scheme::File {
            return None;
        }
        let path = url.path.to_path().ok()?;
        let path = self.work_dir().unwrap_or(self.common_dir()).join(path);
        Some(path.canonicalize().unwrap_or(path))
    }
}

/// One repository has an HTTPS and an SSH address, each with a port and a user of its own.
fn is_same_hosted(one: &gix::Url, other: &gix::Url) -> bool {
    let is_same_port =
        one.scheme != other.scheme || one.port_or_default() == other.port_or_default();
    is_same_port && hosted_name(one).is_some_and(|name| Some(name) == hosted_name(other))
}

/// The host and the path, less what the big hosts add for one protocol only.
fn hosted_name(url: &gix::Url) -> Option<(String, String)> {
    let host = url.host()?.to_ascii_lowercase();
    let host =
        ["ssh.", "altssh.", "www."].iter().find_map(|it| host.strip_prefix(it)).unwrap_or(&host);
    let path = url.path.to_str().ok()?.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);
    // Azure Repos and Bitbucket Data Center.
    let route = if url.scheme == Scheme::Ssh { "v3/" } else { "scm/" };
    Some((host.to_owned(), path.strip_prefix(route).unwrap_or(path).replace("/_git/", "/")))
}
