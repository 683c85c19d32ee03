//! Holds one conversation of reviewers with a model, and caches its result as it arrives.

use std::rc::Rc;

use futures_util::future::join_all;

use super::assign::Conversation;
use super::{Assignment, PartReview, Wave, paths_of};
use crate::context::lookup::Lookup;
use crate::error::Notice;
use crate::finding::Severity;
use crate::model::{Failure, FailureKind, Request};
use crate::review::cache::reviews;
use crate::review::ground::ground;
use crate::review::prompt::answers::{Claim, ReviewAnswer};
use crate::review::prompt::{self, ChunkPrompt};
use crate::review::session::{FinalAnswer, MAX_LOOKUP_ROUNDS};
use crate::review::{Event, Session, Stage, Subject, fallback_notice};
use crate::triage::Mode;

/// Each level doubles the requests, and a model that always overruns is not helped by more.
const MAX_HALVINGS: usize = 3;

#[derive(Default)]
pub struct ConversationResult {
    pub parts: Vec<PartReview>,
    /// The prompts that were answered: several if the work was halved.
    pub prompts: Vec<Rc<ChunkPrompt>>,
    pub notices: Vec<Notice>,
}

pub async fn hold(
    subject: Subject<'_>,
    session: &Session<'_>,
    wave: Wave<'_>,
    conversation: &Conversation,
) -> ConversationResult {
    let (stage, paths) = (Stage::Reviewing, &paths_of(subject, &conversation.assignments));
    session.progress.event(Event::Queued { stage, paths });
    let result = hold_or_halve(subject, session, wave, conversation, MAX_HALVINGS).await;
    let failed = result.parts.iter().any(|part| part.failure.is_some());
    session.progress.event(Event::Ended { stage, paths, failed });
    result
}

pub fn lookup_rounds(subject: Subject, wave: Wave, conversation: &Conversation) -> usize {
    let is_final =
        subject.plan.mode == Mode::Quick || conversation.first_reviewer(wave).is_second_opinion;
    if is_final { 0 } else { MAX_LOOKUP_ROUNDS }
}

async fn hold_or_halve(
    subject: Subject<'_>,
    session: &Session<'_>,
    wave: Wave<'_>,
    conversation: &Conversation,
    halvings: usize,
) -> ConversationResult {
    let failure = match attempt(subject, session, wave, conversation).await {
        Ok(result) => return result,
        Err(failure) => failure,
    };
    let detail = format!("{}: {}", conversation.name(subject, wave), failure.message);
    session.progress.event(Event::Detail(&detail));
    let smaller = match failure.kind {
        _ if halvings == 0 => None,
        FailureKind::Overflow | FailureKind::CutOff => {
            conversation.prompt.smaller(subject, failure.kind)
        }
        _ => None,
    };
    let Some(smaller) = smaller else {
        let parts = conversation.assignments.iter().map(|&it| PartReview::failed(it, &failure));
        return ConversationResult { parts: parts.collect(), ..ConversationResult::default() };
    };
    let reviewers = conversation.reviewers();
    let narrowed =
        |prompt| Conversation::new(&Rc::new(prompt), &reviewers, &conversation.assignments);
    let halves: Vec<Conversation> = smaller.into_iter().filter_map(narrowed).collect();
    let results =
        halves.iter().map(|half| hold_or_halve(subject, session, wave, half, halvings - 1));
    let mut whole = ConversationResult::default();
    for half in Box::pin(join_all(results)).await {
        whole.parts.extend(half.parts);
        whole.prompts.extend(half.prompts);
        whole.notices.extend(half.notices);
    }
    whole
}

async fn attempt(
    subject: Subject<'_>,
    session: &Session<'_>,
    wave: Wave<'_>,
    conversation: &Conversation,
) -> Result<ConversationResult, Failure> {
    let first = conversation.first_reviewer(wave);
    let (request, rounds) =
        (conversation.request(subject, wave), lookup_rounds(subject, wave, conversation));
    let FinalAnswer { value, model, draft, lookups } = session
        .ask_with_lookups::<ReviewAnswer>(subject, first.client, request.clone(), &[], rounds)
        .await?;
    let mut claims = value.findings;
    claims.extend(draft.map(|draft| withdrawn(draft.findings, &claims)).unwrap_or_default());
    for claim in &mut claims {
        let bearing = lookups.iter().map(|(lookup, _)| lookup).filter(|it| bears_on(it, claim));
        claim.evidence.extend(bearing.cloned().collect::<Vec<_>>());
    }
    let requote_failure =
        requote(subject, session, wave, conversation, request, &mut claims).await.err();

    let was_alone = conversation.reviewers().len() == 1;
    let result_of =
        |&assignment: &Assignment| PartReview { was_alone, ..PartReview::empty(assignment) };
    let mut parts: Vec<PartReview> = conversation.assignments.iter().map(result_of).collect();
    parts[0].tasks = value.tasks;
    for claim in claims {
        let part = &mut parts[home_of(subject, wave, conversation, &claim)];
        if is_lost_critical(subject, &claim) {
            part.failure.clone_from(&requote_failure);
        }
        part.claims.push(claim);
    }
    let seen = conversation.prompt.dependencies(subject, &lookups);
    reviews::keep(subject, session, wave.reviewers, &model, &parts, &seen);
    Ok(ConversationResult {
        parts,
        prompts: if first.is_second_opinion {
            Vec::new()
        } else {
            vec![conversation.prompt.clone()]
        },
        notices: Vec::from_iter((model != first.model).then(|| fallback_notice(&model))),
    })
}

/// The draft's findings that the final answer leaves out. A model may think that it has reported
/// them already, so a critical that it was sure of goes on to a validator. The rest are counted.
fn withdrawn(mut draft: Vec<Claim>, last: &[Claim]) -> Vec<Claim> {
    const SURE: u8 = 80;
    draft.retain(|old| !last.iter().any(|new| new.quote == old.quote || new.title == old.title));
    for claim in
        draft.iter_mut().filter(|it| it.severity < Severity::Critical || it.confidence < SURE)
    {
        (claim.severity, claim.confidence) = (Severity::Suggestion, 0);
    }
    draft
}

/// A conversation's look-ups serve all its files, and most say nothing about one claim.
fn bears_on(lookup: &Lookup, claim: &Claim) -> bool {
    let texts = [&claim.path, &claim.quote, &claim.title, &claim.problem];
    prompt::subject_of(lookup)
        .is_some_and(|subject| texts.iter().any(|text| text.contains(subject)))
}

fn is_lost_critical(subject: Subject, claim: &Claim) -> bool {
    claim.severity == Severity::Critical
        && ground(claim, &subject.plan.files.kept, subject.guidance).is_none()
}

/// Gives criticals whose code was not found one chance to quote again. Those that stay lost are
/// kept, to be counted as ungrounded.
async fn requote(
    subject: Subject<'_>,
    session: &Session<'_>,
    wave: Wave<'_>,
    conversation: &Conversation,
    request: Request,
    claims: &mut Vec<Claim>,
) -> Result<(), Failure> {
    let lost: Vec<usize> =
        (0..claims.len()).filter(|&at| is_lost_critical(subject, &claims[at])).collect();
    if lost.is_empty() {
        return Ok(());
    }
    let describe = |&at: &usize| {
        let Claim { path, title, problem, quote, .. } = &claims[at];
        format!("{path}: {title}\n{problem}\nQuote:\n{quote}\n")
    };
    let list = lost.iter().map(describe).collect::<Vec<_>>().join("\n");
    let task = prompt::section("Your critical findings whose quote was not found", &list)
        + "Report only these again, each with a path and a quote copied exactly from the diff. \
           Leave out any whose code is not there.\n";
    let request = Request { tail: request.tail.followed_by(&task), ..request };
    let client = conversation.first_reviewer(wave).client;
    let again = session.ask_with_lookups::<ReviewAnswer>(subject, client, request, &[], 0).await?;
    let is_found = |new: &Claim| {
        ground(new, &subject.plan.files.kept, subject.guidance).is_some()
            && claims.iter().all(|old| old.quote != new.quote || old.title != new.title)
    };
    let found: Vec<Claim> = again.value.findings.into_iter().filter(is_found).collect();
    let mut places = lost.into_iter();
    for claim in found {
        match places.next() {
            Some(at) => claims[at] = claim,
            None => claims.push(claim),
        }
    }
    Ok(())
}

/// The position of the assignment that a claim is kept with: its reviewer's, at its lines.
fn home_of(subject: Subject, wave: Wave, conversation: &Conversation, claim: &Claim) -> usize {
    let plan = subject.plan;
    let finding = ground(claim, &plan.files.kept, subject.guidance);
    let part = finding.and_then(|finding| plan.part_at(&finding));
    let unlikeness = |&at: &usize| {
        let Assignment { part: own, reviewer } = conversation.assignments[at];
        let name = &wave.reviewers[reviewer].reviewer.name;
        let is_named =
            claim.reviewer.as_ref().is_some_and(|named| named.trim().eq_ignore_ascii_case(name));
        let is_in_file = plan.file_of(&plan.parts[own]).path == claim.path;
        (Some(own) != part, !is_in_file, !is_named)
    };
    (0..conversation.assignments.len()).min_by_key(unlikeness).unwrap_or(0)
}
