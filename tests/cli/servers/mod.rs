//! Loopback stand-ins for the forges, which enforce the rules that their documentation states.

pub mod github;
pub mod gitlab;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use tiny_http::{Header, Response};

use crate::support::{Repo, Value, json};

pub const TOKEN: &str = "token-of-the-test";
/// Far below the real hundred, so that every test pages.
const PAGE: usize = 2;

#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    pub path: String,
    pub page: usize,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

pub struct Answer {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
}

impl Answer {
    pub fn new(status: u16, body: Value) -> Self {
        Self { status, headers: Vec::new(), body }
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({"message": message}))
    }

    /// One page of `items`, and the number of the next.
    fn page(items: &[Value], page: usize) -> (Self, Option<usize>) {
        let shown: Vec<_> = items.iter().skip((page - 1) * PAGE).take(PAGE).collect();
        (Self::new(200, json!(shown)), (page * PAGE < items.len()).then_some(page + 1))
    }
}

pub trait Rules: Send + 'static {
    fn answer(&mut self, call: &Call) -> Answer;
}

pub struct Shared<R> {
    pub forge: R,
    pub calls: Vec<Call>,
    /// Each is sent once, in place of the answer to a call whose `METHOD path` has this start and end.
    interruptions: VecDeque<(&'static str, &'static str, Answer)>,
}

pub struct Server<R> {
    pub url: String,
    shared: Arc<Mutex<Shared<R>>>,
    listener: Arc<tiny_http::Server>,
}

impl<R: Rules> Server<R> {
    pub fn start(forge: R) -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let shared = Arc::new(Mutex::new(Shared {
            forge,
            calls: Vec::new(),
            interruptions: VecDeque::new(),
        }));
        let server = Self { url: format!("http://{}", listener.server_addr()), shared, listener };
        let (listener, shared) = (server.listener.clone(), server.shared.clone());
        std::thread::spawn(move || listener.incoming_requests().for_each(|it| serve(it, &shared)));
        server
    }

    pub fn state(&self) -> MutexGuard<'_, Shared<R>> {
        self.shared.lock().unwrap()
    }

    pub fn interrupt(&self, method: &'static str, path_end: &'static str, answer: Answer) {
        self.state().interruptions.push_back((method, path_end, answer));
    }
}

impl<R> Drop for Server<R> {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

fn serve<R: Rules>(mut request: tiny_http::Request, shared: &Mutex<Shared<R>>) {
    let url = request.url().to_owned();
    let header = |it: &Header| (it.field.to_string().to_lowercase(), it.value.to_string());
    let call = Call {
        method: request.method().to_string(),
        path: url.split('?').next().unwrap().to_owned(),
        page: url
            .split(['?', '&'])
            .find_map(|it| it.strip_prefix("page=")?.parse().ok())
            .unwrap_or(1),
        headers: request.headers().iter().map(header).collect(),
        body: serde_json::from_reader(request.as_reader()).unwrap_or_default(),
    };
    let mut shared = shared.lock().unwrap();
    let answer = match shared
        .interruptions
        .pop_front_if(|it| it.0 == call.method && call.path.ends_with(it.1))
    {
        Some((.., answer)) => answer,
        None => shared.forge.answer(&call),
    };
    shared.calls.push(call);
    let mut response =
        Response::from_string(answer.body.to_string()).with_status_code(answer.status);
    for (name, value) in answer.headers {
        response.add_header(Header::from_bytes(name, value).unwrap());
    }
    request.respond(response).unwrap();
}

/// A proposed change, with the lines of its diff as git gives them.
#[derive(Default)]
pub struct Proposal {
    pub base: String,
    pub head: String,
    lines: Vec<DiffLine>,
}

struct DiffLine {
    path: String,
    hunk: usize,
    old: Option<u64>,
    new: Option<u64>,
}

impl Proposal {
    /// Commits in another clone, and pushes to `reference` alone, as a forge does for a fork.
    pub fn push(repo: &Repo, reference: &str, files: &[(&str, &str)]) -> Self {
        if !repo.root.join("fork").exists() {
            repo.git(&["clone", "-q", "../remote.git", "../fork"]);
        }
        let git = |args: &[&str]| repo.git(&[&["-C", "../fork"], args].concat());
        files.iter().for_each(|(path, text)| repo.write(format!("../fork/{path}"), text));
        git(&["add", "-A"]);
        git(&["commit", "-qm", "Propose things"]);
        git(&["push", "-q", "origin", &format!("HEAD:{reference}")]);
        let lines = diff_lines(&git(&["diff", "--no-prefix", "origin/main...HEAD"]));
        Self { base: git(&["rev-parse", "origin/main"]), head: git(&["rev-parse", "HEAD"]), lines }
    }
}

fn diff_lines(diff: &str) -> Vec<DiffLine> {
    let (mut lines, mut path, mut hunk, mut old, mut new) = (Vec::new(), "", 0, 0, 0);
    for line in diff.lines().filter(|line| !line.starts_with("--- ")) {
        if let Some(name) = line.strip_prefix("+++ ") {
            path = name;
        } else if line.starts_with("@@") {
            let start = |sign| {
                line.split(sign).nth(1).unwrap().split([',', ' ']).next().unwrap().parse().unwrap()
            };
            (hunk, old, new) = (hunk + 1, start('-'), start('+'));
        } else if line.starts_with([' ', '+', '-']) {
            let (in_old, in_new) = (!line.starts_with('+'), !line.starts_with('-'));
            lines.push(DiffLine {
                path: path.into(),
                hunk,
                old: in_old.then_some(old),
                new: in_new.then_some(new),
            });
            (old, new) = (old + u64::from(in_old), new + u64::from(in_new));
        }
    }
    lines
}

/// Leaves the repository as a new CI machine would have it: with no cache and no history.
pub fn forget_everything(repo: &Repo) {
    std::fs::remove_dir_all(repo.dir.join(".git/git-review")).unwrap();
}
