//! GitHub and GitHub Enterprise.
//!
//! The summary is the body of our first review, and is edited in place. A later review is made
//! only to bring new comments or another verdict.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde_json::{Value, json};

use super::api::{Api, text};
use super::discussion::{Comment, Thread};
use super::draft::{self, Commented, InlineComment, ReviewVerdict};
use super::marker::Marker;
use super::{Address, Discussion, Draft, Forge, Issue, Published, PullRequest};
use crate::change::Side;
use crate::environment::Environment;
use crate::error::{Error, Notice, Result};

const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved comments(first: 1) { nodes { body author { login } } } }
    }
  } }
}";

pub struct GitHub {
    api: Api,
    project: String,
    number: u64,
    in_actions: bool,
    account: OnceLock<Option<String>>,
}

impl GitHub {
    pub fn new(api: Api, address: &Address, env: &Environment) -> Self {
        let (project, number) = (address.project.clone(), address.number);
        Self {
            api,
            project,
            number,
            in_actions: env.is_on("GITHUB_ACTIONS"),
            account: OnceLock::new(),
        }
    }

    fn path(&self, rest: &str) -> String {
        format!("/repos/{}/pulls/{}{rest}", self.project, self.number)
    }

    /// An app's token, such as a workflow's, may not ask `/user`.
    fn account(&self) -> Option<&str> {
        let find = || {
            self.api.require_token().ok()?;
            let login = |user: &Value| user["login"].as_str().map(str::to_owned);
            let viewer = || {
                login(&self.api.graphql("query { viewer { login } }", json!({})).ok()?["viewer"])
            };
            let user = self.api.get("/user").ok().as_ref().and_then(login);
            user.or_else(viewer)
                .or_else(|| self.in_actions.then(|| "github-actions[bot]".to_owned()))
        };
        self.account.get_or_init(find).as_deref()
    }

    fn comment(&self, item: &Value) -> Comment {
        let author = text(&item["user"]["login"]);
        let role = item["author_association"].as_str();
        Comment {
            by_our_account: self.account() == Some(&author),
            by_maintainer: matches!(role, Some("OWNER" | "MEMBER" | "COLLABORATOR")),
            body: text(&item["body"]),
            author,
        }
    }

    fn threads_on_code(&self) -> Result<Vec<Thread>> {
        let mut threads: BTreeMap<Option<u64>, Thread> = BTreeMap::new();
        for item in self.api.list(&self.path("/comments"))? {
            let thread =
                threads.entry(item["in_reply_to_id"].as_u64().or(item["id"].as_u64())).or_default();
            let line = item["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
            thread.place.get_or_insert(text(&item["path"]) + &line);
            thread.comments.push(self.comment(&item));
        }
        Ok(threads.into_values().collect())
    }

    /// Only GraphQL knows this. It writes a bot's name without `[bot]`.
    fn mark_resolved(&self, threads: &mut [Thread]) -> Result<()> {
        let (owner, name) = self.project.split_once('/').unwrap_or_default();
        let mut after = Value::Null;
        loop {
            let variables =
                json!({"owner": owner, "name": name, "number": self.number, "after": after});
            let data = self.api.graphql(THREADS, variables)?;
            let page = &data["repository"]["pullRequest"]["reviewThreads"];
            for node in
                page["nodes"].as_array().into_iter().flatten().filter(|it| it["isResolved"] == true)
            {
                let first = &node["comments"]["nodes"][0];
                let author = text(&first["author"]["login"]);
                let opens = |it: &Comment| {
                    first["body"] == it.body
                        && it.author.trim_end_matches("[bot]") == author.trim_end_matches("[bot]")
                };
                let same =
                    threads.iter_mut().filter(|thread| thread.comments.first().is_some_and(opens));
                same.for_each(|thread| thread.resolved = true);
            }
            if page["pageInfo"]["hasNextPage"] != true || page["pageInfo"]["endCursor"] == after {
                return Ok(());
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
    }

    /// Our reviews so far, oldest first.
    fn our_reviews(&self) -> Result<Vec<(Marker, Value)>> {
        let reviews = self.api.list(&self.path("/reviews"))?.into_iter();
        Ok(reviews.filter_map(|review| Some((self.comment(&review).marker()?, review))).collect())
    }

    /// GitHub refuses a whole review for one part of it and does not say which, so the verdict and
    /// the comments are given up in turn. Gives the verdict and the comments that it took. A
    /// review with no `body` is not worth sending.
    fn submit<'a, 'b>(
        &self,
        head: &str,
        verdict: ReviewVerdict,
        comments: &'a [InlineComment<'b>],
        body: impl Fn(ReviewVerdict, &[InlineComment<'b>]) -> Option<String>,
    ) -> Result<(ReviewVerdict, &'a [InlineComment<'b>])> {
        let send = |verdict, comments: &'a [InlineComment<'b>]| {
            let Some(body) = body(verdict, comments) else { return Ok((verdict, comments)) };
            let event = match verdict {
                ReviewVerdict::Approve => "APPROVE",
                ReviewVerdict::Comment => "COMMENT",
                ReviewVerdict::RequestChanges => "REQUEST_CHANGES",
            };
            let positions: Vec<Value> = comments.iter().map(inline_comment).collect();
            let review =
                json!({"commit_id": head, "event": event, "body": body, "comments": positions});
            self.api.send("POST", &self.path("/reviews"), &review).map(|_| (verdict, comments))
        };
        let (has_verdict, has_comments) = (verdict != ReviewVerdict::Comment, !comments.is_empty());
        let retreats = [
            (has_verdict, ReviewVerdict::Comment, comments),
            (has_comments, verdict, &[]),
            (has_verdict && has_comments, ReviewVerdict::Comment, &[]),
        ];
        let mut result = send(verdict, comments);
        for (differs, verdict, comments) in retreats {
            if differs && result.as_ref().is_err_and(|error| error.code == super::api::REFUSED) {
                result = send(verdict, comments);
            }
        }
        result
    }

    /// A verdict stays in force until it is dismissed, however stale it is.
    fn withdraw(&self, review: &Value) -> Option<Notice> {
        let path = self.path(&format!("/reviews/{}/dismissals", review["id"]));
        let reason = json!({"message": "A later run of `git review` replaces this verdict."});
        let error = self.api.send("PUT", &path, &reason).err()?;
        Some(Notice::new("post", format!("the earlier verdict still stands: {error}")))
    }
}

impl Forge for GitHub {
    fn pull_request(&self) -> Result<PullRequest> {
        let pull = self.api.get(&self.path(""))?;
        Ok(PullRequest {
            title: text(&pull["title"]),
            body: text(&pull["body"]),
            author: text(&pull["user"]["login"]),
            head: text(&pull["head"]["sha"]),
            head_branch: text(&pull["head"]["ref"]),
            head_ref: format!("refs/pull/{}/head", self.number),
            base: text(&pull["base"]["sha"]),
            base_branch: text(&pull["base"]["ref"]),
            merge_base: String::new(),
        })
    }

    fn issue(&self, number: u64) -> Option<Issue> {
        let issue = self.api.get(&format!("/repos/{}/issues/{number}", self.project)).ok()?;
        Some(Issue { title: text(&issue["title"]), body: text(&issue["body"]) })
    }

    fn discussion(&self) -> Result<Discussion> {
        let mut general =
            self.api.list(&format!("/repos/{}/issues/{}/comments", self.project, self.number))?;
        general.extend(self.api.list(&self.path("/reviews"))?);
        let mut on_code = self.threads_on_code()?;
        let mut notices = Vec::new();
        if !on_code.is_empty()
            && self.api.require_token().is_ok()
            && let Err(error) = self.mark_resolved(&mut on_code)
        {
            notices.push(Notice::new(
                "pr_threads",
                format!("resolved threads count as open: {error}"),
            ));
        }
        let alone = |item| Thread { comments: vec![self.comment(item)], ..Thread::default() };
        Ok(Discussion { threads: general.iter().map(alone).chain(on_code).collect(), notices })
    }

    fn publish(&self, request: &PullRequest, draft: &Draft) -> Result<Published> {
        self.api.require_token()?;
        let account = self.account().ok_or_else(|| {
            Error::new(
                "forge_account",
                "GitHub would not say whose token this is, so comments could be repeated",
            )
        })?;
        let (old, comments) =
            draft.comments(&Discussion { threads: self.threads_on_code()?, notices: Vec::new() });
        let reviews = self.our_reviews()?;
        let first = reviews.iter().find(|(marker, _)| matches!(marker, Marker::Summary { .. }));
        let standing =
            reviews.iter().map(|(_, review)| review).rfind(|it| it["state"] != "COMMENTED");
        let held = match standing.and_then(|review| review["state"].as_str()) {
            Some("APPROVED") => ReviewVerdict::Approve,
            Some("CHANGES_REQUESTED") => ReviewVerdict::RequestChanges,
            _ => ReviewVerdict::Comment,
        };
        // Nobody may pass a verdict on their own pull request.
        let wanted =
            if account == request.author { ReviewVerdict::Comment } else { draft.verdict() };
        let on_head = standing.is_some_and(|review| review["commit_id"] == request.head);
        let is_held = wanted == held && (wanted != ReviewVerdict::Approve || on_head);
        let verdict = if is_held { ReviewVerdict::Comment } else { wanted };

        let summary = |verdict, new: &[InlineComment]| {
            let mut commented: Commented = old.clone();
            commented.extend(new.iter().map(|it| it.finding.id.as_str()));
            draft.summary(&commented, verdict == ReviewVerdict::Approve)
        };
        let body = |verdict, new: &[InlineComment]| match first {
            None => Some(summary(verdict, new)),
            Some((_, first)) => {
                (verdict != ReviewVerdict::Comment || !new.is_empty()).then(|| update(first))
            }
        };
        let (given, placed) = self.submit(&request.head, verdict, &comments, body)?;
        let kept = first.and_then(|(marker, _)| draft.yields_to(marker));
        if let (Some((_, first)), None) = (first, &kept) {
            let body = json!({"body": summary(wanted, placed)});
            self.api.send("PUT", &self.path(&format!("/reviews/{}", first["id"])), &body)?;
        }

        let mut notices = Vec::from_iter(kept);
        if given != verdict {
            notices.push(Notice::new(
                "post",
                "GitHub refused the verdict, so the review is a comment",
            ));
        }
        if placed.len() < comments.len() {
            notices.push(Notice::new(
                "post",
                "GitHub refused the inline comments, so they are in the summary",
            ));
        }
        let is_stale = match held {
            ReviewVerdict::Approve => wanted != held,
            ReviewVerdict::RequestChanges => wanted != held && draft.is_conclusive(),
            ReviewVerdict::Comment => false,
        };
        let stale = standing.filter(|_| is_stale && given == ReviewVerdict::Comment);
        notices.extend(stale.and_then(|review| self.withdraw(review)));
        Ok(Published { new_comments: placed.len(), notices })
    }
}

fn update(first: &Value) -> String {
    let link = format!("See [the summary](#pullrequestreview-{}).", first["id"]);
    draft::body(&Marker::Update, vec![format!("Reviewed again. {link}")])
}

fn inline_comment(it: &InlineComment) -> Value {
    let side = if it.finding.side == Side::Old { "LEFT" } else { "RIGHT" };
    let (first, last) = (it.number(it.first), it.number(it.last));
    let mut comment =
        json!({"path": it.file.path, "body": it.body("suggestion"), "line": last, "side": side});
    if first < last {
        (comment["start_line"], comment["start_side"]) = (json!(first), json!(side));
    }
    comment
}
