//! The functions that a file loses, apart from those that something unseen may stand in for.

use std::collections::HashSet;

use crate::change::{Content, FileChange, LineKind};
use crate::privacy::is_secret_file;
use crate::syntax::{
    Definition, DefinitionKind, Language, Meaning, Mention, MentionShape, Outline, SourceFile,
    words,
};
use crate::word_set::WordSet;

/// Bounds the work when a generated file goes. Far fewer are ever reported.
const MAX_PER_FILE: usize = 300;
/// A project that drops its own copy of one of these gets the language's.
static BUILT_INS: WordSet = WordSet::new(
    "abs all any assert clamp clear fetch filter getline map max min next \
    print range round sorted structuredClone sum zip",
);
/// In a file with one of these, methods exist that no line defines.
const DYNAMIC_METHOD_MARKS: [&str; 6] =
    ["__call", "__getattr__", "Deref", "lombok", "method_missing", "record "];

pub struct RemovedFunction<'a> {
    pub file: &'a FileChange,
    pub language: Language,
    pub name: String,
    /// On the old side.
    pub line: usize,
    /// The type whose method it was.
    pub owner: Option<String>,
    /// A `static` function in C: no other file could call it.
    pub is_file_local: bool,
}

pub fn from(file: &FileChange) -> Vec<RemovedFunction<'_>> {
    let only_declares = file.path.ends_with(".d.ts") || file.path.ends_with(".pyi");
    let is_code =
        file.content == Content::Text && !only_declares && !file.names().any(is_secret_file);
    let (Some(language), Some(old), true) = (Language::of(&file.path), &file.old, is_code) else {
        return Vec::new();
    };
    let kept: HashSet<&str> =
        file.lines_of(LineKind::Added).flat_map(|line| defined_on(&line.text)).collect();
    let loses_one = |text: &str| defined_on(text).any(|name| !kept.contains(&name));
    let removed = file.lines_of(LineKind::Removed).filter(|line| loses_one(&line.text));
    let wanted: Vec<usize> = removed.map(|line| line.old).take(MAX_PER_FILE).collect();
    if wanted.is_empty() {
        return Vec::new();
    }
    let source = SourceFile::new(&file.path, old.clone());
    let lines = source.lines();
    let outline = Outline::around(&file.path, &lines, &wanted);
    let mut found: Vec<RemovedFunction> = Vec::new();
    for function in
        outline.definitions.iter().filter(|found| found.kind == DefinitionKind::Function)
    {
        let around = || outline.holding(function.line).filter(|outer| *outer != function);
        let is_lost =
            outline.parsed && wanted.contains(&function.line) && !function.name.is_empty();
        let is_nested = || {
            around()
                .any(|outer| matches!(outer.kind, DefinitionKind::Function | DefinitionKind::Value))
        };
        if !is_lost || is_nested() || found.iter().any(|known| known.name == function.name) {
            continue;
        }
        let is_class = |outer: &&Definition| {
            outer.kind == DefinitionKind::Type
                || words(lines[outer.line - 1]).any(|(_, word)| word == "impl")
        };
        let class = around().rfind(is_class);
        let signature = lines[function.line - 1];
        let owner = class
            .map(|class| class.name.clone())
            .or_else(|| Meaning::of_definition(&source, function).owner().map(str::to_owned));
        let header = class.map(|class| lines[class.line - 1]);
        let is_replaceable = match &owner {
            Some(owner) => {
                *owner == function.name || may_be_inherited(file, &lines, function, header)
            }
            None => may_be_provided(language, &lines, function),
        };
        if !is_replaceable {
            let is_file_local = file.path.ends_with(".c") && signature.starts_with("static");
            let (name, line) = (function.name.clone(), function.line);
            found.push(RemovedFunction { file, language, name, line, owner, is_file_local });
        }
    }
    found
}

fn defined_on(line: &str) -> impl Iterator<Item = &str> {
    let defines = |(at, word): &(usize, &str)| {
        Mention::at(line, *at, at + word.len()).shape() == MentionShape::Defines
    };
    words(line).take(16).filter(defines).map(|(_, word)| word)
}

/// Calls of a removed override go to a parent, which may be a library's.
fn may_be_inherited(
    file: &FileChange,
    lines: &[&str],
    method: &Definition,
    header: Option<&str>,
) -> bool {
    let own = &lines[method.start - 1..method.end];
    let says_so = own
        .iter()
        .flat_map(|line| words(line))
        .any(|(_, word)| matches!(word, "Override" | "override" | "super" | "parent" | "virtual"));
    let header = header.unwrap_or_default().trim_end();
    let has_parent = match Language::of(&file.path) {
        Some(Language::Rust) => header.contains(" for "),
        Some(Language::Python) => header.contains('(') && !header.ends_with("(object):"),
        Some(Language::Ruby) => header.contains('<'),
        Some(Language::JavaScript | Language::Php | Language::Tsx | Language::TypeScript) => {
            header.contains("extends")
        }
        _ => false,
    };
    let signature = lines[method.line - 1];
    let is_private = signature.contains("private ") || method.name.starts_with('_');
    let new = file.new.as_deref().unwrap_or_default();
    let is_derivable = ["clone", "default", "equals", "hashCode", "toString", "to_s", "to_string"];
    // A class that is declared anew may have gained a parent.
    let is_redeclared = !header.is_empty()
        && file.lines_of(LineKind::Added).any(|line| {
            defined_on(&line.text).any(|name| defined_on(header).any(|class| class == name))
                && line.text.trim_end() != header
        });
    says_so
        || is_redeclared
        || (has_parent && !is_private)
        || method.name.ends_with("__")
        || is_derivable.contains(&method.name.as_str())
        || DYNAMIC_METHOD_MARKS.iter().any(|word| new.contains(word))
}

/// It looks like a stand-in for what the language or the C library has.
fn may_be_provided(language: Language, lines: &[&str], function: &Definition) -> bool {
    let name = function.name.as_str();
    let mut above = lines[..function.start - 1].iter().rev().take(4);
    let is_guarded = above.any(|line| line.starts_with("#if") || line.contains("function_exists"));
    let is_c = matches!(language, Language::C | Language::Cpp);
    let like_libc = !name.contains('_') && (name.starts_with("str") || name.starts_with("mem"));
    is_guarded || (is_c && like_libc) || BUILT_INS.contains(name)
}
