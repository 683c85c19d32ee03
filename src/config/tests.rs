//! Loads settings through every layer.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use super::*;
use crate::finding::{Category, FailOn};

#[derive(Default)]
struct Given<'a> {
    user: &'a str,
    repository: &'a str,
    git: &'a [(&'a str, &'a str)],
    vars: &'a [(&'a str, &'a str)],
    flags: &'a [Flag],
}

impl Given<'_> {
    fn load(&self) -> Result<Config> {
        self.load_in(TempDir::new().unwrap().path())
    }

    fn load_in(&self, home: &Path) -> Result<Config> {
        let root = home.join("repo");
        fs::create_dir_all(root.join(".git")).unwrap();
        fs::create_dir_all(home.join(".config/git-review")).unwrap();
        fs::write(home.join(".config/git-review/config.toml"), self.user).unwrap();
        let vars = [self.vars, &[("HOME", home.to_str().unwrap())]].concat();
        let setting = |&(key, value): &(&str, &str)| GitSetting {
            key: key.into(),
            value: value.into(),
            origin: "local".into(),
        };
        Config::load(&SettingsSources {
            env: &Environment::new(&root, &vars),
            repository_file: Some(self.repository.as_bytes()),
            checkout_file: None,
            repository_root: Some(&root),
            git: &self.git.iter().map(setting).collect::<Vec<_>>(),
            flags: self.flags,
        })
    }
}

fn repository(text: &str) -> Result<Config> {
    Given { repository: text, ..Given::default() }.load()
}

fn messages(config: &Config) -> Vec<&str> {
    config.notices.iter().map(|notice| notice.message.as_str()).collect()
}

#[test]
fn each_layer_beats_the_one_before() {
    let config = Given {
        user: "jobs = 1\nmax_files = 1\ntimeout = 1\ncontext_window = 1\nmin_confidence = 1",
        repository: "max_files = 2\ntimeout = 2\ncontext_window = 2\nmin_confidence = 2",
        git: &[("review.timeout", "3"), ("review.contextwindow", "3")],
        vars: &[("GIT_REVIEW_CONTEXT_WINDOW", "4"), ("GIT_REVIEW_MIN_CONFIDENCE", "4")],
        flags: &[Flag { name: "--bar", key: "min_confidence", value: "5".into() }],
    }
    .load()
    .unwrap();
    let s = &config.settings;
    assert_eq!(
        (s.jobs, s.max_files, s.timeout, s.context_window, s.min_confidence),
        (Some(1), 2, Some(3), Some(4), 5)
    );
    assert!(config.origin("jobs").to_string().ends_with("git-review/config.toml:1"));
    assert_eq!(config.origin("max_files").to_string(), ".git-review.toml:1");
    assert_eq!(config.origin("timeout").to_string(), "git config review.timeout (local)");
    assert_eq!(config.origin("context_window").to_string(), "GIT_REVIEW_CONTEXT_WINDOW");
    assert_eq!(config.origin("min_confidence").to_string(), "--bar");
    assert_eq!(config.origin("model"), &Origin::Default);
}

#[test]
fn every_key_answers_to_its_variable_and_its_git_name() {
    for key in KEYS {
        let variable = key.variable().replace("GIT_REVIEW_", "");
        for name in [variable, key.git_name().replace("review.", "")] {
            assert_eq!(keys::find(&name).unwrap().0.name, key.name);
        }
    }
}

#[test]
fn shown_defaults_read_back_as_the_defaults() {
    let line = |key: &Key| Some(format!("{} = {}\n", key.name, key.shown(&Settings::default())?));
    let user: String = KEYS.iter().filter_map(line).collect();
    let config = Given { user: &user, ..Given::default() }.load().unwrap();
    assert_eq!((config.settings, config.notices), (Settings::default(), vec![]));
}

#[test]
fn lists_and_tables_come_from_any_layer() {
    let settings = Given {
        user: "exclude = 'old/**'\n[categories]\nnits = false\ndocs = false",
        repository: "packs = 'Rust, sql'\ncategories = { docs = true }",
        git: &[
            ("review.exclude", "dropped"),
            ("review.exclude", ""),
            ("review.exclude", "vendor/**"),
            ("review.exclude", "*.{a,b},*.c"),
            ("review.models.security", "big"),
        ],
        vars: &[
            ("GIT_REVIEW_MODELS_SILENT_FAILURES", "small"),
            ("GIT_REVIEW_CATEGORIES", "design=off"),
            ("GIT_REVIEW_AFTER_REVIEW", "echo a,b"),
            ("GIT_REVIEW_HOOK_REVIEWERS", "quality, security"),
            ("GIT_REVIEW_HOOK_FAIL_ON", "Minor-Issues"),
        ],
        flags: &[],
    }
    .load()
    .unwrap()
    .settings;
    assert_eq!(settings.exclude, ["vendor/**", "*.{a,b}", "*.c"]);
    assert_eq!(settings.packs, PackChoice::Named(vec!["rust".into(), "sql".into()]));
    let muted = [Category::Nit, Category::Design, Category::Docs].map(|c| settings.mutes(c));
    assert_eq!(muted, [true, true, false]);
    assert_eq!(
        [&settings.models["security"], &settings.models["silent-failures"]],
        ["big", "small"]
    );
    assert_eq!(settings.after_review, ["echo a,b"]);
    assert_eq!(settings.hook.reviewers, ["quality", "security"]);
    assert_eq!(settings.hook.fail_on, FailOn::MinorIssues);
}

#[test]
fn a_repository_cannot_choose_where_code_goes_or_what_runs() {
    for line in [
        "provider = 'openai'",
        "baseUrl = 'http://127.0.0.1:1'",
        "api_key = 'k'",
        "[review]\ncommand = 'true'",
        "after_review = ['true']",
        "max_cost = 1000",
        "max_cost = 'no number'",
        "hook.background_daily_cost = 3",
        "hook.background_delay = 0",
        "api_key_command = 'true'",
        "headers.x-team = 'a'",
        "input_price = 0",
        "output_price = 0",
        "multi_vendor = 'yes'",
        "post.approve = true",
        "redact_secrets = false",
        "rules_dir = '/tmp'",
        "rules_dir = '~/notes'",
        "save_dir = 'notes/../../notes'",
        "save_dir = '.GIT/hooks'",
        "tasknotes_path = '..'",
    ] {
        let config = repository(line).unwrap();
        assert_eq!(config.settings, Settings::default(), "{line}");
        assert_eq!(config.notices[0].code, "setting_ignored", "{line}");
    }
}

#[test]
fn a_repository_cannot_leave_through_a_link() {
    let home = TempDir::new().unwrap();
    let root = home.path().join("repo");
    fs::create_dir_all(root.join("docs")).unwrap();
    for (name, target) in [("out", ".."), ("git", ".git"), ("gone", "../new"), ("in", "docs")] {
        std::os::unix::fs::symlink(target, root.join(name)).unwrap();
    }
    let folder = |name: &str| -> Option<PathBuf> {
        let repository = &format!("save_dir = '{name}/notes'");
        Given { repository, ..Given::default() }.load_in(home.path()).unwrap().settings.save_dir
    };
    assert_eq!(["out", "git", "gone"].map(folder), [None, None, None]);
    assert_eq!(folder("in"), Some(root.join("in/notes")));
}

#[test]
fn the_users_folders_may_be_anywhere() {
    let home = TempDir::new().unwrap();
    let given = Given { user: "rules_dir = '~/rules'\nsave_dir = 'notes'", ..Given::default() };
    let settings = given.load_in(home.path()).unwrap().settings;
    assert_eq!(settings.rules_dir, Some(home.path().join("rules")));
    assert_eq!(settings.save_dir, Some(home.path().join("repo/notes")));
}

#[test]
fn only_the_user_switches_local_only_off_and_is_told() {
    let off = Given { user: "local_only = true", repository: "local_only = 0", ..Given::default() };
    assert!(off.load().unwrap().settings.local_only);
    let on = Given { user: "local_only = false", repository: "local_only = true", ..off };
    assert!(on.load().unwrap().settings.local_only);
    let config = Given { vars: &[("GIT_REVIEW_LOCAL_ONLY", "false")], ..on }.load().unwrap();
    assert!(!config.settings.local_only);
    assert_eq!(config.notices[0].code, "local_only_overridden");
}

#[test]
fn unknown_names_warn_with_the_nearest() {
    let config = Given {
        repository: "min_confidnce = 1\non_incomplete = 'block'\n[categories]\nsecurty = false",
        git: &[("review.basurl", "x"), ("review.https://example.com/.username", "x")],
        vars: &[("GIT_REVIEW_MODLE", "x"), ("GIT_REVIEW_SKIP", "1"), ("GIT_REVIEW_JOBS", "")],
        ..Given::default()
    }
    .load()
    .unwrap();
    assert_eq!(
        messages(&config),
        [
            ".git-review.toml:1: `min_confidnce` is not a setting; did you mean `min_confidence`?",
            ".git-review.toml:2: `on_incomplete` is not a setting; did you mean `hook.on_incomplete`?",
            ".git-review.toml:4: `securty` is not a category; did you mean `security`?",
            "git config review.basurl (local) is not a setting; did you mean `review.baseUrl`?",
            "GIT_REVIEW_MODLE is not a setting; did you mean GIT_REVIEW_MODEL?",
        ]
    );
}

#[test]
fn a_bad_value_names_its_file_and_line() {
    for line in [
        "jobs = 0",
        "jobs = 'many'",
        "min_confidence = 101",
        "min_confidence = 0.8",
        "fail_on = 'always'",
        "exclude = ['[a']",
        "exclude = 5",
        "categories = ['docs']",
        "categories.docs = 'perhaps'",
        "model = unquoted",
        "version = 2",
    ] {
        let error = repository(&format!("# ours\n\n{line}\n")).unwrap_err();
        assert!(error.message.starts_with(".git-review.toml:3: "), "{line}: {error}");
        assert!(error.hint.is_some());
    }
}

#[test]
fn credentials_are_never_repeated() {
    for user in [
        "api_key = ['hunter2']",
        "api_key = hunter2",
        "base_url = ['http://a:hunter2@b']",
        "api_key_command = ['echo hunter2']",
        "headers = 'hunter2'",
        "headers.x-key = ['hunter2']",
        "headers.x-key = \"hunter2\\nx-other: 1\"",
        "headers.'x key' = 'hunter2'",
    ] {
        let error = Given { user, ..Given::default() }.load().unwrap_err();
        assert!(!error.message.contains("hunter2"), "{error}");
    }
    let user = "api_key = 'hunter2'\nbase_url = 'https://me:hunter2@example.com/v1?key=hunter2'";
    let settings = Given { user, ..Given::default() }.load().unwrap().settings;
    let shown = |name| keys::find(name).unwrap().0.shown(&settings).unwrap();
    assert_eq!(shown("api_key"), "(hidden)");
    assert_eq!(shown("base_url"), "\"https://***@example.com/v1?***\"");

    for user in [
        "api_key_command = 'echo hunter2'",
        "headers.x-key = 'hunter2'",
        "base_url = 'https://me:hunter2/x@example.com'",
        "base_url = 'https://me:hunter2#x@example.com'",
        "base_url = 'me:hunter2 @example.com/v1'",
    ] {
        let settings = Given { user, ..Given::default() }.load().unwrap().settings;
        let listing: String = KEYS.iter().filter_map(|key| key.shown(&settings)).collect();
        assert!(listing.contains("(hidden)") && !listing.contains("hunter2"), "{user}");
    }
}

#[test]
fn headers_come_from_any_layer_with_their_commas() {
    let given = Given {
        user: "[headers]\nX-List = 'a=1, b=2'\nx_number = 7\nx-exclude-logs = true\nx-gone = 'a'",
        git: &[("review.headers.x-cost-centre", "tools, east"), ("review.headers.x-gone", "")],
        vars: &[("GIT_REVIEW_HEADERS_X_TEAM", "a,b"), ("GIT_REVIEW_HEADERS", "{ x-t = 'c,d' }")],
        ..Given::default()
    };
    let headers = given.load().unwrap().settings.headers;
    assert_eq!(
        headers.iter().map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>(),
        [
            "x-cost-centre: tools, east",
            "x-exclude-logs: true",
            "x-list: a=1, b=2",
            "x-t: c,d",
            "x-team: a,b",
            "x_number: 7"
        ]
    );
}

#[test]
fn exclusions_add_up_and_the_users_come_last() {
    let given = Given {
        user: "exclude = ['file']",
        repository: "exclude = ['theirs', '!file']",
        git: &[("review.exclude", "git")],
        vars: &[("GIT_REVIEW_EXCLUDE", "variable")],
        flags: &[],
    };
    let exclude = |given: Given| given.load().unwrap().settings.exclude.join(" ");
    assert_eq!(exclude(Given { ..given }), "theirs !file file git variable");
    assert_eq!(exclude(Given { repository: "exclude = []", ..given }), "file git variable");
    assert_eq!(exclude(Given { git: &[("review.exclude", "")], ..given }), "theirs !file variable");
}

#[test]
fn a_slip_in_a_safeguard_is_an_error_in_every_layer() {
    for (text, meant) in [
        ("localonyl = true", "local_only"),
        ("only_local = true", "local_only"),
        ("local = true", "local_only"),
        ("[hook]\nlocal_only = true", "local_only"),
        ("[models]\nlocal_only = true", "local_only"),
        ("[categories]\nlocal-only = true", "local_only"),
        ("[[hook]]\nlocal_only = true", "local_only"),
        ("exlude = ['a']", "exclude"),
        ("excluded_paths = ['a']", "exclude"),
        ("exclusions = ['a']", "exclude"),
        ("[headers]\nexclude = 'a'", "exclude"),
        ("[exclude]\npaths = ['a']", "exclude"),
    ] {
        for error in [repository(text), Given { user: text, ..Given::default() }.load()] {
            let error = error.unwrap_err();
            assert!(error.message.ends_with(&format!("did you mean `{meant}`?")), "{error}");
        }
    }
    for key in ["review.hook.localonly", "review.exclued", "review.models.exclude"] {
        assert!(Given { git: &[(key, "true")], ..Given::default() }.load().is_err(), "{key}");
    }
    for name in ["GIT_REVIEW_LOCAL_ONYL", "GIT_REVIEW_HOOK_EXCLUED", "GIT_REVIEW_MODELS_EXCLUDE"] {
        assert!(Given { vars: &[(name, "true")], ..Given::default() }.load().is_err(), "{name}");
    }
    for text in ["include = ['a']", "locale = 'en'", "models.local = 'a'", "read_only = true"] {
        assert!(repository(text).is_ok(), "{text}");
    }
}

#[test]
fn a_repository_may_only_lower_what_is_spent() {
    let max_cost = |user, repository| {
        Given { user, repository, ..Given::default() }.load().unwrap().settings.max_cost
    };
    assert_eq!(max_cost("", "max_cost = 0.5"), 0.5);
    assert_eq!(max_cost("max_cost = 20", "max_cost = 10"), 10.0);
    assert_eq!(max_cost("max_cost = 1", "max_cost = 2"), 1.0);
}

#[test]
fn models_that_only_the_repository_names_are_known_as_such() {
    let given = Given {
        user: "model = 'mine'",
        repository: "top_model = 'mine'\nfallback_model = 'agreed'\nmodels.docs = 'theirs'",
        git: &[("review.fallbackmodel", "agreed")],
        ..Given::default()
    };
    assert_eq!(given.load().unwrap().settings.repository_models, ["theirs".to_owned()].into());
}

#[test]
fn generated_table_of_settings_is_current() {
    let row = |key: &Key| {
        let default = key.shown(&Settings::default()).map(|value| format!("`{value}`"));
        let Key { name, help, .. } = key;
        let (default, takes) = (default.unwrap_or_default(), key.takes());
        format!("| `{name}` | {default} | {help} Takes {takes}. | {} |\n", key.in_repository())
    };
    let table: String = KEYS.iter().map(row).collect();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/settings.md");
    let manual = fs::read_to_string(path).unwrap();
    let (text, listed) = manual.rsplit_once("|---|\n").unwrap();
    if std::env::var_os("REGENERATE").is_some() {
        return fs::write(path, format!("{text}|---|\n{table}")).unwrap();
    }
    assert!(listed == table, "docs/settings.md is stale; run: REGENERATE=1 cargo test generated_");
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text = "version = 1\nmax_files = 1_000\n[hook]\non_incomplete = \"block\"\n";
    let windows = repository(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    assert_eq!(windows.settings, repository(text).unwrap().settings);
    assert_eq!(windows.settings.max_files, 1000);
    assert_eq!(windows.origin("hook.on_incomplete").to_string(), ".git-review.toml:4");
}

/// The key and the address that `--provider` gets, joined by a space.
fn given_to(provider: &str, given: &Given) -> String {
    let flags = &[Flag { name: "--provider", key: "provider", value: provider.into() }];
    let settings = Given { flags, ..*given }.load().unwrap().settings;
    [settings.api_key, settings.base_url].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_stored_key_and_address_stay_with_their_provider() {
    let user = "api_key = 'key'\nbase_url = 'url'\nprovider = 'anthropic'";
    let together = Given { user, repository: "provider = 'openai'", ..Given::default() };
    let git = &[("review.provider", "anthropic"), ("review.baseurl", "url")];
    let apart = Given { user: "api_key = 'key'", git, ..Given::default() };
    for given in [&together, &apart] {
        let got = ["anthropic", "openai", "command", "auto"].map(|name| given_to(name, given));
        assert_eq!(got, ["key url", "", "", ""]);
    }
    let git = &[("review.provider", "openai"), ("review.apikey", "other")];
    let both = Given { git, ..together };
    assert_eq!(["anthropic", "openai"].map(|name| given_to(name, &both)), ["key url", "other"]);
    assert_eq!(given_to("openai", &Given { user: "api_key = 'key'", ..Given::default() }), "key");
}

#[test]
fn a_key_in_the_environment_serves_the_flag_unless_its_provider_is_beside_it() {
    let vars = [
        ("GIT_REVIEW_API_KEY", "key"),
        ("GIT_REVIEW_PROVIDER", "gemini"),
        ("GIT_REVIEW_BASE_URL", "url"),
    ];
    let user = "provider = 'anthropic'\napi_key = 'stored'";
    let first =
        |count| given_to("openai", &Given { user, vars: &vars[..count], ..Given::default() });
    assert_eq!([1, 2, 3].map(first), ["key", "", "key url"]);
}

#[test]
fn variables_and_git_take_lists_and_tables_in_toml() {
    let user = "categories = { nit = false, docs = false }\nmodels.security = 'big'\n\
        exclude = ['a/**', '[12]']\nafter_review = ['[ -f a ]', 'echo a,b']";
    let elsewhere = Given {
        git: &[("review.exclude", "['a/**']"), ("review.exclude", "[12]")],
        vars: &[
            ("GIT_REVIEW_CATEGORIES", "{ nit = false, docs = false }"),
            ("GIT_REVIEW_MODELS", r#"{ security = "big" }"#),
            ("GIT_REVIEW_AFTER_REVIEW", r#"["[ -f a ]", "echo a,b"]"#),
        ],
        ..Given::default()
    };
    let in_file = Given { user, ..Given::default() };
    assert_eq!(elsewhere.load().unwrap().settings, in_file.load().unwrap().settings);
}
