//! Where a changelist's files are on disk, and the files around them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use percent_encoding::percent_decode_str;

use super::files::ChangelistFile;
use super::program::P4;
use crate::change::Snapshot;

pub struct FileLocation {
    /// From the workspace's root, or from the depot's for a file that is not mapped.
    pub path: String,
    pub local: Option<PathBuf>,
}

impl FileLocation {
    pub fn of(p4: &P4, file: &ChangelistFile) -> Self {
        let records = p4.records(&["where", &file.depot]).unwrap_or_default();
        let mapped = records.iter().rfind(|record| record.get("unmap").is_none());
        let in_client =
            mapped.and_then(|record| record.get("clientFile")).or(file.client.as_deref());
        let path = in_client.and_then(below_top).or(below_top(&file.depot)).unwrap_or(&file.depot);
        Self {
            path: percent_decode_str(path).decode_utf8_lossy().into_owned(),
            local: mapped.and_then(|record| record.get("path")).map(PathBuf::from),
        }
    }

    fn root(&self) -> Option<&Path> {
        let local = self.local.as_ref().filter(|local| local.ends_with(&self.path))?;
        local.ancestors().nth(self.path.split('/').count())
    }
}

/// The regular files under the workspace's root.
#[derive(Clone)]
pub struct ClientWorkspace {
    p4: P4,
    root: Option<PathBuf>,
    /// A pattern for each folder that the changelist touches. A whole workspace can hold millions
    /// of files, so nothing is asked about the rest.
    touched: Vec<String>,
    is_synced_only: bool,
    synced: OnceLock<Vec<String>>,
}

impl ClientWorkspace {
    pub fn new(p4: &P4, locations: &[FileLocation]) -> Self {
        let folders =
            locations.iter().filter_map(|location| location.local.as_ref()?.parent()?.to_str());
        let touched: BTreeSet<String> = folders.map(|folder| escaped(folder) + "/*").collect();
        Self {
            p4: p4.clone(),
            root: locations.iter().find_map(FileLocation::root).map(Path::to_owned),
            touched: touched.into_iter().collect(),
            is_synced_only: false,
            synced: OnceLock::new(),
        }
    }

    /// Without the files that Perforce does not know, which reviewers have no business reading.
    pub fn synced_only(&self) -> Self {
        Self { is_synced_only: true, ..self.clone() }
    }

    pub fn touched(&self) -> &[String] {
        &self.touched
    }

    /// A local or a `//workspace/` path, from the root.
    pub fn shortened<'a>(&self, path: &'a str) -> &'a str {
        let local = || Path::new(path).strip_prefix(self.root.as_ref()?).ok()?.to_str();
        below_top(path).or_else(local).unwrap_or(path)
    }

    /// `None` if a link or a `..` is on the way.
    fn located(&self, path: &str) -> Option<PathBuf> {
        let root = self.root.as_ref()?.canonicalize().ok()?;
        let wanted = root.join(path);
        wanted.canonicalize().ok().filter(|real| *real == wanted && real.starts_with(&root))
    }
}

impl Snapshot for ClientWorkspace {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let is_synced = || self.list().binary_search_by(|entry| entry.as_str().cmp(path)).is_ok();
        let file = self.located(path).filter(|file| file.is_file())?;
        if self.is_synced_only && !is_synced() {
            return None;
        }
        std::fs::read(file).ok()
    }

    fn list(&self) -> &[String] {
        self.synced.get_or_init(|| {
            if self.touched.is_empty() {
                return Vec::new();
            }
            let args = ["have"].into_iter().chain(self.touched.iter().map(String::as_str));
            let records = self.p4.records(&args.collect::<Vec<_>>()).unwrap_or_default();
            let paths =
                records.iter().filter_map(|record| Some(self.shortened(record.get("path")?)));
            let sorted: BTreeSet<&str> = paths.collect();
            sorted.into_iter().map(str::to_owned).collect()
        })
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = self.located(folder).and_then(|folder| folder.read_dir().ok());
        let files = entries.into_iter().flatten().flatten().filter(|entry| entry.path().is_file());
        let names: BTreeSet<_> = files.filter_map(|e| e.file_name().into_string().ok()).collect();
        names.into_iter().collect()
    }
}

/// `//depot/a/b` without its depot or workspace.
fn below_top(path: &str) -> Option<&str> {
    Some(path.strip_prefix("//")?.split_once('/')?.1)
}

/// Perforce reads these characters as wildcards and revisions.
fn escaped(path: &str) -> String {
    path.replace('%', "%25").replace('@', "%40").replace('#', "%23").replace('*', "%2A")
}
