//! The hidden first line of everything that we post. It lets a machine with no history know what
//! was said before.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::finding::{Decision, Excerpt, Finding};

const START: &str = "<!-- git-review:1 ";
const END: &str = " -->";
/// For each text in a marker. Encoding triples it, and a body holds 65,536 characters.
const MOST_BYTES: usize = 2000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Marker {
    Finding(Box<Finding>),
    Summary {
        approved: bool,
        /// The decision, if a model took part and it asks for changes.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        concerns: Option<Decision>,
    },
    /// A later review, which only brings new comments or another verdict.
    Update,
}

impl Marker {
    /// Keeps what is needed to recognise the finding, and to dismiss it.
    pub fn of(finding: &Finding) -> Self {
        let cut = |text: &str| text[..text.floor_char_boundary(MOST_BYTES)].to_owned();
        let is_small = finding.excerpt.lines.iter().map(String::len).sum::<usize>() <= MOST_BYTES;
        Self::Finding(Box::new(Finding {
            id: finding.id.clone(),
            path: finding.path.clone(),
            side: finding.side,
            lines: finding.lines,
            severity: finding.severity,
            category: finding.category,
            title: cut(&finding.title),
            problem: cut(&finding.problem),
            quote: cut(&finding.quote),
            excerpt: if is_small { finding.excerpt.clone() } else { Excerpt::default() },
            ..Finding::default()
        }))
    }

    /// Only the first line counts: below it, a body quotes text that others wrote.
    pub fn read(body: &str) -> Option<Self> {
        let encoded = body.lines().next()?.strip_prefix(START)?.strip_suffix(END)?;
        serde_json::from_str(&percent_decode_str(encoded).decode_utf8().ok()?).ok()
    }

    pub fn line(&self) -> String {
        let json = serde_json::to_string(self).unwrap_or_default();
        format!("{START}{}{END}", utf8_percent_encode(&json, NON_ALPHANUMERIC))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn survives_any_text_and_is_read_only_on_the_first_line() {
        let marker =
            Marker::of(&Finding { title: "a --> b\n/merge 日本".into(), ..Finding::default() });
        let line = marker.line();
        assert_eq!(line.matches("-->").count(), 1);
        assert_eq!(Marker::read(&format!("{line}\r\n\r\nText")), Some(marker));
        assert_eq!(Marker::read(&format!("```\n{line}\n```")), None);
    }

    #[test]
    fn the_first_version_stays_readable() {
        let posted = "<!-- git-review:1 %7B%22finding%22%3A%7B%22id%22%3A%223fa9c1%22%7D%7D -->";
        let Some(Marker::Finding(finding)) = Marker::read(posted) else { panic!("not read") };
        assert_eq!(finding.id, "3fa9c1");
    }
}
