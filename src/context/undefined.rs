//! Finds called names that should be defined in the repository and are not.
//!
//! A reviewer cannot see an absence without a round of look-ups. A wrong claim would mislead it,
//! so a name counts only if no library, parent class or wildcard import could provide it.

use std::collections::BTreeSet;
use std::rc::Rc;

use rayon::prelude::*;

use crate::change::Snapshot;
use crate::syntax::{
    ImportSource, Meaning, Mention, MentionShape, Modules, Outline, Receiver, SourceFile, family,
    is_comment, module_of,
};
use crate::word_set::WordSet;

/// A name that more files than this rely on is provided in some way.
const MAX_USING_FILES: usize = 5;
static PYTHON_BUILT_INS: WordSet = WordSet::new(
    "abs aiter all anext any apply ascii basestring bin bool breakpoint \
    buffer bytearray bytes callable chr classmethod cmp compile complex copyright credits delattr \
    dict dir display divmod enumerate eval exec execfile exit file filter float format frozendict \
    frozenset get_ipython getattr globals hasattr hash help hex id input int intern isinstance \
    issubclass iter len license list locals long map max memoryview min next object oct open ord \
    pow print property quit range raw_input reduce reload repr reveal_type reversed round sentinel \
    set setattr slice sorted staticmethod str sum super tuple type unichr unicode vars xrange zip",
);
static GO_BUILT_INS: WordSet = WordSet::new(
    "any append bool byte cap clear close complex complex128 complex64 copy \
    delete error float32 float64 imag int int16 int32 int64 int8 len make max min new panic print \
    println real recover rune string uint uint16 uint32 uint64 uint8 uintptr",
);
static RUST_BUILT_INS: WordSet = WordSet::new("align_of align_of_val drop size_of size_of_val");
/// A file with one of these may have names that none of its lines spells out.
const DYNAMIC_MARKS: [&str; 9] = [
    "__getattr",
    "globals()",
    "setattr(",
    "Object.assign(",
    "exports",
    "include!(",
    "paste!",
    "go:generate",
    "import \"C\"",
];

/// Whether every call of `name` in the file at `path` must go to a definition in the repository,
/// and there is none.
pub fn is_undefined(snapshot: &dyn Snapshot, modules: &Modules, path: &str, name: &str) -> bool {
    let read = |path: &str| Some(Rc::new(SourceFile::new(path, snapshot.text(path)?.into())));
    let Some(file) = read(path) else { return false };
    let open = |other: &str| if other == path { Some(Rc::clone(&file)) } else { read(other) };
    let calls =
        file.mentions(name).filter(|(line, at)| at.is_call() && !is_comment(file.line(*line)));
    let homes = calls.map(|(line, at)| expected_module(&file, line, name, at, modules));
    let Some(homes) = homes.collect::<Option<BTreeSet<String>>>() else { return false };
    let kin = snapshot.list().iter().map(String::as_str).filter(|it| family(it) == family(path));
    let kin: Vec<&str> = kin.collect();
    let mut in_homes = kin.iter().filter(|it| **it == path || homes.contains(module_of(it)));
    if homes.is_empty() || in_homes.any(|it| open(it).is_none_or(|home| has_unseen_names(&home))) {
        return false;
    }
    let has_name = |path: &&str| {
        let mut found = false;
        snapshot.scan_unmasked(path, &mut |text| found = text.contains(name));
        found
    };
    let using: Vec<&str> = kin.into_par_iter().filter(has_name).collect();
    using.len() <= MAX_USING_FILES
        && using.iter().all(|it| open(it).is_some_and(|it| only_calls(&it, name, &homes)))
}

/// The module that has to define what a call names, if that is certain.
pub fn expected_module(
    file: &SourceFile,
    line: usize,
    name: &str,
    at: Mention,
    modules: &Modules,
) -> Option<String> {
    let meaning = Meaning::of(file, line, name, at, modules);

    let is_plain = name.starts_with(char::is_lowercase);
    let is_own = match (family(&file.path), &meaning.receiver, &meaning.source) {
        _ if meaning.name != name || !at.after.starts_with('(') => false,
        ("go", Receiver::Unknown, Some(ImportSource::Exactly(module))) => {
            return Some(module.clone());
        }
        (_, Receiver::None, Some(ImportSource::Exactly(module))) => {
            // A default import may have any name.
            let is_default = file.imports().iter().any(|it| it.local == name && it.items == 0);
            return (!is_default).then(|| module.clone());
        }
        ("py", Receiver::None, None) => is_plain && !PYTHON_BUILT_INS.contains(name),
        ("go", Receiver::None, None) => !GO_BUILT_INS.contains(name),
        // An attribute such as `#[cfg(all(unix))]` only looks like a call.
        ("rs", Receiver::None, None) => {
            let is_statement = at.after.ends_with(';') && !at.before.contains(['#', '!']);
            is_plain && is_statement && !RUST_BUILT_INS.contains(name)
        }
        ("js" | "py", Receiver::Type(_), None)
            if matches!(at.qualifier(), Some("self" | "this")) =>
        {
            let is_universal = ["hasOwnProperty", "toString", "valueOf"].contains(&name);
            let class = file.container_at(line, at);
            // Any Python class may be mixed in with a library's, which has public methods to call.
            let is_own =
                family(&file.path) == "js" || (name.starts_with('_') && !name.ends_with('_'));
            is_own
                && !is_universal
                && class.is_some_and(|it| it.is_bare && !it.name.contains("Mixin"))
        }
        _ => false,
    };
    is_own.then(|| module_of(&file.path).to_owned())
}

fn has_unseen_names(file: &SourceFile) -> bool {
    // `use super::*` in a file's own tests brings in nothing new.
    let mut wildcards = file.imports().iter().filter(|it| it.local == "*");
    wildcards.any(|it| it.segments != ["self"])
        || DYNAMIC_MARKS.iter().any(|it| file.text.contains(it))
}

/// The file calls the name, and may import it unless it is the module that should define it.
fn only_calls(file: &SourceFile, name: &str, homes: &BTreeSet<String>) -> bool {
    let mentions: Vec<(usize, Mention)> = file.mentions(name).collect();
    let wanted: Vec<usize> = mentions.iter().map(|(line, _)| *line).collect();
    let is_call = |(line, at): &(usize, Mention)| {
        let is_imported = file.import_at(*line).is_some() && !homes.contains(module_of(&file.path));
        is_imported
            || is_comment(file.line(*line))
            || (at.is_call() && at.shape() == MentionShape::Uses)
    };
    // `mentions` passes over minified lines, and any of them could be the definition.
    let is_readable =
        crate::syntax::words(&file.text).filter(|it| it.1 == name).count() == mentions.len();
    is_readable && mentions.iter().all(is_call) && {
        let outline = Outline::around(&file.path, &file.lines(), &wanted);
        outline.parsed && outline.definitions.iter().all(|found| found.name != name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::MemorySnapshot;

    fn verdict(files: &[(&str, &str)], name: &str) -> bool {
        let snapshot = MemorySnapshot::new(files.iter().copied());
        is_undefined(&snapshot, &Modules::new(&snapshot, []), files[0].0, name)
    }

    #[test]
    fn a_call_that_nothing_can_answer_is_undefined() {
        let cases: [&[(&str, &str)]; 6] = [
            &[("a.py", "x = rate(1)\n")],
            &[("a.py", "from tax import rate\nx = rate(1)\n"), ("tax.py", "")],
            &[("a.js", "class A {\n  f() {\n    this.rate();\n  }\n}\n")],
            &[("a.ts", "import { rate } from './tax'\nlet x = rate(1)\n"), ("tax.ts", "")],
            &[("a.go", "package p\nfunc f() {\n\trate(1)\n}\n")],
            &[("a.rs", "fn f() {\n    let x = rate(1);\n}\n")],
        ];
        for files in cases {
            assert!(verdict(files, "rate"), "{files:?}");
        }
    }

    #[test]
    fn any_doubt_is_silence() {
        let importer = ("a.py", "from tax import rate\nx = rate(1)\n");
        let cases: [&[(&str, &str)]; 13] = [
            &[importer],
            &[importer, ("tax.py", "from finance import rate\n")],
            &[importer, ("tax.py", "from finance import *\n")],
            &[importer, ("tax.py", "def __getattr__(name):\n    pass\n")],
            &[("a.py", "x = rate(1)\n"), ("b.py", "def rate(n):\n    pass\n")],
            &[("a.py", "def f(rate):\n    rate(1)\n")],
            &[("a.py", "x = loan.rate(1)\n")],
            &[("a.py", "class A(dict):\n    def f(self):\n        self.rate()\n")],
            &[("a.js", "let x = rate(1)\n")],
            &[("a.js", "import rate from './tax'\nlet x = rate(1)\n"), ("tax.js", "")],
            &[("a.js", "class A {\n  rate(a,\n    b) {}\n  f() {\n    this.rate()\n  }\n}\n")],
            &[("a.c", "int f() {\n  return rate(1);\n}\n")],
            &[("a.rs", "use other::*;\nfn f() {\n    let x = rate(1);\n}\n")],
        ];
        for files in cases {
            assert!(!verdict(files, "rate"), "{files:?}");
        }
        assert!(!verdict(&[("a.py", "x = divmod(1, 2)\n")], "divmod"));
    }
}
