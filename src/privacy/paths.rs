//! What a file's name says about the secrets in it.

use crate::change::{FileChange, FileClass, extension, file_name, has_source_extension};

const EXAMPLE_WORDS: &[&str] = &[
    "default", "defaults", "dist", "example", "examples", "md", "sample", "schema", "template",
    "tmpl", "tpl",
];
const KEY_EXTENSIONS: &[&str] = &["jks", "key", "keystore", "p12", "p8", "pfx", "pk8", "ppk"];
const SSH_KEYS: &[&str] = &["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa", "ssh_host_"];
const PASSWORD_FILES: &[&str] =
    &[".git-credentials", ".htpasswd", ".netrc", ".pgpass", ".pypirc", "_netrc"];
/// Shells and their kin, in which a word needs no quotes.
const SHELL_EXTENSIONS: &[&str] = &["bash", "bat", "cmake", "cmd", "fish", "sh", "zsh"];
/// Formats and languages with quoted strings that are not known as source files.
const QUOTED_EXTENSIONS: &[&str] =
    &["cr", "hcl", "ino", "ipynb", "json", "jsonl", "tfvars", "toml"];

/// How the values in a file are written, which decides how much of it is masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// What has no quotes is an expression.
    Code,
    /// Documents, messages, comments and the inside of a string, which may hold anything.
    Prose,
    /// Values need no quotes. Any file of an unknown kind is taken to be this.
    Settings,
    /// A list of variables, such as `prod.env`: any value may be a secret.
    Variables,
}

impl Notation {
    pub fn of(path: &str) -> Self {
        let name = name(path);
        let extension = extension(&name);
        if is_dotenv(path) || name == ".envrc" {
            Self::Variables
        } else if SHELL_EXTENSIONS.contains(&extension) {
            Self::Settings
        } else if has_source_extension(path) || QUOTED_EXTENSIONS.contains(&extension) {
            Self::Code
        } else if FileClass::of(path) == FileClass::Docs {
            Self::Prose
        } else {
            Self::Settings
        }
    }

    pub fn has_bare_values(self) -> bool {
        matches!(self, Self::Settings | Self::Variables)
    }
}

/// `.env`, `.env.local` or `prod.env`, but not an example of one.
pub fn is_dotenv(path: &str) -> bool {
    let name = name(path);
    (name.ends_with(".env") || [".env.", ".env-", ".env_"].iter().any(|it| name.starts_with(it)))
        && !is_example(&name)
}

/// Whether the name alone says that no part of the file may be sent.
pub fn is_secret_file(path: &str) -> bool {
    let name = name(path);
    let extension = extension(&name);
    let is_key = KEY_EXTENSIONS.contains(&extension)
        || SSH_KEYS.iter().any(|key| name.starts_with(key)) && !has_source_extension(path)
        || extension == "pem" && (name.contains("key") || name.contains("priv"));
    name.starts_with(".env") && is_dotenv(path)
        || is_key && !words(&name).any(|word| matches!(word, "pub" | "pubkey" | "public"))
        || PASSWORD_FILES.contains(&name.as_str())
        || path.ends_with(".aws/credentials")
}

/// Whether a file is secret under either of its names, or is a private key whatever its name.
/// Masking does not change the answer.
pub fn is_secret(file: &FileChange) -> bool {
    let opens_key = |line: &str| line.starts_with("-----BEGIN ") && line.contains("PRIVATE KEY");
    let is_key = |text: &str| {
        // A `.pem` file may have certificates above its key.
        let lines = if name(&file.path).ends_with(".pem") { usize::MAX } else { 1 };
        text.lines().take(lines).any(opens_key)
    };
    file.names().any(is_secret_file)
        || [&file.old, &file.new].into_iter().flatten().any(|text| is_key(text))
}

/// Whether a lower-case name has a word such as `example` or `dist`.
pub fn is_example(name: &str) -> bool {
    words(name).any(|word| EXAMPLE_WORDS.contains(&word))
}

fn name(path: &str) -> String {
    file_name(path).to_ascii_lowercase()
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secret_files_are_told_from_their_examples_and_public_halves() {
        for path in
            [".env", "api/.env.production", ".ENV", "id_rsa", "tls/server.key", "a/privkey.pem"]
        {
            assert!(is_secret_file(path), "{path}");
        }
        for path in
            [".env.example", ".env.local.sample", "id_rsa.pub", "ca.pem", "src/key.rs", "env.py"]
        {
            assert!(!is_secret_file(path), "{path}");
        }
    }

    #[test]
    fn a_key_file_is_known_by_its_first_line() {
        let header = format!("-----BEGIN {} KEY-----\n", "PRIVATE");
        assert!(is_secret(&FileChange::between("deploy", None, Some(&header))));
        assert!(!is_secret(&FileChange::between(
            "a.py",
            None,
            Some(&format!("x = '''\n{header}"))
        )));
    }
}
