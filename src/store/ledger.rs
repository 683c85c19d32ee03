//! The ledger on disk: one file for all branches and worktrees.

use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::Store;
use super::disk::{lock_folder, replace};
use crate::ledger::{Ledger, LedgerUpdate};

const VERSION: u32 = 1;
const FILE: &str = "ledger.json";

#[derive(Serialize, Deserialize)]
struct StoredLedger<L> {
    version: u32,
    ledger: L,
}

impl Store {
    /// Without a readable file, it is made from the version 1 histories, if there are any.
    pub fn ledger(&self) -> Ledger {
        self.stored_ledger().ok().flatten().unwrap_or_else(|| self.ledger_of_first_histories())
    }

    /// Reads, changes and writes under a lock, so that parallel runs lose nothing.
    pub fn update_ledger(&self, update: &LedgerUpdate) -> io::Result<()> {
        let folder = self.places.state().ok_or_else(|| io::Error::other("HOME is not set"))?;
        let _lock = lock_folder(folder)?;
        let before = self.stored_ledger()?;
        let mut ledger = before.clone().unwrap_or_else(|| self.ledger_of_first_histories());
        ledger.apply(update);
        if before.as_ref() == Some(&ledger) {
            return Ok(());
        }
        replace(
            &folder.join(FILE),
            &serde_json::to_vec(&StoredLedger { version: VERSION, ledger })?,
        )
    }

    /// `None` if it is missing or damaged. One that a newer release wrote must not be replaced.
    fn stored_ledger(&self) -> io::Result<Option<Ledger>> {
        let bytes = self.places.state().and_then(|folder| fs::read(folder.join(FILE)).ok());
        let bytes = bytes.unwrap_or_default();
        match serde_json::from_slice::<StoredLedger<serde_json::Value>>(&bytes) {
            Ok(stored) if stored.version > VERSION => {
                Err(io::Error::other(format!("{FILE} is from a newer release")))
            }
            Ok(stored) => Ok(serde_json::from_value(stored.ledger).ok()),
            Err(_) => Ok(None),
        }
    }
}
