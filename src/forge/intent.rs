//! What a pull request says about its purpose, as one text for the reviewers.

use super::marker::Marker;
use super::{Address, Discussion, Forge, PullRequestDetails};
use crate::privacy::mask_text;

// Every reviewer is sent this text with every chunk, so it stays under about 8,000 tokens.
const DESCRIPTION_BYTES: usize = 8000;
const ISSUES: usize = 4;
const ISSUE_BYTES: usize = 2500;
const COMMENTS: usize = 20;
const COMMENT_BYTES: usize = 700;

/// The description, the linked issues and the latest comments by others, masked.
pub fn intent(
    forge: &dyn Forge,
    address: &Address,
    request: &PullRequestDetails,
    discussion: &Discussion,
) -> String {
    let description = format!("{}\n\n{}", request.title, request.body);
    let mut parts = vec![cut(&description, DESCRIPTION_BYTES)];
    let numbers = linked_issues(&description, &address.project_url());
    for number in numbers.into_iter().filter(|&number| number != address.number).take(ISSUES) {
        if let Some(issue) = forge.issue(number) {
            let text = format!("Linked issue #{number}: {}\n{}", issue.title, issue.body);
            parts.push(cut(&text, ISSUE_BYTES));
        }
    }
    let comments = comments(discussion);
    let left_out = comments.len().saturating_sub(COMMENTS);
    if left_out > 0 {
        parts.push(format!("({left_out} older comments are left out.)"));
    }
    parts.extend(comments[left_out..].iter().map(|comment| cut(comment, COMMENT_BYTES)));
    parts.join("\n\n")
}

/// Our own comments are left out, under any account, or reviewers would repeat their own findings.
fn comments(discussion: &Discussion) -> Vec<String> {
    let mut all = Vec::new();
    for thread in &discussion.threads {
        let place = thread.place.as_ref().map(|place| format!(" on {place}")).unwrap_or_default();
        let state = if thread.resolved { " (resolved)" } else { "" };
        let by_others = thread.comments.iter().filter(|comment| {
            !comment.body.trim().is_empty() && Marker::read(&comment.body).is_none()
        });
        all.extend(
            by_others.map(|it| format!("Comment by {}{place}{state}:\n{}", it.author, it.body)),
        );
    }
    all
}

/// Masks before it cuts, since half a secret is no longer recognised as one.
fn cut(text: &str, bytes: usize) -> String {
    let text = text.replace("\r\n", "\n");
    let masked = mask_text(text.trim());
    let note = if masked.len() > bytes { " [cut]" } else { "" };
    format!("{}{note}", &masked[..masked.floor_char_boundary(bytes)])
}

/// `#12`, and the URLs of the project's own issues, in order and once each.
fn linked_issues(text: &str, project_url: &str) -> Vec<u64> {
    let text = text.replace(&format!("{project_url}/issues/"), " #");
    let text = text.replace(&format!("{project_url}/-/issues/"), " #");
    let mut numbers = Vec::new();
    for (at, _) in text.match_indices('#') {
        let is_own = !text[..at].ends_with(|c: char| c.is_alphanumeric() || "/&".contains(c));
        let word = text[at + 1..].split(|c: char| !c.is_alphanumeric()).next();
        if let Some(number) = word.and_then(|word| word.parse().ok())
            && is_own
            && !numbers.contains(&number)
        {
            numbers.push(number);
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::linked_issues;

    #[test]
    fn finds_the_projects_own_issues() {
        let text = "Fixes #12 (#3, #12), not other/repo#4, #5px or &#6;\n\
                    https://h.test/o/r/issues/7 https://h.test/x/y/issues/8";
        assert_eq!(linked_issues(text, "https://h.test/o/r"), [12, 3, 7]);
    }
}
