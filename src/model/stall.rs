//! Notices when a server has gone silent in the middle of a request.

use std::time::{Duration, Instant};

use tokio::sync::watch;

/// A model may think in silence, so before its answer begins it gets half of the time that is
/// left, within these bounds. The other half is for the second try.
const SHORTEST_PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_PATIENCE: Duration = Duration::from_secs(120);
/// Hosted models write dozens of tokens a second.
const LONGEST_PAUSE_IN_ANSWER: Duration = Duration::from_secs(20);

/// The provider's end. A provider that never calls `beat` is never taken for stalled.
pub struct Heartbeat {
    stalls_at: watch::Sender<Option<Instant>>,
    patience: Duration,
}

/// The client's end.
pub struct StallWatch(watch::Receiver<Option<Instant>>);

impl Heartbeat {
    pub fn new(deadline: Instant) -> (Self, StallWatch) {
        let half = deadline.saturating_duration_since(Instant::now()) / 2;
        let (stalls_at, watch) = watch::channel(None);
        let patience = half.clamp(SHORTEST_PATIENCE, LONGEST_PATIENCE);
        (Self { stalls_at, patience }, StallWatch(watch))
    }

    /// The request has just gone out, or the server has just sent something.
    pub fn beat(&self, answer_has_begun: bool) {
        let longest = if answer_has_begun { LONGEST_PAUSE_IN_ANSWER } else { LONGEST_PATIENCE };
        self.stalls_at.send_replace(Some(Instant::now() + self.patience.min(longest)));
    }

    /// Whether nobody waits for the answer any more.
    pub fn is_abandoned(&self) -> bool {
        self.stalls_at.is_closed()
    }
}

impl StallWatch {
    /// Resolves once a beat is overdue.
    pub async fn stalled(&mut self) {
        loop {
            let stalls_at = *self.0.borrow_and_update();
            let changed = match stalls_at {
                Some(at) => tokio::time::timeout_at(at.into(), self.0.changed()).await,
                None => Ok(self.0.changed().await),
            };
            match changed {
                Ok(Ok(())) => {}
                Ok(Err(_request_ended)) => std::future::pending().await,
                Err(_overdue) => return,
            }
        }
    }
}
