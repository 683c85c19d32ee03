//! How likely one file is to mean a name that another file has, where scope does not tell.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::change::{FileClass, folder_of};
use crate::syntax::{NameHash, SourceFile, module_name};
use crate::word_set::WordSet;

static FOREIGN_FOLDERS: WordSet = WordSet::new(
    "3rdparty bench benches benchmarks deps dist docs example examples \
    external microbench node_modules samples third_party thirdparty vendor",
);

/// From 0 to 1. `linked` says that one of the files names the other, as an import does. The steps
/// keep this order whatever the depth: linked, the same folder, a shared ancestor, peripheral.
pub fn nearness(origin: &str, other: &str, linked: bool) -> f32 {
    let (own, theirs) = (folder_of(origin), folder_of(other));
    let shared = own.split('/').zip(theirs.split('/')).take_while(|(a, b)| a == b).count();
    let by_place = match (linked, own == theirs) {
        _ if origin == other => return 1.0,
        (true, true) => 0.85,
        (true, false) => 0.65 + 0.1 * shared as f32 / own.split('/').count() as f32,
        (false, true) => 0.55,
        (false, false) => 0.25 + 0.2 * shared as f32 / own.split('/').count() as f32,
    };
    if is_peripheral(origin, other) { 0.45 * by_place } else { by_place }
}

/// `other` is a test, an example or vendored code, and `origin` is not the same.
pub fn is_peripheral(origin: &str, other: &str) -> bool {
    let is_test = |path| FileClass::of(path) == FileClass::Tests;
    is_foreign(origin, other) || (is_test(other) && !is_test(origin))
}

/// `other` is among examples or vendored code, and `origin` is not in there with it.
pub fn is_foreign(origin: &str, other: &str) -> bool {
    let mut apart = folder_of(other).split('/').filter(|name| FOREIGN_FOLDERS.contains(name));
    apart.any(|name| !origin.split('/').any(|own| own == name))
}

/// `origin` names the file at `path`.
pub fn names(origin: &SourceFile, path: &str) -> bool {
    let (module, own) = (module_name(path), module_name(&origin.path));
    // A header and its source file, or two files of one Go package.
    if module == own {
        folder_of(path) == folder_of(&origin.path)
    } else {
        origin.knows(NameHash::of(module))
    }
}

/// A name of several words is seldom a library's, or the same by chance.
pub fn is_distinctive(name: &str) -> bool {
    (name.len() >= 10 || name_parts(name).len() > 1) && !is_stock(name)
}

/// Standard libraries have a method of this name, so by itself it says nothing.
pub fn is_stock(name: &str) -> bool {
    static STOCK: LazyLock<HashSet<NameHash>> = LazyLock::new(|| {
        "add all and_then any append apply as_bytes as_mut as_ref as_slice as_str borrow call \
        clear clone cloned close collect concat contains contains_key copy count decode default \
        delete drop encode ends_with entries entry enumerate equals error every exec exists expect \
        extend filter filter_map find first flat_map flush for_each format from from_str get \
        get_class get_mut get_name group has hash_code includes index index_of insert into \
        into_iter is_empty is_err is_none is_ok is_some items iter iter_mut iterator join keys last \
        length list load lock log lower map map_err match max min name new next ok_or open parse \
        path pop print push push_str put read remove replace resolve run send set set_default size \
        slice some sort splice split starts_with store string strip take test then to_owned \
        to_string to_vec trim type unlock unwrap unwrap_or unwrap_or_default unwrap_or_else update \
        value value_of values wait write"
            .split_ascii_whitespace()
            .map(NameHash::of)
            .collect()
    });
    (name.starts_with("__") && name.ends_with("__")) || STOCK.contains(&NameHash::of(name))
}

/// The lower-case words of `snake_case` or `camelCase`, without digits.
pub fn name_parts(name: &str) -> Vec<String> {
    let mut parts = vec![String::new()];
    let mut after_lower = false;
    for letter in name.chars() {
        if !letter.is_alphabetic() || (after_lower && letter.is_uppercase()) {
            parts.push(String::new());
        }
        if letter.is_alphabetic()
            && let Some(part) = parts.last_mut()
        {
            part.push(letter.to_ascii_lowercase());
        }
        after_lower = letter.is_lowercase();
    }
    parts.retain(|part| !part.is_empty());
    parts
}
