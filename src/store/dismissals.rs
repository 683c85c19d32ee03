//! Findings that the user or the team has waved through, kept in `dismissed.toml`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};
use toml::de::DeTable;

use super::user_file::{self, Damage};
use super::{Audience, Store, team_file};
use crate::change::{Side, Snapshot};
use crate::error::Result;
use crate::finding::{Category, Excerpt, Finding, LineRange, Severity};

const TEAM_FILE: &str = ".git-review/dismissed.toml";
const VERSION: i64 = 1;
const HEADER: &str = "\
# Findings that `git review` no longer reports. Bring one back with
# `git review dismiss --undo <id>`, or by deleting its entry.
version = 1
";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dismissal {
    /// As it was when dismissed, without its fix, confidence and reasoning.
    pub finding: Finding,
    pub reason: Option<String>,
    pub date: Option<String>,
    pub audience: Audience,
}

impl Store {
    /// The user's own, then the team's.
    pub fn dismissals(&self, policy: &dyn Snapshot) -> Result<Vec<Dismissal>> {
        let read = |bytes: &[u8], audience| parse(&user_file::text(bytes)?, audience);
        let mut all = Vec::new();
        if let Ok(path) = self.places.personal_dismissals() {
            let personal = read(&user_file::read(&path)?, Audience::Personal);
            all = personal.map_err(|damage| damage.in_file(path.display()))?;
        }
        let team = read(&team_file(policy, TEAM_FILE).unwrap_or_default(), Audience::Team);
        all.extend(team.map_err(|damage| damage.in_file(TEAM_FILE))?);
        Ok(all)
    }

    /// Records all of the findings or none, each in the place of an earlier entry for its id.
    pub fn dismiss(
        &self,
        findings: &[&Finding],
        reason: Option<&str>,
        audience: Audience,
    ) -> Result<PathBuf> {
        let path = self.dismissals_path(audience)?;
        let ids: Vec<&str> = findings.iter().map(|finding| finding.id.as_str()).collect();
        let today = super::today();
        let entries: String = findings.iter().map(|it| entry(it, reason, &today)).collect();
        user_file::edit(&path, |text| {
            let kept = without(if text.trim().is_empty() { HEADER } else { text }, &ids)?;
            Ok(user_file::appended(&kept, &entries))
        })?;
        Ok(path)
    }

    pub fn undismiss(&self, ids: &[&str], audience: Audience) -> Result<()> {
        user_file::edit(&self.dismissals_path(audience)?, |text| without(text, ids))
    }

    fn dismissals_path(&self, audience: Audience) -> Result<PathBuf> {
        match audience {
            Audience::Personal => self.places.personal_dismissals(),
            Audience::Team => self.places.team(TEAM_FILE),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(rename = "version")]
    _version: Option<i64>,
    #[serde(default)]
    dismissed: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: String,
    path: String,
    #[serde(default)]
    title: String,
    reason: Option<String>,
    /// People write dates with and without quotes.
    date: Option<toml::Value>,
    #[serde(deserialize_with = "in_any_case")]
    severity: Severity,
    #[serde(deserialize_with = "in_any_case")]
    category: Category,
    #[serde(default)]
    also_filed_as: BTreeSet<Category>,
    #[serde(default)]
    found_by: Vec<String>,
    commit: Option<String>,
    #[serde(default)]
    side: Side,
    lines: Option<(usize, usize)>,
    #[serde(default)]
    problem: String,
    quote: String,
    #[serde(default)]
    context_line: usize,
    #[serde(default)]
    context: Vec<String>,
}

impl Entry {
    fn into_dismissal(self, audience: Audience) -> Dismissal {
        let finding = Finding {
            id: self.id.trim().to_lowercase(),
            path: self.path,
            side: self.side,
            lines: self.lines.map(|(start, end)| LineRange { start, end: end.max(start) }),
            severity: self.severity,
            category: self.category,
            also_filed_as: self.also_filed_as,
            title: self.title,
            problem: self.problem,
            quote: self.quote,
            found_by: self.found_by,
            excerpt: Excerpt { first_line: self.context_line, lines: self.context },
            commit: self.commit,
            ..Finding::default()
        };
        let date = self.date.map(|date| date.to_string().trim_matches('"').to_owned());
        Dismissal { finding, reason: self.reason, date, audience }
    }
}

fn in_any_case<'de, D: Deserializer<'de>, T: FromStr>(from: D) -> Result<T, D::Error> {
    let name = String::deserialize(from)?;
    name.trim().parse().map_err(|_| serde::de::Error::custom(format!("unknown value `{name}`")))
}

fn parse(text: &str, audience: Audience) -> Result<Vec<Dismissal>, Damage> {
    // The version comes first, since a later format may differ in everything else.
    if let Some(version) = table(text)?.get("version") {
        let written = &text[version.span()];
        if written.parse().is_ok_and(|version: i64| version > VERSION) {
            let problem = format!("version {written} is newer than this program can read");
            let damage = Damage::at_byte(text.as_bytes(), version.span().start, problem);
            return Err(damage.unknown_version());
        }
    }
    let document: Document = toml::from_str(text).map_err(|error| damage(text, &error))?;
    Ok(document.dismissed.into_iter().map(|entry| entry.into_dismissal(audience)).collect())
}

fn table(text: &str) -> Result<DeTable<'_>, Damage> {
    DeTable::parse(text).map(toml::Spanned::into_inner).map_err(|error| damage(text, &error))
}

fn damage(text: &str, error: &toml::de::Error) -> Damage {
    Damage::at_byte(text.as_bytes(), error.span().map_or(0, |span| span.start), error.message())
}

/// Cuts out the entries with these ids, and leaves every other byte as it is.
fn without(text: &str, ids: &[&str]) -> Result<String, Damage> {
    let dismissals = parse(text, Audience::default())?;
    let mut kept = text.to_owned();
    for (dismissal, span) in dismissals.iter().zip(entry_spans(text)?).rev() {
        if ids.contains(&dismissal.finding.id.as_str()) {
            kept.replace_range(span, "");
        }
    }
    Ok(kept)
}

/// Each entry's whole lines, with the empty line above them.
fn entry_spans(text: &str) -> Result<Vec<Range<usize>>, Damage> {
    let table = table(text)?;
    let Some(entries) = table.get("dismissed") else { return Ok(Vec::new()) };
    if !text[entries.span()].starts_with("[[") {
        let problem = "this list cannot be edited: write each entry as a [[dismissed]] table";
        return Err(Damage::at_byte(text.as_bytes(), entries.span().start, problem));
    }
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |end| end + 1);
    let spans = entries.get_ref().as_array().into_iter().flatten().map(|entry| {
        let header = line_start(entry.span().start);
        let above = line_start(header.saturating_sub(1));
        let values = entry.get_ref().as_table().into_iter().flat_map(|table| table.values());
        let last = values.map(|value| value.span().end).max().unwrap_or(entry.span().end);
        let end = text[last..].find('\n').map_or(text.len(), |end| last + end + 1);
        (if text[above..header].trim().is_empty() { above } else { header })..end
    });
    Ok(spans.collect())
}

fn entry(finding: &Finding, reason: Option<&str>, date: &str) -> String {
    let list = |items: &[String], gap: &str| {
        items.iter().map(|item| quoted(item)).collect::<Vec<_>>().join(gap)
    };
    let Excerpt { first_line, lines: context } = &finding.excerpt;
    let has_context = !context.is_empty();
    let others: Vec<_> = finding.also_filed_as.iter().map(|one| quoted(&one.to_string())).collect();
    let fields = [
        ("id", Some(quoted(&finding.id))),
        ("path", Some(quoted(&finding.path))),
        ("title", Some(quoted(&finding.title))),
        ("reason", reason.map(quoted)),
        ("date", Some(date.to_owned())),
        ("severity", Some(quoted(&finding.severity.to_string()))),
        ("category", Some(quoted(&finding.category.to_string()))),
        ("also_filed_as", (!others.is_empty()).then(|| format!("[{}]", others.join(", ")))),
        ("found_by", Some(format!("[{}]", list(&finding.found_by, ", ")))),
        ("commit", finding.commit.as_deref().map(quoted)),
        ("side", (finding.side == Side::Old).then(|| quoted("old"))),
        ("lines", finding.lines.map(|lines| format!("[{}, {}]", lines.start, lines.end))),
        ("problem", Some(quoted(&finding.problem))),
        ("quote", Some(quoted(&finding.quote))),
        ("context_line", has_context.then(|| first_line.to_string())),
        ("context", has_context.then(|| format!("[\n  {},\n]", list(context, ",\n  ")))),
    ];
    let lines = fields.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", value?)));
    format!("\n[[dismissed]]\n{}", lines.collect::<String>())
}

/// A string on one line with nothing invisible in it. The team's file is reviewed like any other,
/// and a dismissed conflict marker or direction control must not be found again there.
fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\t' => quoted.extend(c.escape_default()),
            _ if c != '\'' && c.escape_debug().len() > 1 => {
                let _ = write!(quoted, "\\U{:08X}", u32::from(c));
            }
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FIXTURE: &str = include_str!("../../tests/fixtures/dismissed-v1.toml");

    #[test]
    fn the_first_format_opens_whole() {
        let dismissals = parse(FIXTURE, Audience::Team).unwrap();
        assert_eq!(dismissals[0].finding.place(), "stats.py:3");
        assert_eq!(dismissals[0].reason.as_deref(), Some("Sample mean, on purpose"));
        assert!(dismissals[1].finding.is_built_in());
        let again =
            |it: &Dismissal| entry(&it.finding, it.reason.as_deref(), it.date.as_deref().unwrap());
        assert_eq!(HEADER.to_owned() + &dismissals.iter().map(again).collect::<String>(), FIXTURE);
    }

    #[test]
    fn cutting_an_entry_keeps_the_comments_around_it() {
        let entry = |id: &str| entry(&Finding { id: id.into(), ..Finding::default() }, None, "1");
        let text = format!("# top\n{}# middle\n{}{}# end", entry("a"), entry("b"), entry("c"));
        let wanted = format!("# top\n# middle\n{}# end", entry("b"));
        assert_eq!(without(&text, &["a", "c"]).unwrap(), wanted);
        let crlf = |text: &str| text.replace('\n', "\r\n");
        assert_eq!(without(&crlf(&text), &["a", "c"]).unwrap(), crlf(&wanted));
    }

    #[test]
    fn damage_is_told_by_line() {
        for (from, to, line, problem) in [
            ("version = 1", "version = 2\nnovel = true", 3, "version 2 is newer"),
            ("\"critical\"", "\"dire\"", 11, "unknown value `dire`"),
            ("reason =", "raeson =", 9, "unknown field `raeson`"),
            ("path = \"stats.py\"\n", "", 5, "missing field `path`"),
            ("path = \"stats.py\"", "<<<<<<< HEAD", 7, ""),
        ] {
            let damage = parse(&FIXTURE.replacen(from, to, 1), Audience::Team).unwrap_err();
            assert!(damage.line == line && damage.problem.contains(problem), "{damage:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn any_text_comes_back_as_it_was(text in "(?s)(.|[\"'\\\\\r\n\u{7f}\u{202e}]){0,30}") {
            let excerpt = Excerpt { first_line: 1, lines: vec![text.clone()] };
            let finding = Finding { quote: text.clone(), excerpt, ..Finding::default() };
            let written = entry(&finding, Some(&text), "2026-01-31");
            prop_assert!(!written.contains(['\r', '\u{202e}']), "{written}");
            prop_assert_eq!(&parse(&written, Audience::Team).unwrap()[0].finding, &finding);
            prop_assert_eq!(without(&written, &[""]).unwrap(), "");
        }
    }
}
