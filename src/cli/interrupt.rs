//! Ends the program at once on Ctrl-C. Each result was cached as it arrived, so none is lost.

use std::sync::Arc;

use tokio::signal::unix::{SignalKind, signal};

use super::progress::Display;
use super::ui::Ui;
use crate::model::stop_programs;

pub const INTERRUPTED: u8 = 130;
const TERMINATED: u8 = 143;

/// Listens on a thread of its own, since the main one may be busy parsing or waiting for git.
/// If it cannot, the signals keep their usual effect.
pub fn watch(ui: &Ui, display: &Arc<Display>) {
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_io().build() else {
        return;
    };
    let entered = runtime.enter();
    let (Ok(mut interrupt), Ok(mut terminate)) =
        (signal(SignalKind::interrupt()), signal(SignalKind::terminate()))
    else {
        return;
    };
    // Once this signal has a listener, a file size limit is a failed write and no longer a death.
    let _ = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()));
    drop(entered);
    let (ui, display) = (ui.clone(), display.clone());
    std::thread::spawn(move || {
        let code = runtime.block_on(async {
            tokio::select! {
                _ = interrupt.recv() => INTERRUPTED,
                _ = terminate.recv() => TERMINATED,
            }
        });
        stop_programs();
        display.finish();
        ui.warn("interrupted; finished work is cached, so a rerun goes on from here");
        std::process::exit(code.into());
    });
}
