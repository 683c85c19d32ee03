//! Which packs go with a file.

use crate::briefs::{Library, Pack};
use crate::change::{FileChange, FileClass, Side};
use crate::config::PackChoice;
use crate::error::Result;

/// How a line that brings in a module starts, in the common languages.
const IMPORT_STARTS: [&str; 12] = [
    "#!",
    "#include",
    "@using ",
    "extern crate ",
    "from ",
    "global using ",
    "import ",
    "pub use ",
    "require ",
    "use ",
    "using ",
    "} from ",
];

/// Named packs go with all code and tests: naming one is how to make up for a failed detection.
pub fn for_file<'a>(library: &'a Library, choice: &PackChoice, file: &FileChange) -> Vec<&'a Pack> {
    let class = FileClass::of(&file.path);
    let is_code = matches!(class, FileClass::Code | FileClass::Tests);
    let path = file.path.to_lowercase();
    let imports = if is_code { import_lines(file) } else { Vec::new() };
    let has_extension = |extension: &String| {
        path.strip_suffix(extension.as_str()).is_some_and(|stem| stem.ends_with('.'))
    };
    let is_imported = |name: &String| imports.iter().any(|line| names_module(line, name));
    let is_detected = |pack: &Pack| {
        pack.extensions.iter().any(has_extension) || pack.imports.iter().any(is_imported)
    };
    let applies = |pack: &&Pack| match choice {
        PackChoice::Auto if pack.skips_tests && class == FileClass::Tests => false,
        PackChoice::Auto if pack.extensions.is_empty() && pack.imports.is_empty() => is_code,
        PackChoice::Auto => is_detected(pack),
        PackChoice::Named(names) => {
            names.iter().any(|name| library.pack(name).is_ok_and(|named| named.name == pack.name))
                && (is_code || is_detected(pack))
        }
    };
    library.packs.iter().filter(applies).collect()
}

pub fn check_choice(library: &Library, choice: &PackChoice) -> Result<()> {
    match choice {
        PackChoice::Auto => Ok(()),
        PackChoice::Named(names) => names.iter().try_for_each(|name| library.pack(name).map(drop)),
    }
}

/// A patch may tell no more of a file than its hunks.
fn import_lines(file: &FileChange) -> Vec<&str> {
    match file.text(Side::New).or(file.text(Side::Old)) {
        Some(text) => imports_among(text.lines()),
        None => imports_among(file.lines().map(|line| line.text.as_str())),
    }
}

fn imports_among<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut in_go_block = false;
    let is_import = |line: &&str| {
        in_go_block = *line == "import (" || (in_go_block && *line != ")");
        in_go_block
            || IMPORT_STARTS.iter().any(|start| line.starts_with(start))
            || line.contains("require(")
    };
    lines.map(str::trim).filter(is_import).collect()
}

/// `react` is in `react-dom` and `react/jsx`, but not in `reactor` or `preact`.
fn names_module(line: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    line.match_indices(name).any(|(start, _)| {
        let joins_left = name.starts_with(is_word) && line[..start].ends_with(is_word);
        let joins_right =
            name.ends_with(is_word) && line[start + name.len()..].starts_with(is_word);
        !joins_left && !joins_right
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::MemorySnapshot;

    fn library() -> Library {
        let own = [
            (".git-review/packs/infra.md", "+++\nextensions = ['*.TF']\n+++\n- Open ports."),
            (".git-review/packs/zz-house.md", "- Money in floats."),
        ];
        Library::load(&MemorySnapshot::new(own)).unwrap()
    }

    fn names(choice: &PackChoice, file: &FileChange) -> String {
        let library = library();
        let packs = for_file(&library, choice, file);
        packs.iter().map(|pack| pack.name.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn extensions_and_imports_switch_packs_on() {
        for (path, text, expected) in [
            ("src/LIB.RS", "", "rust"),
            ("a.py", "# we react to sqlite3 errors\nimport reactor\n", "python"),
            ("a.py", "import sqlite3\n", "python sql"),
            ("a.ts", "import {\n  useState,\n} from 'react';\n", "react typescript"),
            ("a.js", "const dom = require(\"react-dom\");\n", "react typescript"),
            ("a.go", "import (\n\t\"database/sql\"\n)\n", "go sql"),
            ("a.go", "import (\n\t\"os\"\n)\nvar s = \"database/sql\"\n", "go"),
            ("State.cs", "using Fluxor;\n", "blazor dotnet"),
            ("bin/deploy", "#!/usr/bin/env bash\n", "shell"),
            ("main.tf", "", "infra"),
        ] {
            let file = FileChange::between(path, None, Some(text));
            assert_eq!(names(&PackChoice::Auto, &file), format!("{expected} zz-house"), "{text}");
        }
    }

    #[test]
    fn prose_that_shows_an_import_gets_no_pack() {
        let file = FileChange::between("README.md", None, Some("import React from 'react'\n"));
        assert_eq!(names(&PackChoice::Auto, &file), "");
    }

    #[test]
    fn the_hunks_stand_in_for_a_file_that_a_patch_does_not_tell() {
        let mut file = FileChange::between("a.py", None, Some("import sqlalchemy\n"));
        file.new = None;
        assert_eq!(names(&PackChoice::Auto, &file), "python sql zz-house");
    }

    #[test]
    fn a_list_is_taken_as_it_stands() {
        let file = FileChange::between("a.py", None, Some("x = 1\n"));
        assert_eq!(names(&PackChoice::Named(vec!["SQL".into()]), &file), "sql");
        assert_eq!(names(&PackChoice::Named(Vec::new()), &file), "");
        let error = check_choice(&library(), &PackChoice::Named(vec!["pyton".into()])).unwrap_err();
        assert!(error.hint.unwrap().starts_with("did you mean `python`?"));
    }
}
