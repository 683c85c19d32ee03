//! Findings that were picked out of their reviews. They come with no decision, which only a whole
//! review has.

use super::machine::{self, Annotation};
use super::{Checkout, Format, Style, agent, json, markdown, render_finding};
use crate::finding::Finding;

#[derive(Default)]
pub struct FindingList {
    pub findings: Vec<Finding>,
    /// The branch of each finding, or empty where that is not asked for.
    pub branches: Vec<Option<String>>,
    /// Only JSON has a place for them.
    pub hunches: Vec<Finding>,
}

impl FindingList {
    pub fn render(&self, checkout: &Checkout, format: Format, style: &Style) -> Vec<u8> {
        let Checkout { folder, fixes } = checkout;
        let from_here: Vec<Finding> = self.findings.iter().map(|it| folder.finding(it)).collect();
        let annotations: Vec<Annotation> = self.findings.iter().map(Annotation::of).collect();
        let text = match format {
            Format::Terminal => {
                from_here.iter().map(|it| render_finding(it, style) + "\n").collect()
            }
            Format::Markdown => {
                self.findings.iter().map(|it| markdown::finding_section(it) + "\n\n").collect()
            }
            Format::Json => json::render_list(self),
            Format::Agent => agent::render_list(&self.findings, fixes),
            Format::Sarif => machine::sarif::render(&annotations, None),
            Format::Github => machine::github::commands(&annotations),
            Format::Gitlab => machine::gitlab::render(&annotations),
            Format::Rdjson => machine::rdjson::render(&annotations),
            Format::Quickfix => machine::quickfix::render(&annotations, folder),
            Format::Patch => return fixes.patch(),
        };
        text.into_bytes()
    }
}
