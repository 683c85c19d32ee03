//! Counts the jobs of a review by stage and by file, and says which rows show them.

use std::collections::BTreeMap;

use unicode_width::UnicodeWidthStr;

use crate::phrase::count;
use crate::report::inert;
use crate::review::Stage;

#[derive(Default)]
pub struct WorkCounts {
    pub stages: BTreeMap<Stage, JobCounts>,
    /// With the latest stage that each has reached.
    files: BTreeMap<String, (Stage, JobCounts)>,
    /// Of all files so far, so that the bars stay put as rows come and go.
    pub widest_path: usize,
}

#[derive(Clone, Copy, Default)]
pub struct JobCounts {
    pub queued: u64,
    pub ended: u64,
    pub failed: u64,
}

pub struct ProgressRow {
    pub label: String,
    /// `None` for a row that is only text.
    pub counts: Option<JobCounts>,
    pub note: String,
}

impl ProgressRow {
    pub fn text(note: String) -> Self {
        Self { label: String::new(), counts: None, note }
    }
}

impl WorkCounts {
    pub fn add(&mut self, stage: Stage, paths: &[&str], step: JobCounts) {
        self.stages.entry(stage).or_default().add(step);
        for &path in paths {
            let (latest, counts) =
                self.files.entry(path.to_owned()).or_insert((stage, JobCounts::default()));
            *latest = stage.max(*latest);
            counts.add(step);
            self.widest_path = self.widest_path.max(path.width());
        }
    }

    /// A row for each stage, and at most `room` for files. If not all fit, finished ones give way.
    pub fn rows(&self, room: usize) -> Vec<ProgressRow> {
        let stage_row = |(&stage, &counts): (&Stage, &JobCounts)| {
            let failed = if counts.failed > 0 {
                format!(", {} failed", counts.failed)
            } else {
                String::new()
            };
            let note = format!("{}/{}{failed}", counts.ended, counts.queued);
            ProgressRow { label: title(stage).to_owned(), counts: Some(counts), note }
        };
        let file_row = |(path, &(stage, counts)): (&String, &(Stage, JobCounts))| {
            let note = match counts {
                _ if counts.is_open() => title(stage).to_lowercase(),
                JobCounts { failed: 0, .. } => "done".to_owned(),
                _ => "failed".to_owned(),
            };
            ProgressRow { label: format!("  {}", inert::name(path)), counts: Some(counts), note }
        };
        let all_fit = self.files.len() <= room;
        let mut files = self.files.iter().filter(|(_, (_, counts))| all_fit || counts.is_open());
        let mut rows: Vec<ProgressRow> = self.stages.iter().map(stage_row).collect();
        rows.extend(files.by_ref().take(room).map(file_row));
        if let more @ 1.. = files.count() {
            rows.push(ProgressRow::text(format!("  and {}", count(more, "more file"))));
        }
        rows
    }
}

impl JobCounts {
    fn add(&mut self, step: Self) {
        self.queued += step.queued;
        self.ended += step.ended;
        self.failed += step.failed;
    }

    pub fn is_open(self) -> bool {
        self.ended < self.queued
    }
}

pub fn title(stage: Stage) -> &'static str {
    match stage {
        Stage::Reviewing => "Reviewing",
        Stage::Validating => "Validating",
        Stage::Coordinating => "Summing up",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finished_files_give_way_when_not_all_fit() {
        let mut work = WorkCounts::default();
        for path in ["a", "b\x1b", "c", "d"] {
            work.add(Stage::Reviewing, &[path], JobCounts { queued: 1, ..JobCounts::default() });
        }
        work.add(Stage::Reviewing, &["a"], JobCounts { queued: 0, ended: 1, failed: 1 });
        let shown = |room| -> Vec<String> {
            work.rows(room).iter().map(|row| format!("{}|{}", row.label.trim(), row.note)).collect()
        };
        assert_eq!(
            shown(1),
            ["Reviewing|1/4, 1 failed", r"b\x1b|reviewing", "|  and 2 more files"]
        );
        assert_eq!(shown(4)[1], "a|failed");
    }
}
