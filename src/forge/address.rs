//! Which pull request `--pr` means.

use super::server::{ForgeKind, Server, is_public_github, split_url};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::http;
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
            Err(_) => parse_request_url(text, &named).ok_or_else(|| {
                Error::new("pr_address", "--pr takes the number or the URL of a pull request")
                    .hint("such as 12, https://HOST/OWNER/NAME/pull/12 or https://HOST/GROUP/NAME/-/merge_requests/12")
            })?,
        };
        let is_there = |it: &Remote| {
            ProjectLocation::of_remote(it, &named).is_some_and(|it| it.web == place.web)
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
        let place = |remote: &Remote| {
            ProjectLocation::of_remote(remote, std::slice::from_ref(&self.server))
        };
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
    fn of_url(url: &str, named: &[Server]) -> Option<Self> {
        let (origin, path) = split_url(url)?;
        // A server may live below a path, which is then no part of the project's.
        let whole = format!("{origin}{path}");
        let below = |server: &Server| {
            Some((server.web.clone(), whole.strip_prefix(&server.web)?.strip_prefix('/')?))
        };
        let (web, path) = named.iter().find_map(below).unwrap_or((origin, &path));
        Self::new(web, path)
    }

    /// `None` for a remote on disk.
    fn of_remote(remote: &Remote, named: &[Server]) -> Option<Self> {
        if split_url(&remote.url).is_some() {
            return Self::of_url(&remote.url, named);
        }
        let (host, path) = remote.host_and_path()?;
        // The names under which GitHub and GitLab offer SSH on port 443.
        let host = host.trim_start_matches("ssh.").trim_start_matches("altssh.");
        let is_there =
            |it: &&Server| http::parse_url(&it.web).is_some_and(|it| it.host() == Some(host));
        let web =
            named.iter().find(is_there).map_or(format!("https://{host}"), |it| it.web.clone());
        Self::new(web, &path)
    }

    fn new(web: String, path: &str) -> Option<Self> {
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
            None if self.web.contains("github") || is_public_github(&self.web) => {
                Some(ForgeKind::GitHub)
            }
            None => None,
        }
    }
}

fn parse_request_url(text: &str, named: &[Server]) -> Option<(ForgeKind, ProjectLocation, u64)> {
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
        Some((kind, ProjectLocation::of_url(project, named)?, number))
    })
}

/// In a clone of a fork, pull requests are in `upstream`; in a fork's pipeline, the job says where.
fn own_project(
    remotes: &[Remote],
    named: &[Server],
    env: &Environment,
) -> Option<(ForgeKind, ProjectLocation)> {
    let of_job = |name| Some((ForgeKind::GitLab, ProjectLocation::of_url(env.var(name)?, named)?));
    let with_kind = |project: ProjectLocation| Some((project.kind(named)?, project));
    let of_workflow = || {
        let web =
            env.var("GITHUB_SERVER_URL").unwrap_or("https://github.com").trim_end_matches('/');
        let url = format!("{web}/{}", env.var("GITHUB_REPOSITORY")?);
        with_kind(ProjectLocation::of_url(&url, named)?)
    };
    let mut remotes: Vec<&Remote> = remotes.iter().collect();
    remotes.sort_by_key(|remote| (remote.name != "upstream", remote.name != "origin"));
    of_job("CI_MERGE_REQUEST_PROJECT_URL")
        .or_else(|| {
            remotes.iter().find_map(|remote| with_kind(ProjectLocation::of_remote(remote, named)?))
        })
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
        assert_eq!(token("https://code.test/a.ghe.com/r/pull/1", &[], &[]), "");
        assert_eq!(token(own, &["ssh://code.test@other.test/o/r"], &[]), "");
        assert_eq!(token(own, &["./code.test:o/r"], &[]), "");
        assert_eq!(token(lab, &[], &[]), "lab");
        assert_eq!(token(own_lab, &[], &[]), "");
        assert_eq!(token(own_lab, &[], &[("CI_API_V4_URL", "https://code.test/api/v4")]), "lab");
        assert_eq!(token(lab, &[], &[("GITLAB_HOST", "code.test")]), "");
    }
}
