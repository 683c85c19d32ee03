//! Knows the files in which broken data and made-up credentials are at home.

use crate::change::{FileClass, file_name, folder_of};
use crate::privacy::is_example;

const TEST_FOLDERS: [&str; 8] =
    ["cypress", "fakes", "regress", "spec", "specs", "stubs", "t", "testbed"];
const TEST_WORDS: [&str; 6] = ["e2e", "fixture", "fixtures", "mock", "mocks", "snapshots"];
/// Words that start or end with "test" and are about something else. A test network, a backtest
/// and TestFlight all take real keys.
const NOT_TESTS: &str = "attest backtest contest detest fastest greatest hottest latest lightest \
    protest shortest smartest speedtest strictest testament testflight testimon testnet";
const EXAMPLE_FOLDERS: [&str; 7] =
    ["demo", "demos", "example", "examples", "sample", "samples", "tutorial"];

/// Tests and their data.
pub fn is_test_material(path: &str) -> bool {
    FileClass::of(path) == FileClass::Tests
        || path.ends_with(".snap")
        || folder_of(path).split('/').any(is_test_folder)
}

/// `caddytest`, `androidTestDebug` and `testcerts` are. `latest` and `bytestream` are not.
fn is_test_folder(folder: &str) -> bool {
    let is_test_word = |written: &str| {
        let word = written.to_ascii_lowercase();
        let has_test = word.starts_with("test")
            || ["test", "tests", "testing", "testdata"].iter().any(|end| word.ends_with(end))
            || written.contains("Test");
        has_test
            && !NOT_TESTS.split(' ').any(|other| word.starts_with(other) || word.ends_with(other))
            || TEST_WORDS.contains(&word.as_str())
    };
    TEST_FOLDERS.contains(&folder.to_ascii_lowercase().as_str())
        || folder.split(|c: char| !c.is_ascii_alphanumeric()).any(is_test_word)
}

/// A stray `.txt` file does not count: that is where people paste real tokens.
pub fn is_documentation(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let is_stray = path.ends_with(".txt") && file_name(&path) != "readme.txt";
    FileClass::of(&path) == FileClass::Docs && !is_stray
        || folder_of(&path).split('/').any(|it| matches!(it, "doc" | "docs" | "documentation"))
}

/// A file to copy or to learn from. Java's `com/example` is a package like any other.
pub fn is_example_material(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let above_package =
        ["com/example/", "org/example/"].iter().filter_map(|it| path.find(it)).min();
    let folders = above_package.map_or(folder_of(&path), |at| &path[..at]);
    let name = file_name(&path);
    // `defaults.yml` is used as it is, and `app.yml.default` is copied first.
    let after_stem = name.split_once('.').map_or("", |(_, rest)| rest);
    is_example(after_stem)
        || ["example", "sample"].iter().any(|word| name.contains(word))
        || folders.split(['/', '-', '_']).any(|word| EXAMPLE_FOLDERS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn test_folders_go_by_many_names() {
        let is_test = |folder| is_test_material(&format!("a/{folder}/key.pem"));
        for folder in
            "caddytest androidTestDebug AppTests App.UnitTests testcerts __mocks__ test-data t"
                .split(' ')
        {
            assert!(is_test(folder), "{folder}");
        }
        for folder in
            "latest contests attestation testimonials bytestream createStore testnet".split(' ')
        {
            assert!(!is_test(folder), "{folder}");
        }
    }

    #[test]
    fn examples_are_told_from_packages_and_defaults() {
        for path in ["examples/a.py", "db.yml.dist", "config.sample.json", "code-samples/A.java"] {
            assert!(is_example_material(path), "{path}");
        }
        for path in ["src/main/java/com/example/demo/Db.java", "defaults.yml", "templates/a.yml"] {
            assert!(!is_example_material(path), "{path}");
        }
    }
}
