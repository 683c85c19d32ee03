//! Which pull request `--pr` means.

use super::server::{ForgeKind, Server, split_url};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::source::Remote;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub(super) server: Server,
    /// `owner/name`, or on GitLab a deeper path.
    pub project: String,
    pub number: u64,
}

/// Where a project is: the root of a server's pages, and the path below it.
#[derive(PartialEq)]
struct ProjectLocation {
    web: String,
    project: String,
}

impl Address {
    /// Reads a URL, or a number in the project that the job or the remotes point to.
    pub fn find(text: &str, remotes: &[Remote], env: &Environment) -> Result<Self> {
        let named = Server::named(env);
        let text = text.trim();
        let (kind, place, number) = match text.trim_start_matches(['#', '!']).parse() {
            Ok(number) => {
                let (kind, place) = own_project(remotes, &named, env).ok_or_else(|| {
                    Error::new("pr_project", "no remote is known to be on GitHub or GitLab")
                        .hint("pass the pull request's URL, or name the server in GH_HOST or GITLAB_HOST")
                })?;
                (kind, place, number)
            }
            Err(_) => parse_url(text, &named).ok_or_else(|| {
                Error::new("pr_address", "--pr takes the number or the URL of a pull request")
                    .hint("such as 12, https://HOST/OWNER/NAME/pull/12 or https://HOST/GROUP/NAME/-/merge_requests/12")
            })?,
        };
        let is_there = |it: &Remote| {
            ProjectLocation::of(&it.url, &named).is_some_and(|it| it.web == place.web)
        };
        let known = named.iter().find(|server| server.kind == kind && server.web == place.web);
        let unnamed = || Server::unnamed(kind, &place.web, remotes.iter().any(is_there), &named);
        Ok(Self { server: known.cloned().unwrap_or_else(unnamed), project: place.project, number })
    }

    pub fn url(&self) -> String {
        let pages = match self.server.kind {
            ForgeKind::GitHub => "pull",
            ForgeKind::GitLab => "-/merge_requests",
        };
        format!("{}/{pages}/{}", self.project_url(), self.number)
    }

    pub(super) fn project_url(&self) -> String {
        format!("{}/{}", self.server.web, self.project)
    }

    /// `pull request #12` or `merge request !12`.
    pub fn name(&self) -> String {
        match self.server.kind {
            ForgeKind::GitHub => format!("pull request #{}", self.number),
            ForgeKind::GitLab => format!("merge request !{}", self.number),
        }
    }

    /// Where its commits may be had: the project's own remotes, then mirrors on disk, then its URL.
    pub fn sources(&self, remotes: &[Remote]) -> Vec<String> {
        let place =
            |remote: &Remote| ProjectLocation::of(&remote.url, std::slice::from_ref(&self.server));
        let is_own = |remote: &&Remote| {
            place(remote).is_some_and(|it| it.project.eq_ignore_ascii_case(&self.project))
        };
        let own = remotes.iter().filter(is_own);
        let mirrors = remotes.iter().filter(|remote| place(remote).is_none());
        let mut sources: Vec<String> =
            own.clone().chain(mirrors).map(|it| it.name.clone()).collect();
        if own.count() == 0 {
            sources.push(format!("{}.git", self.project_url()));
        }
        sources
    }
}

impl ProjectLocation {
    /// From a URL in any form that git takes. A path on disk has no place.
    fn of(url: &str, named: &[Server]) -> Option<Self> {
        let (web, path) = match split_url(url) {
            Some((origin, path)) => {
                // A server may live below a path, which is then no part of the project's.
                let whole = format!("{origin}{path}");
                let below = |it: &Server| {
                    Some((
                        it.web.clone(),
                        whole.strip_prefix(&it.web)?.strip_prefix('/')?.to_owned(),
                    ))
                };
                named.iter().find_map(below).unwrap_or((origin, path))
            }
            None => {
                let (host, path) = split_ssh(url)?;
                let host = host.trim_start_matches("ssh.").trim_start_matches("altssh.");
                let server = named.iter().find(|it| it.host().split(':').next() == Some(host));
                (server.map_or(format!("https://{host}"), |it| it.web.clone()), path.to_owned())
            }
        };
        let project = path.trim_matches('/').trim_end_matches(".git");
        let is_name = |part: &str| {
            !part.trim_matches('.').is_empty()
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        (project.contains('/') && project.split('/').all(is_name))
            .then(|| Self { web, project: project.to_owned() })
    }

    fn kind(&self, named: &[Server]) -> Option<ForgeKind> {
        match named.iter().find(|server| server.web == self.web) {
            Some(server) => Some(server.kind),
            None if self.web.contains("gitlab") => Some(ForgeKind::GitLab),
            None if self.web.contains("github") || self.web.ends_with(".ghe.com") => {
                Some(ForgeKind::GitHub)
            }
            None => None,
        }
    }
}

/// The host and the path of `ssh://user@host:port/path` or `user@host:path`.
fn split_ssh(url: &str) -> Option<(String, &str)> {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(authority, _)| !authority.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    (!host.is_empty()).then(|| (host.to_ascii_lowercase(), path))
}

fn parse_url(text: &str, named: &[Server]) -> Option<(ForgeKind, ProjectLocation, u64)> {
    let url = text.split(['#', '?']).next()?;
    let url = if url.contains("://") { url.to_owned() } else { format!("https://{url}") };
    let forms = [
        ("/-/merge_requests/", ForgeKind::GitLab),
        ("/merge_requests/", ForgeKind::GitLab),
        ("/pull/", ForgeKind::GitHub),
    ];
    forms.into_iter().find_map(|(pages, kind)| {
        let (project, rest) = url.rsplit_once(pages)?;
        let number = rest.split(['/', '.']).next()?.parse().ok()?;
        Some((kind, ProjectLocation::of(project, named)?, number))
    })
}

/// In a clone of a fork, pull requests are in `upstream`; in a fork's pipeline, the job says where.
fn own_project(
    remotes: &[Remote],
    named: &[Server],
    env: &Environment,
) -> Option<(ForgeKind, ProjectLocation)> {
    let of_job = |name| Some((ForgeKind::GitLab, ProjectLocation::of(env.var(name)?, named)?));
    let of_url = |url: &str| {
        ProjectLocation::of(url, named).and_then(|place| Some((place.kind(named)?, place)))
    };
    let of_workflow = || {
        let web =
            env.var("GITHUB_SERVER_URL").unwrap_or("https://github.com").trim_end_matches('/');
        of_url(&format!("{web}/{}", env.var("GITHUB_REPOSITORY")?))
    };
    let mut remotes: Vec<&Remote> = remotes.iter().collect();
    remotes.sort_by_key(|remote| (remote.name != "upstream", remote.name != "origin"));
    of_job("CI_MERGE_REQUEST_PROJECT_URL")
        .or_else(|| remotes.iter().find_map(|remote| of_url(&remote.url)))
        .or_else(of_workflow)
        .or_else(|| of_job("CI_PROJECT_URL"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn remotes(urls: &[&str]) -> Vec<Remote> {
        let remote = |(name, url): (&str, &&str)| Remote { name: name.into(), url: (*url).into() };
        ["origin", "upstream"].into_iter().zip(urls).map(remote).collect()
    }

    fn find(text: &str, urls: &[&str], vars: &[(&str, &str)]) -> Result<Address> {
        Address::find(text, &remotes(urls), &Environment::new("/", vars))
    }

    #[test]
    fn reads_urls_as_people_paste_them() {
        for (text, url, api) in [
            (
                "https://github.com/o/r/pull/7/files#r1",
                "https://github.com/o/r/pull/7",
                "https://api.github.com",
            ),
            (
                "www.GitHub.com/o/pull/pull/7.diff",
                "https://github.com/o/pull/pull/7",
                "https://api.github.com",
            ),
            (
                "https://a.ghe.com/o/r/pull/7",
                "https://a.ghe.com/o/r/pull/7",
                "https://api.a.ghe.com",
            ),
            (
                "http://me:pw@git.test:81/o/r/pull/7?w=1",
                "http://git.test:81/o/r/pull/7",
                "http://git.test:81/api/v3",
            ),
            (
                "https://git.test/a/b/c/merge_requests/7/diffs",
                "https://git.test/a/b/c/-/merge_requests/7",
                "https://git.test/api/v4",
            ),
        ] {
            let address = find(text, &[], &[]).unwrap();
            assert_eq!((address.url().as_str(), address.server.api.as_str()), (url, api));
        }
        for text in
            ["", "topic", "-3", "https://github.com/o/r/issues/7", "https://github.com/o/../pull/7"]
        {
            assert_eq!(find(text, &[], &[]).unwrap_err().code, "pr_address", "{text}");
        }
    }

    #[test]
    fn a_number_means_the_upstream_project() {
        let url = |urls, vars| find("#7", urls, vars).map(|address| address.url());
        let fork = ["git@github.com:me/r.git", "ssh://git@ssh.github.com:443/o/r"];
        assert_eq!(url(&fork, &[]).unwrap(), "https://github.com/o/r/pull/7");
        assert_eq!(find("7", &fork, &[]).unwrap().sources(&remotes(&fork)), ["upstream"]);
        assert_eq!(
            url(&["git@code.test:a/b/c.git"], &[("GITLAB_HOST", "code.test:8443/lab")]).unwrap(),
            "https://code.test:8443/lab/a/b/c/-/merge_requests/7"
        );
        assert_eq!(
            url(&["/srv/r.git"], &[("GITHUB_REPOSITORY", "o/r")]).unwrap(),
            "https://github.com/o/r/pull/7"
        );
        assert_eq!(url(&["git@code.test:a/b.git"], &[]).unwrap_err().code, "pr_project");
    }

    #[test]
    fn a_token_belongs_to_a_host_that_the_user_named() {
        let token = |text: &str, urls: &[&str], vars: &[(&str, &str)]| {
            let tokens = [
                ("GITHUB_TOKEN", "public"),
                ("GH_ENTERPRISE_TOKEN", "own"),
                ("GITLAB_TOKEN", "lab"),
            ];
            let env = Environment::new("/", &[&tokens, vars].concat());
            Address::find(text, &remotes(urls), &env)
                .unwrap()
                .server
                .token(&env)
                .unwrap_or_default()
        };
        let (public, own) = ("https://github.com/o/r/pull/1", "https://code.test/o/r/pull/1");
        let (lab, own_lab) =
            ("gitlab.com/o/r/-/merge_requests/1", "code.test/o/r/-/merge_requests/1");
        assert_eq!(token(public, &[], &[("GH_HOST", "code.test")]), "public");
        assert_eq!(token(public, &[], &[("GITHUB_SERVER_URL", "https://code.test")]), "");
        assert_eq!(token(own, &[], &[]), "");
        assert_eq!(token(own, &[], &[("GH_HOST", "code.test")]), "own");
        assert_eq!(token(own, &["git@code.test:o/r"], &[]), "own");
        assert_eq!(token(own, &["git@code.test:o/r"], &[("GH_HOST", "other.test")]), "");
        assert_eq!(token("http://code.test/o/r/pull/1", &[], &[("GH_HOST", "code.test")]), "");
        assert_eq!(token("https://github.com@code.test/o/r/pull/1", &[], &[]), "");
        assert_eq!(token("https://github.com.code.test/o/r/pull/1", &[], &[]), "");
        assert_eq!(token(lab, &[], &[]), "lab");
        assert_eq!(token(own_lab, &[], &[]), "");
        assert_eq!(token(own_lab, &[], &[("CI_API_V4_URL", "https://code.test/api/v4")]), "lab");
        assert_eq!(token(lab, &[], &[("GITLAB_HOST", "code.test")]), "");
    }
}
