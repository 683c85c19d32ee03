//! Gets one readable answer for a request: retries, the fallback model and the deadline.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::breaker::Hold;
use super::family::ModelFamily;
use super::keys::Redactor;
use super::prices::Prices;
use super::program::CancelHandle;
use super::provider::{Call, Connection, Provider, ProviderReply};
use super::scheduler::{Denied, Permit, QueuePosition, Scheduler, Ticket};
use super::stall::Heartbeat;
use super::usage::Tokens;
use super::{Answer, Failure, FailureKind, Info, Request, Usage, answer};
use crate::config::{Effort, Settings};
use crate::digest::digest;
use crate::environment::Environment;

const DEFAULT_JOBS: usize = 16;
/// What a request is expected to write, thinking included, until its real cost is known.
const EXPECTED_OUTPUT_TOKENS: usize = 2_000;
/// Providers do not cache a shorter prefix, so waiting for it would be in vain.
const SHORTEST_CACHED_PREFIX: u64 = 512;
/// Models have read a prompt by then. A first token that takes longer is being held back, by
/// hidden thinking or by a gateway, and the other requests should not wait for the whole answer.
const LONGEST_WAIT_FOR_PREFIX: Duration = Duration::from_secs(8);

pub struct Client {
    info: Info,
    sender: Arc<Sender>,
    scheduler: Arc<Scheduler>,
    /// Ollama or llama.cpp. It charges nothing, and is silent for minutes while it reads a prompt.
    server_runs_models: bool,
}

/// Why a model gave no answer.
enum NoAnswer {
    /// The cause lies with the model, so the fallback is worth asking.
    Model(Failure),
    Request(Failure),
}

impl Client {
    pub(super) fn new(connection: Connection, settings: &Settings, env: &Environment) -> Self {
        let model = settings.model.clone().unwrap_or(connection.model);
        let top_model = settings.top_model.clone().or(connection.top_model);
        let context_window = settings.context_window.unwrap_or(connection.context_window);
        let usual_output = connection.max_output_tokens.min(context_window / 4);
        let max_output_tokens = settings.max_output_tokens.unwrap_or(usual_output);
        let jobs = settings.jobs.or(connection.slots).unwrap_or(DEFAULT_JOBS);
        let server_runs_models = connection.slots.is_some();
        let info = Info {
            provider: connection.name.to_owned(),
            host: connection.host,
            top_model: top_model.unwrap_or_else(|| model.clone()),
            model,
            fallback_model: settings.fallback_model.clone(),
            local: connection.local,
            context_window,
            max_output_tokens,
            combine: settings.combine.unwrap_or(server_runs_models),
        };
        let sender = Sender {
            provider: connection.provider,
            max_output_tokens,
            effort: settings.effort,
            prices: Prices::new(settings, server_runs_models),
            redactor: Redactor::new(settings, env),
        };
        let scheduler = Scheduler::new(jobs, settings.max_cost, settings.max_requests);
        Self { info, sender: Arc::new(sender), scheduler, server_runs_models }
    }

    pub fn info(&self) -> &Info {
        &self.info
    }

    pub fn usage(&self) -> Usage {
        let mut usage = self.scheduler.usage();
        // Nothing sent to a model with a known price costs nothing, not an unknown amount.
        usage.cost_usd =
            usage.cost_usd.or(self.sender.prices.cost(&self.info.model, &Tokens::default()));
        usage
    }

    /// What one request is expected to take, if `cached_bytes` of its prompt are in the provider's
    /// cache. The cost is what `max_cost` counts, and `None` where that counts nothing.
    pub fn estimate(&self, model: &str, prompt_bytes: usize, cached_bytes: usize) -> Usage {
        let family = ModelFamily::of(model);
        let tokens = Tokens {
            input: family.estimate_tokens(prompt_bytes),
            cache_read: family.estimate_tokens(cached_bytes),
            output: EXPECTED_OUTPUT_TOKENS.min(self.info.max_output_tokens) as u64,
            ..Tokens::default()
        };
        Usage { requests: 1, ..tokens.usage(self.sender.prices.counted_cost(model, &tokens)) }
    }

    /// Fails every request that is waiting, or is made later. Those in flight finish.
    pub fn send_no_more(&self, cause: Failure) {
        self.scheduler.close(cause);
    }

    /// Whether the provider answers and takes the key. It blocks, and spends nothing.
    pub fn check(&self, model: &str) -> Result<(), Failure> {
        self.sender.provider.check(model).map_err(|failure| self.sender.redactor.clean(failure))
    }

    /// Returns by the request's deadline, even if the call itself hangs.
    pub async fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<Answer<T>, Failure> {
        let deadline = tokio::time::sleep_until(request.deadline.into());
        tokio::select! {
            biased;
            answer = self.ask_with_fallback(request) => answer,
            cause = self.scheduler.stopped() => Err(cause),
            () = deadline => Err(Failure::deadline()),
        }
    }

    async fn ask_with_fallback<T: DeserializeOwned>(
        &self,
        mut request: Request,
    ) -> Result<Answer<T>, Failure> {
        let place = self.scheduler.place(request.importance);
        let mut fallback = self.info.fallback_model.clone().filter(|model| *model != request.model);
        loop {
            match self.readable_answer(request.clone(), place).await {
                Ok(value) => return Ok(Answer { value, model: request.model }),
                Err(NoAnswer::Model(cause)) => request.model = fallback.take().ok_or(cause)?,
                Err(NoAnswer::Request(cause)) => return Err(cause),
            }
        }
    }

    async fn readable_answer<T: DeserializeOwned>(
        &self,
        mut request: Request,
        place: QueuePosition,
    ) -> Result<T, NoAnswer> {
        let mut read = answer::read(&self.text(&request, place).await?);
        if let Err(reason) = &read {
            request.tail = request.tail.followed_by(&answer::complaint(reason));
            read = answer::read(&self.text(&request, place).await?);
        }
        let read = read.map_err(|_| Failure::unreadable());
        self.scheduler.record_answer(&request.model, read.as_ref().err());
        read.map_err(NoAnswer::Request)
    }

    /// Sends the request until it is answered. The waits between attempts are the breaker's.
    async fn text(&self, request: &Request, place: QueuePosition) -> Result<String, NoAnswer> {
        let ticket = self.ticket(request, place);
        let (mut attempts, mut answers) = (0, 0);
        loop {
            let permit = self.permit(&ticket, request).await?;
            let failure = match self.watched_attempt(request, &ticket, permit).await {
                Ok(text) => return Ok(text),
                Err(failure) => failure,
            };
            // While a rate limit lets others through, this request's turn will come.
            let answers_before =
                std::mem::replace(&mut answers, self.scheduler.answers(&ticket.model));
            if failure.kind == FailureKind::RateLimited && answers > answers_before {
                attempts = 0;
            }
            attempts += 1;
            if attempts < failure.kind.attempts() {
                continue;
            }
            if failure.kind.is_worth_a_fallback() {
                return Err(NoAnswer::Model(failure));
            }
            return Err(NoAnswer::Request(failure));
        }
    }

    fn ticket(&self, request: &Request, place: QueuePosition) -> Ticket {
        let Request { model, schema_name, system, shared, .. } = request;
        let prefix_tokens = ModelFamily::of(model).estimate_tokens(system.len() + shared.len());
        let worth_waiting = request.prefix_reused
            && self.sender.provider.caches_after_first_token(model)
            && prefix_tokens >= SHORTEST_CACHED_PREFIX;
        Ticket {
            place,
            model: model.clone(),
            cost: self.estimate(model, request.prompt_bytes(), 0).cost_usd.unwrap_or(0.0),
            has_known_price: self.sender.prices.cost(model, &Tokens::default()).is_some(),
            // These providers keep a cache for each schema.
            prefix: worth_waiting
                .then(|| digest([model.as_str(), schema_name, &**system, &**shared])),
        }
    }

    async fn permit(&self, ticket: &Ticket, request: &Request) -> Result<Permit, NoAnswer> {
        loop {
            match self.scheduler.admit(ticket.clone()).await {
                Ok(_) if request.deadline <= std::time::Instant::now() => {
                    return Err(NoAnswer::Request(Failure::deadline()));
                }
                Ok(permit) => return Ok(permit),
                Err(Denied::Held(Hold::Paused { until, .. })) if until < request.deadline => {
                    tokio::time::sleep_until(until.into()).await;
                }
                Err(Denied::Held(Hold::Paused { cause, .. } | Hold::Tripped(cause))) => {
                    return Err(NoAnswer::Model(cause));
                }
                Err(Denied::Final(cause)) => return Err(NoAnswer::Request(cause)),
            }
        }
    }

    /// If the server goes silent, the request is sent once more. The first is left running, as the
    /// model may only be thinking, and whichever answers first counts.
    async fn watched_attempt(
        &self,
        request: &Request,
        ticket: &Ticket,
        permit: Permit,
    ) -> Result<String, Failure> {
        let (heartbeat, mut watch) = Heartbeat::new(request.deadline);
        let second_attempt = async {
            watch.stalled().await;
            self.scheduler.set_aside(ticket);
            let place = self.scheduler.place(request.importance);
            let ticket = Ticket { place, prefix: None, ..ticket.clone() };
            let permit = self.permit(&ticket, request).await.ok()?;
            let (heartbeat, _keeps_it_wanted) = Heartbeat::new(request.deadline);
            self.attempt(request.clone(), permit, heartbeat).await.ok()
        };
        let release_others = async {
            tokio::time::sleep(LONGEST_WAIT_FOR_PREFIX).await;
            self.scheduler.release_prefix(ticket);
            std::future::pending().await
        };
        tokio::select! {
            biased;
            outcome = self.attempt(request.clone(), permit, heartbeat) => outcome,
            Some(text) = second_attempt, if !self.server_runs_models => Ok(text),
            never = release_others => never,
        }
    }

    async fn attempt(
        &self,
        request: Request,
        permit: Permit,
        heartbeat: Heartbeat,
    ) -> Result<String, Failure> {
        // A blocking call cannot be aborted, but its program ends when this future is dropped.
        let (cancel, _cancels_on_drop) = CancelHandle::new();
        let sender = self.sender.clone();
        permit.count_request();
        let call =
            tokio::task::spawn_blocking(move || sender.send(&request, permit, &heartbeat, &cancel));
        call.await.unwrap_or_else(|error| {
            Err(Failure::new(FailureKind::Rejected, "the request failed")
                .quoting(&error.to_string()))
        })
    }
}

/// The part of a client that goes along to the blocking thread.
struct Sender {
    provider: Arc<dyn Provider>,
    max_output_tokens: usize,
    effort: Option<Effort>,
    prices: Prices,
    redactor: Redactor,
}

impl Sender {
    fn send(
        &self,
        request: &Request,
        permit: Permit,
        heartbeat: &Heartbeat,
        cancel: &CancelHandle,
    ) -> Result<String, Failure> {
        let reply = self.provider.send(&Call {
            request,
            max_output_tokens: self.max_output_tokens,
            effort: self.effort.unwrap_or(request.role.usual_effort()),
            effort_is_set: self.effort.is_some(),
            heartbeat,
            on_first_token: &|| permit.prefix_is_cached(),
            cancel,
        });
        let (spent, counted_cost) =
            reply.as_ref().map(|reply| self.bill(request, reply)).unwrap_or_default();
        let text =
            reply.and_then(|reply| reply.text).map_err(|failure| self.redactor.clean(failure));
        if text.is_ok() {
            permit.prefix_is_cached();
        }
        permit.finish(spent, counted_cost, text.as_ref().err());
        text
    }

    /// What was spent, and what `max_cost` counts for it.
    fn bill(&self, request: &Request, reply: &ProviderReply) -> (Usage, f64) {
        let mut tokens = reply.tokens;
        if tokens.input == 0 && tokens.output == 0 {
            let family = ModelFamily::of(&request.model);
            tokens.input = family.estimate_tokens(request.prompt_bytes());
            tokens.output = family.estimate_tokens(reply.text.as_deref().map_or(0, str::len));
        }
        let spent = tokens.usage(self.prices.cost(&request.model, &tokens));
        (spent, self.prices.counted_cost(&request.model, &tokens).unwrap_or(0.0))
    }
}

#[cfg(test)]
mod tests;
