//! A real LiteLLM proxy on loopback, between the program and a scripted vendor.

use std::fs::File;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::{DIALECTS, KEY, events, through};
use crate::providers_rig::{Server, incomplete, spent};
use crate::support::{BUG, json, lines, places};

/// What LiteLLM would fetch from its makers, unless told to use its own copy.
const DOWNLOADS: [&str; 5] = [
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
];

struct LiteLlm {
    url: String,
    process: Child,
    _home: TempDir,
}

impl LiteLlm {
    fn before(vendor: &Server) -> Self {
        let home = TempDir::new().unwrap();
        let route = |(provider, model): (&str, &str)| {
            let version = match provider {
                "openai" => "/v1",
                "gemini" => "/v1beta",
                _ => "",
            };
            json!({"model_name": model, "litellm_params": {"model": format!("{provider}/{model}"),
                "api_base": format!("{}{version}", vendor.url), "api_key": "the-vendors-key"}})
        };
        let routes: Vec<_> = DIALECTS[..3].iter().copied().map(route).collect();
        let config = json!({"model_list": routes, "general_settings": {"master_key": KEY},
            "litellm_settings": {"telemetry": false}});
        std::fs::write(home.path().join("config.yaml"), config.to_string()).unwrap();
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let log_path = home.path().join("log");
        let log = File::create(&log_path).unwrap();
        let process = Command::new(which::which("litellm").expect("litellm is on PATH"))
            .args(["--config", "config.yaml", "--host", "127.0.0.1"])
            .args(["--port", &address.port().to_string()])
            .current_dir(home.path())
            .env_clear()
            .env("HOME", home.path())
            .envs(DOWNLOADS.map(|name| (format!("LITELLM_LOCAL_{name}"), "True")))
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        let mut proxy = Self { url: format!("http://{address}"), process, _home: home };
        let given_up = Instant::now() + Duration::from_secs(300);
        while TcpStream::connect(address).is_err() {
            let is_starting =
                proxy.process.try_wait().unwrap().is_none() && Instant::now() < given_up;
            assert!(is_starting, "{}", std::fs::read_to_string(&log_path).unwrap());
            std::thread::sleep(Duration::from_millis(200));
        }
        proxy
    }
}

impl Drop for LiteLlm {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// One answer that serves reviewers, validators and the coordinator: the bug is there.
fn vendor() -> Server {
    let finding = json!({"path": "stats.py", "quote": BUG, "line": 3, "severity": "critical",
        "category": "correctness", "confidence": 90, "title": "Divisor is one short",
        "problem": "The mean is too large.", "fix": "Divide by the length."});
    let answer = json!({"understanding": "A mean.", "lookups": [], "findings": [finding],
        "verdict": "confirmed", "confidence": 95, "reason": "Checked.", "summary": "One bug."});
    Server::start(move |seen, out| out.stream(&events(&seen.path, &answer.to_string())))
}

#[test]
#[ignore = "needs litellm"]
fn a_review_goes_through_litellm_in_each_dialect() {
    let vendor = vendor();
    let proxy = LiteLlm::before(&vendor);
    let [anthropic, openai, gemini, chat] = DIALECTS;
    for (dialect, reaches_vendor) in [
        (anthropic, "cache_control"),
        (openai, "prompt_cache_breakpoint"),
        (gemini, "thinking"),
        (chat, "prompt_cache_breakpoint"),
        ((chat.0, anthropic.1), "cache_control"),
        ((chat.0, gemini.1), "thinking"),
    ] {
        let mut repo = through(&proxy.url, dialect);
        repo.set_var("GIT_REVIEW_TOP_MODEL", dialect.1);
        repo.commit(&[("values.py", &lines(80, "value"))]);
        repo.run(&["doctor"]).exits(0);
        let printed = incomplete(&repo, &["--model", "absent"]);
        assert!(printed.contains("does not know the model `absent`"), "{dialect:?}: {printed}");
        let earlier = vendor.posts().len();
        let report = repo.review(&[], 1);
        assert_eq!(
            (places(&report), &report["complete"]),
            (vec!["stats.py:3".into()], &json!(true))
        );
        let posts = vendor.posts().split_off(earlier);
        let requests = posts.len() as u64;
        assert_eq!(
            spent(&report)[..3],
            [900, 600, 50].map(|tokens| tokens * requests),
            "{dialect:?}"
        );
        let first = posts[0].body.to_string();
        assert!(first.contains(reaches_vendor), "{dialect:?}: {first}");
    }
}
