//! What a file's name says about the secrets in it.

use crate::change::{FileChange, FileClass, has_source_extension};

const EXAMPLE_WORDS: &[&str] = &[
    "default", "defaults", "dist", "example", "examples", "md", "sample", "schema", "template",
    "tmpl", "tpl",
];
const KEY_EXTENSIONS: &[&str] = &["jks", "key", "keystore", "p12", "p8", "pfx", "pk8", "ppk"];
const SSH_KEYS: &[&str] = &["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa", "ssh_host_"];
const PASSWORD_FILES: &[&str] =
    &[".git-credentials", ".htpasswd", ".netrc", ".pgpass", ".pypirc", "_netrc"];
const SETTINGS_EXTENSIONS: &[&str] =
    &["cfg", "cnf", "conf", "env", "ini", "npmrc", "properties", "yaml", "yml"];
const TEST_WORDS: &[&str] =
    &["e2e", "fixture", "fixtures", "mocks", "test", "testdata", "tests", "testsuite"];

/// How the values in a file are written, which decides how much of it is masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// Code or prose: only what is in quotes is a value.
    Code,
    /// Values need no quotes.
    Settings,
    /// A list of variables, such as `prod.env`: any value may be a secret.
    Variables,
}

impl Notation {
    pub fn of(path: &str) -> Self {
        let name = name(path);
        if (name.ends_with(".env") || name == ".envrc") && !is_example(&name) {
            Self::Variables
        } else if !has_source_extension(path)
            && name.split('.').skip(1).any(|part| SETTINGS_EXTENSIONS.contains(&part))
        {
            Self::Settings
        } else {
            Self::Code
        }
    }
}

/// Whether the name alone says that no part of the file may be sent.
pub fn is_secret_file(path: &str) -> bool {
    let name = name(path);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_dotenv =
        name == ".env" || [".env.", ".env-", ".env_"].iter().any(|n| name.starts_with(n));
    let is_key = KEY_EXTENSIONS.contains(&extension)
        || SSH_KEYS.iter().any(|key| name.starts_with(key)) && !has_source_extension(path)
        || extension == "pem" && (name.contains("key") || name.contains("priv"));
    is_dotenv && !is_example(&name)
        || is_key && !words(&name).any(|word| matches!(word, "pub" | "pubkey" | "public"))
        || PASSWORD_FILES.contains(&name.as_str())
        || path.ends_with(".aws/credentials")
}

/// Whether a file is secret under either of its names, or is a private key whatever its name.
/// Masking does not change the answer.
pub fn is_secret(file: &FileChange) -> bool {
    let opens_key = |line: &str| line.starts_with("-----BEGIN ") && line.contains("PRIVATE KEY");
    let is_key = |text: &str| match name(&file.path).ends_with(".pem") {
        true => text.lines().any(opens_key),
        false => text.lines().next().is_some_and(opens_key),
    };
    file.names().any(is_secret_file)
        || [&file.old, &file.new].into_iter().flatten().any(|text| is_key(text))
}

/// Tests and their data, where broken files and made-up credentials are at home.
pub fn is_test_material(path: &str) -> bool {
    let is_test_folder = |folder: &str| {
        matches!(folder, "spec" | "specs" | "testing")
            || words(folder).any(|word| TEST_WORDS.contains(&word))
    };
    FileClass::of(path) == FileClass::Tests
        || path.ends_with(".snap")
        || folders(path).split('/').any(is_test_folder)
}

/// A stray `.txt` file does not count: that is where people paste real tokens.
pub fn is_documentation(path: &str) -> bool {
    let name = name(path);
    FileClass::of(path) == FileClass::Docs && (!name.ends_with(".txt") || name == "readme.txt")
        || folders(path).split('/').any(|f| matches!(f, "doc" | "docs" | "documentation"))
}

fn is_example(name: &str) -> bool {
    words(name).any(|word| EXAMPLE_WORDS.contains(&word))
}

fn name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase()
}

fn folders(path: &str) -> String {
    path.rsplit_once('/').map_or("", |(folders, _)| folders).to_ascii_lowercase()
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
