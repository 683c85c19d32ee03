//! GitHub Enterprise, with pull request 7 of `team/app`.

use super::{Answer, Call, Proposal, Rules, TOKEN};
use crate::support::{Value, json};

#[derive(Default)]
pub struct GitHub {
    pub proposal: Proposal,
    pub author: &'static str,
    /// The token's account. One that ends in `[bot]` may not ask `/user`.
    pub account: &'static str,
    pub reviews: Vec<Value>,
    /// With `resolved` besides GitHub's own fields.
    pub comments: Vec<Value>,
    pub conversation: Vec<Value>,
    /// Those who may push, whether or not their comments show it.
    pub writers: Vec<&'static str>,
}

impl GitHub {
    pub fn add_comment(&mut self, login: &str, role: &str, mut comment: Value) {
        comment["id"] = json!(self.comments.len());
        comment["user"] = json!({"login": login});
        comment["author_association"] = json!(role);
        self.comments.push(comment);
    }

    pub fn states(&self) -> Vec<String> {
        self.reviews.iter().map(|review| review["state"].as_str().unwrap().to_owned()).collect()
    }

    fn pull(&self) -> Value {
        json!({
            "title": "Add the mean", "body": "Needed for the weekly digest. Fixes #3, not #4.",
            "user": {"login": self.author},
            "head": {"sha": self.proposal.head, "ref": "main"},
            "base": {"sha": self.proposal.base, "ref": "main"},
        })
    }

    fn is_in_diff(&self, comment: &Value) -> bool {
        let hunk = |line: &str, side: &str| {
            let mut lines = self.proposal.lines.iter().filter(|it| comment["path"] == it.path);
            let number = comment[line].as_u64();
            let found =
                lines.find(|it| number == if comment[side] == "LEFT" { it.old } else { it.new });
            found.filter(|_| number.is_some()).map(|it| it.hunk)
        };
        let starts_before = comment["start_line"].as_u64() < comment["line"].as_u64();
        hunk("line", "side").is_some()
            && (comment["start_line"].is_null()
                || starts_before && hunk("start_line", "start_side") == hunk("line", "side"))
    }

    fn review(&mut self, review: &Value) -> Answer {
        if self.states().contains(&"PENDING".to_owned()) {
            return Answer::error(422, "User can only have one pending review per pull request");
        }
        let comments = review["comments"].as_array().cloned().unwrap_or_default();
        let state = match review["event"].as_str() {
            Some("APPROVE") => "APPROVED",
            Some("REQUEST_CHANGES") => "CHANGES_REQUESTED",
            Some("COMMENT") => "COMMENTED",
            _ => "PENDING",
        };
        let fits = |it: &Value| {
            it["body"].as_str().is_some_and(|body| (1..=65_536).contains(&body.chars().count()))
        };
        let is_valid = fits(review)
            && review["commit_id"] == self.proposal.head
            && (self.author != self.account || state == "COMMENTED")
            && comments.iter().all(|it| fits(it) && self.is_in_diff(it));
        if !is_valid {
            return Answer::new(
                422,
                json!({"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]}),
            );
        }
        comments.into_iter().for_each(|comment| self.add_comment(self.account, "NONE", comment));
        let (id, user) = (self.reviews.len(), json!({"login": self.account}));
        self.reviews.push(json!({"id": id, "user": user, "state": state, "body": review["body"], "commit_id": review["commit_id"]}));
        Answer::new(200, self.reviews[id].clone())
    }

    /// One thread a page.
    fn graphql(&self, request: &Value) -> Value {
        if request["query"].as_str().unwrap().contains("viewer") {
            return json!({"data": {"viewer": {"login": self.account}}});
        }
        let at = request["variables"]["after"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
        let threads: Vec<_> =
            self.comments.iter().filter(|it| it["in_reply_to_id"].is_null()).collect();
        let login = threads[at]["user"]["login"].as_str().unwrap().trim_end_matches("[bot]");
        let comments =
            json!({"nodes": [{"body": threads[at]["body"], "author": {"login": login}}]});
        json!({"data": {"repository": {"pullRequest": {"reviewThreads": {
            "pageInfo": {"hasNextPage": at + 1 < threads.len(), "endCursor": (at + 1).to_string()},
            "nodes": [{"isResolved": threads[at]["resolved"] == true, "comments": comments}],
        }}}}})
    }
}

impl Rules for GitHub {
    fn answer(&mut self, call: &Call) -> Answer {
        let is_known = call.headers.get("authorization") == Some(&format!("Bearer {TOKEN}"));
        let list = |items: &[Value]| match Answer::page(items, call.page) {
            (answer, None) => answer,
            (answer, Some(next)) => {
                let url = format!("http://{}{}", call.headers["host"], call.path);
                answer.with(
                    "link",
                    format!(r#"<{url}?page=1>; rel="first", <{url}?page={next}>; rel="next""#),
                )
            }
        };
        let path = call.path.trim_start_matches("/api/v3").trim_start_matches("/repos/team/app");
        match (call.method.as_str(), &path.split('/').skip(1).collect::<Vec<_>>()[..]) {
            ("GET", ["pulls", "7"]) => Answer::new(200, self.pull()),
            ("GET", ["pulls", "7", "comments"]) => list(&self.comments),
            ("GET", ["pulls", "7", "reviews"]) => list(&self.reviews),
            ("GET", ["issues", "7", "comments"]) => list(&self.conversation),
            ("GET", ["issues", "3"]) => {
                Answer::new(200, json!({"title": "Digests lack an average", "body": null}))
            }
            ("GET", ["pulls" | "issues", ..]) => Answer::error(404, "Not Found"),
            _ if !is_known => Answer::error(401, "Requires authentication"),
            ("GET", ["user"]) if self.account.ends_with("[bot]") => {
                Answer::error(403, "Resource not accessible by integration")
            }
            ("GET", ["user"]) => Answer::new(200, json!({"login": self.account})),
            ("POST", ["api", "graphql"]) => Answer::new(200, self.graphql(&call.body)),
            ("POST", ["pulls", "7", "reviews"]) => self.review(&call.body),
            ("GET", ["collaborators", login, "permission"]) => {
                let may_push = self.writers.iter().any(|writer| writer == login);
                Answer::new(200, json!({"permission": if may_push { "write" } else { "read" }}))
            }
            ("POST", ["issues", "7", "comments"]) => {
                let (id, user) = (self.conversation.len(), json!({"login": self.account}));
                self.conversation.push(json!({"id": id, "user": user, "body": call.body["body"]}));
                Answer::new(201, self.conversation[id].clone())
            }
            ("PATCH", ["issues", "comments", id]) => {
                let comment = &mut self.conversation[id.parse::<usize>().unwrap()];
                comment["body"] = call.body["body"].clone();
                Answer::new(200, comment.clone())
            }
            ("PUT", ["pulls", "7", "reviews", id, rest @ ..]) => {
                let review = &mut self.reviews[id.parse::<usize>().unwrap()];
                match rest {
                    ["dismissals"] => review["state"] = json!("DISMISSED"),
                    _ => review["body"] = call.body["body"].clone(),
                }
                Answer::new(200, review.clone())
            }
            _ => Answer::error(404, "Not Found"),
        }
    }
}
