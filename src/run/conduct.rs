//! Runs a prepared review against the clock, and says beforehand what it will send.

use std::time::Duration;

use super::notices;
use crate::config::Settings;
use crate::error::{Error, Notice, Result};
use crate::model::{Client, Usage};
use crate::review::{Event, Gap, Outcome, Repeat, Review};
use crate::store::History;
use crate::triage::Mode;

const TIMEOUT_SECONDS: u64 = 600;
const QUICK_TIMEOUT_SECONDS: u64 = 60;

pub fn timeout(settings: &Settings, mode: Mode) -> Duration {
    let usual = if mode == Mode::Quick { QUICK_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
    Duration::from_secs(settings.timeout.unwrap_or(usual).min(u32::MAX.into()))
}

/// Says who is about to get the code, and what a large change will cost.
pub fn announce(review: &Review, notices: &mut Vec<Notice>) {
    let files = review.plan.files.kept.len();
    let Some(client) = review.client.filter(|_| files > 0) else {
        return;
    };
    notices.extend(notices::large_change(files, || review.preview(Vec::new()).1));
    review.progress.event(Event::Destination(&notices::destination(client.info())));
    for notice in notices.iter().filter(|notice| notices::comes_first(notice)) {
        review.progress.event(Event::Notice(notice));
    }
}

pub fn carry_out(
    review: &Review,
    gaps: Vec<Gap>,
    repeat: Option<Repeat>,
) -> Result<(Outcome, History)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime
        .map_err(|cause| Error::new("system", format!("cannot start the scheduler: {cause}")))?;
    let done = runtime.block_on(review.run(gaps, repeat));
    // A call that outlived its deadline cannot be stopped, only left behind.
    runtime.shutdown_background();
    Ok(done)
}

pub fn spent(review: &Review) -> Usage {
    let mut usage = review.client.map(Client::usage).unwrap_or_default();
    for (_, client) in review.second_opinions {
        usage += client.usage();
    }
    usage
}
