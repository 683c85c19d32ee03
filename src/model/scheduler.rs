//! Decides which request may be sent next, and keeps the accounts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::sync::{oneshot, watch};

use super::breaker::{Breaker, Hold};
use super::{Failure, Usage};

/// A request's place in the queue. It keeps it when it is retried.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueuePosition {
    importance: Reverse<u8>,
    arrival: u64,
}

#[derive(Clone)]
pub struct Ticket {
    pub place: QueuePosition,
    pub model: String,
    /// The dollars that `max_cost` expects of it; zero where it counts nothing.
    pub cost: f64,
    pub has_known_price: bool,
    /// Names a prefix that one request must put in the provider's cache before the others go.
    pub prefix: Option<String>,
}

pub enum Denied {
    /// This model cannot be asked now, though another might be.
    Held(Hold),
    Final(Failure),
}

struct Waiter {
    ticket: Ticket,
    reply: oneshot::Sender<Result<Permit, Denied>>,
}

#[derive(PartialEq)]
enum Prefix {
    Warming(QueuePosition),
    Warm,
}

#[derive(Default)]
struct State {
    arrivals: u64,
    queue: BTreeMap<QueuePosition, Waiter>,
    running: Vec<Ticket>,
    /// No longer running as far as `jobs` goes, though they may yet be billed.
    stalled: Vec<Ticket>,
    breakers: HashMap<String, Breaker>,
    prefixes: HashMap<String, Prefix>,
    usage: Usage,
    /// The dollars of finished requests, as `max_cost` counts them.
    counted_cost: f64,
    unpriced_requests: u64,
    /// Why no more is sent. Unlike `stop`, it lets running requests finish.
    closed: Option<Failure>,
}

pub struct Scheduler {
    jobs: usize,
    max_cost: f64,
    /// To models with no known price. Only a background review has this limit.
    max_requests: Option<u64>,
    state: Mutex<State>,
    stop: watch::Sender<Option<Failure>>,
}

impl Scheduler {
    pub fn new(jobs: usize, max_cost: f64, max_requests: Option<u64>) -> Arc<Self> {
        let stop = watch::Sender::new(None);
        Arc::new(Self { jobs: jobs.max(1), max_cost, max_requests, state: Mutex::default(), stop })
    }

    pub fn usage(&self) -> Usage {
        self.state().usage
    }

    pub fn place(&self, importance: u8) -> QueuePosition {
        let mut state = self.state();
        state.arrivals += 1;
        QueuePosition { importance: Reverse(importance), arrival: state.arrivals }
    }

    /// Waits for the ticket's turn.
    pub async fn admit(self: &Arc<Self>, ticket: Ticket) -> Result<Permit, Denied> {
        let (reply, granted) = oneshot::channel();
        self.state().queue.insert(ticket.place, Waiter { ticket, reply });
        // Lets the rest of the wave join the queue, so that importance decides and not arrival.
        tokio::task::yield_now().await;
        self.dispatch();
        granted.await.unwrap_or_else(|_| Err(Denied::Final(Failure::deadline())))
    }

    /// Resolves once something has failed that no request can get past.
    pub async fn stopped(&self) -> Failure {
        let mut stop = self.stop.subscribe();
        loop {
            if let Some(cause) = stop.borrow_and_update().clone() {
                return cause;
            }
            // The sender lives in `self`, so this cannot fail.
            let _ = stop.changed().await;
        }
    }

    /// Records whether an answer, after its one retry, could be read.
    pub fn record_answer(&self, model: &str, failure: Option<&Failure>) {
        let mut state = self.state();
        let breaker = self.breaker(&mut state.breakers, model);
        match failure {
            Some(failure) => breaker.failed(failure, Instant::now(), Instant::now()),
            None => breaker.answer_was_usable(),
        }
    }

    /// How often the model has answered, which shows whether a rate limit lets anything through.
    pub fn answers(&self, model: &str) -> u64 {
        self.state().breakers.get(model).map_or(0, Breaker::answers)
    }

    /// Lets the requests go that wait for the ticket's prefix.
    pub fn release_prefix(self: &Arc<Self>, ticket: &Ticket) {
        if let Some(prefix) = &ticket.prefix {
            self.state().prefixes.insert(prefix.clone(), Prefix::Warm);
            self.dispatch();
        }
    }

    pub fn close(self: &Arc<Self>, cause: Failure) {
        self.state().closed = Some(cause);
        self.dispatch();
    }

    /// Frees the slot of a request that has stalled.
    pub fn set_aside(&self, ticket: &Ticket) {
        let State { running, stalled, .. } = &mut *self.state();
        stalled.extend(running.extract_if(.., |other| other.place == ticket.place));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn breaker<'a>(&self, all: &'a mut HashMap<String, Breaker>, model: &str) -> &'a mut Breaker {
        all.entry(model.to_owned()).or_insert_with(|| Breaker::new(self.jobs))
    }

    fn dispatch(self: &Arc<Self>) {
        let decided = self.decide(&mut self.state());
        // Outside the lock: a permit that nobody waits for any more is dropped, which takes it.
        for (Waiter { ticket, reply }, decision) in decided {
            let permit = || Permit { scheduler: self.clone(), ticket, issued: Instant::now() };
            let _ = reply.send(decision.map(|()| permit()));
        }
    }

    /// Takes from the queue, most important first, those that can go and those that never will.
    fn decide(&self, state: &mut State) -> Vec<(Waiter, Result<(), Denied>)> {
        let State { queue, running, stalled, breakers, prefixes, unpriced_requests, .. } = state;
        let mut refusal = self.stop.borrow().clone().or(state.closed.clone());
        let in_flight: f64 = running.iter().chain(&*stalled).map(|ticket| ticket.cost).sum();
        let mut committed = state.counted_cost + in_flight;
        let mut decisions = Vec::new();
        for (&place, Waiter { ticket, reply }) in queue.iter() {
            if running.len() >= self.jobs {
                break;
            }
            let breaker = self.breaker(breakers, &ticket.model);
            let denied = match &refusal {
                _ if reply.is_closed() => Some(Denied::Final(Failure::deadline())),
                Some(cause) => Some(Denied::Final(cause.clone())),
                None if !ticket.has_known_price
                    && self.max_requests.is_some_and(|most| *unpriced_requests >= most) =>
                {
                    Some(Denied::Final(Failure::over_background_limit()))
                }
                None => breaker.hold(Instant::now()).map(Denied::Held),
            };
            if let Some(denied) = denied {
                decisions.push((place, Err(denied)));
                continue;
            }
            // A request that must wait still holds its share, or a lesser one would spend it.
            committed += ticket.cost;
            if committed > self.max_cost {
                if !running.is_empty() {
                    break; // They may turn out cheaper than expected.
                }
                let cause = refusal.insert(self.over_budget(ticket));
                decisions.push((place, Err(Denied::Final(cause.clone()))));
                continue;
            }
            let busy = running.iter().filter(|other| other.model == ticket.model).count();
            if busy < breaker.allowed() && may_use_prefix(prefixes, ticket) {
                *unpriced_requests += u64::from(!ticket.has_known_price);
                running.push(ticket.clone());
                decisions.push((place, Ok(())));
            }
        }
        let with_waiter = |(place, decision)| Some((queue.remove(&place)?, decision));
        decisions.into_iter().filter_map(with_waiter).collect()
    }

    fn over_budget(&self, ticket: &Ticket) -> Failure {
        if self.max_requests.is_some() {
            return Failure::over_background_limit();
        }
        let failure = Failure::over_budget(self.max_cost);
        if ticket.has_known_price || ticket.cost == 0.0 {
            return failure;
        }
        failure.hint(format!(
            "the repository names `{}`, whose price is not known, so a high one is assumed; \
             set `input_price` and `output_price`, or raise `max_cost`",
            ticket.model
        ))
    }
}

/// The first to ask becomes the one that warms the prefix.
fn may_use_prefix(prefixes: &mut HashMap<String, Prefix>, ticket: &Ticket) -> bool {
    let Some(prefix) = &ticket.prefix else { return true };
    match prefixes.entry(prefix.clone()).or_insert(Prefix::Warming(ticket.place)) {
        Prefix::Warming(first) => *first == ticket.place,
        Prefix::Warm => true,
    }
}

/// The right to send one request. Dropping it frees the slot.
pub struct Permit {
    scheduler: Arc<Scheduler>,
    ticket: Ticket,
    issued: Instant,
}

impl Permit {
    /// Counted before it is sent, since a request that outlives its deadline never reports back.
    pub fn count_request(&self) {
        self.scheduler.state().usage.requests += 1;
    }

    pub fn prefix_is_cached(&self) {
        self.scheduler.release_prefix(&self.ticket);
    }

    /// Records the outcome before the slot is freed, so that the next request heeds it.
    pub fn finish(self, spent: Usage, counted_cost: f64, failure: Option<&Failure>) {
        let scheduler = &self.scheduler;
        let mut state = scheduler.state();
        state.usage += spent;
        state.counted_cost += counted_cost;
        let breaker = scheduler.breaker(&mut state.breakers, &self.ticket.model);
        match failure {
            Some(failure) if failure.kind.stops_everything() => {
                scheduler.stop.send_modify(|stop| *stop = stop.take().or(Some(failure.clone())));
            }
            Some(failure) => breaker.failed(failure, self.issued, Instant::now()),
            None => breaker.answered(),
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let Ticket { place, prefix, .. } = &self.ticket;
        let mut state = self.scheduler.state();
        state.running.retain(|other| other.place != *place);
        state.stalled.retain(|other| other.place != *place);
        if let Some(prefix) = prefix
            && state.prefixes.get(prefix) == Some(&Prefix::Warming(*place))
        {
            state.prefixes.remove(prefix);
        }
        drop(state);
        self.scheduler.dispatch();
    }
}
