//! GitLab.
//!
//! Each comment is a thread of its own, and the summary is a note that is edited in place. Open
//! threads stand in for a request for changes: the only REST call that makes one would also publish
//! the user's own draft comments.

use std::sync::OnceLock;

use serde_json::{Value, json};

use super::api::{Api, REFUSED, text};
use super::discussion::{Comment, Thread, says_wont_fix};
use super::draft::{InlineComment, ReviewVerdict};
use super::marker::Marker;
use super::{Address, Discussion, Draft, Forge, Issue, Published, PullRequestDetails};
use crate::change::Side;
use crate::error::{Notice, Result};

const MAINTAINER_ACCESS: u64 = 40;

pub struct GitLab {
    api: Api,
    /// The project's path in the API.
    project: String,
    number: u64,
    account: OnceLock<Result<Value>>,
}

impl GitLab {
    pub fn new(api: Api, address: &Address) -> Self {
        let project = format!("/projects/{}", address.project.replace('/', "%2F"));
        Self { api, project, number: address.number, account: OnceLock::new() }
    }

    fn path(&self, rest: &str) -> String {
        format!("{}/merge_requests/{}{rest}", self.project, self.number)
    }

    /// The id of the token's user.
    fn account(&self) -> Result<&Value> {
        let find =
            || self.api.require_token().and_then(|()| Ok(self.api.get("/user")?["id"].take()));
        self.account.get_or_init(find).as_ref().map_err(Clone::clone)
    }

    fn is_us(&self, user: &Value) -> bool {
        self.account().is_ok_and(|id| !id.is_null() && user["id"] == *id)
    }

    fn is_maintainer(&self, user: &Value) -> bool {
        let member = |id| self.api.get(&format!("{}/members/all/{id}", self.project)).ok();
        let level = user["id"].as_u64().and_then(member).and_then(|it| it["access_level"].as_u64());
        level >= Some(MAINTAINER_ACCESS)
    }

    fn thread(&self, discussion: &Value) -> Thread {
        let comment = |note: &Value| {
            let body = text(&note["body"]);
            Comment {
                author: text(&note["author"]["username"]),
                by_our_account: self.is_us(&note["author"]),
                // A role costs a request, so it is only looked up where it decides something.
                by_maintainer: says_wont_fix(&body) && self.is_maintainer(&note["author"]),
                body,
            }
        };
        // Internal notes are left out, since what reviewers read can come back in a public comment.
        let is_public = |note: &&Value| {
            ["system", "internal", "confidential"].iter().all(|it| note[it] != true)
        };
        let notes = discussion["notes"].as_array().into_iter().flatten();
        let (first, position) = (&discussion["notes"][0], &discussion["notes"][0]["position"]);
        let line = position["new_line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
        Thread {
            place: position["new_path"].as_str().map(|path| format!("{path}{line}")),
            resolved: first["resolved"] == true,
            comments: notes.filter(is_public).map(comment).collect(),
        }
    }

    fn start_thread(&self, request: &PullRequestDetails, it: &InlineComment) -> Result<Value> {
        let mut position = json!({
            "position_type": "text",
            "base_sha": request.merge_base,
            "start_sha": request.base,
            "head_sha": request.head,
            "old_path": it.file.old_path.as_ref().unwrap_or(&it.file.path),
            "new_path": it.file.path,
        });
        // An unchanged line has a number on both sides, and needs both.
        for (name, side) in [("old_line", Side::Old), ("new_line", Side::New)] {
            if let Some(number) = it.last.number(side) {
                position[name] = json!(number);
            }
        }
        let body = it.body(&format!("suggestion:-{}+0", it.number(it.last) - it.number(it.first)));
        self.api.send(
            "POST",
            &self.path("/discussions"),
            &json!({"body": body, "position": position}),
        )
    }

    fn set_approval(&self, head: &str, wanted: bool) -> Result<()> {
        let approvals = self.api.get(&self.path("/approvals"))?;
        let mut approvers = approvals["approved_by"].as_array().into_iter().flatten();
        match (approvers.any(|it| self.is_us(&it["user"])), wanted) {
            (false, true) => {
                self.api.send("POST", &self.path("/approve"), &json!({"sha": head})).map(drop)
            }
            (true, false) => self.api.send("POST", &self.path("/unapprove"), &json!({})).map(drop),
            _ => Ok(()),
        }
    }
}

impl Forge for GitLab {
    fn pull_request(&self) -> Result<PullRequestDetails> {
        let request = self.api.get(&self.path(""))?;
        let refs = &request["diff_refs"];
        // Just after a merge request is opened, only its versions may tell.
        let versions =
            if refs.is_null() { self.api.get(&self.path("/versions"))? } else { Value::Null };
        let commit = |name: &str| {
            let id = refs[format!("{name}_sha")].as_str();
            id.or(versions[0][format!("{name}_commit_sha")].as_str()).map(str::to_owned)
        };
        Ok(PullRequestDetails {
            title: text(&request["title"]),
            body: text(&request["description"]),
            author: text(&request["author"]["username"]),
            head: commit("head").unwrap_or_else(|| text(&request["sha"])),
            head_branch: text(&request["source_branch"]),
            head_ref: format!("refs/merge-requests/{}/head", self.number),
            base: commit("start").unwrap_or_default(),
            base_branch: text(&request["target_branch"]),
            merge_base: commit("base").unwrap_or_default(),
        })
    }

    fn issue(&self, number: u64) -> Option<Issue> {
        let issue = self.api.get(&format!("{}/issues/{number}", self.project)).ok()?;
        let is_public = issue["confidential"] != true;
        is_public.then(|| Issue { title: text(&issue["title"]), body: text(&issue["description"]) })
    }

    fn discussion(&self) -> Result<Discussion> {
        let discussions = self.api.list(&self.path("/discussions"))?;
        Ok(Discussion {
            threads: discussions.iter().map(|it| self.thread(it)).collect(),
            notices: Vec::new(),
        })
    }

    fn publish(&self, request: &PullRequestDetails, draft: &Draft) -> Result<Published> {
        self.account()?;
        let listed = self.api.list(&self.path("/discussions"))?;
        let threads: Vec<Thread> = listed.iter().map(|it| self.thread(it)).collect();
        let earlier = threads.iter().zip(&listed).find_map(|(thread, listed)| {
            let marker = thread.comments.first()?.marker()?;
            let Marker::Summary { approved, .. } = marker else { return None };
            Some((&listed["notes"][0]["id"], approved, marker))
        });
        let (mut commented, comments) =
            draft.comments(&Discussion { threads, notices: Vec::new() });
        let mut published = Published::default();
        for comment in &comments {
            match self.start_thread(request, comment) {
                Ok(_) => {
                    commented.insert(&comment.finding.id);
                    published.new_comments += 1;
                }
                Err(error) if error.code == REFUSED => {
                    let message = format!(
                        "the finding at {} is in the summary: {error}",
                        comment.finding.place()
                    );
                    published.notices.push(Notice::new("post", message));
                }
                Err(error) => return Err(error),
            }
        }

        // An approval that the account's owner gave in person is not ours to take back.
        let (had_approved, approves) =
            (earlier.as_ref().is_some_and(|it| it.1), draft.verdict() == ReviewVerdict::Approve);
        let mut approved = had_approved;
        if approves || had_approved {
            match self.set_approval(&request.head, approves) {
                Ok(()) => approved = approves,
                Err(error) => published
                    .notices
                    .push(Notice::new("post", format!("the approval is unchanged: {error}"))),
            }
        }
        if let Some(kept) = earlier.as_ref().and_then(|(.., marker)| draft.yields_to(marker)) {
            published.notices.push(kept);
            return Ok(published);
        }
        let summary = json!({"body": draft.summary(&commented, approved)});
        match earlier {
            Some((id, ..)) => {
                self.api.send("PUT", &self.path(&format!("/notes/{id}")), &summary)?
            }
            None => self.api.send("POST", &self.path("/notes"), &summary)?,
        };
        Ok(published)
    }
}
