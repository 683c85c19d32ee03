//! GitLab, with merge request 7 of `group/team/app`.

use super::{Answer, Call, Proposal, Rules, TOKEN};
use crate::support::{Value, json};

pub const BOT: u64 = 1;
pub const MAINTAINER: u64 = 2;
pub const GUEST: u64 = 3;

#[derive(Default)]
pub struct GitLab {
    pub proposal: Proposal,
    /// It has not worked out `diff_refs` yet.
    pub is_new: bool,
    /// The id of a discussion's first note is the discussion's index.
    pub discussions: Vec<Value>,
    pub approved: bool,
}

impl GitLab {
    pub fn start_discussion(&mut self, author: u64, mut note: Value) {
        note["id"] = json!(self.discussions.len());
        note["author"] = json!({"id": author, "username": format!("user{author}")});
        self.discussions.push(json!({"notes": [note]}));
    }

    pub fn reply(&mut self, discussion: usize, author: u64, body: &str) {
        let note =
            json!({"body": body, "author": {"id": author, "username": format!("user{author}")}});
        self.discussions[discussion]["notes"].as_array_mut().unwrap().push(note);
    }

    fn merge_request(&self) -> Value {
        let Proposal { base, head, .. } = &self.proposal;
        let refs =
            (!self.is_new).then(|| json!({"base_sha": base, "start_sha": base, "head_sha": head}));
        json!({
            "title": "Add the mean", "description": "Closes #3 and #4.", "sha": head, "diff_refs": refs,
            "source_branch": "mean", "target_branch": "main", "author": {"username": "user3"},
        })
    }

    /// An added line has only its new number, a removed one its old, and an unchanged one both.
    fn is_in_diff(&self, position: &Value) -> bool {
        let Proposal { base, head, lines } = &self.proposal;
        let numbers = (position["old_line"].as_u64(), position["new_line"].as_u64());
        [("base_sha", base), ("start_sha", base), ("head_sha", head)]
            .iter()
            .all(|(name, id)| position[name] == **id)
            && position["position_type"] == "text"
            && position["old_path"].is_string()
            && lines.iter().any(|it| position["new_path"] == it.path && (it.old, it.new) == numbers)
    }
}

impl Rules for GitLab {
    fn answer(&mut self, call: &Call) -> Answer {
        if call.headers.get("private-token").map(String::as_str) != Some(TOKEN) {
            return Answer::error(404, "404 Project Not Found");
        }
        let body = call.body["body"].as_str().unwrap_or_default();
        self.approved |= body.lines().any(|line| line.starts_with("/approve"));
        let path = call
            .path
            .trim_start_matches("/api/v4")
            .trim_start_matches("/projects/group%2Fteam%2Fapp");
        let path = path.trim_start_matches("/merge_requests/7");
        let Proposal { base, head, .. } = &self.proposal;
        let found = match (call.method.as_str(), &path.split('/').skip(1).collect::<Vec<_>>()[..]) {
            ("GET", []) => self.merge_request(),
            ("GET", ["versions"]) => {
                json!([{"base_commit_sha": base, "start_commit_sha": base, "head_commit_sha": head}])
            }
            ("GET", ["user"]) => json!({"id": BOT}),
            ("GET", ["issues", "3"]) => json!({"title": "Digests lack an average"}),
            ("GET", ["issues", "4"]) => json!({"title": "Embargoed hole", "confidential": true}),
            ("GET", ["members", "all", id]) => {
                json!({"access_level": if id.parse() == Ok(MAINTAINER) { 40 } else { 10 }})
            }
            ("GET", ["approvals"]) => {
                json!({"approved_by": Vec::from_iter(self.approved.then(|| json!({"user": {"id": BOT}})))})
            }
            ("GET", ["discussions"]) => {
                let (answer, next) = Answer::page(&self.discussions, call.page);
                return answer
                    .with("x-next-page", next.map(|next| next.to_string()).unwrap_or_default());
            }
            ("POST", ["discussions"]) if !self.is_in_diff(&call.body["position"]) => {
                return Answer::new(
                    400,
                    json!({"message": {"line_code": ["must be a valid line code"]}}),
                );
            }
            ("POST", ["discussions" | "notes"]) => {
                self.start_discussion(BOT, call.body.clone());
                return Answer::new(201, json!({}));
            }
            ("PUT", ["notes", id]) => {
                self.discussions[id.parse::<usize>().unwrap()]["notes"][0]["body"] = json!(body);
                json!({})
            }
            ("POST", [action @ ("approve" | "unapprove")])
                if self.approved != (*action == "approve") =>
            {
                self.approved = !self.approved;
                json!({})
            }
            _ => return Answer::error(404, "404 Not Found"),
        };
        Answer::new(200, found)
    }
}
