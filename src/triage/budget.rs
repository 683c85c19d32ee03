//! Shares out a model's window among the sections of a prompt.

/// Reviewers miss more as a diff grows, and requests run side by side, so one holds about a
/// thousand lines of diff.
const MAX_CHUNK_BYTES: usize = 48_000;
/// For those who must see the change whole. Beyond this, nothing is read with care.
const MAX_DIFF_BYTES: usize = 200_000;
const MIN_DIFF_BYTES: usize = 1_500;
/// Small enough that a chunk whose answer was cut off can be halved three times.
const MAX_PART_BYTES: usize = 6_000;
/// Dense code, to be safe. Prose has four or more.
const BYTES_PER_TOKEN: usize = 3;

/// How many bytes of one request each of its sections may take.
#[derive(Clone, Copy, Debug)]
pub struct PromptBudget {
    pub diff: usize,
    pub context: usize,
    pub lookups: usize,
    /// Packs, conventions or a plan.
    pub material: usize,
    /// The author's words, and again for the list of files.
    pub overview: usize,
}

impl PromptBudget {
    /// Shares out a window of `input_tokens`, of which `instruction_bytes` are taken.
    pub fn new(input_tokens: usize, instruction_bytes: usize) -> Self {
        let free = input_tokens.saturating_mul(BYTES_PER_TOKEN).saturating_sub(instruction_bytes);
        let percent = |share: usize| free / 100 * share;
        Self {
            diff: percent(40).clamp(MIN_DIFF_BYTES, MAX_DIFF_BYTES),
            context: percent(15),
            lookups: percent(15).min(40_000),
            material: percent(22).max(MIN_DIFF_BYTES),
            overview: percent(4).clamp(300, 8_000),
        }
    }

    pub fn chunk(&self) -> usize {
        self.diff.min(MAX_CHUNK_BYTES)
    }

    /// The same for every window but a tiny one, so that a part's digest is too.
    pub fn part(&self) -> usize {
        if self.diff >= 2 * MAX_PART_BYTES { MAX_PART_BYTES } else { MIN_DIFF_BYTES * 2 / 3 }
    }
}
