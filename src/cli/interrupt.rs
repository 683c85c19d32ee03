//! Ends the program at once on Ctrl-C. Each result was cached as it arrived, so none is lost.

use std::process::Command;
use std::sync::Arc;

use rustix::process::Signal;
use tokio::signal::unix::{SignalKind, signal};

use super::progress::Display;
use super::ui::Ui;
use crate::model::stop_programs;
use crate::report;

pub const INTERRUPTED: u8 = 130;
const HUNG_UP: u8 = 129;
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
    let mut hangup = if ignores_hangup() { None } else { signal(SignalKind::hangup()).ok() };
    // With a listener for this signal, reaching a file size limit fails the write. Without one, it
    // kills the process.
    let _ = signal(SignalKind::from_raw(Signal::XFSZ.as_raw()));
    drop(entered);
    let (ui, display) = (ui.clone(), display.clone());
    std::thread::spawn(move || {
        let code = runtime.block_on(async {
            tokio::select! {
                _ = interrupt.recv() => INTERRUPTED,
                _ = terminate.recv() => TERMINATED,
                Some(()) = async { hangup.as_mut()?.recv().await } => HUNG_UP,
            }
        });
        stop_programs();
        let usage = display.abandon();
        let spent = if usage.requests == 0 {
            String::new()
        } else {
            format!(", having spent {}", report::spent(usage))
        };
        ui.warn(&format!(
            "interrupted{spent}; finished work is cached, so a rerun goes on from here"
        ));
        std::process::exit(code.into());
    });
}

/// Whether SIGHUP was ignored at the start, as under `nohup`: listening for it would undo that.
/// Where there is no `/proc`, a child that survives its own SIGHUP shows the same.
fn ignores_hangup() -> bool {
    let listed = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
        Some(u128::from_str_radix(mask.trim(), 16).ok()? & (1 << (Signal::HUP.as_raw() - 1)) != 0)
    };
    listed().unwrap_or_else(|| {
        Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status().is_ok_and(|it| it.success())
    })
}
