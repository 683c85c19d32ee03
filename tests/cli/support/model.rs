//! A scripted OpenAI-compatible server on loopback. It says nothing about review quality.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    /// The schema's name: `review`, `verdict` or `summary`.
    pub kind: String,
    /// The text of all messages, in order.
    pub text: String,
    pub body: Value,
    /// `name: value` lines, the names in lower case.
    pub headers: Vec<String>,
    pub at: Instant,
}

/// What to send in place of the scripted answer.
#[derive(Clone, Debug)]
pub enum Reply {
    /// Fields of the answer. The schema's other fields get their emptiest values.
    Fields(Value),
    Text(&'static str),
    CutOff,
    Http {
        status: u16,
        body: Value,
        retry_after: Option<u32>,
    },
}

type Script = Arc<dyn Fn(&Request) -> Option<Reply> + Send + Sync>;

struct State {
    requests: Vec<Request>,
    findings: Vec<(String, Value)>,
    verdict: Value,
    latency: Duration,
    script: Script,
}

pub struct Model {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
    closed: Arc<AtomicBool>,
}

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self {
            address: listener.local_addr().unwrap(),
            state: Arc::new(Mutex::new(State {
                requests: Vec::new(),
                findings: Vec::new(),
                verdict: json!({"verdict": "confirmed", "confidence": 95, "reason": "Checked."}),
                latency: Duration::ZERO,
                script: Arc::new(|_| None),
            })),
            closed: Arc::default(),
        };
        let (state, closed) = (model.state.clone(), model.closed.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if closed.load(Ordering::Relaxed) {
                    break;
                }
                let state = state.clone();
                // A client that hangs up at its deadline is expected.
                thread::spawn(move || serve(&stream, &state).ok());
            }
        });
        model
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Every reviewer whose prompt holds `quote` reports a critical there, with `fields` laid over.
    pub fn flags(&self, path: &str, quote: &str, fields: Value) {
        self.flags_when(quote, path, quote, fields);
    }

    /// Like [`Self::flags`], for prompts that hold `trigger`.
    pub fn flags_when(&self, trigger: &str, path: &str, quote: &str, fields: Value) {
        let mut finding = json!({
            "path": path, "quote": quote, "line": 1, "severity": "critical",
            "category": "correctness", "confidence": 90, "title": "Scripted finding",
            "problem": "This goes wrong in ordinary use.", "fix": "Correct it.",
        });
        overlay(&mut finding, fields);
        self.state.lock().unwrap().findings.push((trigger.to_owned(), finding));
    }

    pub fn flags_nothing(&self) {
        self.state.lock().unwrap().findings.clear();
    }

    /// Lays `fields` over what validators answer, at first `confirmed` with confidence 95.
    pub fn judges(&self, fields: Value) {
        overlay(&mut self.state.lock().unwrap().verdict, fields);
    }

    pub fn takes(&self, latency: Duration) {
        self.state.lock().unwrap().latency = latency;
    }

    /// Sees each request first. `None` leaves it to the flags and the verdict.
    pub fn replies(&self, script: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) {
        self.state.lock().unwrap().script = Arc::new(script);
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn forget_requests(&self) {
        self.state.lock().unwrap().requests.clear();
    }

    /// The text of every request.
    pub fn sent(&self) -> String {
        self.requests().iter().map(|request| request.text.as_str()).collect()
    }

    /// The text of each request for one schema.
    pub fn prompts(&self, kind: &str) -> Vec<String> {
        self.requests().into_iter().filter(|r| r.kind == kind).map(|r| r.text).collect()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::Relaxed);
        // Wakes the listener so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> std::io::Result<()> {
    let (status, extra_header, body) = match read_request(stream)? {
        None => (404, String::new(), json!({"error": {"message": "not found"}})),
        Some(request) => respond(&request, state),
    };
    let body = body.to_string();
    let response = format!(
        "HTTP/1.1 {status} Scripted\r\ncontent-type: application/json\r\nconnection: close\r\n\
         {extra_header}content-length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(response.as_bytes())
}

/// `None` for a request with no body, such as a probe for the server's kind.
fn read_request(stream: &TcpStream) -> std::io::Result<Option<Request>> {
    let mut reader = BufReader::new(stream);
    let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let lower_name = |line: String| {
        line.split_once(": ").map(|(name, value)| format!("{}: {value}", name.to_lowercase()))
    };
    let headers: Vec<String> = head.filter_map(lower_name).collect();
    let length =
        headers.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut bytes = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut bytes)?;
    let Ok(body) = serde_json::from_slice::<Value>(&bytes) else { return Ok(None) };
    let messages = body["messages"].as_array().unwrap().iter();
    let text = messages.map(|message| text_of(&message["content"])).collect::<Vec<_>>().join("\n");
    let kind = body["response_format"]["json_schema"]["name"].as_str().unwrap_or("").to_owned();
    Ok(Some(Request { kind, text, body, headers, at: Instant::now() }))
}

fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().map(|part| text_of(&part["text"])).collect(),
        text => text.as_str().unwrap_or("").to_owned(),
    }
}

fn respond(request: &Request, state: &Mutex<State>) -> (u16, String, Value) {
    let (script, latency, scripted) = {
        let mut state = state.lock().unwrap();
        state.requests.push(request.clone());
        let triggered = state.findings.iter().filter(|(trigger, _)| request.text.contains(trigger));
        let findings: Vec<_> = triggered.map(|(_, finding)| finding).collect();
        let scripted = match request.kind.as_str() {
            "review" => json!({"understanding": "A change.", "findings": findings}),
            "verdict" => state.verdict.clone(),
            _ => json!({"summary": "Scripted summary."}),
        };
        (state.script.clone(), state.latency, scripted)
    };
    let reply = script(request).unwrap_or(Reply::Fields(scripted));
    thread::sleep(latency);
    let schema = &request.body["response_format"]["json_schema"]["schema"];
    let (content, finish_reason) = match reply {
        Reply::Fields(fields) => (fill(schema, &fields).to_string(), "stop"),
        Reply::Text(text) => (text.to_owned(), "stop"),
        Reply::CutOff => (r#"{"findings": ["#.to_owned(), "length"),
        Reply::Http { status, body, retry_after } => {
            let header = retry_after.map(|seconds| format!("retry-after: {seconds}\r\n"));
            return (status, header.unwrap_or_default(), body);
        }
    };
    let usage =
        json!({"prompt_tokens": request.text.len() / 4, "completion_tokens": content.len() / 4});
    let message = json!({"role": "assistant", "content": content});
    let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
    (200, String::new(), json!({"choices": [choice], "usage": usage}))
}

/// The emptiest value that fits `schema`, with `given` laid over it.
fn fill(schema: &Value, given: &Value) -> Value {
    if let Some(properties) = schema["properties"].as_object() {
        return properties.iter().map(|(name, part)| (name, fill(part, &given[name]))).collect();
    }
    match (schema["type"].as_str(), given) {
        (Some("array"), _) => {
            let items = given.as_array().into_iter().flatten();
            items.map(|item| fill(&schema["items"], item)).collect()
        }
        (Some("string"), Value::Null) => schema["enum"].get(0).cloned().unwrap_or(json!("")),
        (Some("integer" | "number"), Value::Null) => json!(0),
        (Some("boolean"), Value::Null) => json!(false),
        _ => given.clone(),
    }
}

fn overlay(base: &mut Value, fields: Value) {
    if let (Value::Object(base), Value::Object(fields)) = (base, fields) {
        base.extend(fields);
    }
}
