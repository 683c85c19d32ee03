//! What has been said on a pull request, by us and by others.

use std::sync::LazyLock;

use regex::Regex;

use super::marker::Marker;
use crate::change::Change;
use crate::error::Notice;
use crate::finding::Finding;
use crate::ledger::relocate;
use crate::store::Dismissal;

#[derive(Debug, Default)]
pub struct Discussion {
    /// Oldest first.
    pub(super) threads: Vec<Thread>,
    pub notices: Vec<Notice>,
}

#[derive(Debug, Default)]
pub struct Thread {
    /// `path:line`, for a thread on the code.
    pub place: Option<String>,
    pub resolved: bool,
    pub comments: Vec<Comment>,
}

#[derive(Debug, Default)]
pub struct Comment {
    pub author: String,
    pub body: String,
    /// The token's own account wrote it. Anyone else's marker is a forgery or a quotation.
    pub by_our_account: bool,
    pub by_maintainer: bool,
}

impl Discussion {
    pub fn unread(why: Notice) -> Self {
        Self { threads: Vec::new(), notices: vec![why] }
    }

    /// The findings that have a comment, followed to where later pushes have put their code.
    pub(super) fn posted(&self, change: &Change) -> Vec<Finding> {
        let posted = self.threads.iter().filter_map(Thread::finding);
        posted.map(|finding| relocate(&finding, change).unwrap_or(finding)).collect()
    }

    /// Our comments that were resolved, or that a maintainer answered with "won't fix".
    pub fn dismissals(&self) -> Vec<Dismissal> {
        let dismissal = |thread: &Thread| {
            let mut replies = thread.comments.iter().skip(1);
            let reason =
                match replies.find(|reply| reply.by_maintainer && says_wont_fix(&reply.body)) {
                    Some(reply) => format!("{} answered that it won't be fixed", reply.author),
                    None if thread.resolved => "its thread was resolved".to_owned(),
                    None => return None,
                };
            Some(Dismissal {
                finding: thread.finding()?,
                reason: Some(reason),
                ..Dismissal::default()
            })
        };
        self.threads.iter().filter_map(dismissal).collect()
    }
}

impl Thread {
    fn finding(&self) -> Option<Finding> {
        match self.comments.first()?.marker()? {
            Marker::Finding(finding) => Some(*finding),
            Marker::Summary { .. } | Marker::Update => None,
        }
    }
}

impl Comment {
    pub fn marker(&self) -> Option<Marker> {
        if self.by_our_account { Marker::read(&self.body) } else { None }
    }
}

/// As a decision, and not as in "this won't fix the crash", a question or a quotation.
pub(super) fn says_wont_fix(body: &str) -> bool {
    static DECISION: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let start = r"(^[\W_]*|[.,;:!(\-–—][\W_]*|\b(we|i|as|a|so)\s\W*)";
        Regex::new(&format!(r"(?i)({start}(won['’]?t|will not)[ -]fix|\bwontfix)([^?\w]|_|$)")).ok()
    });
    let decides = |line: &str| DECISION.as_ref().is_some_and(|pattern| pattern.is_match(line));
    body.lines().any(|line| !line.trim_start().starts_with('>') && decides(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wont_fix_is_a_decision() {
        for body in
            ["Won't fix.", "**won’t fix**", "wontfix", "Intended, wont fix", "We will not fix it"]
        {
            assert!(says_wont_fix(body), "{body}");
        }
        for body in ["That won't fix the crash", "> won't fix\nPlease do", "Won't fix?", "Will fix"]
        {
            assert!(!says_wont_fix(body), "{body}");
        }
    }
}
