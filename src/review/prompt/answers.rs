//! What models answer. Small slips of form are forgiven; an answer that lacks its point is not.

use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::context::lookup::Lookup;
use crate::finding::{Category, Severity};
use crate::privacy::mask_text;
use crate::review::TaskStatus;

/// An answer that may ask to see more before it is final.
pub trait Inquiry {
    fn lookups(&self) -> &[Lookup];
    /// It asks to see more, and says nothing else.
    fn only_asks(&self) -> bool;
    /// What to remind the model of, since each round is a fresh request.
    fn notes(&self) -> String;
}

#[derive(Debug, Deserialize)]
pub struct ReviewAnswer {
    #[serde(default, deserialize_with = "text")]
    understanding: String,
    #[serde(default, deserialize_with = "or_default")]
    lookups: Vec<Lookup>,
    /// Required, so that any other JSON is unreadable and not a clean review.
    pub findings: Vec<Claim>,
    #[serde(default, deserialize_with = "or_default")]
    pub tasks: Vec<TaskClaim>,
}

/// A finding as a reviewer states it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Claim {
    #[serde(default, deserialize_with = "text")]
    pub path: String,
    /// Not masked again: it is only searched for, and a finding takes its code from the file.
    #[serde(deserialize_with = "or_default")]
    pub quote: String,
    #[serde(default, deserialize_with = "whole_number")]
    pub line: usize,
    #[serde(deserialize_with = "word")]
    pub severity: Severity,
    #[serde(default, deserialize_with = "optional_word")]
    pub category: Option<Category>,
    #[serde(deserialize_with = "percentage")]
    pub confidence: u8,
    #[serde(deserialize_with = "text")]
    pub title: String,
    #[serde(default, deserialize_with = "text")]
    pub problem: String,
    #[serde(default, deserialize_with = "text")]
    pub fix: String,
    #[serde(default, deserialize_with = "optional_text")]
    pub replacement: Option<String>,
    #[serde(default, deserialize_with = "optional_text")]
    pub rule: Option<String>,
    #[serde(default, deserialize_with = "optional_text")]
    pub pack: Option<String>,
    /// What its validator should be shown.
    #[serde(default, deserialize_with = "or_default")]
    pub evidence: Vec<Lookup>,
    /// Whose brief it answers, when a request carried several.
    #[serde(default, deserialize_with = "optional_text")]
    pub reviewer: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskClaim {
    /// From 1.
    #[serde(deserialize_with = "whole_number")]
    pub task: usize,
    pub status: TaskStatus,
    #[serde(default, deserialize_with = "text")]
    pub evidence: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VerdictAnswer {
    #[serde(default, skip_serializing, deserialize_with = "or_default")]
    lookups: Vec<Lookup>,
    #[serde(default, deserialize_with = "text")]
    pub reason: String,
    #[serde(deserialize_with = "word")]
    pub verdict: Verdict,
    #[serde(deserialize_with = "percentage")]
    pub confidence: u8,
    #[serde(default, deserialize_with = "optional_word")]
    pub severity: Option<Severity>,
    #[serde(default, deserialize_with = "or_default")]
    pub replacement_ok: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub accepted: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub worse: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(ascii_case_insensitive)]
pub enum Verdict {
    Confirmed,
    Rejected,
    Unsure,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SummaryAnswer {
    #[serde(deserialize_with = "text")]
    pub summary: String,
    #[serde(default, deserialize_with = "or_default")]
    pub merges: Vec<Merge>,
    #[serde(default, deserialize_with = "or_default")]
    pub moves: Vec<Move>,
    #[serde(default, deserialize_with = "or_default")]
    pub drops: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub one_risk: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Merge {
    pub keep: String,
    pub fold: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Move {
    pub id: String,
    #[serde(default, deserialize_with = "optional_word")]
    pub category: Option<Category>,
    #[serde(default, deserialize_with = "optional_word")]
    pub severity: Option<Severity>,
}

impl Inquiry for ReviewAnswer {
    fn lookups(&self) -> &[Lookup] {
        &self.lookups
    }

    fn only_asks(&self) -> bool {
        !self.lookups.is_empty() && self.findings.is_empty() && self.tasks.is_empty()
    }

    fn notes(&self) -> String {
        let whole = |claim| serde_json::to_string(claim).unwrap_or_default();
        let findings = self.findings.iter().map(whole);
        std::iter::once(self.understanding.clone()).chain(findings).collect::<Vec<_>>().join("\n")
    }
}

impl Inquiry for VerdictAnswer {
    fn lookups(&self) -> &[Lookup] {
        &self.lookups
    }

    fn only_asks(&self) -> bool {
        !self.lookups.is_empty() && self.verdict == Verdict::Unsure
    }

    fn notes(&self) -> String {
        self.reason.clone()
    }
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// Masked like all other text, since it will be stored and shown.
fn text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(mask_text(&or_default::<D, String>(from)?).into_owned())
}

fn optional_text<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let says_nothing =
        |text: &str| ["", "null", "none", "n/a"].contains(&&*text.trim().to_lowercase());
    Ok(Some(text(from)?).filter(|text| !says_nothing(text)))
}

fn word<'de, D: Deserializer<'de>, T: FromStr>(from: D) -> Result<T, D::Error> {
    let word = String::deserialize(from)?;
    word.trim()
        .parse()
        .map_err(|_| Error::custom(format!("`{word}` is not one of the schema's values")))
}

fn optional_word<'de, D: Deserializer<'de>, T: FromStr>(from: D) -> Result<Option<T>, D::Error> {
    Ok(Value::deserialize(from)?.as_str().and_then(|word| word.trim().parse().ok()))
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().trim_end_matches('%').parse().ok())
}

fn whole_number<'de, D: Deserializer<'de>>(from: D) -> Result<usize, D::Error> {
    Ok(number(&Value::deserialize(from)?).unwrap_or(0.0) as usize)
}

/// Some models answer with a fraction of one.
fn percentage<'de, D: Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
    let given = Value::deserialize(from)?;
    let value = number(&given).ok_or_else(|| Error::custom("`confidence` is not a number"))?;
    Ok(
        if value <= 1.0 && !given.is_u64() { value * 100.0 } else { value }
            .clamp(0.0, 100.0)
            .round() as u8,
    )
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn slips_of_form_are_forgiven() {
        let claim = json!({"path": "a", "quote": "x", "line": "7", "severity": "Critical",
            "category": "bug", "confidence": 0.85, "title": "T", "fix": null, "rule": "N/A"});
        let answer: ReviewAnswer =
            from_value(json!({"lookups": null, "findings": [claim]})).unwrap();
        let claim = &answer.findings[0];
        assert_eq!((claim.line, claim.severity, claim.confidence), (7, Severity::Critical, 85));
        assert_eq!((claim.category, &claim.rule), (None, &None));
    }

    #[test]
    fn an_answer_without_its_point_is_unreadable() {
        for review in [json!({}), json!({"findings": null}), json!({"findings": [{"title": "T"}]})]
        {
            assert!(from_value::<ReviewAnswer>(review.clone()).is_err(), "{review}");
        }
        for verdict in [json!({"confidence": 90}), json!({"verdict": "maybe", "confidence": 90})] {
            assert!(from_value::<VerdictAnswer>(verdict.clone()).is_err(), "{verdict}");
        }
    }
}
