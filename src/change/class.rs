//! Sorts files into kinds by their names.

use serde::Deserialize;

use super::{extension, file_name};
use crate::word_set::WordSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileClass {
    /// Also CI, build and deployment files, and whatever is not recognised.
    Code,
    Tests,
    Docs,
    /// Flat data and inert assets.
    Data,
}

static SOURCE_EXTENSIONS: WordSet = WordSet::new(
    "asm astro bash bat c cc cjs clj cljs cmake cmd cpp cs cshtml css cts cu cxx dart elm erl \
     ex exs fish fs glsl go gradle groovy h hh hlsl hpp hrl hs htm html hxx java jl js jsx kt \
     kts less lua m mjs ml mli mm mts nim nix php pl pm proto ps1 py pyi pyx r razor rb rs s \
     sass scala scss sh sol sql svelte swift tcl tf ts tsx vb vue zig zsh",
);
static PROSE_EXTENSIONS: WordSet =
    WordSet::new("adoc asciidoc markdown md mdx org pod rdoc rst txt");
static PROSE_NAMES: WordSet = WordSet::new(
    "authors changelog changes contributors copying history licence license news notice readme",
);
static DATA_EXTENSIONS: WordSet = WordSet::new(
    "csv geojson json jsonl ndjson po pot properties psv resx strings svg toml tsv xlf xliff \
     xml yaml yml",
);
static TEST_FOLDERS: WordSet =
    WordSet::new("__tests__ e2e fixtures spec specs test testdata testing tests testsuite");
/// Words in a file's name that mark a data format as instructions to a build, a pipeline or a host.
static OPERATIONS_WORDS: WordSet = WordSet::new(
    "action androidmanifest app appsettings azure build buildspec cargo chart ci cloudbuild \
     cmakelists compose composer config constraints deno deploy deployment docker ingress \
     kustomization manifest package pipeline pipelines playbook pom pubspec pyproject \
     requirements serverless settings tsconfig vercel",
);
static OPERATIONS_FOLDERS: WordSet = WordSet::new(
    "ansible build chart charts ci cloudformation config deploy deployment deployments docker \
     gradle helm infra k8s kubernetes manifests pipelines playbooks requirements terraform \
     workflows",
);

impl FileClass {
    /// Nothing runs such a file.
    pub fn is_inert(self) -> bool {
        matches!(self, Self::Docs | Self::Data)
    }

    pub fn of(path: &str) -> Self {
        let lower = path.to_ascii_lowercase();
        let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        let extension = extension(name);
        let in_tests = folders.split('/').any(|folder| TEST_FOLDERS.contains(folder));
        if DATA_EXTENSIONS.contains(extension) || extension == "txt" {
            match (is_operations(folders, name), extension) {
                (true, _) if in_tests => Self::Tests,
                (true, _) => Self::Code,
                (false, "txt") => Self::Docs,
                (false, _) => Self::Data,
            }
        } else if PROSE_EXTENSIONS.contains(extension) || PROSE_NAMES.contains(name) {
            Self::Docs
        } else if in_tests || has_test_name(path) {
            Self::Tests
        } else {
            Self::Code
        }
    }
}

/// Hidden files, and YAML or TOML in the root, nearly always instruct some tool.
fn is_operations(folders: &str, name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let is_named = words.any(|word| OPERATIONS_WORDS.contains(word));
    let mut parts = folders.split('/').chain([name]);
    match extension(name) {
        "csv" | "tsv" | "psv" | "svg" | "po" => false,
        "txt" => is_named || folders.ends_with("requirements"),
        "yaml" | "yml" | "toml" if folders.is_empty() => true,
        _ => {
            is_named || parts.any(|part| part.starts_with('.') || OPERATIONS_FOLDERS.contains(part))
        }
    }
}

pub fn has_source_extension(path: &str) -> bool {
    SOURCE_EXTENSIONS.contains(extension(path).to_ascii_lowercase().as_str())
}

fn has_test_name(path: &str) -> bool {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let endings = ["_test", "_tests", "_spec", ".test", ".spec", "-test", "Test", "Tests"];
    stem.starts_with("test_")
        || matches!(stem, "tests" | "conftest")
        || endings.iter().any(|ending| stem.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::FileClass::{self, Code, Data, Docs, Tests};

    #[test]
    fn files_are_sorted_by_name() {
        for (path, class) in [
            ("src/latest.rs", Code),
            ("Makefile", Code),
            (".github/workflows/ci.yml", Code),
            (".semaphore/jobs.yml", Code),
            ("bitrise.yml", Code),
            ("charts/web/values.yaml", Code),
            ("app/locales/en.json", Data),
            ("docs/deploy/notes.txt", Docs),
            ("package.json", Code),
            ("requirements.txt", Code),
            ("CMakeLists.txt", Code),
            ("pkg/find_test.go", Tests),
            ("src/test/java/Pool.java", Tests),
            ("web/app.spec.ts", Tests),
            ("README", Docs),
            ("docs/build.md", Docs),
            ("notes.txt", Docs),
            ("app/prices.csv", Data),
            ("locales/fr.json", Data),
        ] {
            assert_eq!(FileClass::of(path), class, "{path}");
        }
    }
}
