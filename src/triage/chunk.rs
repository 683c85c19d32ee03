//! Packs the parts that need reading into requests. None is ever left out.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::part::Part;
use super::tier::is_sensitive;
use crate::change::{FileChange, FileClass, file_name, folder_of};

/// More than the `lite` tier has, so that a small change is read whole.
const MAX_FILES: usize = 24;
/// A file with less diff, such as a rename, does not count toward that.
const SLIGHT_BYTES: usize = 200;
/// A change with more diff, about 4,000 lines, is packed folder by folder.
const LARGE_CHANGE_BYTES: usize = 160_000;
const TEST_WORDS: [&str; 4] = ["tests", "test", "specs", "spec"];

/// Indices of the parts that are read together, those of one file in order.
pub type Chunk = Vec<usize>;

/// Chunks of at most `limit` bytes, the riskiest first. Code stays with its neighbours and its
/// tests. A file that needs several chunks shares none of them. `wanted` is in ascending order.
pub fn pack(wanted: &[usize], parts: &[Part], files: &[FileChange], limit: usize) -> Vec<Chunk> {
    let bytes = |chunk: &[usize]| chunk.iter().map(|&at| parts[at].bytes).sum::<usize>();
    let path_of = |chunk: &[usize]| files[parts[chunk[0]].file].path.as_str();
    let mut by_file: Vec<&[usize]> =
        wanted.chunk_by(|&a, &b| parts[a].file == parts[b].file).collect();
    let code =
        by_file.iter().map(|it| path_of(it)).filter(|it| FileClass::of(it) == FileClass::Code);
    let code: HashMap<String, &str> = code.map(|path| (subject(path), path)).collect();
    // A test takes the place of the code that it is named after.
    let leader = |chunk: &[usize]| match path_of(chunk) {
        path if FileClass::of(path) == FileClass::Tests => {
            *code.get(&subject(path)).unwrap_or(&path)
        }
        path => path,
    };
    by_file.sort_by_cached_key(|it| {
        (FileClass::of(leader(it)), folder_of(leader(it)), leader(it), FileClass::of(path_of(it)))
    });

    let is_large = bytes(wanted) > LARGE_CHANGE_BYTES;
    let (mut chunks, mut open): (Vec<Chunk>, Chunk) = Default::default();
    let (mut open_bytes, mut open_files, mut folder) = (0, 0, "");
    for of_file in by_file {
        let size = bytes(of_file);
        if size > limit {
            chunks.extend(split_evenly(of_file, parts, limit));
            continue;
        }
        let leaves_folder = is_large && folder != folder_of(leader(of_file));
        if open_bytes + size > limit
            || open_files >= MAX_FILES
            || leaves_folder && open_bytes >= limit / 2
        {
            chunks.push(std::mem::take(&mut open));
            (open_bytes, open_files) = (0, 0);
        }
        open.extend(of_file);
        open_bytes += size;
        open_files += usize::from(size >= SLIGHT_BYTES);
        folder = folder_of(leader(of_file));
    }
    chunks.extend(Some(open).filter(|open| !open.is_empty()));
    chunks.sort_by_cached_key(|chunk| {
        let paths = chunk.iter().map(|&at| files[parts[at].file].path.as_str());
        let risk = |path| (FileClass::of(path), Reverse(is_sensitive(path)));
        paths.map(risk).min()
    });
    chunks
}

/// As few chunks as fit, of about one size.
pub fn split_evenly(wanted: &[usize], parts: &[Part], limit: usize) -> Vec<Chunk> {
    let total: usize = wanted.iter().map(|&at| parts[at].bytes).sum();
    let target = total / total.div_ceil(limit).max(1);
    let (mut chunks, mut bytes): (Vec<Chunk>, usize) = Default::default();
    for &at in wanted {
        match chunks.last_mut() {
            Some(chunk) if bytes <= target && bytes + parts[at].bytes <= limit => chunk.push(at),
            _ => {
                chunks.push(vec![at]);
                bytes = 0;
            }
        }
        bytes += parts[at].bytes;
    }
    chunks
}

/// What a file is about: `stats` for `stats.py`, `test_stats.py` and `StatsTest.java` alike.
fn subject(path: &str) -> String {
    let name = file_name(path).to_lowercase();
    let stem = name.split('.').next().unwrap_or_default();
    let bare = |word: &&str| stem.strip_prefix(word).or_else(|| stem.strip_suffix(word));
    TEST_WORDS.iter().find_map(bare).unwrap_or(stem).trim_matches(['_', '-']).to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::part;
    use super::*;

    fn packed(files: &[(&str, usize)], limit: usize) -> (Vec<FileChange>, Vec<Part>, Vec<Chunk>) {
        let file = |&(path, lines): &(&str, usize)| {
            let text: String = (0..lines).map(|n| format!("value_{n} = {n}\n")).collect();
            FileChange::between(path, None, Some(&text))
        };
        let files: Vec<_> = files.iter().map(file).collect();
        let parts = part::split(&files, limit / 2);
        let chunks = pack(&Vec::from_iter(0..parts.len()), &parts, &files, limit);
        (files, parts, chunks)
    }

    fn paths(files: &[(&str, usize)], limit: usize) -> Vec<String> {
        let (files, parts, chunks) = packed(files, limit);
        let names = |chunk: &Chunk| {
            let mut names: Vec<_> = chunk.iter().map(|&at| &*files[parts[at].file].path).collect();
            names.dedup();
            names.join(" ")
        };
        chunks.iter().map(names).collect()
    }

    #[test]
    fn a_small_change_is_one_chunk_and_a_larger_one_keeps_code_with_its_tests() {
        let files = ["a.py", "auth.py", "notes.md", "tests/test_a.py", "tests/test_auth.py"]
            .map(|it| (it, 20));
        assert_eq!(
            paths(&files, 9_000),
            ["a.py tests/test_a.py auth.py tests/test_auth.py notes.md"]
        );
        assert_eq!(
            paths(&files, 900),
            ["auth.py tests/test_auth.py", "a.py tests/test_a.py", "notes.md"]
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(32))]

        #[test]
        fn every_part_is_in_one_chunk_that_fits(
            sizes in prop::collection::vec(0..200usize, 1..6),
            limit in 600..5_000usize,
        ) {
            let files: Vec<_> = ["a.py", "b.md", "c/d.py", "e.csv", "test_a.py"].into_iter().zip(sizes).collect();
            let (_, parts, chunks) = packed(&files, limit);
            for chunk in &chunks {
                prop_assert!(chunk.iter().map(|&at| parts[at].bytes).sum::<usize>() <= limit);
            }
            let mut all = chunks.concat();
            all.sort_unstable();
            prop_assert_eq!(all, Vec::from_iter(0..parts.len()));
        }
    }
}
