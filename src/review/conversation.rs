//! What `walk` asks a model about one finding: why it matters, and how to say so to the author.

use std::time::{Duration, Instant};

use serde::Deserialize;

use super::cache::question_key;
use super::prompt::{fence, language, schema};
use crate::config::{Settings, Tone};
use crate::model::{Client, Failure, Request, Role};
use crate::privacy::Outgoing;
use crate::privacy::mask_text;
use crate::store::{Cache, Recalled};

const SYSTEM: &str = include_str!("prompt/conversation.md");

/// A person is waiting, so this is far less than a review gets.
const DEFAULT_TIMEOUT_SECONDS: u64 = 120;

#[derive(Clone, Copy, Debug)]
pub enum Topic<'a> {
    /// `code` is more of the masked file than the finding keeps, with line numbers.
    Why {
        question: Option<&'a str>,
        code: Option<&'a str>,
    },
    Draft {
        tone: Tone,
    },
    Redraft {
        tone: Tone,
        draft: &'a str,
        wish: Option<&'a str>,
    },
}

/// One request, which is sent only if the cache has no answer to it.
pub struct Question<'a> {
    client: &'a Client,
    cache: &'a Cache,
    timeout: Duration,
    about: String,
    task: String,
}

#[derive(Deserialize)]
struct WrittenAnswer {
    summary: String,
}

impl<'a> Question<'a> {
    pub fn new(
        item: &Recalled,
        topic: Topic,
        client: &'a Client,
        cache: &'a Cache,
        settings: &Settings,
    ) -> Self {
        let timeout = settings.time_limit(DEFAULT_TIMEOUT_SECONDS);
        let task = mask_text(&task(topic, settings.comment_style.as_deref())).into_owned()
            + &language(settings);
        Self { client, cache, timeout, about: about(item), task }
    }

    pub fn remembered(&self) -> Option<String> {
        self.cache.get(&self.key())
    }

    /// `None` if the model had nothing to say.
    pub async fn ask(&self) -> Result<Option<String>, Failure> {
        let request = Request {
            schema_name: "summary",
            schema: schema::summary(),
            role: Role::Writer,
            system: Outgoing::new(SYSTEM),
            shared: Outgoing::new(self.about.as_str()),
            tail: Outgoing::new(&self.task),
            prefix_reused: false,
            model: self.client.info().model.clone(),
            importance: u8::MAX,
            deadline: Instant::now() + self.timeout,
        };
        let reply = self.client.ask::<WrittenAnswer>(request).await?.value;
        let text = mask_text(reply.summary.trim()).into_owned();
        Ok(Some(text).filter(|text| !text.is_empty()).inspect(|it| self.cache.put(&self.key(), it)))
    }

    fn key(&self) -> String {
        question_key(self.client, [SYSTEM, &self.about, &self.task])
    }
}

/// Without line numbers, so that code which only moved is not paid for again.
fn about(Recalled { finding, is_hunch }: &Recalled) -> String {
    let around = finding.excerpt.lines.join("\n");
    let parts = [
        ("File", finding.path.as_str()),
        ("Title", &finding.title),
        ("Problem", &finding.problem),
        ("Written rule", finding.rule.as_deref().unwrap_or_default()),
        ("Fix", &finding.fix),
        ("What the validator concluded", &finding.reasoning),
        ("The code in question", &finding.quote),
        ("With the lines around it", &around),
    ];
    let given = parts.into_iter().filter(|(_, text)| !text.is_empty());
    let text: String = given.map(|(label, text)| format!("{label}:\n{text}\n\n")).collect();
    let standing = if *is_hunch { "a hunch" } else { "confirmed" };
    let (severity, category) = (finding.severity, finding.category);
    format!("The finding ({severity}, {category}) is {standing}.\n{}", fence(text.trim_end()))
}

fn task(topic: Topic, style: Option<&str>) -> String {
    let manner = |tone| {
        let style = style.map(|style| format!("Comments here read like this:\n{}", fence(style)));
        format!("The tone is {tone}: {}\n{}", manner(tone), style.unwrap_or_default())
    };
    match topic {
        Topic::Why { question, code } => {
            let code = code.map(|code| format!("More of the file:\n{}", fence(code)));
            let question = question.unwrap_or(
                "Why is this a problem? Show how it goes wrong, and say what would make it harmless.",
            );
            format!(
                "{}Answer the engineer in at most 150 words: {question}",
                code.unwrap_or_default()
            )
        }
        Topic::Draft { tone } => format!("Write the comment. {}", manner(tone)),
        Topic::Redraft { tone, draft, wish } => format!(
            "This is the comment so far:\n{}Write it again. {}The engineer asks: {}",
            fence(draft),
            manner(tone),
            wish.unwrap_or("Say it in other words."),
        ),
    }
}

fn manner(tone: Tone) -> &'static str {
    match tone {
        Tone::Warm => {
            "a colleague's, who assumes good reasons and offers the fix. Two to four sentences."
        }
        Tone::Instructive => {
            "a teacher's, who gives the cause, the fix and the lesson. Three to five sentences."
        }
        Tone::Blunt => "what is wrong and what to do, with no softening. One or two sentences.",
    }
}

/// A comment made of the finding's own words, for when no model is there.
pub fn plain_draft(Recalled { finding, is_hunch }: &Recalled, tone: Tone) -> String {
    let (title, problem, fix) =
        (sentence(&finding.title), sentence(&finding.problem), sentence(&finding.fix));
    let led = |lead: &str| if fix.is_empty() { String::new() } else { format!("{lead} {fix}") };
    let doubt = match (is_hunch, tone) {
        (false, _) => "",
        (true, Tone::Blunt) => "Unconfirmed, so check:",
        (true, _) => "I may be missing something here.",
    };
    let parts = match tone {
        Tone::Warm => ["Could you take another look at this?".into(), problem, led("One idea:")],
        Tone::Instructive => [title, format!("Why it matters: {problem}"), led("How to fix it:")],
        Tone::Blunt => [title, fix, String::new()],
    };
    let parts = std::iter::once(doubt).chain(parts.iter().map(String::as_str));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

fn sentence(text: &str) -> String {
    let text = text.trim();
    let is_finished = text.is_empty() || text.ends_with(['.', '?', '!']) || text.ends_with("```");
    format!("{text}{}", if is_finished { "" } else { "." })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Finding;

    #[test]
    fn each_tone_has_its_own_words_and_a_hunch_is_never_a_fact() {
        let finding = Finding {
            title: "Off by one".into(),
            problem: "The last item is lost.".into(),
            fix: "Use `..=`".into(),
            ..Finding::default()
        };
        let draft =
            |tone, is_hunch| plain_draft(&Recalled { finding: finding.clone(), is_hunch }, tone);
        assert_eq!(draft(Tone::Blunt, false), "Off by one. Use `..=`.");
        assert_eq!(
            draft(Tone::Instructive, false),
            "Off by one. Why it matters: The last item is lost. How to fix it: Use `..=`."
        );
        assert!(draft(Tone::Warm, true).starts_with("I may be missing something here. Could you"));
    }
}
