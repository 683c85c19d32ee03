use super::*;
use crate::privacy::secrets::samples::{github_token, key_lines, random};

fn secrets_in(file: &FileChange) -> Vec<Finding> {
    secrets_among(std::slice::from_ref(file))
}

fn titles(path: &str, text: &str) -> Vec<String> {
    added(path, text).into_iter().map(|finding| finding.title).collect()
}

fn added(path: &str, text: &str) -> Vec<Finding> {
    secrets_in(&FileChange::between(path, None, Some(text)))
}

#[test]
fn a_token_blocks_except_in_tests_and_docs() {
    let text = format!("a = 1\ntoken = '{}'\n", github_token(1));
    let severity = |path| added(path, &text)[0].severity;
    for path in ["app.py", "yarn.lock", "notes.txt", ".env.example", "src/latest/a.json"] {
        assert_eq!(severity(path), Severity::Critical, "{path}");
    }
    for path in ["tests/data/a.json", "a_test.go", "README.md", "web/__fixtures__/a.yml"] {
        assert_eq!(severity(path), Severity::Warning, "{path}");
    }
    let [finding] = &added("app.py", &text)[..] else { panic!() };
    assert_eq!((finding.place().as_str(), finding.is_built_in()), ("app.py:2", true));
    assert!(finding.quote.starts_with("token = '[masked:github-token:"));
}

#[test]
fn only_added_lines_without_an_allowance_count() {
    let old = format!("token = '{}'\n", github_token(1));
    let new = format!("{old}other = '{}'  # git-review:allow\n", github_token(2));
    assert_eq!(secrets_in(&FileChange::between("a.py", Some(&old), Some(&new))), []);
    assert_eq!(secrets_in(&FileChange::between("a.py", Some(&old), Some(""))), []);
    assert_eq!(added("a.py", &format!("# git-review:allow\n{}", key_lines(1).join("\n"))), []);
    assert_eq!(added("a.py", &format!("# git-review:allow\n{old}")).len(), 1);
}

#[test]
fn a_credential_that_only_moves_warns() {
    let [moved, fresh] = [1, 2].map(|seed| format!("use('{}')", github_token(seed)));
    let severity = |from: &str, text: &str| {
        let files = [
            FileChange::between(from, Some(&moved), None),
            FileChange::between("b.py", None, Some(text)),
        ];
        check(&files[1], &Removed::by(&files))[0].finding.severity
    };
    assert_eq!(severity("a.py", &format!("  {moved}")), Severity::Warning);
    assert_eq!(severity("a.py", &format!("{moved}; {fresh}")), Severity::Critical);
    assert_eq!(severity("tests/a.py", &moved), Severity::Critical);
}

#[test]
fn a_replaced_key_is_reported_at_its_new_body() {
    let [old, new] = [1, 2].map(|seed| key_lines(seed).join("\n"));
    let [finding] = &secrets_in(&FileChange::between("a.yml", Some(&old), Some(&new)))[..] else {
        panic!()
    };
    assert_eq!(finding.place(), "a.yml:2");
}

#[test]
fn a_secret_files_finding_quotes_the_placeholder_alone() {
    let text = format!("DB=plain-words\nGH={} # plain-words\n", github_token(1));
    let [finding] = &added(".env", &text)[..] else { panic!() };
    assert!(finding.quote.starts_with("[masked:github-token:"));
    assert!(!format!("{finding:?}").contains("plain-words"));
}

#[test]
fn a_minified_line_is_quoted_around_its_token() {
    let filler = "é=1;".repeat(5000);
    let found = added("a.min.js", &format!("{filler}t='{}';{filler}", github_token(1)));
    assert!(found[0].quote.len() < 500 && found[0].quote.contains("[masked:"));
}

#[test]
fn other_scanners_marks_count() {
    let line = format!("A = '{}'", github_token(1));
    for mark in ["gitleaks:allow", "pragma: allowlist secret", "trufflehog:ignore", "nosec B105"] {
        assert_eq!(added("a.py", &format!("{line}  # {mark}")), [], "{mark}");
    }
    assert_eq!(added("a.py", &format!("# pragma: allowlist nextline secret\n{line}")), []);
    assert_eq!(added("a.py", &format!("{line}  # valid for a nanosecond")).len(), 1);
}

#[test]
fn a_google_key_is_public_only_in_firebases_client_settings() {
    let key = format!("AIza{}", random(1, 35));
    for (path, text) in [
        ("a.js", "apiKey: '@@',\nauthDomain: 'shop.example.com',"),
        ("a.dart", "FirebaseOptions(\n  apiKey: '@@',"),
        ("app/google-services.json", "\"current_key\": \"@@\""),
        ("GoogleService-Info.plist", "<key>API_KEY</key>\n<string>@@</string>"),
        ("ci.yml", "VITE_FIREBASE_API_KEY: @@"),
    ] {
        assert_eq!(added(path, &text.replace("@@", &key)), [], "{path}");
    }
    for text in
        ["apiKey: '@@'", "authDomain: 'a',\ngeminiApiKey: '@@'", "FIREBASE_SERVER_KEY = '@@'"]
    {
        assert_eq!(
            added("a.js", &text.replace("@@", &key))[0].severity,
            Severity::Critical,
            "{text}"
        );
    }
}

#[test]
fn a_new_password_warns_outside_tests_and_examples() {
    let text = "a = 1\nDB_PASSWORD = 'hunter2'\n";
    let [finding] = &added("db.py", text)[..] else { panic!() };
    assert_eq!((finding.severity, finding.place().as_str()), (Severity::Warning, "db.py:2"));
    assert_eq!(finding.quote, "DB_PASSWORD = '[masked:secret]'");
    for path in ["tests/db.py", "examples/db.py", "db.py.sample", "README.md", "vendor/db.py"] {
        assert_eq!(added(path, text), [], "{path}");
    }
    assert_eq!(added("db.py", "DB_PASSWORD = 'hunter2'  # git-review:allow"), []);
    assert_eq!(added("a.rs", "#[cfg(test)]\nmod tests {\nlet password = \"hunter2\";"), []);
    assert_eq!(added("a.rs", "/// let password = \"hunter2\";"), []);
    let renamed = text.replace("DB_", "MAIN_");
    assert_eq!(secrets_in(&FileChange::between("db.py", Some(text), Some(&renamed))), []);
}

#[test]
fn an_environment_file_with_values_warns_once() {
    let text = "PORT=80\nDB=plain-words\nPASSWORD=hunter2\n";
    for path in [".env", "api/.env.production", "prod.env"] {
        assert_eq!(titles(path, text), ["Committed environment file"], "{path}");
    }
    let [finding] = &added(".env", text)[..] else { panic!() };
    assert_eq!((finding.place().as_str(), finding.quote.as_str()), (".env:2", "[masked:value]"));
    for path in [".env.example", "tests/.env", ".env.test"] {
        assert_eq!(added(path, text), [], "{path}");
    }
    assert_eq!(added(".env", "PORT=80\nPASSWORD=\nKEY=${OTHER}\n# DB=old\n"), []);
}

#[test]
fn a_message_is_searched_like_a_file() {
    let message = format!("Fix it\n\nTested with {}", github_token(1));
    let [leak] = &leaks_in_message(TAG_MESSAGE, &message)[..] else { panic!() };
    assert_eq!(
        (leak.finding.severity, leak.finding.place().as_str()),
        (Severity::Critical, "tag message:3")
    );
    assert!(leak.finding.quote.starts_with("Tested with [masked:github-token:"));
    assert!(leak.finding.fix.contains("git tag"));
}
