//! What a report says, apart from how a format lays it out. All text in it is plain text.

use std::io::{self, Write};

use serde_json::Value;

use super::context::Context;
use super::list::{AnyList, List};
use super::plot::Plot;
use super::rerun::NextCommand;
use crate::outcome::Conclusion;

type WriteText<'a> = Box<dyn Fn(&mut dyn Write) -> io::Result<()> + 'a>;

#[derive(Default)]
pub struct Report<'a> {
    /// `None` for a report that judges nothing, such as a listing.
    pub conclusion: Option<Conclusion>,
    /// The GPU, the builds and the command, for a report of measurements.
    pub context: Context,
    /// What a finished run stores with its conclusion.
    pub stored: Value,
    /// An object. JSON has its keys before the lists.
    pub values: Value,
    pub lists: Vec<Box<dyn AnyList + 'a>>,
    /// For people. A list's own plots are for the web page alone.
    pub plots: Vec<Plot>,
    pub title: String,
    /// The whole in one line, where no conclusion gives a verdict.
    pub overview: String,
    /// What a reader must know before trusting the rest, besides the conclusion's warnings.
    pub warnings: Vec<String>,
    /// What explains the verdict, in a few lines that stand beside it.
    pub findings: Vec<String>,
    /// What went wrong, and what else was done.
    pub notes: Vec<String>,
    /// What to do next.
    pub commands: Vec<NextCommand>,
    /// Too many for a terminal. A comment folds them away, and the web page has them in its rows.
    pub row_commands: Vec<NextCommand>,
    /// Writes what a terminal gets in place of all else, such as commands to paste.
    pub script: Option<WriteText<'a>>,
}

impl<'a> Report<'a> {
    pub fn with<R: 'a>(mut self, list: List<'a, R>) -> Self {
        self.lists.push(Box::new(list));
        self
    }

    /// Takes what was left out, and the rest of this context unless it has its own.
    pub fn in_context(mut self, context: Context) -> Self {
        if self.context.is_empty() {
            self.context = context;
        } else {
            self.context.left_out = context.left_out;
        }
        self
    }
}

/// A conclusion with nothing to show beside it.
impl From<Conclusion> for Report<'_> {
    fn from(conclusion: Conclusion) -> Self {
        Self { conclusion: Some(conclusion), ..Self::default() }
    }
}
