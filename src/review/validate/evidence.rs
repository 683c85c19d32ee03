//! Chooses the code that a validator is shown.

use std::cmp::Reverse;
use std::rc::Rc;
use std::time::Instant;

use crate::change::FileClass;
use crate::finding::Finding;
use crate::review::Subject;
use crate::review::prompt::ChunkPrompt;
use crate::triage::chunk::Chunk;

/// Of the claim's own file, nearest first.
const OWN_FILE_BYTES: usize = 12_000;
/// Enough of the rest of the change to hold the test or the guard that a claim says is missing.
const OTHER_FILES_BYTES: usize = 8_000;

/// The very prompt that a finding's reviewer was just sent, which a provider may have cached. For a
/// finding from an earlier review, a smaller one is made.
pub fn for_each(
    subject: Subject,
    findings: &[&Finding],
    sent: &[Rc<ChunkPrompt>],
    deadline: Instant,
) -> Vec<Rc<ChunkPrompt>> {
    let parts: Vec<usize> =
        findings.iter().map(|it| subject.plan.part_at(it).unwrap_or(0)).collect();
    let mut chunks: Vec<Chunk> = sent.iter().map(|prompt| prompt.parts.clone()).collect();
    let mut chosen = Vec::new();
    for part in parts {
        let known = chunks.iter().position(|chunk| chunk.contains(&part));
        chosen.push(known.unwrap_or(chunks.len()));
        if known.is_none() {
            chunks.push(parts_near(subject, part, sent));
        }
    }
    let made = ChunkPrompt::with_related_code(subject, chunks.split_off(sent.len()), deadline);
    let prompts: Vec<_> = sent.iter().cloned().chain(made.into_iter().map(Rc::new)).collect();
    chosen.into_iter().map(|at| prompts[at].clone()).collect()
}

/// Of other files, what was just reviewed comes first, as it may be the fix. Then code before tests
/// and prose, and the nearest paths first.
fn parts_near(subject: Subject, own: usize, sent: &[Rc<ChunkPrompt>]) -> Chunk {
    let (plan, parts) = (subject.plan, &subject.plan.parts);
    let (mut near, mut others): (Vec<usize>, Vec<usize>) =
        (0..parts.len()).partition(|&at| parts[at].file == parts[own].file);
    near.sort_by_key(|&at| at.abs_diff(own));
    let own_path = &plan.file_of(&parts[own]).path;
    others.sort_by_cached_key(|&at| {
        let path = &plan.file_of(&parts[at]).path;
        let shared = path.bytes().zip(own_path.bytes()).take_while(|(a, b)| a == b).count();
        let is_new = sent.iter().any(|prompt| prompt.parts.contains(&at));
        (!is_new, FileClass::of(path), Reverse(shared))
    });
    for (list, limit) in [(&mut near, OWN_FILE_BYTES), (&mut others, OTHER_FILES_BYTES)] {
        let mut left = limit.min(plan.budget.diff / 2);
        list.retain(|&at| {
            let fits = at == own || parts[at].bytes <= left;
            left = left.saturating_sub(if fits { parts[at].bytes } else { 0 });
            fits
        });
        list.sort_unstable();
    }
    [near, others].concat()
}
