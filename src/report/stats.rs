//! What reviews and pushes have cost and what came of them, by day and in all.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::inert;
use super::json::SCHEMA;
use crate::store::Dismissal;
use crate::store::log::{Activity, LoggedDays, Spending};

pub struct Stats {
    pub(super) total: Period,
    /// By date.
    pub(super) days: BTreeMap<String, Period>,
}

#[derive(Default)]
pub(super) struct Period {
    pub activity: Activity,
    /// How many of each reviewer's findings were dismissed.
    dismissed: BTreeMap<String, u64>,
}

pub(super) struct ReviewerRecord<'a> {
    pub name: &'a str,
    pub fixed: u64,
    pub dismissed: u64,
}

impl Stats {
    /// Dismissals are counted from their own files, so that one that was taken back does not count.
    pub fn new(logged: LoggedDays, dismissals: &[Dismissal]) -> Self {
        let mut total = Period { activity: logged.earlier, ..Period::default() };
        let mut days = BTreeMap::new();
        for (date, activity) in logged.days {
            total.activity.add(&activity);
            days.insert(date, Period { activity, ..Period::default() });
        }
        let mut seen = BTreeSet::new();
        for dismissal in dismissals.iter().filter(|it| seen.insert(&it.finding.id)) {
            let day = dismissal.date.as_ref().and_then(|date| days.get_mut(date));
            for period in day.into_iter().chain([&mut total]) {
                for reviewer in &dismissal.finding.found_by {
                    *period.dismissed.entry(reviewer.clone()).or_default() += 1;
                }
            }
        }
        Self { total, days }
    }

    pub fn json(&self) -> String {
        let day = |(date, period): (&String, &Period)| period.json(json!({"date": date}));
        let mut all = self.total.json(json!({"schema": SCHEMA}));
        all["days"] = self.days.iter().map(day).collect();
        inert::json(&all)
    }
}

impl Period {
    pub fn reviewers(&self) -> Vec<ReviewerRecord<'_>> {
        let fixed = &self.activity.fixed;
        let names: BTreeSet<&String> = fixed.keys().chain(self.dismissed.keys()).collect();
        let count = |counts: &BTreeMap<String, u64>, name| counts.get(name).copied().unwrap_or(0);
        (names.into_iter())
            .map(|name| ReviewerRecord {
                name,
                fixed: count(fixed, name),
                dismissed: count(&self.dismissed, name),
            })
            .collect()
    }

    /// Adds its fields to those of `object`.
    fn json(&self, mut object: Value) -> Value {
        let it = &self.activity;
        let reviewer = |it: &ReviewerRecord| json!({"name": it.name, "fixed": it.fixed, "dismissed": it.dismissed});
        for (name, value) in [
            ("reviews", it.reviews.into()),
            ("pushes", it.pushes.into()),
            ("blocked", it.blocked.into()),
            ("skipped", it.skipped.into()),
            ("incomplete", it.incomplete.into()),
            ("waited_ms", it.waited_ms.into()),
            ("longest_wait_ms", it.longest_wait_ms.into()),
            ("cost_usd", known_cost(it.spent).into()),
            ("background_cost_usd", known_cost(it.background).into()),
            ("requests", it.spent.requests.into()),
            ("unpriced_requests", it.spent.unpriced_requests.into()),
            ("reviewers", self.reviewers().iter().map(reviewer).collect()),
        ] {
            object[name] = value;
        }
        object
    }
}

/// `None` if there were requests, and the price of none is known.
pub(super) fn known_cost(spent: Spending) -> Option<f64> {
    (spent.requests == 0 || spent.unpriced_requests < spent.requests).then_some(spent.cost_usd)
}
