//! The tracked files as they are on disk, which is what a patch is laid over.

use std::sync::Arc;

use super::Repository;
use super::snapshot::TreeSnapshot;
use crate::change::Snapshot;
use crate::error::Result;

impl Repository {
    /// Unlike the user's copy it has no ignored or untracked file and follows no link, so that
    /// someone else's patch cannot draw one into a review by naming it.
    pub fn tracked_files(&self) -> Result<Arc<dyn Snapshot>> {
        let edits = match self.work_dir() {
            Some(_) => self.status()?.edits.clone(),
            None => Vec::new(),
        };
        Ok(Arc::new(TreeSnapshot::new(self, self.head_tree()?, &edits)))
    }
}
