//! Findings that the user or the team has waved through, kept in `dismissed.toml`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};
use toml_edit::{Array, ArrayOfTables, Document, DocumentMut, Item, Table, Value};

use super::user_file::{self, Damage};
use super::{Audience, Dismissal, Store, team_file};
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
struct DismissalsFile {
    #[serde(rename = "version")]
    _version: Option<i64>,
    #[serde(default)]
    dismissed: Vec<StoredDismissal>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredDismissal {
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

impl StoredDismissal {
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
    if let Some(item) = document(text)?.get("version")
        && let Some(version) = item.as_integer().filter(|&version| version > VERSION)
    {
        let problem = format!("version {version} is newer than this program can read");
        return Err(damage(text, item.span(), &problem).unknown_version());
    }
    let file: DismissalsFile =
        toml::from_str(text).map_err(|error| damage(text, error.span(), error.message()))?;
    Ok(file.dismissed.into_iter().map(|stored| stored.into_dismissal(audience)).collect())
}

fn document(text: &str) -> Result<Document<&str>, Damage> {
    Document::parse(text).map_err(|error| damage(text, error.span(), error.message()))
}

fn damage(text: &str, span: Option<Range<usize>>, problem: &str) -> Damage {
    Damage::at_byte(text.as_bytes(), span.map_or(0, |span| span.start), problem)
}

/// Removes the entries with these ids. Comments above them stay, as they may be about the next.
fn without(text: &str, ids: &[&str]) -> Result<String, Damage> {
    let dismissals = parse(text, Audience::default())?;
    let document = document(text)?;
    if let Some(list) = document.get("dismissed").filter(|list| !list.is_array_of_tables()) {
        let problem = "this list cannot be edited: write each entry as a [[dismissed]] table";
        return Err(damage(text, list.span(), problem));
    }
    let is_named = |dismissal: &Dismissal| ids.contains(&dismissal.finding.id.as_str());
    if !dismissals.iter().any(is_named) {
        return Ok(text.to_owned());
    }
    let mut document = document.into_mut();
    let entries = document["dismissed"].as_array_of_tables().cloned().unwrap_or_default();
    let (mut kept, mut comments) = (ArrayOfTables::new(), String::new());
    for (mut table, dismissal) in entries.into_iter().zip(&dismissals) {
        let above = table.decor().prefix().and_then(|it| it.as_str()).unwrap_or_default();
        comments += &above.replace("\r\n", "\n");
        if !is_named(dismissal) {
            table.decor_mut().set_prefix(std::mem::take(&mut comments));
            kept.push(table);
        } else if comments == "\n" || comments.ends_with("\n\n") {
            // The empty line above an entry goes with it.
            comments.pop();
        }
    }
    document["dismissed"] = Item::ArrayOfTables(kept);
    document.set_trailing(comments + document.trailing().as_str().unwrap_or_default());
    Ok(user_file::with_line_endings_of(text, &document.to_string()))
}

fn entry(finding: &Finding, reason: Option<&str>, date: &str) -> String {
    let list = |items: &[String]| items.iter().map(|item| string(item)).collect::<Array>();
    let number = |number: usize| Value::from(i64::try_from(number).unwrap_or(i64::MAX));
    let mut context = list(&finding.excerpt.lines);
    context.iter_mut().for_each(|line| line.decor_mut().set_prefix("\n  "));
    context.set_trailing_comma(true);
    context.set_trailing("\n");
    let categories: Vec<String> = finding.also_filed_as.iter().map(Category::to_string).collect();
    let fields = [
        ("id", Some(string(&finding.id))),
        ("path", Some(string(&finding.path))),
        ("title", Some(string(&finding.title))),
        ("reason", reason.map(string)),
        ("date", date.parse().ok()),
        ("severity", Some(finding.severity.to_string().into())),
        ("category", Some(finding.category.to_string().into())),
        ("also_filed_as", (!categories.is_empty()).then(|| list(&categories).into())),
        ("found_by", Some(list(&finding.found_by).into())),
        ("commit", finding.commit.as_deref().map(string)),
        ("side", (finding.side == Side::Old).then(|| "old".into())),
        ("lines", finding.lines.map(|it| Value::from_iter([it.start, it.end].map(number)))),
        ("problem", Some(string(&finding.problem))),
        ("quote", Some(string(&finding.quote))),
        ("context_line", (!context.is_empty()).then(|| number(finding.excerpt.first_line))),
        ("context", (!context.is_empty()).then(|| context.into())),
    ];
    let table: Table = fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    format!("\n[[dismissed]]\n{}", DocumentMut::from(table))
}

/// A string on one line with nothing invisible in it, which `toml_edit` alone would not ensure. The
/// team's file is reviewed like any other, and a dismissed conflict marker or direction control
/// must not be found again there.
fn string(text: &str) -> Value {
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
    (quoted + "\"").parse().unwrap_or_else(|_| text.into())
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
