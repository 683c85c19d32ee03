//! Skips vendored code, translations and fixtures when a change has much of them.
//!
//! A path only suggests what a file is. So a little of any kind is reviewed like other code, and
//! of much, the smallest edits are still read: those are the ones that people make by hand.

use std::collections::BTreeMap;

use super::{Condensed, changed_bytes};
use crate::change::{Content, Edit, FileChange, FileClass, Side, extension, has_source_extension};
use crate::triage::SkipReason;
use crate::triage::generated::is_migration;

/// About 500 lines: more than people edit by hand in such files.
const MUCH_BYTES: usize = 20_000;
/// About 4,000 lines, for paths that may as well hold the project's own code.
const MUCH_BYTES_IF_UNSURE: usize = 150_000;
/// How much of a kind is read when there is much of it.
const SMALLEST_EDITS_BYTES: usize = 6_000;

const VENDORED_FOLDERS: [&str; 9] = [
    "3rdparty",
    "_vendor",
    "bower_components",
    "node_modules",
    "site-packages",
    "third-party",
    "third_party",
    "thirdparty",
    "vendored",
];
const VENDORED_TOP_FOLDERS: [&str; 3] = ["vendor", ".yarn", "pods"];
const PERHAPS_VENDORED_FOLDERS: [&str; 5] = ["deps", "extern", "external", "pods", "vendor"];
const TRANSLATION_EXTENSIONS: [&str; 9] =
    ["arb", "ftl", "po", "pot", "strings", "stringsdict", "xcstrings", "xlf", "xliff"];
const TRANSLATION_FOLDERS: [&str; 9] = [
    "_locales",
    "i18n",
    "l10n",
    "lang",
    "langs",
    "locale",
    "locales",
    "translation",
    "translations",
];
const FIXTURE_FOLDERS: [&str; 9] = [
    "__fixtures__",
    "__snapshots__",
    "cassettes",
    "fixture",
    "fixtures",
    "golden",
    "test-data",
    "test_data",
    "testdata",
];
const TEST_FOLDERS: [&str; 3] = ["__tests__", "test", "tests"];

pub fn skip(files: &mut [Condensed]) {
    let mut kinds: BTreeMap<_, Vec<(usize, &mut Condensed)>> = BTreeMap::new();
    for it in files {
        let Some(kind) = kind_of(&it.file) else { continue };
        let is_huge = it.file.content == Content::TooLarge;
        let bytes = if is_huge { MUCH_BYTES_IF_UNSURE + 1 } else { changed_bytes(&it.file) };
        kinds.entry(kind).or_default().push((bytes, it));
    }
    for ((reason, much), mut members) in kinds {
        if members.iter().map(|(bytes, _)| bytes).sum::<usize>() <= much {
            continue;
        }
        members.sort_by_key(|(bytes, _)| *bytes);
        let mut total = 0;
        for (bytes, it) in members {
            // A file with no lines still costs its header.
            total += bytes + it.file.path.len() + 100;
            it.reading.is_light = true;
            if total > SMALLEST_EDITS_BYTES {
                it.skipped = Some(reason);
            }
        }
    }
}

/// What the file seems to be, and how many changed bytes of that kind are much.
pub fn kind_of(file: &FileChange) -> Option<(SkipReason, usize)> {
    let is_wanted = file.edit == Edit::Whole || file.generated_by_attribute == Some(false);
    if is_wanted || file.is_unchanged_rename() || is_migration(&file.path) {
        return None;
    }
    let path = file.path.to_ascii_lowercase();
    let mut folders: Vec<&str> = path.split('/').collect();
    let name = folders.pop()?;
    let is_in = |names: &[&str]| folders.iter().any(|folder| names.contains(folder));
    let class = FileClass::of(&file.path);
    let is_at_top = folders.first().is_some_and(|top| VENDORED_TOP_FOLDERS.contains(top));
    Some(if is_in(&VENDORED_FOLDERS) || is_at_top {
        (SkipReason::Vendored, MUCH_BYTES)
    } else if is_translation(file, name, &folders)
        || is_in(&TRANSLATION_FOLDERS) && class.is_inert()
    {
        (SkipReason::Translation, MUCH_BYTES)
    } else if is_in(&TRANSLATION_FOLDERS) && is_for_one_language(name, &folders) {
        (SkipReason::Translation, MUCH_BYTES_IF_UNSURE)
    } else if is_in(&FIXTURE_FOLDERS) && has_source_extension(name) {
        (SkipReason::Fixture, MUCH_BYTES_IF_UNSURE)
    } else if is_in(&FIXTURE_FOLDERS) || is_in(&TEST_FOLDERS) && class == FileClass::Data {
        (SkipReason::Fixture, MUCH_BYTES)
    } else if is_in(&PERHAPS_VENDORED_FOLDERS) {
        (SkipReason::Vendored, MUCH_BYTES_IF_UNSURE)
    } else {
        return None;
    })
}

/// By a format or a name that is used for nothing else.
fn is_translation(file: &FileChange, name: &str, folders: &[&str]) -> bool {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    match extension(name) {
        // Such as `messages_de.properties` and `Strings.pt-br.resx`.
        "properties" | "resx" => stem.split_once(['_', '.']).is_some_and(|(_, it)| is_locale(it)),
        // Android.
        "xml" => stem == "strings" && folders.last().is_some_and(|it| it.starts_with("values-")),
        // Qt's translations share their extension with TypeScript.
        "ts" => file.first_lines(Side::New, 1).iter().any(|line| line.starts_with("<?xml")),
        other => TRANSLATION_EXTENSIONS.contains(&other),
    }
}

/// Such as `locales/de.ts` or `lang/pt_br/auth.php`.
fn is_for_one_language(name: &str, folders: &[&str]) -> bool {
    name.split('.').take(1).chain(folders.last().copied()).any(is_locale)
}

fn is_locale(word: &str) -> bool {
    let language = word.split(['-', '_']).next().unwrap_or(word);
    word.len() <= 7 && language.len() == 2 && language.bytes().all(|it| it.is_ascii_lowercase())
}
