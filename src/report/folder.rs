//! Paths as they are typed in the current folder, so that a terminal or an editor can open them.

use super::Report;
use crate::checks::{COMMIT_MESSAGE, TAG_MESSAGE};
use crate::finding::Finding;

/// From the top of the work tree, and empty there.
#[derive(Clone, Debug, Default)]
pub struct CurrentFolder(Vec<String>);

impl CurrentFolder {
    pub fn new(from_top: &str) -> Self {
        Self(from_top.split('/').filter(|name| !name.is_empty()).map(str::to_owned).collect())
    }

    pub fn path(&self, from_top: &str) -> String {
        if [COMMIT_MESSAGE, TAG_MESSAGE].contains(&from_top) {
            return from_top.to_owned();
        }
        let names: Vec<&str> = from_top.split('/').collect();
        let folders = &names[..names.len() - 1];
        let shared = self.0.iter().zip(folders).take_while(|(ours, its)| ours == its).count();
        "../".repeat(self.0.len() - shared) + &names[shared..].join("/")
    }

    pub fn contains(&self, from_top: &str) -> bool {
        !self.path(from_top).starts_with("../")
    }

    pub fn finding(&self, finding: &Finding) -> Finding {
        Finding { path: self.path(&finding.path), ..finding.clone() }
    }

    pub(super) fn report(&self, report: &Report) -> Report {
        let mut report = report.clone();
        let outcome = &mut report.outcome;
        for finding in outcome.findings.iter_mut().chain(&mut outcome.hunches) {
            *finding = self.finding(finding);
        }
        let mut paths: Vec<&mut String> = Vec::new();
        paths.extend(outcome.gaps.iter_mut().flat_map(|gap| &mut gap.paths));
        for file in &mut report.files {
            paths.push(&mut file.path);
            paths.extend(&mut file.old_path);
        }
        for gate in &mut report.gates {
            paths.push(&mut gate.source);
            paths.extend(&mut gate.files);
        }
        for path in paths {
            *path = self.path(path);
        }
        report
    }
}

#[cfg(test)]
mod tests {
    use super::CurrentFolder;

    #[test]
    fn a_path_leads_from_the_current_folder() {
        for (folder, path, wanted) in [
            ("", "a/b.py", "a/b.py"),
            ("a/", "a/b.py", "b.py"),
            ("a/b", "a/bc/d.py", "../bc/d.py"),
            ("a/b", "c.py", "../../c.py"),
            ("a", "a", "../a"),
        ] {
            assert_eq!(CurrentFolder::new(folder).path(path), wanted);
        }
    }
}
