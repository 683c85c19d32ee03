//! Streamed answers, stalls and prompt caches.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::{DIALECTS, answer_cleanly, events, gateway, through};
use crate::providers_rig::{CLEAN, Server, incomplete, spent};
use crate::support::{json, lines};

#[test]
fn every_dialect_is_streamed_and_counted() {
    for dialect in DIALECTS {
        let server = gateway(|_| None);
        let report = through(&server.url, dialect).review(&[], 0);
        assert_eq!(spent(&report)[..3], [900, 600, 50], "{dialect:?}");
        let post = server.only_post();
        assert!(post.body["stream"] == true || post.path.ends_with("alt=sse"), "{dialect:?}");
        assert!(post.body.to_string().to_lowercase().contains(r#"":"medium""#), "{dialect:?}");
    }
}

#[test]
fn a_stream_that_ends_before_its_stop_reason_is_sent_again_and_never_approves() {
    for dialect in DIALECTS {
        let server = Server::start(|seen, out| out.stream(&events(&seen.path, CLEAN)[..2]));
        assert!(incomplete(&through(&server.url, dialect), &[]).contains("broke"), "{dialect:?}");
        assert_eq!(server.posts().len(), 3, "{dialect:?}");
    }
}

#[test]
fn a_request_that_stalls_is_sent_again_even_with_one_job() {
    for events_before_stall in [0, 2] {
        let stalled = Mutex::new(None);
        let server = Server::start(move |seen, mut out| {
            let mut stalled = stalled.lock().unwrap();
            if seen.body.is_null() || stalled.is_some() {
                return answer_cleanly(seen, out);
            }
            if events_before_stall > 0 {
                out.start_stream();
            }
            events(&seen.path, CLEAN)[..events_before_stall].iter().for_each(|it| out.event(it));
            *stalled = Some(out);
        });
        through(&server.url, DIALECTS[3]).review(&["--timeout", "24", "--jobs", "1"], 0);
        assert_eq!(server.posts().len(), 2);
    }
}

#[test]
fn behind_a_gateway_the_prefix_is_marked_and_the_others_wait_only_for_the_first_token() {
    for (dialect, mark) in [
        (("openai-compatible", "anthropic/claude-sonnet-5.6"), "cache_control"),
        (("openai-compatible", "openai/gpt-6.2-sol"), "prompt_cache_breakpoint"),
        (("openai", "gpt-6.2-sol"), "prompt_cache_breakpoint"),
    ] {
        let (first_sent, first_token) = (AtomicBool::new(false), AtomicBool::new(false));
        let (second_came, wait_for_second) = std::sync::mpsc::channel();
        let wait_for_second = Mutex::new(wait_for_second);
        let server = Server::start(move |seen, mut out| {
            if seen.body.is_null() {
                return out.json(404, &json!({}));
            }
            if first_sent.swap(true, Ordering::SeqCst) {
                second_came.send(()).unwrap();
                if !first_token.load(Ordering::SeqCst) {
                    return out.json(400, &json!({"error": "too early"}));
                }
                return answer_cleanly(seen, out);
            }
            std::thread::sleep(Duration::from_millis(200));
            first_token.store(true, Ordering::SeqCst);
            out.start_stream();
            for (number, event) in events(&seen.path, CLEAN).iter().enumerate() {
                if number == 2 {
                    wait_for_second.lock().unwrap().recv().unwrap();
                }
                out.event(event);
            }
            out.end_stream();
        });
        let repo = through(&server.url, dialect);
        repo.commit(&[("values.py", &lines(80, "value"))]);
        repo.review(&[], 0);
        assert!(server.posts().len() > 1);
        for post in server.posts() {
            let message = post.body["messages"].get(1).unwrap_or(&post.body["input"][0]);
            let blocks = message["content"].as_array().unwrap();
            assert!(blocks[0]["text"].as_str().unwrap().contains("value_79"));
            assert_eq!([0, 1].map(|block| blocks[block][mark].is_object()), [true, false]);
        }
    }
}

#[test]
fn a_model_of_no_known_family_gets_no_mark_and_only_the_effort_that_is_set() {
    let server = gateway(|_| None);
    let mut repo = through(&server.url, ("openai-compatible", "ours"));
    repo.commit(&[("values.py", &lines(80, "value"))]);
    repo.review(&[], 0);
    for post in server.posts() {
        assert!(post.body["messages"][1]["content"].is_string());
        assert_eq!(post.body.get("reasoning_effort"), None);
    }
    repo.set_var("GIT_REVIEW_EFFORT", "high");
    repo.review(&["--no-cache"], 0);
    assert_eq!(server.posts().pop().unwrap().body["reasoning_effort"], "high");
}
