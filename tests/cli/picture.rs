//! Draws the README's picture of a blocked push, from what the program really prints.

use std::fs;
use std::path::Path;

use crate::hook::push;
use crate::push::gated;
use crate::support::json;

#[test]
fn generated_picture_is_current() {
    let mut repo = gated();
    repo.set_var("CLICOLOR_FORCE", "1");
    repo.set_var("COLUMNS", "88");
    repo.add_bug(json!({
        "title": "The mean divides by one less than the count",
        "problem": "Every result is too large, and a list of one item raises ZeroDivisionError.",
        "fix": "Divide by the number of items.",
        "replacement": "return total / len(items)",
    }));
    repo.model.judges(json!({"replacement_ok": true}));
    repo.review(&[], 1);
    let said = push(&repo, &["origin", "topic"]).exits(1).stderr;
    // The time and the remote's folder differ from run to run.
    let is_steady = |line: &&str| !line.contains("no requests") && !line.contains("remote.git");
    let lines: Vec<&str> = said.lines().filter(is_steady).collect();
    let picture = anstyle_svg::Term::new().render_svg(&format!("$ git push\n{}", lines.join("\n")));

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/blocked-push.svg");
    if std::env::var_os("REGENERATE").is_some() {
        fs::write(&path, &picture).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap() == picture;
    assert!(is_current, "the picture is stale; run: REGENERATE=1 cargo test generated_");
}
