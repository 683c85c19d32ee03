//! The languages that have a grammar, and what their nodes mean.

use crate::change::{extension, file_name, folder_of};
use crate::word_set::WordSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cpp,
    CSharp,
    Go,
    Java,
    JavaScript,
    Php,
    Python,
    Ruby,
    Rust,
    Tsx,
    TypeScript,
}

/// Kinds of node, separated by spaces.
pub(super) struct NodeKinds {
    pub functions: &'static str,
    /// Functions with no name of their own.
    pub closures: &'static str,
    pub types: &'static str,
    /// These count outside functions only, unless a closure is their value.
    pub values: &'static str,
    pub scopes: &'static str,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Self::of_extension(extension(path))
    }

    fn of_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "c" | "h" => Self::C,
            "cc" | "cpp" | "cu" | "cxx" | "hh" | "hpp" | "hxx" => Self::Cpp,
            "cs" => Self::CSharp,
            "go" => Self::Go,
            "java" => Self::Java,
            "cjs" | "js" | "jsx" | "mjs" => Self::JavaScript,
            "php" => Self::Php,
            "py" | "pyi" => Self::Python,
            "rake" | "rb" => Self::Ruby,
            "rs" => Self::Rust,
            "tsx" => Self::Tsx,
            "cts" | "mts" | "ts" => Self::TypeScript,
            _ => return None,
        })
    }

    /// A `.h` file may be C or C++.
    pub(super) fn dialect(self, path: &str, lines: &[&str]) -> Self {
        let is_cpp = |line: &&str| {
            ["class ", "namespace ", "template"].iter().any(|word| line.starts_with(word))
        };
        if path.ends_with(".h") && lines.iter().any(is_cpp) { Self::Cpp } else { self }
    }

    /// Assigning to a bare name in a function makes a local variable.
    pub fn declares_by_assigning(self) -> bool {
        matches!(self, Self::Php | Self::Python | Self::Ruby)
    }

    pub(super) fn grammar(self) -> tree_sitter::Language {
        tree_sitter::Language::new(match self {
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Cpp => tree_sitter_cpp::LANGUAGE,
            Self::CSharp => tree_sitter_c_sharp::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::Php => tree_sitter_php::LANGUAGE_PHP,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Ruby => tree_sitter_ruby::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        })
    }

    pub(super) fn nodes(self) -> &'static NodeKinds {
        match self {
            Self::C | Self::Cpp => &C,
            Self::CSharp => &C_SHARP,
            Self::Go => &GO,
            Self::Java => &JAVA,
            Self::JavaScript | Self::Tsx | Self::TypeScript => &JAVASCRIPT,
            Self::Php => &PHP,
            Self::Python => &PYTHON,
            Self::Ruby => &RUBY,
            Self::Rust => &RUST,
        }
    }
}

const C: NodeKinds = NodeKinds {
    functions: "function_definition preproc_function_def",
    closures: "lambda_expression",
    types: "alias_declaration class_specifier enum_specifier struct_specifier type_definition \
        union_specifier",
    values: "declaration enumerator field_declaration preproc_def",
    scopes: "namespace_definition",
};
const C_SHARP: NodeKinds = NodeKinds {
    functions: "constructor_declaration local_function_statement method_declaration",
    closures: "accessor_declaration lambda_expression operator_declaration",
    types: "class_declaration delegate_declaration enum_declaration interface_declaration \
        record_declaration struct_declaration",
    values: "enum_member_declaration property_declaration variable_declarator",
    scopes: "namespace_declaration",
};
const GO: NodeKinds = NodeKinds {
    functions: "function_declaration method_declaration method_elem",
    closures: "func_literal",
    types: "type_alias type_spec",
    values: "const_spec field_declaration var_spec",
    scopes: "",
};
const JAVA: NodeKinds = NodeKinds {
    functions: "compact_constructor_declaration constructor_declaration method_declaration",
    closures: "lambda_expression static_initializer",
    types: "annotation_type_declaration class_declaration enum_declaration interface_declaration \
        record_declaration",
    values: "constant_declaration enum_constant field_declaration",
    scopes: "",
};
const JAVASCRIPT: NodeKinds = NodeKinds {
    functions: "abstract_method_signature function_declaration function_signature \
        generator_function_declaration method_definition method_signature",
    closures: "arrow_function class_static_block function_expression generator_function",
    types: "abstract_class_declaration class_declaration enum_declaration interface_declaration \
        type_alias_declaration",
    values: "assignment_expression enum_assignment field_definition pair property_signature \
        public_field_definition variable_declarator",
    scopes: "internal_module",
};
const PHP: NodeKinds = NodeKinds {
    functions: "function_definition method_declaration",
    closures: "anonymous_function arrow_function",
    types: "class_declaration enum_declaration interface_declaration trait_declaration",
    values: "const_element enum_case property_element",
    scopes: "",
};
const PYTHON: NodeKinds = NodeKinds {
    functions: "function_definition",
    closures: "lambda",
    types: "class_definition",
    values: "assignment",
    scopes: "",
};
const RUBY: NodeKinds = NodeKinds {
    functions: "method singleton_method",
    closures: "do_block lambda",
    types: "class module",
    values: "assignment",
    scopes: "",
};
const RUST: NodeKinds = NodeKinds {
    functions: "function_item function_signature_item macro_definition",
    closures: "",
    types: "enum_item struct_item trait_item type_item union_item",
    values: "const_item enum_variant field_declaration static_item",
    scopes: "impl_item mod_item",
};

/// Files of one family can use each other's definitions.
pub fn family(path: &str) -> &str {
    let extension = extension(path);
    match (Language::of_extension(extension), extension) {
        (Some(Language::C | Language::Cpp), _) | (_, "inc" | "m" | "mm") => "c",
        (Some(Language::JavaScript | Language::Tsx | Language::TypeScript), _)
        | (_, "astro" | "svelte" | "vue") => "js",
        (_, "groovy" | "kt" | "kts" | "scala") => "java",
        (_, "cshtml" | "razor") => "cs",
        (_, "pyi" | "pyx") => "py",
        (_, "erb" | "rake") => "rb",
        (_, "bash" | "zsh") => "sh",
        (_, "pm") => "pl",
        (_, "exs") => "ex",
        _ => extension,
    }
}

/// A word of some language or of its prelude, which no repository explains.
pub fn is_keyword(word: &str) -> bool {
    static KEYWORDS: WordSet = WordSet::new(
        "Box Err False NULL None Object Ok Option Override Self Some String True Vec abstract and \
        any assert async await bool boolean break byte case catch char class cls const continue \
        def default defer define defined dict done double elif else end endif enum err error esac \
        except export extends extern false final finally float fn for from fun func function \
        goto if ifdef ifndef impl import include int interface isinstance len let local long loop mut new nil \
        not null number override private protected pub public raise range return self short size_t \
        sizeof static str string struct super switch then this throw throws true try typeof \
        undefined unsigned use usize val var void when while with yield",
    );
    KEYWORDS.contains(word)
}

/// The word by which other files import this one.
pub fn module_name(path: &str) -> &str {
    let stem = stem(path);
    let by_folder = matches!(stem, "__init__" | "index" | "mod") || path.ends_with(".go");
    if by_folder { folder_of(path).rsplit('/').next().unwrap_or(stem) } else { stem }
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    &name[..name.bytes().position(|byte| byte == b'.').unwrap_or(name.len())]
}
