//! Asks for one verdict, and caches it.

use super::Validated;
use super::policy::{self, Disposition};
use crate::change::Side;
use crate::finding::{Finding, Severity};
use crate::ledger::Dismissal;
use crate::model::{Failure, Request, Role};
use crate::privacy::{Outgoing, mask_text};
use crate::review::cache::{self, CachedVerdict};
use crate::review::merge::Candidate;
use crate::review::prompt::answers::{Verdict, VerdictAnswer};
use crate::review::prompt::{self, ChunkPrompt, schema};
use crate::review::session::{FinalAnswer, MAX_LOOKUP_ROUNDS};
use crate::review::{Event, Session, Stage, Subject};
use crate::triage::Mode;

/// Above every reviewer's: a candidate that is not validated was paid for in vain.
const IMPORTANCE: u8 = 200;

/// A candidate that needs a verdict.
pub struct ValidationJob<'a> {
    pub candidate: Candidate,
    /// It was dismissed, but the code around it has changed since.
    pub dismissal: Option<&'a Dismissal>,
    pub keys: [String; 2],
}

impl<'a> ValidationJob<'a> {
    pub fn new(
        subject: Subject,
        session: &Session,
        candidate: Candidate,
        dismissal: Option<&'a Dismissal>,
    ) -> Self {
        let finding = &candidate.finding;
        let claim = claim(finding, finding.severity, &finding.path, dismissal);
        let model = model_for(subject, session, finding.severity);
        let keys = cache::verdict_keys(subject, session.client, finding, &claim, model);
        Self { candidate, dismissal, keys }
    }

    pub fn settle(self, subject: Subject, verdict: CachedVerdict) -> Validated {
        let mut validated = Validated::new(self.candidate, Disposition::Hunch);
        let finding = &mut validated.candidate.finding;
        validated.disposition = policy::apply(subject, &verdict.answer, finding, self.dismissal);
        Validated { seen: verdict.seen, ..validated }
    }

    /// `is_shared` says that another validator is sent the same evidence.
    pub async fn run(
        self,
        subject: Subject<'_>,
        session: &Session<'_>,
        evidence: &ChunkPrompt,
        is_shared: bool,
    ) -> Validated {
        let path = self.candidate.finding.path.clone();
        let (stage, paths) = (Stage::Validating, &[path.as_str()][..]);
        session.progress.event(Event::Queued { stage, paths });
        let reservation = cache::reserve(session, &self.keys[..1]);
        if reservation.joins_another_run {
            session.progress.event(Event::Joined);
        }
        cache::wait_for_others(&reservation, session.deadline).await;
        let result = match cache::verdicts(subject, session, &[&self.keys]).pop() {
            Some((_, Some(verdict))) => Ok((verdict, None)),
            _ => self.ask(subject, session, evidence, is_shared).await,
        };
        drop(reservation);
        session.progress.event(Event::Ended { stage, paths, failed: result.is_err() });
        let validated = match result {
            Ok((verdict, fallback)) => Validated { fallback, ..self.settle(subject, verdict) },
            Err(failure) => Validated::new(self.candidate, Disposition::Failed(failure)),
        };
        if validated.disposition == Disposition::Confirmed {
            session.progress.event(Event::Confirmed(&validated.candidate.finding));
        }
        validated
    }

    /// The verdict, and the fallback model if that gave it. Such a verdict is not cached, so that
    /// the model that was asked for gets its say next time.
    async fn ask(
        &self,
        subject: Subject<'_>,
        session: &Session<'_>,
        evidence: &ChunkPrompt,
        is_shared: bool,
    ) -> Result<(CachedVerdict, Option<String>), Failure> {
        let finding = &self.candidate.finding;
        let rounds = if subject.plan.mode == Mode::Quick { 0 } else { MAX_LOOKUP_ROUNDS };
        let request = |severity| Request {
            schema_name: "verdict",
            schema: schema::verdict(),
            role: Role::Validator,
            system: Outgoing::new(prompt::SYSTEM),
            shared: evidence.text.clone(),
            tail: Outgoing::new(&format!(
                "{}\n{}",
                prompt::VALIDATOR,
                claim(finding, severity, &finding.place(), self.dismissal)
            )),
            prefix_reused: is_shared,
            model: model_for(subject, session, severity).to_owned(),
            importance: IMPORTANCE + severity as u8,
            deadline: session.deadline,
        };
        let fallback_in = |answered: String, severity| {
            Some(answered).filter(|it| it != model_for(subject, session, severity))
        };
        let FinalAnswer { value: mut answer, model, mut lookups, .. } = session
            .ask_with_lookups::<VerdictAnswer>(
                subject,
                session.client,
                request(finding.severity),
                &self.candidate.evidence,
                rounds,
            )
            .await?;
        let mut fallback = fallback_in(model, finding.severity);

        // Raising a finding to critical takes the agreement of a second validator.
        if finding.severity != Severity::Critical && answer.severity == Some(Severity::Critical) {
            answer.severity = None;
            if answer.verdict == Verdict::Confirmed {
                let known: Vec<_> = lookups.into_iter().map(|(lookup, _)| lookup).collect();
                let second = session
                    .ask_with_lookups::<VerdictAnswer>(
                        subject,
                        session.client,
                        request(Severity::Critical),
                        &known,
                        rounds,
                    )
                    .await?;
                let agrees = second.value.verdict == Verdict::Confirmed
                    && policy::confidence(&second.value)
                        >= subject.guidance.settings.min_confidence
                    && second.value.severity.is_none_or(|kept| kept == Severity::Critical);
                answer.severity = agrees.then_some(Severity::Critical);
                fallback = fallback.or(fallback_in(second.model, Severity::Critical));
                lookups = second.lookups;
            }
        }
        let detail = format!("{} {:?}: {}", finding.place(), answer.verdict, answer.reason);
        session.progress.event(Event::Detail(&detail));

        let own_part = subject.plan.part_at(finding);
        let related = evidence.dependencies(subject, &[]).into_iter();
        let related = related.filter(|(_, parts)| own_part.is_some_and(|own| parts.contains(&own)));
        let seen = related
            .map(|(seen, _)| seen)
            .chain(lookups.into_iter().map(|(_, seen)| seen))
            .collect();
        // The fix for an open finding may be in any file, and may be taken back in any.
        let is_settled = self.dismissal.is_some() && !answer.worse
            || (answer.accepted || answer.verdict != Verdict::Confirmed)
                && finding.severity != Severity::Critical
                && !subject.earlier.has_confirmed(&finding.id);
        let only_for = if is_settled { None } else { Some(subject.plan.digest.clone()) };
        let verdict = CachedVerdict { answer, seen, only_for };
        if fallback.is_none() {
            self.keys.iter().for_each(|key| session.cache.put(key, &verdict));
        }
        Ok((verdict, fallback))
    }
}

fn model_for<'s>(subject: Subject<'s>, session: &Session<'s>, severity: Severity) -> &'s str {
    let info = session.client.info();
    let usual = subject.guidance.settings.models.get("validator").unwrap_or(&info.model);
    if severity == Severity::Critical { &info.top_model } else { usual }
}

fn claim(
    finding: &Finding,
    severity: Severity,
    place: &str,
    dismissal: Option<&Dismissal>,
) -> String {
    let Finding { quote, title, problem, .. } = finding;
    let side = if finding.side == Side::Old { " (removed lines)" } else { "" };
    let mut claim = format!("{severity} at {place}{side}\n{quote}\n\n{title}\n{problem}\n");
    if let Some(rule) = &finding.rule {
        claim +=
            &format!("It breaks this rule, which is known to be written for the file: {rule}\n");
    }
    if let Some(replacement) = &finding.replacement {
        claim += &format!("\nThe replacement for those lines:\n{replacement}\n");
    }
    let dismissal = dismissal.map(|Dismissal { finding, reason, .. }| {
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
