//! Finds the files of the repository that an import names.
//!
//! A *module* is a path without its extension and without a last part such as `mod`, `index` or
//! `__init__`. Of build files only `go.mod` is read, so aliases and crate names are matched by
//! their endings.

use foldhash::{HashMap, HashSet};

use super::family;
use super::imports::has_imports;
use crate::change::{Snapshot, file_name, folder_of};

/// Where an imported name comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ImportSource {
    /// A library, or the language itself.
    Outside,
    /// This module and no other.
    Exactly(String),
    /// Probably one of these modules. If there is none, an alias hides which.
    Among(Vec<String>),
}

/// The modules and their folders.
#[derive(Default)]
pub struct Modules {
    /// By their last part, with `_` for `-`.
    by_name: HashMap<String, HashSet<String>>,
    python_packages: HashSet<String>,
    crate_roots: HashSet<String>,
    /// The name and the folder of each Go module, longest name first.
    go_modules: Vec<(String, String)>,
}

pub fn module_of(path: &str) -> &str {
    let name = file_name(path);
    let stem = name.split('.').next().unwrap_or(name);
    let is_folder = matches!(name, "lib.rs" | "main.rs" | "mod.rs")
        || matches!(stem, "__init__" | "index")
        || name.ends_with(".go");
    if is_folder { folder_of(path) } else { without_extension(path) }
}

fn without_extension(path: &str) -> &str {
    let stem = match path.rsplit_once('.') {
        Some((stem, _)) if has_imports(path) => stem,
        _ => path,
    };
    stem.strip_suffix(".d").unwrap_or(stem)
}

fn ancestors(module: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(module), |it| (!it.is_empty()).then(|| folder_of(it)))
}

impl Modules {
    /// `gone` are paths that imports may still name, though the snapshot has no such file.
    pub fn new<'a>(snapshot: &'a dyn Snapshot, gone: impl IntoIterator<Item = &'a str>) -> Self {
        let mut modules = Self::default();
        let listed = || snapshot.list().iter().map(String::as_str);
        for path in listed().filter(|path| file_name(path) == "go.mod") {
            let text = snapshot.text(path).unwrap_or_default();
            let name = text.lines().find_map(|line| line.strip_prefix("module "));
            modules.go_modules.extend(name.map(|it| (it.trim().into(), folder_of(path).into())));
        }
        modules.go_modules.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        let paths = listed().chain(gone);
        for path in paths.filter(|path| has_imports(path)) {
            match file_name(path) {
                "__init__.py" => modules.python_packages.insert(folder_of(path).to_owned()),
                "lib.rs" | "main.rs" => modules.crate_roots.insert(folder_of(path).to_owned()),
                _ => false,
            };
            for module in ancestors(module_of(path)) {
                let named = modules.by_name.entry(file_name(module).replace('-', "_")).or_default();
                if !named.insert(module.to_owned()) {
                    break;
                }
            }
        }
        modules
    }

    /// `items` is how many of the last segments may name an item instead of a module.
    pub fn locate(&self, importer: &str, segments: &[String], items: usize) -> ImportSource {
        let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
        let shortest = segments.len().saturating_sub(items).max(1);
        // In JavaScript, what stands in braces is never a module.
        let longest =
            if family(importer) == "js" { shortest.min(segments.len()) } else { segments.len() };
        let mut paths = (shortest..=longest).rev().map(|length| &segments[..length]);
        let module_at = |path: &[&str]| match family(importer) {
            "go" => self.go_package(path),
            "js" => self.javascript_module(importer, path),
            "py" => self.python_module(importer, path),
            "rs" => self.rust_module(importer, path),
            // `java` and `org` are folders in every project.
            _ if path.len() < 2 => None,
            _ => among(self.ending_with(path).collect()),
        };
        let found = paths.find_map(|path| match module_at(path)? {
            // What stands between the module and the item may itself be imported from outside.
            ImportSource::Exactly(module) if path.len() + 1 < segments.len() => {
                among(vec![&module])
            }
            source => Some(source),
        });
        let first = segments.first().copied().unwrap_or_default();
        let is_own = matches!(first, "crate" | "self" | "super") || is_alias(first);
        found.unwrap_or(if is_own {
            ImportSource::Among(Vec::new())
        } else {
            ImportSource::Outside
        })
    }

    fn ending_with<'a>(&'a self, path: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let named = path.last().and_then(|name| self.by_name.get(&name.replace('-', "_")));
        named.into_iter().flatten().map(String::as_str).filter(move |module| {
            let mut parts = module.rsplit('/').skip(1);
            path.iter().rev().skip(1).all(|wanted| parts.next() == Some(wanted))
        })
    }

    fn relative(&self, folder: &str, path: &[&str]) -> Option<ImportSource> {
        let mut parts: Vec<&str> = folder.split('/').filter(|part| !part.is_empty()).collect();
        for part in path {
            match *part {
                "" | "." | "self" | "crate" => {}
                ".." | "super" => parts.truncate(parts.len().checked_sub(1)?),
                part => parts.push(part),
            }
        }
        let joined = parts.join("/");
        // `./a.svelte.js` may be written `./a.svelte`.
        [joined.as_str(), module_of(&joined)].into_iter().find_map(|module| {
            let named = self.by_name.get(&file_name(module).replace('-', "_"))?;
            named.get(module).cloned().map(ImportSource::Exactly)
        })
    }

    fn go_package(&self, path: &[&str]) -> Option<ImportSource> {
        if self.go_modules.is_empty() {
            let mut endings = (1..path.len()).map(|skipped| &path[skipped..]);
            return endings.find_map(|ending| among(self.ending_with(ending).collect()));
        }
        self.go_modules.iter().find_map(|(name, folder)| {
            let name: Vec<&str> = name.split('/').collect();
            self.relative(folder, path.strip_prefix(&name[..])?)
        })
    }

    fn javascript_module(&self, importer: &str, path: &[&str]) -> Option<ImportSource> {
        let (first, rest) = path.split_first()?;
        if first.starts_with('.') {
            return self.relative(folder_of(importer), path);
        }
        let path = if is_alias(first) { rest } else { path };
        let joined = path.join("/");
        let path: Vec<&str> = module_of(&joined).split('/').filter(|it| !it.is_empty()).collect();
        // One bare word is a library, unless a workspace has a package of that name.
        let is_bare = path.len() == 1 && !is_alias(first);
        let fits = |module: &&str| !is_bare || folder_of(module).ends_with("packages");
        among(self.ending_with(&path).filter(fits).collect())
    }

    fn python_module(&self, importer: &str, path: &[&str]) -> Option<ImportSource> {
        if path.first() == Some(&".") {
            return self.relative(folder_of(importer), path);
        }
        // `import typing` does not mean `app/util/typing.py`.
        let root = |module| ancestors(module).nth(path.len()).unwrap_or_default();
        let found = self.ending_with(path).filter(|it| !self.python_packages.contains(root(it)));
        match found.collect::<Vec<_>>()[..] {
            [module] if importer.starts_with(root(module)) => {
                Some(ImportSource::Exactly(module.to_owned()))
            }
            ref modules => among(modules.to_vec()),
        }
    }

    fn rust_module(&self, importer: &str, path: &[&str]) -> Option<ImportSource> {
        let own = module_of(importer);
        match path {
            [] | ["alloc" | "core" | "std", ..] => None,
            ["self" | "super", ..] => self.relative(own, path),
            ["crate", ..] => {
                let root = ancestors(own).find(|folder| self.crate_roots.contains(*folder));
                self.relative(root.unwrap_or(folder_of(importer)), path)
            }
            [_] => self.relative(own, path).or_else(|| among(self.ending_with(path).collect())),
            // A crate's folder need not have its name.
            [_, rest @ ..] => self.relative(own, path).or_else(|| {
                let root = |module| ancestors(module).nth(rest.len()).unwrap_or_default();
                let found = self.ending_with(rest).filter(|it| self.crate_roots.contains(root(it)));
                among(found.collect())
            }),
        }
    }
}

/// A relative path, or one that a bundler or a workspace may send into the repository.
fn is_alias(first: &str) -> bool {
    first.starts_with(['.', '@', '~', '#', '$'])
}

fn among(mut modules: Vec<&str>) -> Option<ImportSource> {
    modules.sort_unstable();
    let modules: Vec<String> = modules.into_iter().map(str::to_owned).collect();
    (!modules.is_empty()).then_some(ImportSource::Among(modules))
}

impl ImportSource {
    pub fn modules(&self) -> &[String] {
        match self {
            Self::Outside => &[],
            Self::Exactly(module) => std::slice::from_ref(module),
            Self::Among(modules) => modules,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::imports::imports;
    use super::*;

    const TREE: &str = "app/__init__.py app/util/__init__.py app/util/typing.py app/tax.py \
        lib/src/lib.rs lib/src/repo/mod.rs lib/src/repo/view.rs web/util/path.ts web/ui/index.tsx \
        packages/kit/a.js internal/tax/a.go src/main/java/shop/Tax.java";

    #[test]
    fn an_import_leads_to_its_module_or_outside() {
        let tree =
            crate::change::MemorySnapshot::new(TREE.split_whitespace().map(|path| (path, "")));
        let modules = Modules::new(&tree, []);
        for (importer, statement, expected) in [
            ("app/util/a.py", "from typing import cast", ""),
            ("app/util/a.py", "from .typing import cast", "app/util/typing"),
            ("app/util/a.py", "from .. import tax", "app/tax"),
            ("b.py", "from app.tax import rate", "app/tax"),
            ("lib/src/repo/view.rs", "use super::Repo;", "lib/src/repo"),
            ("lib/src/a.rs", "use crate::repo::view::View;", "lib/src/repo/view"),
            ("cli/src/a.rs", "use shop_lib::repo::Repo;", "lib/src/repo"),
            ("lib/src/a.rs", "use std::repo::Repo;", ""),
            ("web/a.ts", "import { join } from 'path'", ""),
            ("web/a.ts", "import { join } from './util/path.js'", "web/util/path"),
            ("web/a.ts", "import { join } from '@/util/path'", "web/util/path"),
            ("web/util/a.ts", "import Button from '../ui'", "web/ui"),
            ("web/a.ts", "import { a } from 'kit'", "packages/kit"),
            ("main.go", "import \"example.com/shop/internal/tax\"", "internal/tax"),
            ("main.go", "import \"tax\"", ""),
            ("A.java", "import static shop.Tax.rate;", "src/main/java/shop/Tax"),
            ("A.java", "import java.util.Tax;", ""),
        ] {
            let import = imports(importer, statement).remove(0);
            let source = modules.locate(importer, &import.segments, import.items);
            assert_eq!(source.modules().join(" "), expected, "{statement}");
        }
    }
}
