//! A provider that is a server. Each dialect says how to write a request and how to read an event;
//! streaming, errors and adapting to a server's complaints are the same for all.

mod endpoint;
mod events;
mod form;

use std::collections::HashMap;
use std::io::{BufRead, ErrorKind};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use endpoint::{Endpoint, KeyHeader, path_segment};
pub use form::{Constraint, RequestForm, blames_output_limit};
use serde_json::{Map, Value, json};

use super::provider::{Call, Provider, ProviderReply, paragraphs};
use super::usage::Tokens;
use super::{Failure, FailureKind};

pub trait Dialect: Send + Sync {
    /// The path and the body.
    fn request(&self, call: &Call, form: RequestForm) -> (String, Value);

    /// `event` is a part of a stream, or a whole answer.
    fn read(&self, event: &Value, received: &mut Received);

    fn tokens(&self, usage: &Value) -> Tokens;

    /// A page that shows whether the key is good, and if it is missing, that the model is unknown.
    fn model_page(&self, _model: &str) -> Option<String> {
        None
    }

    /// See [`Provider::caches_after_first_token`].
    fn caches_after_first_token(&self, _model: &str) -> bool {
        false
    }

    /// Adds what only this vendor's users need to know.
    fn explain(&self, failure: Failure) -> Failure {
        failure
    }
}

/// An answer so far.
#[derive(Default)]
pub struct Received {
    pub text: String,
    /// The model's reason for declining, which may come in pieces.
    pub refusal: String,
    /// Whether the model has read the prompt and begun to think or write.
    pub has_begun: bool,
    /// Why the model stopped, once it has.
    pub ending: Option<Result<(), Failure>>,
    /// Whether nothing of use can follow.
    pub is_over: bool,
    usage: Map<String, Value>,
}

impl Received {
    /// Later counts replace earlier ones.
    pub fn add_usage(&mut self, usage: &Value) {
        let counts = usage.as_object().into_iter().flatten().filter(|(_, count)| !count.is_null());
        self.usage.extend(counts.map(|(name, count)| (name.clone(), count.clone())));
    }
}

/// A failure, with the server's own words for it.
pub struct ServerFailure {
    failure: Failure,
    complaint: Box<str>,
}

impl From<Failure> for ServerFailure {
    fn from(failure: Failure) -> Self {
        Self { failure, complaint: Box::default() }
    }
}

pub struct HttpProvider<D> {
    pub endpoint: Endpoint,
    dialect: D,
    /// For each model, the form that the server took after it had refused a fuller one.
    forms: Mutex<HashMap<String, RequestForm>>,
    /// Gateways serve models that they have no page for, so a missing page proves nothing there.
    describes_models: AtomicBool,
}

impl<D: Dialect> HttpProvider<D> {
    pub fn new(endpoint: Endpoint, dialect: D) -> Self {
        let describes_models = AtomicBool::new(endpoint.is_vendors_own);
        Self { endpoint, dialect, forms: Mutex::default(), describes_models }
    }

    fn forms(&self) -> MutexGuard<'_, HashMap<String, RequestForm>> {
        self.forms.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends the request, and again with less in it while the server names something to give up.
    fn send_adapting(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let model = &call.request.model;
        let known = self.forms().get(model).copied();
        let first_form = known.unwrap_or(RequestForm::new(call.max_output_tokens));
        let mut form = first_form;
        loop {
            let sent = self.dialect.request(call, form);
            // A form is kept only once it works, since the complaint may have been misread.
            let on_first_token = || {
                if form != first_form {
                    self.forms().insert(model.clone(), form);
                }
                (call.on_first_token)();
            };
            call.heartbeat.beat(false);
            let response = self.endpoint.post(&sent.0, &sent.1, call);
            let ServerFailure { failure, complaint } =
                match response.and_then(|body| self.receive(body, call, on_first_token)) {
                    Ok(reply) => return Ok(reply),
                    Err(rejected) => rejected,
                };
            let mut remedies = form.remedies(failure.kind, &complaint);
            // Where streams have a path of their own, a gateway may lack that path and not the model.
            let unstreamed = RequestForm { streams: false, ..form };
            if failure.kind == FailureKind::UnknownModel
                && self.dialect.request(call, unstreamed).0 != sent.0
            {
                remedies.push(unstreamed);
            }
            let changes_request = |other: &RequestForm| self.dialect.request(call, *other) != sent;
            form = remedies.into_iter().find(changes_request).ok_or(failure)?;
        }
    }

    /// Once the model has begun, the request is billed, so a failure is then part of the reply.
    fn receive(
        &self,
        body: impl BufRead,
        call: &Call,
        on_first_token: impl Fn(),
    ) -> Result<ProviderReply, ServerFailure> {
        let (mut received, mut error) = (Received::default(), None);
        let ended_properly = events::read_events(body, |event| {
            error = error_in(event);
            if error.is_some() {
                return ControlFlow::Break(());
            }
            let had_begun = received.has_begun;
            self.dialect.read(event, &mut received);
            received.has_begun |= !received.text.is_empty() || received.ending.is_some();
            if received.has_begun && !had_begun {
                on_first_token();
            }
            call.heartbeat.beat(!received.text.is_empty());
            // Hanging up on an answer that nobody wants stops the model, and the bill.
            if received.is_over || call.heartbeat.is_abandoned() {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        });
        let ending = match (error, received.ending, ended_properly) {
            (Some(error), ..) => Err(self.endpoint.rejected(200, &error, &call.request.model)),
            _ if !received.refusal.is_empty() => Err(Failure::refused(&received.refusal).into()),
            (None, Some(ending), _) => ending.map_err(ServerFailure::from),
            _ if call.heartbeat.is_abandoned() => Err(Failure::deadline().into()),
            (None, None, Ok(true)) => Err(Failure::unknown_stop("").into()),
            (None, None, Ok(false)) => {
                Err(self.endpoint.broken(ErrorKind::UnexpectedEof.into()).into())
            }
            (None, None, Err(error)) => Err(self.endpoint.unparsed(error).into()),
        };
        let text = match ending {
            Ok(()) => Ok(received.text),
            Err(rejected) if received.has_begun => Err(rejected.failure),
            Err(rejected) => return Err(rejected),
        };
        Ok(ProviderReply { text, tokens: self.dialect.tokens(&received.usage.into()) })
    }
}

impl<D: Dialect> Provider for HttpProvider<D> {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        self.send_adapting(call).map_err(|failure| self.dialect.explain(failure))
    }

    fn check(&self, model: &str) -> Result<(), Failure> {
        let Some(page) = self.dialect.model_page(model) else {
            return self.endpoint.check_key();
        };
        let found = self.endpoint.look_up(&page, model);
        let describes_models = self.describes_models.fetch_or(found.is_ok(), Ordering::Relaxed);
        match found.as_ref().map_err(|failure| failure.kind) {
            Err(FailureKind::UnknownModel) if !describes_models => Ok(()),
            _ => found.map(drop),
        }
    }

    fn caches_after_first_token(&self, model: &str) -> bool {
        let hopeless = |form: &RequestForm| !form.streams || !form.marks_cache;
        self.dialect.caches_after_first_token(model)
            && !self.forms().get(model).is_some_and(hopeless)
    }
}

/// Errors also arrive under status 200. Only the error is taken, as the rest may echo the prompt.
fn error_in(event: &Value) -> Option<Value> {
    let places = [&event["error"], &event["response"]["error"], &event["choices"][0]["error"]];
    let nested = places.into_iter().find(|error| !error.is_null());
    let error = nested.or(Some(event).filter(|event| event["type"] == "error"))?;
    Some(json!({"error": error}))
}

/// A request's text, laid out for a form.
pub struct PromptParts {
    /// `None` where the server has no system role; `prefix` then starts with that text.
    pub system: Option<String>,
    /// The start of the user's message, which other requests share.
    pub prefix: String,
    pub rest: String,
}

impl PromptParts {
    /// A model that is not shown the schema gets an outline of it. That follows the prefix, so
    /// that requests with other schemas still share it.
    pub fn new(call: &Call, form: RequestForm, server_shows_schema: bool) -> Self {
        let request = call.request;
        let (system, prefix) = if form.has_system_role {
            (Some(request.system.to_string()), request.shared.to_string())
        } else {
            (None, paragraphs(&[&request.system, &request.shared]))
        };
        let rest = if server_shows_schema && form.constraint == Constraint::Schema {
            request.tail.to_string()
        } else {
            paragraphs(&[&super::outline::describe(&request.schema), &request.tail])
        };
        Self { system: system.filter(|text| !text.trim().is_empty()), prefix, rest }
    }

    pub fn user_text(&self) -> String {
        paragraphs(&[&self.prefix, &self.rest])
    }

    /// The user's message as blocks of type `kind`, with the field `mark` at the end of the prefix.
    pub fn user_blocks(&self, kind: &str, mark: Option<(&str, Value)>) -> Vec<Value> {
        let block =
            |text: &str| (!text.trim().is_empty()).then(|| json!({"type": kind, "text": text}));
        let mut prefix = block(&self.prefix);
        if let (Some(prefix), Some((field, value))) = (&mut prefix, mark) {
            prefix[field] = value;
        }
        prefix.into_iter().chain(block(&self.rest)).collect()
    }
}
