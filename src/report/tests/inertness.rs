//! Whatever a model or a repository writes, every format shows it as text.

use clap::ValueEnum;
use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{STYLE, parsed, render};
use crate::report::{Format, Style, sample};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n\n", "\r", "\r\n", " ", "    ", "\t", "\u{a0}", "\u{85}", "\u{2028}", "\u{202e}", "\u{2066}",
    "\x1b[2J", "\x1b]8;;", "\u{9b}", "\x07", "\0", "`", "``", "```", "````", "~~~", "\\", "|", "- ", "> ",
    "#", "##[error]", "[", "]", "(", ")", "!", "![a](b)", "[a]: b", "<", ">", "<img src=x>", "<!--", "-->",
    "&", "&lt;", "&#64;all", "@", "@all", ":", "::", "::stop-commands::x", "/", "/merge", "%0A", "$",
    "*", "_", "=", "1. ", "word", "é", "日本", "https://e.test/", "www.e.test",
];

fn hostile_text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..10).prop_map(|pieces| pieces.concat())
}

/// Parses as a forge would, and returns the text outside code.
fn assert_only_text(markdown: &str) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_MATH | Options::ENABLE_STRIKETHROUGH;
    let (mut text, mut in_code) = (String::new(), false);
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(piece) if !in_code => text += &piece,
            // The link to the pull request is ours.
            Event::Start(Tag::Link { dest_url, .. }) if dest_url.starts_with("https://e.test/") => {
            }
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::InlineMath(_)
            | Event::DisplayMath(_)
            | Event::Start(Tag::Image { .. } | Tag::Link { .. } | Tag::Table(_)) => {
                panic!("{event:?} in:\n{markdown}")
            }
            _ => text.push(' '),
        }
    }
    assert!(!text.contains("@all"), "a mention in:\n{markdown}");
    assert!(!markdown.lines().any(|line| line.starts_with("/merge")), "{markdown}");
    text
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn no_format_acts_on_a_terminal_or_a_ci_log(text in hostile_text(), width in 0_usize..90) {
        let report = sample::filled_with(&text);
        for &format in Format::value_variants() {
            let printed = render(&report, format, &Style { width, verbose: true, ..STYLE });
            let is_active = |c: char| c.is_control() && !"\n\t".contains(c) || "\u{2028}\u{202e}\u{2066}".contains(c);
            prop_assert!(!printed.contains(is_active) && !printed.contains("##["), "{}", printed);
            let commands = printed.lines().filter(|line| line.trim_start().starts_with("::"));
            let ours = if format == Format::Github { report.outcome.findings.len() + 1 } else { 0 };
            prop_assert_eq!(commands.count(), ours, "{}", printed);
        }
        prop_assert_eq!(&parsed(&report, Format::Json)["files"][0]["path"], &text);
    }

    #[test]
    fn markdown_holds_only_text(text in hostile_text()) {
        let report = sample::filled_with(&text);
        for (format, ending) in [(Format::Markdown, "Next"), (Format::Agent, "When you are done")] {
            let outside_code = assert_only_text(&render(&report, format, &STYLE));
            prop_assert_eq!(outside_code.matches("% sure").count(), 3, "a fence was left open");
            prop_assert!(outside_code.contains(ending), "a fence was left open");
        }
        for diagnostic in parsed(&report, Format::Rdjson)["diagnostics"].as_array().unwrap() {
            assert_only_text(diagnostic["message"].as_str().unwrap());
        }
    }
}
