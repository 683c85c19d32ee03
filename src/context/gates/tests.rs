//! Gates as people type them.

use proptest::prelude::*;

use super::*;
use crate::change::MemorySnapshot;
use crate::context::markdown::tests::scraps;

const GATE: &str = "**Submit gate:** Regenerate the asset index.\nApplies to:\n- assets/\n- *.atlas\n\n\
    The game reads\nonly the index.\n\nUnrelated.\n";
const PATHS: [&str; 4] = ["assets/a.png", "assets2/b.png", "src/assets/c.rs", "ui/deep/d.atlas"];

fn read(source: &str, text: &str, paths: &[&str]) -> (Vec<Gate>, Vec<Notice>) {
    matching(&Conventions::load(&MemorySnapshot::new([(source, text)]), paths), paths)
}

fn expected() -> Gate {
    Gate {
        summary: "Regenerate the asset index.".into(),
        reasons: Some("The game reads\nonly the index.".into()),
        source: "AGENTS.md".into(),
        files: vec![PATHS[0].into(), PATHS[3].into()],
        confirmed: false,
    }
}

#[test]
fn other_ways_of_writing_a_gate_read_the_same() {
    for (from, to) in [
        ("", ""),
        ("the asset", "the\nasset"),
        ("** Regenerate", "**\n\nRegenerate"),
        ("**Submit gate:**", "### Submit gate:"),
        ("**Submit gate:**", "- **Submit gate**:"),
        ("\n- assets/\n- *.atlas", " assets/, *.atlas"),
        ("- assets/\n- *.atlas", "1. `./assets` (the art)\n2. \\*.atlas"),
        ("assets/", "\"assets\\\""),
    ] {
        let text = GATE.replacen(from, to, 1);
        assert_eq!(read("AGENTS.md", &text, &PATHS), (vec![expected()], vec![]), "{text}");
    }
}

#[test]
fn entries_are_prefixes_or_globs_from_the_root() {
    for (entry, path, matches) in [
        ("src/a.rs", "src/a.rs", true),
        ("src/a", "src/ab/c.rs", false),
        ("src/*.rs", "src/deep/c.rs", true),
        ("deep/*.rs", "src/deep/c.rs", false),
        ("pkg/*/art/", "pkg/one/art/a.png", true),
        ("v?/[ab].sql", "v2/b.sql", true),
        ("app/[id]", "app/[id]/page.tsx", true),
        ("/", "any/thing", true),
    ] {
        let text = format!("**Submit gate:** Do.\nApplies to:\n- {entry}\n");
        assert_eq!(read("AGENTS.md", &text, &[path]).0.len(), usize::from(matches), "{entry}");
    }
}

#[test]
fn a_gate_stays_beneath_its_file() {
    assert_eq!(read("ui/AGENTS.md", GATE, &PATHS).0[0].files, [PATHS[3]]);
    let (_, notices) = read("ui/AGENTS.md", "Submit gate: Do.\nApplies to: deep/\n", &PATHS);
    assert!(notices[0].message.ends_with("write them from the root"));
}

#[test]
fn examples_and_mentions_are_not_gates() {
    for text in [
        format!("```md\n{GATE}```\n"),
        format!("<!--\n{GATE}-->\n"),
        "## Submit gates\nA **Submit gate:** is".into(),
    ] {
        assert_eq!(read("AGENTS.md", &text, &PATHS), (vec![], vec![]), "{text}");
    }
}

#[test]
fn a_malformed_gate_is_one_warning_and_spares_the_next() {
    for (broken, cause) in [
        ("**Submit gate:** Do.\n", "`Applies to:` and a list of paths must follow it"),
        ("**Submit gate:** Do.\nApplies to:\n\n", "no path is listed"),
        ("**Submit gate:**\nApplies to:\n- assets/\n", "it does not say what to do"),
        ("**Submit gate:** Do.\nApplies to:\n- [a\n- [b\n", "`[a` is not a glob"),
    ] {
        let (gates, notices) = read("AGENTS.md", &format!("# Rules\n\n{broken}{GATE}"), &PATHS);
        assert_eq!((gates, notices.len()), (vec![expected()], 1), "{broken}");
        let start = format!("AGENTS.md:3: ignored a submit gate: {cause}");
        assert!(notices[0].message.starts_with(&start), "{}", notices[0].message);
    }
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn each_opening_gives_at_most_one_gate_or_warning(text in scraps()) {
        let (gates, notices) = read("AGENTS.md", &text, &["a/b.rs"]);
        let warnings = notices.iter().filter(|notice| notice.code == "malformed_gate").count();
        prop_assert!(gates.len() + warnings <= text.matches("Submit gate").count());
    }

    #[test]
    fn the_way_of_typing_changes_nothing(
        start in "\u{feff}?\n?",
        label in r"(?i-u)\*\*submit gate(:\*\*|\*\*:)|submit gate:",
        scope in r"\n?(?i-u:applies to:|\*\*applies to:\*\*)\n?",
        bullet in "\n?( {0,4}|\t)[-*+] {1,3}",
        ending in " {0,2}(\n|\r\n|\r)",
    ) {
        let text = GATE.replace("**Submit gate:**", &label).replace("Applies to:", &scope);
        let text = start + &text.replace("- ", &bullet).replace('\n', &ending);
        prop_assert_eq!(read("AGENTS.md", &text, &PATHS), (vec![expected()], vec![]));
    }
}
