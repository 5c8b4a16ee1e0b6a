//! What a report says, apart from how a format lays it out. All text in it is plain text.

use super::context::Fact;
use super::{Context, Plot, Table};
use crate::outcome::Outcome;

#[derive(Debug, Default)]
pub struct Summary {
    pub title: String,
    /// The outcome in one line.
    pub verdict: String,
    /// What a reader must know before trusting the rest.
    pub warnings: Vec<String>,
    /// What explains the verdict, in a few lines that stand beside it.
    pub findings: Vec<String>,
    pub tables: Vec<Table>,
    pub plots: Vec<Plot>,
    /// What went wrong, and what else was done.
    pub notes: Vec<String>,
    /// What to do next.
    pub commands: Vec<NextCommand>,
}

/// A command line that every format leaves fit to paste.
#[derive(Clone, Debug)]
pub struct NextCommand {
    /// Such as "To find the commit".
    pub purpose: String,
    pub line: String,
}

impl NextCommand {
    pub fn new(purpose: impl Into<String>, line: impl Into<String>) -> Self {
        Self { purpose: purpose.into(), line: line.into() }
    }
}

/// A summary with all that the formats for people put around it.
pub(super) struct Page<'a> {
    pub summary: Summary,
    pub outcome: Option<Outcome>,
    pub context: &'a Context,
}

impl Page<'_> {
    /// The context, without a device that the title names already.
    pub fn facts(&self) -> Vec<Fact<'_>> {
        let mut facts = self.context.facts();
        facts.retain(|fact| {
            !["gpu", "cpu"].contains(&fact.key) || !self.summary.title.contains(&*fact.value)
        });
        facts
    }
}

impl Summary {
    pub(super) fn tables_with_rows(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().filter(|table| !table.rows.is_empty())
    }
}

#[derive(Debug)]
pub struct Case {
    pub group: String,
    pub name: String,
    pub result: CaseResult,
    pub message: String,
}

#[derive(Clone, Copy, Debug)]
pub enum CaseResult {
    Passed,
    Failed,
    Skipped,
}
