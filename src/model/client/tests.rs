//! The client's rules, against a provider that is a closure.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Barrier, Mutex, mpsc};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::json;

use super::*;
use crate::model::FailureKind::*;
use crate::privacy::Outgoing;

#[derive(Debug, serde::Deserialize)]
struct Note {
    note: String,
}

type Outcome = Result<Answer<Note>, Failure>;
type Log = Arc<Mutex<Vec<Request>>>;

struct Scripted<F> {
    script: F,
    log: Log,
}

impl<F: Fn(&Call) -> Result<ProviderReply, Failure> + Send + Sync> Provider for Scripted<F> {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        self.log.lock().unwrap().push(call.request.clone());
        (self.script)(call)
    }

    fn caches_after_first_token(&self, _model: &str) -> bool {
        true
    }
}

struct Rig {
    client: Client,
    log: Log,
}

impl Rig {
    fn new(
        settings: Settings,
        script: impl Fn(&Call) -> Result<ProviderReply, Failure> + Send + Sync + 'static,
    ) -> Self {
        let log = Log::default();
        let connection =
            Connection::custom(Scripted { script, log: log.clone() }, "test", "here", "first");
        Self { client: Client::new(connection, &settings, &Environment::default()), log }
    }

    fn ask(&self, requests: impl IntoIterator<Item = Request>) -> Vec<Outcome> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let outcomes = runtime.block_on(join_all(requests.into_iter().map(|r| self.client.ask(r))));
        runtime.shutdown_background();
        outcomes
    }

    fn sent<T>(&self, part: impl Fn(&Request) -> T) -> Vec<T> {
        self.log.lock().unwrap().iter().map(part).collect()
    }

    fn count(&self) -> usize {
        self.log.lock().unwrap().len()
    }
}

fn request(importance: u8) -> Request {
    Request {
        schema_name: "review",
        schema: Arc::new(json!({})),
        role: crate::model::Role::Generalist,
        system: Outgoing::new("system"),
        shared: Outgoing::new(&"shared ".repeat(400)),
        tail: Outgoing::new("tail"),
        prefix_reused: false,
        model: "first".to_owned(),
        importance,
        deadline: Instant::now() + Duration::from_secs(60),
    }
}

fn many(count: usize) -> Vec<Request> {
    vec![request(1); count]
}

fn jobs(jobs: usize) -> Settings {
    Settings { jobs: Some(jobs), ..Settings::default() }
}

/// Only output costs, and a request is expected to cost one dollar.
fn budget(max_cost: f64) -> Settings {
    Settings {
        max_cost,
        output_price: Some(1e6 / EXPECTED_OUTPUT_TOKENS as f64),
        ..Settings::default()
    }
}

fn says(text: &str) -> Result<ProviderReply, Failure> {
    let tokens = Tokens { input: 10, output: EXPECTED_OUTPUT_TOKENS as u64, ..Tokens::default() };
    Ok(ProviderReply { text: Ok(text.to_owned()), tokens })
}

fn fine() -> Result<ProviderReply, Failure> {
    says(r#"{"note": "fine"}"#)
}

fn fails(kind: FailureKind) -> Result<ProviderReply, Failure> {
    Err(Failure { retry_after: Some(Duration::from_millis(20)), ..Failure::new(kind, "scripted") })
}

fn kinds(outcomes: &[Outcome]) -> Vec<Option<FailureKind>> {
    outcomes.iter().map(|outcome| outcome.as_ref().err().map(|failure| failure.kind)).collect()
}

/// Blocks whoever calls it until the returned sender is dropped.
fn gate() -> (mpsc::Sender<()>, impl Fn() + Send + Sync) {
    let (open, opened) = mpsc::channel();
    let opened = Mutex::new(opened);
    (open, move || assert!(opened.lock().unwrap().recv().is_err()))
}

#[test]
fn the_most_important_goes_first() {
    let rig = Rig::new(jobs(1), |_| fine());
    rig.ask([3, 9, 1, 7].map(request));
    assert_eq!(rig.sent(|request| request.importance), [9, 7, 3, 1]);
}

#[test]
fn exactly_jobs_requests_run_at_once() {
    let (together, running) = (Barrier::new(4), AtomicUsize::new(0));
    let rig = Rig::new(jobs(4), move |_| {
        assert!(running.fetch_add(1, Ordering::SeqCst) < 4);
        together.wait();
        running.fetch_sub(1, Ordering::SeqCst);
        fine()
    });
    assert_eq!(kinds(&rig.ask(many(20))), [None; 20]);
    let usage = rig.client.usage();
    assert_eq!((usage.requests, usage.input_tokens, usage.cost_usd), (20, 200, None));
}

#[test]
fn the_budget_counts_what_is_in_flight_and_refuses_the_least_important() {
    let rig = Rig::new(budget(2.5), |_| fine());
    let outcomes = rig.ask([1, 9, 2, 8].map(request));
    assert_eq!(kinds(&outcomes), [Some(OverBudget), None, Some(OverBudget), None]);
    assert_eq!(rig.client.usage().cost_usd, Some(2.0));
}

#[test]
fn requests_that_turn_out_cheap_make_room_for_more() {
    let tokens = Tokens { output: 10, ..Tokens::default() };
    let rig = Rig::new(budget(1.5), move |_| Ok(ProviderReply { tokens, ..fine()? }));
    assert_eq!(kinds(&rig.ask(many(8))), [None; 8]);
}

#[test]
fn a_model_with_no_price_that_a_repository_names_is_held_to_the_limit_as_estimated() {
    let named = |max_cost| Settings {
        repository_models: ["first".to_owned()].into(),
        max_cost,
        ..Settings::default()
    };
    let estimate =
        Rig::new(named(1.0), |_| fine()).client.estimate("first", request(1).prompt_bytes(), 0);
    let rig = Rig::new(named(estimate.cost_usd.unwrap() * 2.5), |_| fine());
    let mut outcomes = rig.ask(many(3));
    assert_eq!(kinds(&outcomes), [None, None, Some(OverBudget)]);
    assert!(outcomes.remove(2).unwrap_err().hint.unwrap().contains("input_price"));
    assert_eq!(rig.client.usage().cost_usd, None);
}

#[test]
fn the_limit_on_requests_is_only_for_models_with_no_price() {
    let limited = |settings| Rig::new(Settings { max_requests: Some(2), ..settings }, |_| fine());
    assert_eq!(kinds(&limited(jobs(16)).ask(many(3))), [None, None, Some(OverBudget)]);
    assert_eq!(kinds(&limited(budget(5.0)).ask(many(3))), [None; 3]);
}

#[test]
fn a_rate_limit_is_waited_out_for_as_long_as_it_lets_something_through() {
    let (seen, retry_after) = (AtomicUsize::new(0), Some(Duration::from_millis(1)));
    let rig = Rig::new(jobs(16), move |_| match seen.fetch_add(1, Ordering::SeqCst) % 3 {
        0 => fine(),
        _ => Err(Failure { retry_after, ..Failure::new(RateLimited, "wait") }),
    });
    assert_eq!((kinds(&rig.ask(many(40))), rig.count()), (vec![None; 40], 118));
}

#[test]
fn an_unreadable_answer_gets_one_retry_with_the_complaint() {
    let rig = Rig::new(jobs(16), |call| {
        if call.request.tail.contains("missing field `note`") { fine() } else { says("{}") }
    });
    assert!(rig.ask(many(16)).into_iter().all(|answer| answer.unwrap().value.note == "fine"));

    let rig = Rig::new(jobs(16), |_| says("Looks good to me!"));
    assert_eq!((kinds(&rig.ask(many(1))), rig.count()), (vec![Some(Unreadable)], 2));
}

#[test]
fn a_model_that_only_writes_prose_is_given_up_on() {
    let rig = Rig::new(jobs(1), |_| says("Looks good to me!"));
    assert_eq!(kinds(&rig.ask(many(100))), [Some(Unreadable); 100]);
    assert!(rig.count() <= 16, "{}", rig.count());
}

#[test]
fn what_cannot_succeed_is_sent_once() {
    for kind in [Overflow, CutOff, Refused, Rejected, UnknownModel, QuotaUsedUp, BadKey, NoCredit] {
        let rig = Rig::new(jobs(16), move |_| fails(kind));
        assert_eq!((kinds(&rig.ask(many(1))), rig.count()), (vec![Some(kind)], 1));
    }
}

#[test]
fn a_bad_key_ends_waiting_and_running_requests_alike() {
    let (_open, wait) = gate();
    let rig = Rig::new(jobs(2), move |call| {
        if call.request.importance == 9 {
            wait();
        }
        fails(BadKey)
    });
    assert_eq!(kinds(&rig.ask([9, 8, 7, 6].map(request))), [Some(BadKey); 4]);
    assert_eq!(kinds(&rig.ask(many(1))), [Some(BadKey)]);
    assert_eq!(rig.client.usage().requests, 2);
}

#[test]
fn a_client_that_is_told_to_send_no_more_lets_only_the_running_request_finish() {
    let ((open, wait), (started, has_started)) = (gate(), mpsc::channel());
    let rig = Rig::new(jobs(1), move |_| {
        started.send(()).unwrap();
        wait();
        fine()
    });
    std::thread::scope(|scope| {
        let asking = scope.spawn(|| kinds(&rig.ask(many(3))));
        has_started.recv().unwrap();
        rig.client.send_no_more(Failure::deadline());
        drop(open);
        assert_eq!(asking.join().unwrap(), [None, Some(Deadline), Some(Deadline)]);
    });
    assert_eq!((kinds(&rig.ask(many(1))), rig.count()), (vec![Some(Deadline)], 1));
}

#[test]
fn a_hiccup_that_hits_every_job_is_ridden_out() {
    let (together, seen) = (Barrier::new(16), AtomicUsize::new(0));
    let rig = Rig::new(jobs(16), move |_| {
        if seen.fetch_add(1, Ordering::SeqCst) >= 16 {
            return fine();
        }
        together.wait();
        fails(Unavailable)
    });
    assert_eq!((kinds(&rig.ask(many(40))), rig.count()), (vec![None; 40], 56));
}

#[test]
fn a_dead_server_gets_one_wave_and_a_few_probes() {
    for kind in [Unreachable, Unavailable, RateLimited] {
        let (together, seen) = (Barrier::new(16), AtomicUsize::new(0));
        let rig = Rig::new(jobs(16), move |_| {
            if seen.fetch_add(1, Ordering::SeqCst) < 16 {
                together.wait();
            }
            fails(kind)
        });
        assert_eq!(kinds(&rig.ask(many(200))), [Some(kind); 200]);
        assert!(rig.count() <= 24, "{kind:?}: {}", rig.count());
    }
}

#[test]
fn one_request_that_the_server_chokes_on_does_not_fail_the_rest() {
    let rig =
        Rig::new(
            jobs(1),
            |call| if call.request.importance == 9 { fails(Unavailable) } else { fine() },
        );
    assert_eq!(kinds(&rig.ask([9, 1, 1].map(request))), [Some(Unavailable), None, None]);
}

#[test]
fn the_fallback_takes_over_from_a_failing_model_but_not_from_a_bad_key() {
    for (kind, model) in [
        (Unavailable, Some("second")),
        (UnknownModel, Some("second")),
        (QuotaUsedUp, Some("second")),
        (Refused, Some("second")),
        (BadKey, None),
        (NoCredit, None),
    ] {
        let settings = Settings { fallback_model: Some("second".to_owned()), ..jobs(4) };
        let rig =
            Rig::new(
                settings,
                move |call| if call.request.model == "first" { fails(kind) } else { fine() },
            );
        for outcome in rig.ask(many(30)) {
            assert_eq!(outcome.ok().map(|answer| answer.model).as_deref(), model);
        }
    }
}

#[test]
fn a_delay_that_ends_after_the_deadline_is_not_waited_for() {
    let retry_after = Some(Duration::from_secs(3600));
    let rig = Rig::new(jobs(1), move |_| {
        Err(Failure { retry_after, ..Failure::new(RateLimited, "wait") })
    });
    assert_eq!((kinds(&rig.ask(many(3))), rig.count()), (vec![Some(RateLimited); 3], 1));
}

#[test]
fn a_call_that_hangs_ends_at_the_deadline_and_nothing_is_sent_after_it() {
    let (_open, wait) = gate();
    let rig = Rig::new(jobs(1), move |_| {
        wait();
        fine()
    });
    let soon = Request { deadline: Instant::now() + Duration::from_millis(50), ..request(1) };
    assert_eq!(kinds(&rig.ask([soon.clone(), soon])), [Some(Deadline); 2]);
    assert!(rig.client.usage().requests <= 1);
}

#[test]
fn others_wait_for_the_first_token_of_a_shared_prefix_and_no_longer() {
    let (all_three, announced) = (Barrier::new(3), AtomicUsize::new(0));
    let rig = Rig::new(jobs(16), move |call| {
        match call.request.importance {
            // The first to try fails before any token, so the next must warm the prefix.
            9 => return fails(Refused),
            8 => {
                std::thread::sleep(Duration::from_millis(30));
                announced.store(1, Ordering::SeqCst);
                (call.on_first_token)();
            }
            _ if announced.load(Ordering::SeqCst) == 0 => return fails(BadKey),
            _ => {}
        }
        all_three.wait();
        fine()
    });
    let outcomes = rig
        .ask([9, 8, 7, 6].map(|importance| Request { prefix_reused: true, ..request(importance) }));
    assert_eq!(kinds(&outcomes), [Some(Refused), None, None, None]);
}

#[test]
fn a_key_that_a_server_repeats_is_hidden() {
    let settings = Settings { api_key: Some("open sesame".to_owned()), ..Settings::default() };
    let rig = Rig::new(settings, |_| Err(Failure::new(Rejected, "what is\n open sesame?")));
    assert_eq!(rig.ask(many(1)).remove(0).unwrap_err().message, "what is [key]?");
}
