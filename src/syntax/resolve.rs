//! What a name means where it stands, as far as scope, imports and declared types tell.
//!
//! There is no compiler here. [`Meaning`] holds what the using file says, and [`Meaning::reach`]
//! grades one definition against that, so that a caller can keep the best and drop namesakes.

use super::imports::{Import, has_imports};
use super::line::last_word;
use super::modules::{ImportSource, Modules, module_of};
use super::value_type::{self, LocalVariable, TypeName};
use super::{Definition, Mention, NameHash, SourceFile, family, words};
use crate::change::folder_of;

const SELF_WORDS: [&str; 5] = ["self", "Self", "this", "cls", "static"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Meaning {
    /// As it is defined: an import may have given it another.
    pub name: String,
    pub receiver: Receiver,
    /// Where the name, or its receiver's type, is imported from.
    pub source: Option<ImportSource>,
    /// The file imports everything from these.
    pub wildcards: Vec<ImportSource>,
}

/// What a name is reached through.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Receiver {
    /// Nothing, or a module.
    None,
    /// Nothing, within this type, in a language where `this` may be left out.
    Implicit(String),
    /// This type, or a value of it.
    Type(String),
    Unknown,
}

/// Where a name is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DefinitionSite<'a> {
    pub path: &'a str,
    /// The type that it is a member of.
    pub owner: Option<NameHash>,
}

/// How surely a mention means a definition, from the weakest claim to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Namesake,
    /// Only the name speaks for it.
    Possible,
    /// In a language where every file sees it, or a member of a type that has the right name.
    Global,
    /// The same package, or somewhere beneath the imported module.
    Package,
    Inherited,
    /// The same file, the imported module or the receiver's own type.
    Direct,
}

impl Meaning {
    /// A name about which its surroundings say nothing.
    pub fn unknown(name: &str) -> Self {
        let name = name.to_owned();
        Self { name, receiver: Receiver::Unknown, source: None, wildcards: Vec::new() }
    }

    /// The name of a definition in `file`.
    pub fn of_definition(file: &SourceFile, definition: &Definition) -> Self {
        let text = file.line(definition.line);
        let named = words(text).filter(|(_, word)| *word == definition.name);
        let mut mentions = named.map(|(start, word)| Mention::at(text, start, start + word.len()));
        let owner = mentions.find_map(|at| file.container_at(definition.line, at));
        let receiver = owner.map_or(Receiver::None, |it| Receiver::Type(it.name.clone()));
        Self { receiver, ..Self::unknown(&definition.name) }
    }

    pub fn of(file: &SourceFile, line: usize, word: &str, at: Mention, modules: &Modules) -> Self {
        let resolver = Resolver { file, line, modules };
        let own_type = file.container_at(line, at);
        let mut meaning = Self::unknown(word);
        let wildcards = file.imports().iter().filter(|import| import.local == "*");
        meaning.wildcards = wildcards.map(|import| resolver.locate(import)).collect();
        let is_rust_path = family(&file.path) == "rs" && at.before.ends_with("::");
        let of_type =
            |name: Option<&String>| name.cloned().map_or(Receiver::Unknown, Receiver::Type);
        match at.qualifier() {
            None if at.before.ends_with('@') && family(&file.path) == "rb" => {
                meaning.receiver = of_type(own_type.map(|it| &it.name));
            }
            None => {
                let import = resolver.import_of(word);
                if let Some(import) = import.filter(|import| import.items > 0) {
                    meaning.name = import.segments.last().cloned().unwrap_or(meaning.name);
                }
                meaning.source = import.map(|import| resolver.locate(import));
                let may_omit_this = matches!(family(&file.path), "c" | "cs" | "java" | "rb");
                meaning.receiver = match own_type {
                    Some(within) if may_omit_this => Receiver::Implicit(within.name.clone()),
                    _ => Receiver::None,
                };
            }
            Some(module) if is_rust_path && module.starts_with(char::is_lowercase) => {
                meaning.receiver = Receiver::None;
                meaning.source = Some(resolver.locate_rust_path(at.before, word));
            }
            Some(value) if SELF_WORDS.contains(&value) => {
                meaning.receiver = of_type(own_type.map(|it| &it.name));
            }
            Some(value) if value == "super" || at.before.ends_with("super().") => {
                meaning.receiver = of_type(own_type.and_then(|it| it.parents.first()));
            }
            Some("") => {
                if let Some(found) = value_type::of_call_before(file, at) {
                    let at_value = Mention { before: "", after: "" };
                    (meaning.receiver, meaning.source) =
                        resolver.member_of(Qualifier::Typed(found), at_value);
                }
            }
            Some(value) => {
                let before = at.before.rsplit_once(value).map_or("", |(before, _)| before);
                let at_value = Mention { before, after: "" };
                if let Some(found) = resolver.type_of(value, at_value) {
                    (meaning.receiver, meaning.source) = resolver.member_of(found, at_value);
                }
            }
        }
        meaning
    }

    /// `from` is the using file. `inherits` says whether the first type has the second as a parent.
    pub fn reach(
        &self,
        from: &str,
        site: DefinitionSite,
        inherits: impl Fn(NameHash, NameHash) -> bool,
    ) -> Reach {
        if self.source == Some(ImportSource::Outside) || family(from) != family(site.path) {
            return Reach::Namesake;
        }
        let by_place = self.reach_of_file(from, site.path);
        let is_imported = self.source.is_some() && by_place >= Reach::Package;
        match (&self.receiver, site.owner) {
            (Receiver::Type(name) | Receiver::Implicit(name), Some(owner)) => {
                if NameHash::of(name) == owner {
                    if by_place >= Reach::Package { Reach::Direct } else { Reach::Global }
                } else if inherits(NameHash::of(name), owner) {
                    Reach::Inherited
                } else if matches!(self.receiver, Receiver::Implicit(_))
                    && by_place == Reach::Direct
                {
                    // An outer class, or a static import.
                    Reach::Package
                } else {
                    Reach::Possible
                }
            }
            (Receiver::None | Receiver::Implicit(_), None) => by_place,
            // An imported word may be a module, or an object whose type is not known.
            (Receiver::Unknown | Receiver::Type(_), None) if is_imported => by_place,
            (Receiver::Unknown | Receiver::None, Some(_)) if is_imported => Reach::Global,
            (Receiver::None, Some(_)) if has_imports(from) && from != site.path => Reach::Namesake,
            // Only JavaScript's objects and C's function pointers make members of free functions.
            (Receiver::Unknown | Receiver::Type(_), None)
                if matches!(family(from), "go" | "java" | "rs") =>
            {
                Reach::Namesake
            }
            _ => Reach::Possible,
        }
    }

    fn reach_of_file(&self, from: &str, path: &str) -> Reach {
        let module = module_of(path);
        let through = |source: &ImportSource| {
            let by_module =
                source.modules().iter().map(|wanted| match module.strip_prefix(wanted) {
                    Some("") => Reach::Direct,
                    // A Go package has no part in the folders beneath it.
                    _ if family(path) == "go" => Reach::Namesake,
                    Some(rest) if rest.starts_with('/') => Reach::Package,
                    // The module may pass on what it imports.
                    _ => Reach::Possible,
                });
            by_module.max().unwrap_or(Reach::Possible)
        };
        let shares_package =
            matches!(family(from), "cs" | "go" | "java") && folder_of(from) == folder_of(path);
        match &self.source {
            Some(source) => through(source),
            None if from == path => Reach::Direct,
            None if shares_package => Reach::Package,
            None if !has_imports(from) => Reach::Global,
            None => {
                let own = self.wildcards.iter().filter(|it| **it != ImportSource::Outside);
                own.map(through).max().map_or(Reach::Namesake, |reach| reach.min(Reach::Package))
            }
        }
    }

    /// The type whose member it is.
    pub fn owner(&self) -> Option<&str> {
        match &self.receiver {
            Receiver::Type(name) | Receiver::Implicit(name) => Some(name),
            Receiver::None | Receiver::Unknown => None,
        }
    }
}

/// Looks outwards from one line of a file.
struct Resolver<'a> {
    file: &'a SourceFile,
    line: usize,
    modules: &'a Modules,
}

/// What the word before a `.` or `::` turns out to be.
enum Qualifier<'a> {
    Typed(TypeName<'a>),
    Imported(&'a Import),
}

impl<'a> Resolver<'a> {
    /// Of several, the last one above the line: a function may have imports of its own.
    fn import_of(&self, word: &str) -> Option<&'a Import> {
        let named = || self.file.imports().iter().filter(|import| import.local == word);
        named().rfind(|import| *import.lines.start() <= self.line).or_else(|| named().next())
    }

    fn locate(&self, import: &Import) -> ImportSource {
        self.modules.locate(&self.file.path, &import.segments, import.items)
    }

    /// The module of the `a::b::` that a text ends with.
    fn locate_rust_path(&self, mut before: &str, item: &str) -> ImportSource {
        let mut segments = vec![item.to_owned()];
        while let Some(rest) = before.strip_suffix("::") {
            segments.insert(0, last_word(rest).to_owned());
            before = &rest[..rest.len() - last_word(rest).len()];
        }
        if let Some(import) = segments.first().and_then(|first| self.import_of(first)) {
            segments.splice(..1, import.segments.clone());
        }
        let is_inline = |first: &String| self.file.text.contains(&format!("mod {first} {{"));
        if segments.first().is_some_and(is_inline) {
            return ImportSource::Among(vec![module_of(&self.file.path).to_owned()]);
        }
        self.modules.locate(&self.file.path, &segments, 2)
    }

    fn type_of(&self, value: &'a str, at: Mention<'a>) -> Option<Qualifier<'a>> {
        let own_type = self.file.container_at(self.line, at).map(|it| it.name.as_str());
        let of_field = |owner| value_type::of_field(self.file, value, owner).map(Qualifier::Typed);
        let is_type = value.trim_start_matches('_').starts_with(char::is_uppercase)
            && value.contains(char::is_lowercase);
        let as_type =
            |module| is_type.then_some(Qualifier::Typed(TypeName { module, name: value }));
        match at.qualifier() {
            Some(owner) if SELF_WORDS.contains(&owner) => of_field(own_type),
            Some(module) if !at.is_member() => as_type(Some(module)),
            // Python's `import a.b` is used as `a.b.name`.
            Some(first)
                if let Some(import) = self.import_of(value)
                    && import.items == 0
                    && import.segments.iter().any(|it| it == first) =>
            {
                Some(Qualifier::Imported(import))
            }
            Some(module) if self.import_of(module).is_some() => {
                as_type(Some(module)).or(self.import_of(module).map(Qualifier::Imported))
            }
            Some(_) => of_field(None),
            None => match value_type::of_local(self.file, self.line, value) {
                LocalVariable::Typed(found) => Some(Qualifier::Typed(found)),
                LocalVariable::Untyped => None,
                LocalVariable::Absent => match self.import_of(value) {
                    Some(import) => as_type(None).or(Some(Qualifier::Imported(import))),
                    None => of_field(None).or_else(|| as_type(None)),
                },
            },
        }
    }

    fn member_of(&self, qualifier: Qualifier, at: Mention) -> (Receiver, Option<ImportSource>) {
        match qualifier {
            Qualifier::Imported(import) => (Receiver::Unknown, Some(self.locate(import))),
            Qualifier::Typed(TypeName { name: "Self", .. }) => {
                let own_type = self.file.container_at(self.line, at);
                (own_type.map_or(Receiver::Unknown, |it| Receiver::Type(it.name.clone())), None)
            }
            Qualifier::Typed(TypeName { module: Some(module), name }) => {
                let source = if family(&self.file.path) == "rs" {
                    let path =
                        if at.before.ends_with("::") { at.before } else { &format!("{module}::") };
                    Some(self.locate_rust_path(path, name))
                } else {
                    // A module that is not imported by this name could be any.
                    let unknown = ImportSource::Among(Vec::new());
                    Some(self.import_of(module).map_or(unknown, |import| self.locate(import)))
                };
                (Receiver::Type(name.to_owned()), source)
            }
            Qualifier::Typed(TypeName { module: None, name }) => {
                let import = self.import_of(name);
                let original = import.filter(|it| it.items > 0).and_then(|it| it.segments.last());
                let name = original.map_or(name, String::as_str);
                (Receiver::Type(name.to_owned()), import.map(|import| self.locate(import)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::MemorySnapshot;

    /// The receiver and the source of the last `name` in a file.
    fn describe(path: &str, text: &str) -> String {
        let tree = ["tax.py", "tax.rs", "tax.ts", "tax/a.go"].map(|path| (path, ""));
        let tree = MemorySnapshot::new(tree.into_iter().chain([("go.mod", "module x.io/shop\n")]));
        let file = SourceFile::new(path, text.into());
        let (line, mention) = file.mentions("name").last().unwrap();
        let meaning = Meaning::of(&file, line, "name", mention, &Modules::new(&tree, []));
        let source = meaning.source.map(|source| format!(" from {:?}", source.modules().concat()));
        format!("{:?}{}", meaning.receiver, source.unwrap_or_default()).replace('"', "'")
    }

    #[test]
    fn a_name_is_resolved_through_scope_imports_and_declared_types() {
        let mut wrong = Vec::new();
        for (path, text, expected) in [
            ("a.py", "from tax import name\nname()\n", "None from 'tax'"),
            ("a.py", "import os.path\nos.path.name()\n", "Unknown from ''"),
            ("a.py", "import tax\ndef f(tax):\n    tax.name()\n", "Unknown"),
            (
                "a.py",
                "from tax import Rate as Fee\ndef f(r: Fee | None):\n    r.name()\n",
                "Type('Rate') from 'tax'",
            ),
            ("a.py", "def g(r: Rate):\n    pass\ndef f():\n    r.name()\n", "Unknown"),
            ("a.py", "def f(r: Rate):\n    for r in all:\n        r.name()\n", "Unknown"),
            (
                "a.py",
                "class A:\n    def __init__(self, r: Rate):\n        self.r = r\n    def f(self):\n        self.r.name()\n",
                "Type('Rate')",
            ),
            ("a.py", "class A(B):\n    def f(self):\n        super().name()\n", "Type('B')"),
            ("a.rs", "fn f(r: &'a mut Arc<Rate>) {\n    r.name();\n}\n", "Type('Rate')"),
            ("a.rs", "fn f() {\n    let r = Rate::new(1).total();\n    r.name();\n}\n", "Unknown"),
            (
                "a.rs",
                "use std::time::Instant;\nfn f() {\n    Instant::name();\n}\n",
                "Type('Instant') from ''",
            ),
            ("a.rs", "use crate::tax;\nfn f() {\n    tax::name();\n}\n", "None from 'tax'"),
            (
                "a.rs",
                "struct A {\n    s: Cell,\n}\nimpl A {\n    fn f(&self, s: State) {\n        self.s.name();\n    }\n}\n",
                "Type('Cell')",
            ),
            ("a.ts", "import * as t from './tax'\nt.name()\n", "Unknown from 'tax'"),
            ("a.ts", "function f(all: Rate[]) {\n  all.name()\n}\n", "Type('list')"),
            (
                "a.go",
                "import \"x.io/shop/tax\"\nfunc f(r *tax.Rate) {\n\tr.name()\n}\n",
                "Type('Rate') from 'tax'",
            ),
            ("a.go", "import \"y.io/tax\"\nfunc f() {\n\ttax.name()\n}\n", "Unknown from ''"),
            ("a.go", "func (s *Shop) f() {\n\ts.name()\n}\n", "Type('Shop')"),
            (
                "A.java",
                "class A {\n  private final Map<K, Rate> m;\n  void f() {\n    m.name();\n  }\n}\n",
                "Type('Map')",
            ),
            (
                "A.java",
                "class A {\n  void f(Map<K, V> m, Rate r) {\n    r.name();\n  }\n}\n",
                "Type('Rate')",
            ),
            ("A.java", "class A {\n  void f() {\n    name();\n  }\n}\n", "Implicit('A')"),
            (
                "A.java",
                "class A {\n  Rate own() {\n  }\n  void f() {\n    own().name();\n  }\n}\n",
                "Type('Rate')",
            ),
            (
                "a.rs",
                "fn own(\n) -> Result<Rate> {\n}\nfn f() {\n    let r = own(1)?;\n    r.name();\n}\n",
                "Type('Rate')",
            ),
            (
                "a.go",
                "func own() (*Rate, error) {\n}\nfunc f() {\n\tr, err := own()\n\tr.name()\n}\n",
                "Type('Rate')",
            ),
            ("a.py", "def own() -> Rate:\n    pass\nother.own().name()\n", "Unknown"),
            ("a.c", "void f(struct job *j)\n{\n  j->name = 1;\n}\n", "Type('job')"),
        ] {
            let found = describe(path, text);
            if found != expected {
                wrong.push((text, found));
            }
        }
        assert_eq!(wrong, []);
    }
}
