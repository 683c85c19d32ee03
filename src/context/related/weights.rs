//! The numbers that rank related code.
//!
//! A value is the rough odds that a reviewer needs some lines, where 1 is the definition of a
//! function that an added line calls. None is fitted. Their order follows what settled questions
//! in reviews of real bugs: the enclosing function, then callees, other uses of a field, callers
//! and parallel code. Their sizes were set by reading what is picked for real commits, and are
//! checked by how much of the evidence in `benches/corpus/regressions.jsonl` is shown.

/// What a name is worth: for its definition, and for the other places that use it.
pub struct NameWeights {
    pub definition: f32,
    pub other_uses: f32,
}

/// Other callers only show the custom, which the definition mostly tells too.
pub const CALL: NameWeights = NameWeights { definition: 1.0, other_uses: 0.25 };
/// One line gives its value, so it is cheap even at half the odds.
pub const CONSTANT: NameWeights = NameWeights { definition: 0.5, other_uses: 0.4 };
/// Types are named everywhere, and other mentions tell nothing.
pub const TYPE: NameWeights = NameWeights { definition: 0.5, other_uses: 0.0 };
/// The `b` of `a.b.c`: it is `c` that is read or written.
pub const PATH_TO_FIELD: NameWeights = NameWeights { definition: 0.3, other_uses: 0.25 };
/// Whoever else reads or frees it may rely on what it held before.
pub const WRITTEN_FIELD: NameWeights = NameWeights { definition: 0.7, other_uses: 1.6 };
/// Whoever writes it decides what it can hold.
pub const READ_FIELD: NameWeights = NameWeights { definition: 0.7, other_uses: 1.1 };

/// A name on both a removed and an added line is not what the change is about.
pub const KEPT_NAME: f32 = 0.7;
/// A name on an unchanged line next to the change. It halves within [`HALVING_LINES`].
pub const NEARBY_NAME: f32 = 0.5;
pub const HALVING_LINES: f32 = 10.0;
/// The types of the parameters matter however long the function is.
pub const SIGNATURE_NAME: f32 = 0.4;
/// What each further mention adds, and the most that they come to: a name that comes up again and
/// again is what the change is about, but must not crowd out the rest.
pub const REPEATED_NAME: f32 = 0.15;
pub const MOST_REPEATED: f32 = 1.6;

/// A changed signature can break callers that a changed body would not.
pub const CHANGED_SIGNATURE: f32 = 1.5;
/// A definition of which only comments changed.
pub const COMMENT_CHANGE: f32 = 0.15;
/// `open_reader` for `close_reader`: a guess from the name alone.
pub const SIBLING: f32 = 0.5;
/// A twin of a removed line may need the same fix.
pub const REMOVED_LINE: f32 = 0.5;
/// A key such as `"--force"` links code as a name does, but no scope confirms it.
pub const STRING_KEY: f32 = 0.8;
/// A key that is one plain word is mostly the same by chance.
pub const PLAIN_STRING_KEY: f32 = 0.3;
/// Tests and examples seldom hold the bug, and less so beside changed code.
pub const PERIPHERAL_FILE: f32 = 0.4;
pub const PERIPHERAL_BESIDE_CODE: f32 = 0.2;
/// What a definition passes on to the things that it calls, before they share it.
pub const NEXT_HOP: f32 = 0.8;

/// Below this, a place more likely has nothing to do with the change, and is not parsed.
pub const MIN_MATCH: f32 = 0.025;
/// Of the definitions that only a name suggests, at most three can have this share of the odds.
pub const MIN_SHARE: f32 = 0.26;
/// A mention that may mean the changed thing, though its receiver's type is not known.
pub const UNRESOLVED_RARE_NAME: f32 = 0.85;
pub const UNRESOLVED_COMMON_NAME: f32 = 0.35;
/// `config.load()` most likely means `Config` or `config.py`, wherever that is.
pub const NAMED_BY_RECEIVER: f32 = 8.0;
/// With this many files using a name, it starts to count as an idiom that reviewers can read.
pub const IDIOM_FILES: f32 = 8.0;

/// Added to every passage's size, since many scraps are harder to read than one passage.
pub const SCRAP_BYTES: usize = 200;
/// Value for each byte, below which a passage is left out even if there is room. It lets a direct
/// callee of any length through, and holds a guess at one in twenty to 1 KB.
pub const MIN_DENSITY: f32 = 0.000_04;
/// What each further reason adds to lines that are already wanted.
pub const FURTHER_REASON: f32 = 0.6;
