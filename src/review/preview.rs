//! What a review would send, without sending it.

use std::collections::HashSet;

use super::read::Wave;
use super::rounds::FINAL;
use super::{Gap, Outcome, Review, ReviewerRun, ReviewerStatus};
use crate::model::{Usage, estimate_tokens};

/// A reviewer's thinking and a short answer.
const OUTPUT_TOKENS: u64 = 1_200;

impl Review<'_> {
    /// The reviewers' first round and an estimate of it. The rest depends on their answers.
    pub fn preview(&self, gaps: Vec<Gap>) -> (Outcome, Usage) {
        let (mut preview, mut estimate) =
            (Outcome { gaps, ..Outcome::default() }, Usage::default());
        self.report_checks(&mut preview);
        let Some(client) = self.client else { return (preview, estimate) };
        let readers = self.readers(client);
        let (hits, jobs) = self.assign(&readers);
        for reviewer in readers.iter().map(|reader| reader.reviewer) {
            let own =
                jobs.iter().filter(|job| job.readers.iter().any(|one| one.reviewer == reviewer));
            let sent: HashSet<&str> =
                own.flat_map(|job| job.files.iter()).map(|file| &*file.path).collect();
            let cached =
                hits.iter().filter(|hit| hit.reader.reviewer == reviewer).map(|hit| &*hit.path);
            let cached_files =
                cached.filter(|path| !sent.contains(path)).collect::<HashSet<_>>().len();
            let files = sent.len() + cached_files;
            let status = if files == 0 { ReviewerStatus::Skipped } else { ReviewerStatus::Planned };
            preview.reviewers.push(ReviewerRun {
                name: reviewer.name.clone(),
                status,
                files,
                cached_files,
            });
        }
        let mut prefixes = HashSet::new();
        for job in &jobs {
            let request = self.request(job, Wave { deadline: self.deadline, earlier_findings: "" });
            let prefix_tokens =
                (estimate_tokens(&request.system) + estimate_tokens(&request.shared)) as u64;
            let mut usage = Usage {
                requests: 1,
                input_tokens: prefix_tokens + estimate_tokens(&request.tail) as u64,
                cached_tokens: if prefixes.insert(request.shared.clone()) {
                    0
                } else {
                    prefix_tokens
                },
                output_tokens: OUTPUT_TOKENS,
                cost_usd: None,
            };
            usage.cost_usd = job.readers[0].client.estimate_cost(&request.model, &usage);
            estimate += usage;
            let is_final = job.readers[0].is_second_opinion || !self.allows_lookups();
            let ending = if is_final { FINAL } else { "" };
            let text =
                format!("{}\n{}{}{ending}", &*request.system, &*request.shared, &*request.tail);
            preview.prompts.push((job.name(), text));
        }
        (preview, estimate)
    }
}
