//! For the provider tests: a loopback server that speaks whatever dialect a test scripts.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use crate::support::{Repo, STATS, Value, json};

/// A review that finds nothing.
pub const CLEAN: &str = r#"{"understanding": "A change.", "lookups": [], "findings": []}"#;

#[derive(Clone, Debug)]
pub struct Seen {
    pub path: String,
    /// By name in lower case.
    pub headers: BTreeMap<String, String>,
    /// Null for a GET.
    pub body: Value,
}

/// The response, written as the script goes.
pub struct Out(Box<dyn Write + Send>);

impl Out {
    pub fn json(self, status: u16, body: &Value) {
        self.whole(status, "content-type: application/json", &body.to_string());
    }

    pub fn whole(mut self, status: u16, header: &str, body: &str) {
        self.write(&format!(
            "HTTP/1.1 {status} Scripted\r\n{header}\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        ));
    }

    pub fn start_stream(&mut self) {
        self.write("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n");
    }

    pub fn event(&mut self, event: &Value) {
        let name = event["type"].as_str().map(|name| format!("event: {name}\r\n"));
        let text = format!("{}data: {event}\r\n\r\n", name.unwrap_or_default());
        self.write(&format!("{:x}\r\n{text}\r\n", text.len()));
    }

    pub fn stream(mut self, events: &[Value]) {
        self.start_stream();
        events.iter().for_each(|event| self.event(event));
        self.end_stream();
    }

    pub fn end_stream(mut self) {
        self.write("0\r\n\r\n");
    }

    fn write(&mut self, text: &str) {
        // The client may have hung up.
        let _ = self.0.write_all(text.as_bytes()).and_then(|()| self.0.flush());
    }
}

pub struct Server {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    server: Arc<tiny_http::Server>,
}

impl Server {
    pub fn start(script: impl Fn(&Seen, Out) + Send + Sync + 'static) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let this =
            Self { url: format!("http://{}", server.server_addr()), seen: Arc::default(), server };
        let (server, log, script) = (this.server.clone(), this.seen.clone(), Arc::new(script));
        thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let pair = |h: &tiny_http::Header| {
                    (h.field.to_string().to_lowercase(), h.value.to_string())
                };
                let seen = Seen {
                    path: request.url().to_owned(),
                    headers: request.headers().iter().map(pair).collect(),
                    body: serde_json::from_reader(request.as_reader()).unwrap_or_default(),
                };
                log.lock().unwrap().push(seen.clone());
                let script = script.clone();
                thread::spawn(move || script(&seen, Out(request.into_writer())));
            }
        });
        this
    }

    /// Answers each path that ends like one of `routes`, and any other with 404.
    pub fn routes(routes: &[(&'static str, Value)]) -> Self {
        let routes = routes.to_vec();
        Self::start(move |seen, out| {
            match routes.iter().find(|(end, _)| seen.path.ends_with(end)) {
                Some((_, body)) => out.json(200, body),
                None => out.json(404, &json!({"error": "not found"})),
            }
        })
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub fn posts(&self) -> Vec<Seen> {
        self.seen().into_iter().filter(|seen| !seen.body.is_null()).collect()
    }

    #[track_caller]
    pub fn only_post(&self) -> Seen {
        let [post] = self.posts().try_into().unwrap();
        post
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// A loopback address at which nothing listens. The port stays taken while the value lives, as
/// the near end of a connection, so that no other test's server can get it.
pub struct DeadAddress {
    pub url: String,
    _connection: (TcpListener, std::net::TcpStream),
}

impl DeadAddress {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        Self {
            url: format!("http://{}", stream.local_addr().unwrap()),
            _connection: (listener, stream),
        }
    }
}

/// A three-line change, which one reviewer reads. `PATH` holds only git and the test's programs,
/// and Ollama's address is that of the repository's own scripted server, which is not Ollama.
pub fn repo_with(provider: &str, vars: &[(&str, &str)]) -> Repo {
    let mut repo = Repo::new();
    repo.commit(&[("stats.py", STATS)]);
    repo.unset_var("GIT_REVIEW_MODEL");
    repo.unset_var("GIT_REVIEW_BASE_URL");
    repo.set_var("GIT_REVIEW_PROVIDER", provider);
    repo.set_var("PATH", &format!("{}/bin", repo.root.display()));
    let own = repo.model.url();
    for name in ["OLLAMA_HOST", "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"] {
        repo.set_var(name, &own);
    }
    for (name, value) in vars {
        repo.set_var(name, value);
    }
    repo
}

/// Runs a review that must end incomplete, with no decision, and gives all that it printed.
#[track_caller]
pub fn incomplete(repo: &Repo, args: &[&str]) -> String {
    let output = repo.run(&[&["--format", "json"], args].concat()).exits(3);
    let report = output.json();
    assert_eq!((&report["complete"], &report["decision"]), (&json!(false), &Value::Null));
    output.both()
}

/// Input, cached and output tokens, and the cost in millionths of a dollar.
pub fn spent(report: &Value) -> [u64; 4] {
    let count = |name: &str| report["usage"][name].as_u64().unwrap();
    let cost = report["usage"]["cost_usd"].as_f64().map_or(0, |usd| (usd * 1e6).round() as u64);
    [count("input_tokens"), count("cached_tokens"), count("output_tokens"), cost]
}

pub fn chat_completion(finish_reason: &str) -> Value {
    json!({"choices": [{"message": {"content": CLEAN}, "finish_reason": finish_reason}]})
}
