//! Reads `rules.md` as people type it.

use std::ops::Range;

use strum::{Display, EnumString};

use super::{Rule, RuleVerdict};
use crate::context::markdown::verbatim_blocks;
use crate::store::Audience;
use crate::store::user_file::Damage;

const VERSION: u32 = 1;
const VERSION_MARK: &str = "<!-- git-review rules, version ";

#[derive(Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(ascii_case_insensitive)]
enum Label {
    Verdict,
    Scope,
    Rationale,
    Added,
}

/// A heading and what is under it.
#[derive(Default)]
struct Section<'a> {
    line: usize,
    span: Range<usize>,
    level: usize,
    title: &'a str,
    fields: Vec<Field>,
    /// Whatever is not a field. It adds to the rationale.
    prose: Vec<&'a str>,
}

struct Field {
    line: usize,
    indent: usize,
    label: Label,
    value: String,
}

pub fn rules(text: &str, audience: Audience) -> Result<Vec<Rule>, Damage> {
    Ok(rules_with_spans(text, audience)?.into_iter().map(|(rule, _)| rule).collect())
}

/// Each rule with its bytes in `text`: from its heading to the end of its last line, without that
/// line's ending and without the comments and blank lines that follow.
pub fn rules_with_spans(
    text: &str,
    audience: Audience,
) -> Result<Vec<(Rule, Range<usize>)>, Damage> {
    let mut rules = Vec::new();
    let mut section = Section::default();
    let file_start = text.as_ptr().addr();
    for Line { number, text, is_code } in visible_lines(text)? {
        let start = text.as_ptr().addr() - file_start;
        if is_code {
            section.prose.push(text);
        } else if let Some((level, title)) = heading(text) {
            let next =
                Section { line: number, level, title, span: start..start, ..Section::default() };
            rules.extend(std::mem::replace(&mut section, next).into_rule(audience)?);
        } else {
            section.add(number, text)?;
        }
        section.span.end = start + text.len();
    }
    rules.extend(section.into_rule(audience)?);
    Ok(rules)
}

struct Line<'a> {
    number: usize,
    text: &'a str,
    is_code: bool,
}

/// All but comments, fences and empty lines. One left open would hide every later rule.
fn visible_lines(text: &str) -> Result<Vec<Line<'_>>, Damage> {
    let all = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'));
    let all: Vec<&str> = all.collect();
    let blocks_with = |longest| verbatim_blocks(all.iter().map(|line| bare_fence(line, longest)));
    let mut blocks = blocks_with(usize::MAX);
    if blocks.last().is_some_and(|block| !block.is_closed) {
        // A fence with a mark too many was meant to be closed by the next one.
        blocks = blocks_with(3);
    }
    let mut lines = Vec::new();
    for (index, &text) in all.iter().enumerate() {
        let number = index + 1;
        check_version(number, text.trim_start())?;
        let block = blocks.get(blocks.partition_point(|block| block.lines.end <= index));
        match block.filter(|block| block.lines.contains(&index)) {
            Some(block) if !block.is_closed => {
                let closer = if block.is_comment { "-->" } else { bare_fence(text, 3) };
                return Err(Damage::new(number, format!("no `{closer}` closes this")));
            }
            Some(block) if block.is_comment => {}
            Some(block) => {
                let is_fence = index == block.lines.start || number == block.lines.end;
                let text = if is_fence { &text[text.len()..] } else { text };
                lines.push(Line { number, text, is_code: true });
            }
            None if text.starts_with("<<<<<<< ") => {
                return Err(Damage::new(number, "a merge conflict is not resolved"));
            }
            None if text.chars().all(|c| c.is_whitespace() || "-*_=".contains(c)) => {}
            None => lines.push(Line { number, text, is_code: false }),
        }
    }
    Ok(lines)
}

/// A fence without what follows its marks, since people repeat the language on the closing one.
fn bare_fence(line: &str, longest: usize) -> &str {
    let line = line.trim_start();
    let Some(mark) = line.chars().next().filter(|mark| "`~".contains(*mark)) else { return line };
    let info = line.trim_start_matches(mark);
    let marks = line.len() - info.len();
    if marks < 3 || info.contains('`') { line } else { &line[..marks.min(longest)] }
}

fn check_version(number: usize, line: &str) -> Result<(), Damage> {
    let version = line.strip_prefix(VERSION_MARK).and_then(|rest| rest.split([' ', '-']).next());
    match version.and_then(|version| version.parse::<u32>().ok()) {
        Some(version) if version > VERSION => {
            let problem = format!("version {version} is newer than this program can read");
            Err(Damage::new(number, problem).unknown_version())
        }
        _ => Ok(()),
    }
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let line = line.trim();
    let rest = line.trim_start_matches('#');
    let level = line.len() - rest.len();
    // `#12` is no heading, but `###Title` is meant as one.
    let is_heading = level >= 3 || (level > 0 && rest.starts_with(char::is_whitespace));
    is_heading.then(|| (level, without_marks(rest)))
}

/// Takes off closing hashes and bold until none is left, so that a title reads back as written.
fn without_marks(title: &str) -> &str {
    let mut title = title.trim();
    loop {
        let unclosed = title.trim_end_matches('#');
        let unbold = title.strip_prefix("**").and_then(|title| title.strip_suffix("**"));
        title = match unbold.filter(|title| !title.contains("**")) {
            Some(unbold) => unbold.trim(),
            None if unclosed.ends_with(char::is_whitespace) => unclosed.trim_end(),
            None if unclosed.is_empty() => return "",
            None => return title,
        };
    }
}

/// The text of a list item, or `None` for another line.
fn bullet(line: &str) -> Option<&str> {
    let line = line.trim();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_number.len() < line.len() {
        return after_number.strip_prefix(['.', ')']).map(str::trim_start);
    }
    let starred = line.strip_prefix('*').filter(|rest| rest.starts_with(char::is_whitespace));
    starred.or_else(|| line.strip_prefix(['-', '+', '•', '–', '—'])).map(str::trim_start)
}

/// Splits `Label: value`, `**Label**: value` and `**Label:** value`.
fn labelled(item: &str) -> Option<(&str, &str)> {
    const EMPHASIS: [char; 3] = ['*', '_', '`'];
    let (before, value) = item.split_once([':', '：'])?;
    let before = before.trim();
    let label = before.trim_matches(EMPHASIS);
    // Only marks that are still open may be taken from the value: it could be the glob `**/a`.
    let opening = &before[..before.len() - before.trim_start_matches(EMPHASIS).len()];
    let unclosed = if before.ends_with(EMPHASIS) { "" } else { opening };
    Some((label.trim(), value.strip_prefix(unclosed).unwrap_or(value).trim()))
}

impl<'a> Section<'a> {
    fn add(&mut self, line: usize, text: &'a str) -> Result<(), Damage> {
        let indent = text.len() - text.trim_start().len();
        let item = bullet(text).unwrap_or(text.trim());
        let (name, value) = labelled(item).unwrap_or_default();
        if let Ok(label) = name.parse() {
            self.fields.push(Field { line, indent, label, value: value.to_owned() });
        } else if self.level == 3
            && let Some(label) = misspelt(name)
        {
            // Read as prose, a misspelt scope would widen its rule to every file.
            return Err(Damage::new(line, format!("`{name}` is no label: is it `{label}`?")));
        } else if let Some(field) = self.fields.last_mut().filter(|field| {
            indent > field.indent && (field.label == Label::Scope || field.value.is_empty())
        }) {
            field.value = format!("{}\n{item}", field.value);
        } else {
            self.prose.push(text);
        }
        Ok(())
    }

    fn all(&self, label: Label) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(move |field| field.label == label)
    }

    /// A `###` heading must be a rule. Another heading is one if it has a verdict.
    fn into_rule(self, audience: Audience) -> Result<Option<(Rule, Range<usize>)>, Damage> {
        let verdicts: Vec<&Field> = self.all(Label::Verdict).collect();
        let verdict = match verdicts[..] {
            [] if self.level != 3 => return Ok(None),
            [] => {
                let problem = "this rule needs `- Verdict: accepted`, `expected` or `forbidden`";
                return Err(Damage::new(self.line, problem));
            }
            [field] if !self.title.is_empty() => verdict(field)?,
            [field] | [_, field, ..] => {
                return Err(Damage::new(field.line, "this verdict needs a `### Title` above it"));
            }
        };
        let values = |label| self.all(label).map(|field| field.value.as_str());
        let scope = values(Label::Scope).collect::<Vec<_>>().join("\n").parse();
        let scope_line = self.all(Label::Scope).next().map_or(self.line, |field| field.line);
        let rationale = values(Label::Rationale).chain(self.prose.iter().copied());
        let rule = Rule {
            title: self.title.split_whitespace().collect::<Vec<_>>().join(" "),
            verdict,
            scope: scope.map_err(|problem| Damage::new(scope_line, problem))?,
            rationale: rationale.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "),
            added: values(Label::Added).next().map(|date| date.trim().to_owned()),
            audience,
            source: super::source(audience).to_owned(),
        };
        Ok(Some((rule, self.span)))
    }
}

fn misspelt(name: &str) -> Option<Label> {
    let name = name.to_lowercase();
    let is_near =
        |label: &Label| strsim::osa_distance(&name, &label.to_string().to_lowercase()) == 1;
    [Label::Verdict, Label::Scope].into_iter().find(is_near)
}

fn verdict(field: &Field) -> Result<RuleVerdict, Damage> {
    let word = field.value.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    word.and_then(|word| word.parse().ok()).ok_or_else(|| {
        let problem = format!("`{}` is not accepted, expected or forbidden", field.value.trim());
        Damage::new(field.line, problem)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use strum::VariantArray;

    use super::*;

    const FIXTURE: &str = include_str!("../../../tests/fixtures/rules-v1.md");

    fn read(text: &str) -> Result<Vec<Rule>, Damage> {
        rules(text, Audience::Team)
    }

    #[test]
    fn the_first_format_opens_whole() {
        let rules = read(FIXTURE).unwrap();
        assert_eq!(rules.iter().map(|it| it.verdict).collect::<Vec<_>>(), RuleVerdict::VARIANTS);
        let again: String = rules.iter().map(|rule| format!("\n{}", rule.markdown())).collect();
        assert_eq!(super::super::HEADER.to_owned() + &again, FIXTURE);
    }

    #[test]
    fn prose_lists_comments_and_examples_are_told_apart() {
        let text = "# Ours\nScope: whatever\n```\n### Example\n- Verdict: accepted\n```\n\
            <!--\n### Retired\n-->\n## No C# ##\nIt is slow.\n- Verdict: **Forbidden** (always)\n\
            - Scope:\n  - a/\n  - `*.cs`\n- Rationale: See\n  #12.\n\n---\n## Notes\nNone.\n";
        let texts: Vec<String> = read(text).unwrap().iter().map(Rule::text).collect();
        let wanted = "### No C#\n- Verdict: forbidden\n- Scope: `a/`, `*.cs`\n\
            - Rationale: See It is slow. #12.\n";
        assert_eq!(texts, [wanted]);
    }

    #[test]
    fn a_fence_hides_its_example_and_no_later_rule() {
        for example in [
            "````md\n```\n### Example\n- Verdict: accepted\n```\n````",
            "  ```py\n### Example\n  ```",
            "      ```\n### Example\n      ```",
            "```py\n### Example\n```py",
            "````\n### Example\n```",
            "<details>\n~~~\n### Example\n~~~\n</details>",
        ] {
            let text =
                format!("### A\n- Verdict: accepted\n{example}\n### B\n- Verdict: expected\n");
            let titles: Vec<String> = read(&text).unwrap().into_iter().map(|it| it.title).collect();
            assert_eq!(titles, ["A", "B"], "{example}");
        }
    }

    #[test]
    fn a_span_holds_its_rule_and_nothing_after_it() {
        let rules =
            ["### A\r\n- Verdict: accepted\r\n```\r\nx\r\n```", "### B\n- Verdict: expected"];
        let text = format!("# Ours\n{}\r\n\n<!-- kept -->\n{}\n---\n", rules[0], rules[1]);
        let spans = rules_with_spans(&text, Audience::Team).unwrap().into_iter();
        assert_eq!(spans.map(|(_, span)| &text[span]).collect::<Vec<_>>(), rules);
    }

    #[test]
    fn a_title_loses_all_its_marks_at_once() {
        for title in ["No C#\u{a0}##", "No C# # ##", "**No C# #**", "** No C# ** #"] {
            assert_eq!(heading(&format!("### {title}")), Some((3, "No C#")), "{title}");
        }
    }

    #[test]
    fn damage_is_told_by_line() {
        for (text, line, problem) in [
            ("\n### A\n- Rationale: b\n", 2, "needs `- Verdict"),
            ("### A\n- Verdict: not accepted\n", 2, "`not accepted` is not"),
            ("### A\n- Verdict: accepted\nB\n- Verdict: expected\n", 4, "needs a `### Title`"),
            ("- Verdict: accepted\n", 1, "needs a `### Title`"),
            ("### A\n- Verdict: accepted\n- Scpoe: a\n", 3, "is it `Scope`?"),
            ("### A\n- Verdict: accepted\n- Scope: a[\n", 3, "not a glob"),
            ("\n```\n### A\n", 2, "closes this"),
            ("\n<<<<<<< HEAD\n", 2, "merge conflict"),
            ("\n<!-- git-review rules, version 2 -->\n", 2, "version 2 is newer"),
        ] {
            let damage = read(text).unwrap_err();
            assert!(damage.line == line && damage.problem.contains(problem), "{damage:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn every_way_of_typing_reads_the_same(
            bullet in select(&["- ", "* ", "+ ", "  - ", "-\t", "1. ", "• ", "-", ""][..]),
            form in select(&["L: ", "L:", "L : ", "**L**: ", "**L:** ", "__L__: ", "*L:* "][..]),
            case in select(&[str::to_owned as fn(&str) -> String, str::to_lowercase, str::to_uppercase][..]),
            line_end in select(&["\n", "\r\n", "\r", "  \n", "\n\n"][..]),
            ticks in select(&["`", ""][..]),
        ) {
            let retyped = |line: &str| match line.strip_prefix("- ").and_then(labelled) {
                Some((label, value)) => {
                    let value = match label {
                        "Verdict" => case(value),
                        "Scope" => value.replace('`', ticks),
                        _ => value.to_owned(),
                    };
                    format!("{bullet}{}{value}{line_end}", form.replace('L', &case(label)))
                }
                None => format!("{line}{line_end}"),
            };
            prop_assert_eq!(read(&FIXTURE.lines().map(retyped).collect::<String>()), read(FIXTURE));
        }

        #[test]
        fn any_text_gives_rules_that_can_be_written_again_or_a_line(
            text in "(### |- Verdict: accepted\n|- Scope:|Rationale|\\*\\*|```|<!--|-->|[\n\r :：,{}é#a-]){0,25}"
        ) {
            match read(&text) {
                Ok(rules) => for rule in rules {
                    prop_assert_eq!(read(&rule.markdown()).unwrap()[0].verdict, rule.verdict);
                },
                Err(damage) => prop_assert!(damage.line >= 1 && damage.line <= text.len()),
            }
        }
    }
}
