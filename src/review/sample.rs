//! A subject for table tests, made with no model, disk or git.

use std::sync::Arc;

use super::{Guidance, Subject};
use crate::briefs::Library;
use crate::change::{Change, FileChange, MemorySnapshot, Scope, ScopeKind};
use crate::config::Settings;
use crate::context::conventions::Conventions;
use crate::ledger::{Dismissal, Earlier, Ledger, ReviewedCode, ReviewedLines};
use crate::privacy::{Excluded, MaskedChange};
use crate::triage::{self, Mode, PromptBudget, ReviewPlan, RosterRequest};

/// Line 3 of `src/stats.py`.
pub const BUG: &str = "return total / (len(items) - 1)";
/// Written in `AGENTS.md`.
pub const RULE: &str = "Never divide without checking the divisor.";

/// A change that adds `src/stats.py` and `src/app.py`.
#[derive(Default)]
pub struct Sample {
    pub settings: Settings,
    pub mode: Mode,
    pub dismissals: Vec<Dismissal>,
}

impl Sample {
    pub fn with<T>(self, test: impl FnOnce(Subject) -> T) -> T {
        let stats = format!("def mean(items):\n    total = sum(items)\n    {BUG}\n");
        let added = [("src/app.py", "print('start')\n"), ("src/stats.py", &stats)];
        let snapshot =
            Arc::new(MemorySnapshot::new(added.into_iter().chain([("AGENTS.md", RULE)])));
        let change = Change {
            files: added.map(|(path, text)| FileChange::between(path, None, Some(text))).into(),
            snapshot: snapshot.clone(),
            ..Change::empty(Scope::new(ScopeKind::Branch, "topic"), snapshot)
        };
        let change = &MaskedChange::new(change, &Excluded::default());
        let guidance = &Guidance {
            settings: &self.settings,
            library: Library::load(&*change.policy).unwrap(),
            conventions: Conventions::load(&*change.policy, &added.map(|(path, _)| path)),
            rules: Vec::new(),
            work_plan: None,
            focus: None,
        };
        let (files, request) = (
            triage::sort(change, &Excluded::default(), usize::MAX, |_| false),
            RosterRequest { mode: self.mode, ..RosterRequest::default() },
        );
        let plan =
            &ReviewPlan::new(files, request, &guidance.library, |_| PromptBudget::new(100_000, 0))
                .unwrap()
                .with_parts();
        let code = ReviewedCode {
            scope: &change.scope,
            files: &Vec::from_iter(&change.files),
            snapshot: &*change.snapshot,
            has_searched_commits: false,
        };
        let earlier = &Earlier::new(&Ledger::default(), self.dismissals, code);
        test(Subject {
            change,
            plan,
            guidance,
            earlier,
            reviewed: &ReviewedLines::default(),
            built_in: &[],
        })
    }
}
