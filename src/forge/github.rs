//! GitHub and GitHub Enterprise.
//!
//! The summary is the body of our first review, and is edited in place. A later review is made
//! only to bring new comments or another verdict. Where GitHub takes no review, as while the user
//! has an unsubmitted one, the summary is a comment in the conversation instead.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde_json::{Value, json};

use super::api::{Api, REFUSED, text};
use super::discussion::{Comment, Thread, says_wont_fix};
use super::draft::{self, Commented, InlineComment, ReviewVerdict};
use super::marker::Marker;
use super::{Address, Discussion, Draft, Forge, Issue, Published, PullRequestDetails};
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

/// The summary that an earlier run posted.
struct PostedSummary {
    marker: Marker,
    /// The method and the path of the request that edits it.
    edit: (&'static str, String),
    /// Its place on the pull request's page.
    anchor: String,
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

    fn conversation_path(&self) -> String {
        format!("/repos/{}/issues/{}/comments", self.project, self.number)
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

    /// To a workflow's token, a member who keeps the membership private looks like any contributor.
    /// Asking costs a request, so it is done only for those who said "won't fix".
    fn mark_private_maintainers(&self, threads: &mut [Thread]) {
        let mut known = BTreeMap::new();
        let replies = threads.iter_mut().flat_map(|thread| thread.comments.iter_mut().skip(1));
        for reply in replies.filter(|it| !it.by_maintainer && says_wont_fix(&it.body)) {
            let ask = || self.may_push(&reply.author);
            reply.by_maintainer = *known.entry(reply.author.clone()).or_insert_with(ask);
        }
    }

    fn may_push(&self, login: &str) -> bool {
        let answer =
            self.api.get(&format!("/repos/{}/collaborators/{login}/permission", self.project));
        answer.is_ok_and(|it| {
            matches!(it["permission"].as_str(), Some("admin" | "maintain" | "write"))
        })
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

    fn posted_summary(&self, our_reviews: &[&Value]) -> Result<Option<PostedSummary>> {
        let marker = |item: &Value| {
            self.comment(item).marker().filter(|marker| matches!(marker, Marker::Summary { .. }))
        };
        let in_review = our_reviews.iter().find_map(|review| {
            let id = &review["id"];
            let edit = ("PUT", self.path(&format!("/reviews/{id}")));
            Some(PostedSummary {
                marker: marker(review)?,
                edit,
                anchor: format!("pullrequestreview-{id}"),
            })
        });
        if in_review.is_some() {
            return Ok(in_review);
        }
        Ok(self.api.list(&self.conversation_path())?.iter().find_map(|comment| {
            let id = &comment["id"];
            let edit = ("PATCH", format!("/repos/{}/issues/comments/{id}", self.project));
            Some(PostedSummary {
                marker: marker(comment)?,
                edit,
                anchor: format!("issuecomment-{id}"),
            })
        }))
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
        let fallbacks = [
            (has_verdict, ReviewVerdict::Comment, comments),
            (has_comments, verdict, &[]),
            (has_verdict && has_comments, ReviewVerdict::Comment, &[]),
        ];
        let mut result = send(verdict, comments);
        for (differs, verdict, comments) in fallbacks {
            if differs && result.as_ref().is_err_and(|error| error.code == REFUSED) {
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
    fn pull_request(&self) -> Result<PullRequestDetails> {
        let pull = self.api.get(&self.path(""))?;
        Ok(PullRequestDetails {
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
        let mut general = self.api.list(&self.conversation_path())?;
        // An unsubmitted review is private, and what reviewers read can come back in a comment.
        general.extend(
            self.api.list(&self.path("/reviews"))?.into_iter().filter(|it| !is_unsubmitted(it)),
        );
        let mut on_code = self.threads_on_code()?;
        self.mark_private_maintainers(&mut on_code);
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

    fn publish(&self, request: &PullRequestDetails, draft: &Draft) -> Result<Published> {
        self.api.require_token()?;
        let account = self.account().ok_or_else(|| {
            Error::new(
                "forge_account",
                "GitHub would not say whose token this is, so comments could be repeated",
            )
        })?;
        let (old, comments) =
            draft.comments(&Discussion { threads: self.threads_on_code()?, notices: Vec::new() });
        let reviews = self.api.list(&self.path("/reviews"))?;
        let is_ours = |it: &&Value| !is_unsubmitted(it) && self.comment(it).marker().is_some();
        let ours: Vec<&Value> = reviews.iter().filter(is_ours).collect();
        let earlier = self.posted_summary(&ours)?;
        let standing = ours.iter().copied().rfind(|it| it["state"] != "COMMENTED");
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
        let body = |verdict, new: &[InlineComment]| match &earlier {
            None => Some(summary(verdict, new)),
            Some(earlier) => {
                (verdict != ReviewVerdict::Comment || !new.is_empty()).then(|| update(earlier))
            }
        };
        let submitted = match self.submit(&request.head, verdict, &comments, body) {
            Err(error) if error.code == REFUSED => None,
            result => Some(result?),
        };
        let (given, placed) = submitted.unwrap_or((ReviewVerdict::Comment, &[]));
        let kept = earlier.as_ref().and_then(|earlier| draft.yields_to(&earlier.marker));
        if let Some(PostedSummary { edit: (method, path), .. }) = &earlier {
            if kept.is_none() {
                self.api.send(method, path, &json!({"body": summary(wanted, placed)}))?;
            }
        } else if submitted.is_none() {
            self.api.send(
                "POST",
                &self.conversation_path(),
                &json!({"body": summary(given, placed)}),
            )?;
        }

        let mut notices = Vec::from_iter(kept);
        let mut say = |message: &str| notices.push(Notice::new("post", message));
        let (lost_verdict, lost_comments) = (given != verdict, placed.len() < comments.len());
        let has_draft =
            reviews.iter().any(|it| is_unsubmitted(it) && it["user"]["login"] == account);
        if has_draft && (lost_verdict || lost_comments) {
            say(
                "GitHub takes no review while you have an unsubmitted one, so the findings are in \
                 the summary; submit or discard yours and post again for comments on the code",
            );
        } else {
            if lost_verdict {
                say("GitHub refused the verdict, so the review is a comment");
            }
            if lost_comments {
                say("GitHub refused the inline comments, so they are in the summary");
            }
        }
        let is_stale = match held {
            ReviewVerdict::Approve => wanted != held,
            ReviewVerdict::RequestChanges => wanted != held && draft.is_conclusive(),
            ReviewVerdict::Comment => false,
        };
        if is_stale && given == ReviewVerdict::Comment {
            notices.extend(standing.and_then(|review| self.withdraw(review)));
        }
        Ok(Published { new_comments: placed.len(), notices })
    }
}

/// GitHub shows such a review to its author alone.
fn is_unsubmitted(review: &Value) -> bool {
    review["state"] == "PENDING"
}

fn update(summary: &PostedSummary) -> String {
    let link = format!("See [the summary](#{}).", summary.anchor);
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
