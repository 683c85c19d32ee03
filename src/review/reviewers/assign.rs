//! Works out who reads what, and groups that into conversations with a model.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{AssignedReviewer, Assignment, Wave, paths_of};
use crate::briefs::{Material, Reviewer};
use crate::model::{Request, Role};
use crate::privacy::Outgoing;
use crate::review::prompt::{self, ChunkPrompt, schema};
use crate::review::{Session, Subject};
use crate::triage::{GENERALIST, Mode, chunk, is_sensitive};

const SECURITY: &str = "security";
/// One importance for all, so that requests go in the order of their chunks and files are finished
/// one after another. Validators have more.
const IMPORTANCE: u8 = 100;

/// One or more reviewers who read a chunk in one request and its follow-ups.
pub struct Conversation {
    pub prompt: Rc<ChunkPrompt>,
    /// In order of part.
    pub assignments: Vec<Assignment>,
    /// Another request starts with the same text.
    pub shares_prompt: bool,
}

/// Which reviewers of a chunk may share a conversation.
#[derive(PartialEq)]
enum Group<'a> {
    Alone(&'a str),
    WithModel(&'a str),
}

/// Every part for every reviewer whose file it is, in order of part.
pub fn all(subject: Subject, reviewers: &[AssignedReviewer]) -> Vec<Assignment> {
    let plan = subject.plan;
    let readers_of = |file| {
        Vec::from_iter((0..reviewers.len()).filter(|&at| plan.gives(reviewers[at].reviewer, file)))
    };
    let by_file: Vec<Vec<usize>> = plan.files.kept.iter().map(readers_of).collect();
    let of_part = |part: usize| {
        by_file[plan.parts[part].file].iter().map(move |&reviewer| Assignment { part, reviewer })
    };
    (0..plan.parts.len()).flat_map(of_part).collect()
}

/// The riskiest chunk first, and within one the most important reviewer. `is_follow_up` says that
/// other parts of the change were read before.
pub fn conversations(
    subject: Subject,
    session: &Session,
    wave: Wave,
    assignments: &[Assignment],
    is_follow_up: bool,
) -> Vec<Conversation> {
    let plan = subject.plan;
    let parts_for = |is_wanted: &dyn Fn(usize) -> bool| {
        let own = assignments.iter().filter(|it| is_wanted(it.reviewer));
        Vec::from_iter(BTreeSet::from_iter(own.map(|it| it.part)))
    };
    let (whole, by_chunk): (Vec<usize>, Vec<usize>) =
        (0..wave.reviewers.len()).partition(|&at| wave.reviewers[at].sees_whole());
    let parts = parts_for(&|reviewer| by_chunk.contains(&reviewer));
    let chunks = chunk::pack(&parts, &plan.parts, &plan.files.kept, plan.budget.chunk());
    let mut conversations = Vec::new();
    for prompt in ChunkPrompt::with_related_code(subject, chunks, session.deadline) {
        let (mut groups, start) = (Vec::<(Group, Vec<usize>)>::new(), conversations.len());
        for &at in &by_chunk {
            let group = group_of(subject, &wave.reviewers[at], &prompt, is_follow_up);
            match groups.iter_mut().find(|(known, _)| *known == group) {
                Some((_, members)) => members.push(at),
                None => groups.push((group, vec![at])),
            }
        }
        let prompt = Rc::new(prompt);
        conversations.extend(
            groups.iter().filter_map(|(_, it)| Conversation::new(&prompt, it, assignments)),
        );
        let shares_prompt = conversations.len() - start > 1;
        conversations[start..].iter_mut().for_each(|it| it.shares_prompt = shares_prompt);
    }
    for at in whole {
        let chunks = chunk::split_evenly(&parts_for(&|it| it == at), &plan.parts, plan.budget.diff);
        let prompts = if wave.reviewers[at].is_second_opinion {
            chunks.into_iter().map(|chunk| ChunkPrompt::for_other_vendor(subject, chunk)).collect()
        } else {
            ChunkPrompt::with_related_code(subject, chunks, session.deadline)
        };
        let conversation = |prompt| Conversation::new(&Rc::new(prompt), &[at], assignments);
        conversations.extend(prompts.into_iter().filter_map(conversation));
    }
    conversations
}

/// By default the generalist reads alone, `security` too where a path is sensitive, and the other
/// briefs share a conversation. All do if the server prefers that, or if a follow-up's diff is
/// shorter than the instructions that each conversation would repeat.
fn group_of<'a>(
    subject: Subject,
    assigned: &AssignedReviewer<'a>,
    prompt: &ChunkPrompt,
    is_follow_up: bool,
) -> Group<'a> {
    let (plan, name) = (subject.plan, assigned.reviewer.name.as_str());
    let diff_bytes: usize = prompt.parts.iter().map(|&at| plan.parts[at].bytes).sum();
    let is_alone = match subject.guidance.settings.combine {
        Some(combine) => !combine,
        None if assigned.client.info().combine => false,
        None if plan.mode != Mode::Standard => true,
        None if name == SECURITY => prompt.files.iter().any(|file| file.names().any(is_sensitive)),
        None => name == GENERALIST && !(is_follow_up && diff_bytes < prompt::SYSTEM.len()),
    };
    if is_alone { Group::Alone(name) } else { Group::WithModel(assigned.model) }
}

impl Conversation {
    /// `None` if these reviewers have nothing to read in the chunk.
    pub fn new(prompt: &Rc<ChunkPrompt>, reviewers: &[usize], all: &[Assignment]) -> Option<Self> {
        let of_part = |&part: &usize| {
            all[all.partition_point(|it| it.part < part)..]
                .iter()
                .take_while(move |it| it.part == part)
        };
        let own =
            prompt.parts.iter().flat_map(of_part).filter(|it| reviewers.contains(&it.reviewer));
        let mut assignments: Vec<Assignment> = own.copied().collect();
        assignments.sort_unstable();
        (!assignments.is_empty()).then(|| Self {
            prompt: prompt.clone(),
            assignments,
            shares_prompt: false,
        })
    }

    /// Their indices in the wave, in order.
    pub fn reviewers(&self) -> Vec<usize> {
        Vec::from_iter(BTreeSet::from_iter(self.assignments.iter().map(|it| it.reviewer)))
    }

    /// It decides the client and the model for all.
    pub fn first_reviewer<'w>(&self, wave: Wave<'w>) -> &'w AssignedReviewer<'w> {
        &wave.reviewers[self.assignments[0].reviewer]
    }

    pub fn name(&self, subject: Subject, wave: Wave) -> String {
        let names: Vec<&str> =
            self.reviewers().iter().map(|&at| &*wave.reviewers[at].reviewer.name).collect();
        format!("{} on {}", names.join(", "), paths_of(subject, &self.assignments).join(", "))
    }

    pub fn request(&self, subject: Subject, wave: Wave) -> Request {
        let reviewers: Vec<&Reviewer> =
            self.reviewers().iter().map(|&at| wave.reviewers[at].reviewer).collect();
        let files = &self.prompt.files;
        let mut tail = subject.guidance.material(&reviewers, files, subject.plan.budget.material);
        if reviewers.iter().any(|reviewer| reviewer.after_others) {
            tail += &prompt::section("Found already, so do not repeat", wave.found_already);
        }
        let is_generalist = |reviewer: &Reviewer| reviewer.name == GENERALIST;
        let has_generalist = reviewers.iter().any(|it| is_generalist(it));
        let is_beside_generalist = !has_generalist
            && subject.plan.mode == Mode::Standard
            && subject.plan.roster.iter().any(is_generalist);
        tail += &prompt::briefs(&reviewers, files, is_beside_generalist);
        let judges_tasks = reviewers.iter().any(|reviewer| reviewer.is_only_for(Material::Plan));
        Request {
            schema_name: "review",
            schema: schema::review(judges_tasks),
            role: if is_beside_generalist { Role::Specialist } else { Role::Generalist },
            system: Outgoing::new(prompt::SYSTEM),
            shared: self.prompt.text.clone(),
            tail: Outgoing::new(&tail),
            prefix_reused: self.shares_prompt,
            model: self.first_reviewer(wave).model.to_owned(),
            importance: IMPORTANCE,
            deadline: wave.deadline,
        }
    }
}
