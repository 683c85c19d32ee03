//! One model's health: when to hold back, and when to give up on it.
//!
//! Requests that fail together count as one round, so a hiccup that hits sixteen at once does not
//! trip the breaker. Each failure also halves how many may run, so the rounds that follow are
//! single probes and not sixteen retries each. Under a rate limit that number then grows by one
//! with each answer, which paces the requests to what the limit lets through.

use std::time::{Duration, Instant};

use super::{Failure, FailureKind};

const FIRST_DELAY: Duration = Duration::from_millis(500);
/// Longer than a review lingers, so that only an interactive session tries the model again.
const TRIPPED_FOR: Duration = Duration::from_secs(120);
/// This many requests in a row with no usable answer: the rest would be paid for in vain.
const MOST_SPOILED: u32 = 6;

pub enum Hold {
    Paused { until: Instant, cause: Failure },
    Tripped(Failure),
}

pub struct Breaker {
    jobs: usize,
    /// How many requests may run at once.
    allowed: usize,
    answers: u64,
    is_rate_limited: bool,
    /// Since the last answer.
    failed_rounds: u32,
    round_started: Option<Instant>,
    /// Requests in a row that got no usable answer.
    spoiled: u32,
    paused: Option<(Instant, Failure)>,
    tripped: Option<(Instant, Failure)>,
}

impl Breaker {
    pub fn new(jobs: usize) -> Self {
        Self {
            jobs,
            allowed: jobs,
            answers: 0,
            is_rate_limited: false,
            failed_rounds: 0,
            round_started: None,
            spoiled: 0,
            paused: None,
            tripped: None,
        }
    }

    pub fn allowed(&self) -> usize {
        self.allowed
    }

    pub fn answers(&self) -> u64 {
        self.answers
    }

    pub fn hold(&self, now: Instant) -> Option<Hold> {
        let current = |state: &Option<(Instant, Failure)>| {
            state.as_ref().filter(|(until, _)| now < *until).cloned()
        };
        let tripped = current(&self.tripped).map(|(_, cause)| Hold::Tripped(cause));
        tripped
            .or_else(|| current(&self.paused).map(|(until, cause)| Hold::Paused { until, cause }))
    }

    /// The server answered, whatever the answer is worth.
    pub fn answered(&mut self) {
        self.failed_rounds = 0;
        self.answers += 1;
        let more = if self.is_rate_limited { 1 } else { self.allowed.saturating_mul(3) };
        self.allowed = self.allowed.saturating_add(more).min(self.jobs);
    }

    pub fn answer_was_usable(&mut self) {
        self.spoiled = 0;
    }

    pub fn failed(&mut self, failure: &Failure, sent: Instant, now: Instant) {
        match failure.kind {
            FailureKind::UnknownModel | FailureKind::QuotaUsedUp => self.trip(failure, now),
            FailureKind::Rejected | FailureKind::Unreadable => {
                self.spoiled += 1;
                if self.spoiled >= MOST_SPOILED {
                    self.trip(failure, now);
                }
            }
            kind if kind.is_transient() => self.back_off(failure, sent, now),
            FailureKind::CutOff | FailureKind::Overflow | FailureKind::Refused => self.answered(),
            _ => {}
        }
    }

    fn back_off(&mut self, failure: &Failure, sent: Instant, now: Instant) {
        self.allowed = (self.allowed / 2).max(1);
        self.is_rate_limited = failure.kind == FailureKind::RateLimited;
        if self.round_started.is_none_or(|started| sent > started) {
            self.failed_rounds += 1;
            self.round_started = Some(now);
        }
        // One request that the server chokes on runs out of attempts a round before this.
        let spare_round = u32::from(failure.kind != FailureKind::Unreachable);
        if self.failed_rounds >= failure.kind.attempts() + spare_round {
            return self.trip(failure, now);
        }
        let until = now + failure.retry_after.unwrap_or_else(|| self.delay());
        if self.paused.as_ref().is_none_or(|(earlier, _)| *earlier < until) {
            self.paused = Some((until, failure.clone()));
        }
    }

    fn delay(&self) -> Duration {
        // A limit that this review has filled itself ends within a minute, which five tripled
        // delays outlast.
        let growth: u32 = if self.is_rate_limited && self.answers > 0 { 3 } else { 2 };
        let delay = FIRST_DELAY * growth.pow(self.failed_rounds.saturating_sub(1));
        delay.mul_f64(1.0 + fastrand::f64() / 4.0)
    }

    fn trip(&mut self, cause: &Failure, now: Instant) {
        self.tripped = Some((now + TRIPPED_FOR, cause.clone()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn down() -> Failure {
        Failure::new(FailureKind::Unavailable, "down")
    }

    #[test]
    fn sixteen_failures_at_once_are_one_round_and_leave_one_probe() {
        let (mut breaker, sent) = (Breaker::new(16), Instant::now());
        for _ in 0..16 {
            breaker.failed(&down(), sent, sent + SECOND);
        }
        assert!(matches!(breaker.hold(sent + SECOND), Some(Hold::Paused { .. })));
        assert!(breaker.hold(sent + SECOND * 2).is_none());
        assert_eq!(breaker.allowed(), 1);
        breaker.answered();
        breaker.answered();
        assert_eq!(breaker.allowed(), 16);
    }

    #[test]
    fn a_filled_rate_limit_is_waited_on_for_a_minute_and_then_approached_slowly() {
        let (mut breaker, start) = (Breaker::new(16), Instant::now());
        breaker.answered();
        let mut now = start;
        for _ in 1..FailureKind::RateLimited.attempts() {
            breaker.failed(&Failure::new(FailureKind::RateLimited, "wait"), now, now);
            let Some(Hold::Paused { until, .. }) = breaker.hold(now) else { panic!("no pause") };
            now = until;
        }
        assert!(now - start > SECOND * 60);
        breaker.answered();
        breaker.answered();
        assert_eq!(breaker.allowed(), 3);
    }

    #[test]
    fn the_fourth_round_trips_it_for_a_while() {
        let (mut breaker, mut now) = (Breaker::new(16), Instant::now());
        for _ in 0..4 {
            assert!(breaker.hold(now).is_none());
            breaker.failed(&down(), now, now);
            now += SECOND * 10;
        }
        assert!(matches!(breaker.hold(now), Some(Hold::Tripped(_))));
        assert!(breaker.hold(now + TRIPPED_FOR).is_none());
    }

    #[test]
    fn the_servers_delay_outlasts_shorter_ones_and_successes() {
        let (mut breaker, now) = (Breaker::new(16), Instant::now());
        breaker.failed(&Failure { retry_after: Some(SECOND * 30), ..down() }, now, now);
        breaker.failed(&down(), now, now);
        breaker.answered();
        assert!(
            matches!(breaker.hold(now), Some(Hold::Paused { until, .. }) if until == now + SECOND * 30)
        );
    }
}
