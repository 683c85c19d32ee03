//! Decides whether a file's mentions of a name are calls of the function that was removed.

use std::collections::{BTreeMap, BTreeSet};

use super::removed::RemovedFunction;
use crate::change::{FileChange, LineKind};
use crate::syntax::{
    DefinitionKind, DefinitionSite, Language, Meaning, Mention, MentionShape, Modules, Name,
    NameHash, Outline, Reach, Receiver, SourceFile, is_import, words,
};

pub enum Evidence {
    /// The name still means something here, or may.
    Defined,
    Calls(BTreeSet<usize>),
}

pub struct FileAfterChange<'a> {
    source: SourceFile,
    modules: &'a Modules,
    outline: Outline,
    /// Where the removed functions' names stand in code.
    names: BTreeMap<&'a str, Vec<Name>>,
    added: BTreeSet<usize>,
    /// An added line imports names without spelling them out.
    has_new_wildcard: bool,
}

impl<'a> FileAfterChange<'a> {
    pub fn new(
        source: SourceFile,
        change: Option<&FileChange>,
        names: &[&'a str],
        modules: &'a Modules,
    ) -> Self {
        let lines = source.lines();
        let mut names: BTreeMap<_, _> = names.iter().map(|name| (*name, Vec::new())).collect();
        let naming =
            (1..).zip(&lines).filter(|(_, line)| words(line).any(|(_, it)| names.contains_key(it)));
        let wanted: Vec<usize> = naming.map(|(number, _)| number).collect();
        let outline = Outline::around(&source.path, &lines, &wanted);
        for name in &outline.names {
            if let Some(found) = names.get_mut(name.read(&lines).0) {
                found.push(name.clone());
            }
        }
        let added = || change.into_iter().flat_map(|file| file.lines_of(LineKind::Added));
        let is_wildcard = |line: &str| {
            is_import(line)
                && ["*", "#include <", "import . ", "using static"]
                    .iter()
                    .any(|it| line.contains(it))
        };
        let has_new_wildcard = added().any(|line| is_wildcard(&line.text));
        let added = added().map(|line| line.new).collect();
        Self { source, modules, outline, names, added, has_new_wildcard }
    }

    pub fn evidence(&self, function: &RemovedFunction) -> Evidence {
        let names = self.names.get(&*function.name).into_iter().flatten();
        let mentions = names.map(|name| (name.line, name.read_line(self.source.line(name.line)).1));
        let (calls, others): (Vec<_>, Vec<_>) =
            mentions.partition(|(_, at)| is_call(function, *at));
        if self.defines(function)
            || others.iter().any(|(line, at)| self.may_bring_in(function, *line, *at))
        {
            return Evidence::Defined;
        }
        let symbol = format!(":{}", function.name);
        if function.language == Language::Ruby
            && self.added.iter().any(|it| self.source.line(*it).contains(&symbol))
        {
            return Evidence::Defined;
        }
        // A parameter or a variable of the same name hides the function.
        let outermost =
            |line| self.outline.holding(line).find(|it| it.kind == DefinitionKind::Function);
        let bare = others.iter().filter(|(_, at)| at.qualifier().is_none());
        let hiding: BTreeSet<usize> =
            bare.filter_map(|(line, _)| Some(outermost(*line)?.line)).collect();
        let is_real = |(line, at): &&(usize, Mention)| {
            let around = outermost(*line);
            let is_prototype =
                at.shape() != MentionShape::Uses && around.is_none() && !at.before.is_empty();
            let is_hidden =
                around.is_some_and(|it| hiding.contains(&it.line)) || self.has_new_wildcard;
            !is_prototype
                && (at.qualifier().is_some() || !is_hidden)
                && self.reaches(function, *line, *at)
        };
        Evidence::Calls(calls.iter().filter(is_real).map(|(line, _)| *line).collect())
    }

    /// Scope, an import or a declared type leads from the mention to where the function was.
    fn reaches(&self, function: &RemovedFunction, line: usize, at: Mention) -> bool {
        let from = &self.source.path;
        let meaning = Meaning::of(&self.source, line, &function.name, at, self.modules);
        let owner = function.owner.as_deref().map(NameHash::of);
        let reach_at = |path| meaning.reach(from, DefinitionSite { path, owner }, |_, _| false);
        let is_unimported = meaning.source.is_none();
        match (function.file.names().map(reach_at).max(), &function.owner) {
            _ if meaning.name != function.name => false,
            (Some(Reach::Direct), _) => true,
            // The type has the right name, and this file has no type of that name itself.
            (Some(Reach::Global), Some(owner)) => {
                let declares = |(_, at): (usize, Mention)| at.shape() == MentionShape::Defines;
                is_unimported && !self.source.mentions(owner).any(declares)
            }
            (Some(Reach::Global | Reach::Package), None) => {
                is_unimported && !function.is_file_local && meaning.receiver != Receiver::Unknown
            }
            _ => false,
        }
    }

    /// A prototype that was left behind in C defines nothing.
    fn defines(&self, function: &RemovedFunction) -> bool {
        let is_c = matches!(function.language, Language::C | Language::Cpp);
        let mut same = self.outline.definitions.iter().filter(|found| found.name == function.name);
        same.any(|found| {
            let line = self.source.line(found.line);
            let is_prototype =
                is_c && found.kind == DefinitionKind::Value && !line.contains("define");
            (!is_prototype || self.added.contains(&found.line)) && !is_import(line)
        })
    }

    /// A mention that is no call may declare the name in a way that no grammar sees.
    fn may_bring_in(&self, function: &RemovedFunction, line: usize, at: Mention) -> bool {
        // `int (*name)(int)`, or the same through a macro.
        let declares_pointer = matches!(function.language, Language::C | Language::Cpp)
            && at.after.strip_prefix(')').is_some_and(|rest| rest.trim_start().starts_with('('));
        // An import from elsewhere, an alias, or the argument of a macro that writes the function.
        let is_from_home =
            || self.source.import_at(line).is_some() && self.reaches(function, line, at);
        declares_pointer || (self.added.contains(&line) && !is_from_home())
    }
}

/// Ruby needs no parentheses.
fn is_call(function: &RemovedFunction, at: Mention) -> bool {
    let is_bare_call = !at.is_assigned()
        && !at.after.starts_with([':', ',', '|'])
        && !at.before.ends_with(['@', '|']);
    let is_parameter = at.before.trim_start().starts_with("def ");
    at.is_call() || (function.language == Language::Ruby && is_bare_call && !is_parameter)
}
