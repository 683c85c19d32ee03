//! Has a validator, which does not know who raised a candidate, try to refute it.

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use super::answers::{Verdict, VerdictAnswer};
use super::merge::Candidate;
use super::rounds::Concluded;
use super::{Event, Review, Stage, prompt, schema};
use crate::change::{FileChange, FileClass, Hunk, Line, Side};
use crate::context::related::Snippet;
use crate::context::seen::Seen;
use crate::digest::digest;
use crate::finding::{Finding, Severity};
use crate::model::{Client, Failure, Request, Role};
use crate::privacy::Outgoing;
use crate::privacy::mask_text;
use crate::store::Dismissal;
use crate::triage::diff_bytes;

/// Enough of the rest of the change to hold the test or the guard that a claim says is missing.
const OTHER_DIFFS_BYTES: usize = 12_000;
/// A file's own diff is shown whole up to this size, and beyond it only near the claim.
const OWN_DIFF_BYTES: usize = 24_000;
const NEAR_LINES: usize = 100;

/// A candidate that needs a verdict.
#[derive(Clone, Copy)]
pub struct Case<'c> {
    pub candidate: &'c Candidate,
    /// It was dismissed, but the code around it has changed since.
    pub dismissal: Option<&'c Dismissal>,
    /// Agreement or a quick review stands in for a validator, unless one has ruled before.
    pub may_skip: bool,
}

/// A verdict as the cache keeps it.
#[derive(Clone, Serialize, Deserialize)]
struct Ruling {
    answer: VerdictAnswer,
    seen: Vec<Seen>,
    /// The other changed files that were shown, with their fingerprints.
    others: Vec<(String, String)>,
    /// The one change that it holds for, where an edit to any file could overturn it.
    only_for: Option<String>,
}

/// What a validator is shown besides the claim.
struct Evidence {
    text: String,
    seen: Vec<Seen>,
    others: Vec<(String, String)>,
}

impl Review<'_> {
    /// A verdict for each case, or `None` where it may be skipped and is.
    pub(super) async fn validate(
        &self,
        client: &Client,
        cases: &[Case<'_>],
    ) -> Vec<Option<Result<VerdictAnswer, Failure>>> {
        let mut rulings: Vec<Option<Ruling>> =
            cases.iter().map(|case| self.recall_ruling(client, case)).collect();
        let needs_ruling =
            |(case, earlier): (&Case, &Option<Ruling>)| !case.may_skip || earlier.is_some();
        let needed: Vec<bool> = cases.iter().zip(&rulings).map(needs_ruling).collect();
        rulings
            .iter_mut()
            .for_each(|ruling| *ruling = ruling.take().filter(|one| self.still_applies(one)));
        self.forget_stale(&mut rulings, |ruling| &ruling.seen);
        self.derived
            .validators_saw
            .borrow_mut()
            .extend(rulings.iter().flatten().flat_map(|one| one.seen.clone()));

        let open: Vec<usize> =
            (0..cases.len()).filter(|&at| needed[at] && rulings[at].is_none()).collect();
        let near: Vec<Vec<FileChange>> =
            open.iter().map(|&at| self.diff_near(&cases[at].candidate.finding)).collect();
        let snippets = self.gather(near.iter().map(Vec::as_slice));
        let hearings = open.iter().zip(&near).zip(&snippets).map(|((&at, near), snippets)| {
            self.hear(
                client,
                &cases[at],
                self.evidence(&cases[at].candidate.finding, near, snippets),
            )
        });
        let heard = join_all(hearings).await;

        let mut verdicts: Vec<_> =
            rulings.into_iter().map(|ruling| Some(Ok(ruling?.answer))).collect();
        for (at, verdict) in open.into_iter().zip(heard) {
            verdicts[at] = Some(verdict);
        }
        verdicts
    }

    fn recall_ruling(&self, client: &Client, case: &Case) -> Option<Ruling> {
        let [for_change, latest] = self.ruling_keys(client, case);
        self.recalled(&for_change).or_else(|| self.recalled(&latest))
    }

    fn still_applies(&self, ruling: &Ruling) -> bool {
        match &ruling.only_for {
            Some(change) => change == self.fingerprint.whole(),
            None => ruling.others.iter().all(|(path, then)| self.fingerprint.of_file(path) == then),
        }
    }

    /// One for this very change, so that going back to it costs nothing, and one for any.
    fn ruling_keys(&self, client: &Client, case: &Case) -> [String; 2] {
        let finding = &case.candidate.finding;
        let latest = digest([
            prompt::VALIDATOR,
            self.fingerprint.of_file(&finding.path),
            &self.claim(case, finding.severity),
            &self.guidance.emphasis(),
            &self.guidance.accepted_for(finding, &self.diff_near(finding)),
            &format!("{} {}", client.info().provider, self.allows_lookups()),
            &self.validator_model(client, finding.severity),
        ]);
        [digest([&latest, self.fingerprint.whole()]), latest]
    }

    async fn hear(
        &self,
        client: &Client,
        case: &Case<'_>,
        evidence: Evidence,
    ) -> Result<VerdictAnswer, Failure> {
        let finding = &case.candidate.finding;
        let (stage, paths) = (Stage::Validating, [finding.path.as_str()]);
        self.progress.event(Event::Queued { stage, paths: &paths });
        let result = self.ask_validators(client, case, &evidence.text).await;
        self.progress.event(Event::Ended { stage, paths: &paths, failed: result.is_err() });
        let Concluded { answer, seen, .. } = result?;
        let detail = format!("{} {:?}: {}", finding.place(), answer.verdict, answer.reason);
        self.progress.event(Event::Detail(&detail));

        // The fix for an open finding may be in any file, and may be taken back in any.
        let is_open = case.candidate.standing.is_some()
            || answer.verdict == Verdict::Confirmed && !answer.accepted && case.dismissal.is_none();
        let ruling = Ruling {
            answer,
            seen: [evidence.seen, seen].concat(),
            others: evidence.others,
            only_for: is_open.then(|| self.fingerprint.whole().to_owned()),
        };
        for key in self.ruling_keys(client, case) {
            self.cache.put(&key, &ruling);
        }
        self.derived.validators_saw.borrow_mut().extend(ruling.seen);
        Ok(ruling.answer)
    }

    /// Raising a finding to critical takes the agreement of a second validator.
    async fn ask_validators(
        &self,
        client: &Client,
        case: &Case<'_>,
        evidence: &str,
    ) -> Result<Concluded<VerdictAnswer>, Failure> {
        let severity = case.candidate.finding.severity;
        let ask = |severity, lookups| {
            let request = self.verdict_request(client, case, evidence, severity);
            self.inquire::<VerdictAnswer>(client, request, lookups, self.allows_lookups())
        };
        let mut first = ask(severity, &case.candidate.lookups).await?;
        let raises =
            severity != Severity::Critical && first.answer.severity == Some(Severity::Critical);
        if raises && first.answer.verdict == Verdict::Confirmed {
            let second = ask(Severity::Critical, &first.lookups).await?;
            let agrees = second.answer.verdict == Verdict::Confirmed
                && second.answer.confidence >= self.guidance.settings.min_confidence
                && second.answer.severity.is_none_or(|kept| kept == Severity::Critical);
            first.answer.severity = agrees.then_some(Severity::Critical);
            first.seen.extend(second.seen);
        } else if raises {
            first.answer.severity = None;
        }
        Ok(first)
    }

    fn verdict_request(
        &self,
        client: &Client,
        case: &Case,
        evidence: &str,
        severity: Severity,
    ) -> Request {
        Request {
            schema_name: "verdict",
            schema: schema::verdict(),
            role: Role::Validator,
            system: Outgoing::new(prompt::VALIDATOR),
            shared: Outgoing::new(evidence),
            tail: Outgoing::new(&self.claim(case, severity)),
            prefix_reused: false,
            model: self.validator_model(client, severity),
            // Above every reviewer: a candidate that is not validated was paid for in vain.
            importance: 200 + severity as u8,
            deadline: self.deadline,
        }
    }

    fn validator_model(&self, client: &Client, severity: Severity) -> String {
        let info = client.info();
        let usual = self.guidance.settings.models.get("validator").unwrap_or(&info.model);
        if severity == Severity::Critical { &info.top_model } else { usual }.clone()
    }

    fn claim(&self, case: &Case, severity: Severity) -> String {
        let finding = &case.candidate.finding;
        let side = if finding.side == Side::Old { " (removed lines)" } else { "" };
        let mut claim = format!(
            "{severity} at {}{side}\n{}\n\n{}\n{}\n",
            finding.place(),
            finding.quote,
            finding.title,
            finding.problem,
        );
        if let Some(rule) = &finding.rule {
            claim += &format!(
                "It breaks this rule, which is known to be written for the file: {rule}\n"
            );
        }
        let dismissal = case.dismissal.map(|Dismissal { finding, reason, .. }| {
            let reason = reason.as_deref().unwrap_or("none given");
            let code = finding.excerpt.lines.join("\n");
            let text = format!(
                "{}: {}\nReason: {reason}\nThe code then:\n{code}",
                finding.severity, finding.title
            );
            prompt::section("The user dismissed this earlier", &mask_text(&text))
        });
        dismissal.unwrap_or_default() + &prompt::section("The claim", &claim)
    }

    /// The finding's file with no more of its diff than is near the finding.
    fn diff_near(&self, finding: &Finding) -> Vec<FileChange> {
        let Some(file) = self.plan.files.kept.iter().find(|file| file.path == finding.path) else {
            return Vec::new();
        };
        let limit = OWN_DIFF_BYTES.min(self.plan.room.diff);
        let (start, end) = finding.lines.map_or((1, 1), |lines| (lines.start, lines.end));
        let within = |reach: usize| {
            let is_near = |line: &&Line| {
                let number = if finding.side == Side::Old { line.old } else { line.new };
                (start.saturating_sub(reach)..=end.saturating_add(reach)).contains(&number)
            };
            let hunks = file
                .hunks
                .iter()
                .map(|hunk| Hunk { lines: hunk.lines.iter().filter(is_near).cloned().collect() });
            file.with_hunks(hunks.filter(|hunk| !hunk.lines.is_empty()).collect())
        };
        let mut views = [usize::MAX, NEAR_LINES, NEAR_LINES / 5].into_iter().map(within);
        vec![views.find(|view| diff_bytes(view) <= limit).unwrap_or_else(|| within(0))]
    }

    fn evidence(&self, finding: &Finding, near: &[FileChange], snippets: &[Snippet]) -> Evidence {
        let own_bytes: usize = near.iter().map(diff_bytes).sum();
        let others = self.other_diffs(
            near,
            OTHER_DIFFS_BYTES.min(self.plan.room.diff.saturating_sub(own_bytes)),
        );
        let text = [
            self.opening(),
            &self.guidance.accepted_for(finding, near),
            &prompt::diffs("The diff of the file", near),
            &prompt::diffs("Some other files of the change", &others),
            &prompt::related_code(&snippets.iter().collect::<Vec<_>>()),
        ];
        let fingerprinted = |file: FileChange| {
            let fingerprint = self.fingerprint.of_file(&file.path).to_owned();
            (file.path, fingerprint)
        };
        Evidence {
            text: text.concat(),
            seen: snippets.iter().map(Seen::of_snippet).collect(),
            others: others.into_iter().map(fingerprinted).collect(),
        }
    }

    /// Code before tests and prose, and the nearest paths first, for as long as they fit.
    fn other_diffs(&self, near: &[FileChange], mut budget: usize) -> Vec<FileChange> {
        let own = near.first().map_or("", |file| &file.path);
        let mut others: Vec<_> =
            self.plan.files.kept.iter().filter(|file| file.path != own).collect();
        others.sort_by_cached_key(|file| {
            let shared = file.path.bytes().zip(own.bytes()).take_while(|(a, b)| a == b).count();
            (FileClass::of(&file.path), std::cmp::Reverse(shared))
        });
        let fits = |file: &&FileChange| {
            budget.checked_sub(diff_bytes(file)).map(|left| budget = left).is_some()
        };
        others.into_iter().filter(fits).cloned().collect()
    }
}
