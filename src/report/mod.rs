//! A file per output format, and one per kind of thing reported.

mod columns;
pub mod comparisons;
mod context;
mod csv;
mod html;
pub mod json;
mod junit;
mod markdown;
pub mod old_tools;
pub mod plan;
mod plot;
mod recognize;
mod rerun;
pub mod results;
pub mod subject;
mod summary;
mod table;
mod terminal;
pub mod units;

use std::io::Write;

use anyhow::Result;

pub use columns::{Columns, Extent};
pub use context::{Context, InContext};
pub use csv::Records;
pub use plot::{Axis, Mark, Plot, Point, Series, Style, Unit};
pub use recognize::format_of_report;
pub use rerun::perfctl_command;
use summary::Page;
pub use summary::{Case, CaseResult, NextCommand, Summary};
pub use table::{Cell, Chart, Column, Highlights, Shown, Table};

use crate::outcome::Conclusion;
pub use crate::store::Format;

/// Something that can be written in every format.
pub trait Document {
    /// `None` for a document that judges nothing, such as a listing.
    fn conclusion(&self) -> Option<Conclusion>;

    /// The GPU, the builds and the command, for a document about measurements.
    fn context(&self) -> Context {
        Context::default()
    }

    /// What a finished run stores with its conclusion.
    fn findings(&self) -> serde_json::Value {
        serde_json::Value::Null
    }

    /// One call of `out.write`, which adds the conclusion and the context.
    fn json(&self, out: json::Writer) -> Result<()>;

    /// For people: the terminal, Markdown and HTML. The conclusion supplies its verdict.
    fn summary(&self) -> Summary;

    /// The summary for the terminal and Markdown, which may leave out the rows that they would cut.
    fn abridged(&self) -> Summary {
        self.summary()
    }

    /// For spreadsheets.
    fn records(&self) -> Records<'_> {
        self.summary().tables.into_iter().next().unwrap_or_default().into()
    }

    /// For JUnit, which adds a case for the conclusion where these do not show it.
    fn cases(&self) -> Vec<Case> {
        Vec::new()
    }

    /// Lines for the terminal in place of the summary, such as commands to paste.
    fn lines(&self) -> Option<Box<dyn Iterator<Item = String> + '_>> {
        None
    }
}

/// A document with the conclusion that stands: its own, or the one that its run stored.
pub struct Report<'a> {
    pub document: Box<dyn Document + 'a>,
    pub conclusion: Option<Conclusion>,
}

/// `width` is the terminal's, when writing to one.
pub fn write(
    document: &dyn Document,
    conclusion: Option<&Conclusion>,
    format: Format,
    out: &mut dyn Write,
    width: Option<u16>,
) -> Result<()> {
    let context = &document.context();
    let page = |mut summary: Summary| {
        if let Some(conclusion) = conclusion {
            summary.verdict = conclusion.verdict_line();
            summary.warnings.splice(..0, conclusion.warnings.iter().cloned());
        }
        Page { summary, outcome: conclusion.map(|conclusion| conclusion.outcome), context }
    };
    match format {
        Format::Table => match document.lines() {
            Some(mut lines) => Ok(lines.try_for_each(|line| writeln!(out, "{line}"))?),
            None => terminal::write(&page(document.abridged()), out, width.map(usize::from)),
        },
        Format::Json => document.json(json::Writer::new(out, conclusion).with_context(context)),
        Format::Csv => {
            csv::write(document.records().with_context(context).with_conclusion(conclusion), out)
        }
        Format::Md => markdown::write(&page(document.abridged()), out),
        Format::Junit => junit::write(document.cases(), conclusion, context, out),
        Format::Html => html::write(&page(document.summary()), out),
    }
}

/// A conclusion with nothing to show beside it.
impl Document for Conclusion {
    fn conclusion(&self) -> Option<Conclusion> {
        Some(self.clone())
    }

    fn json(&self, out: json::Writer) -> Result<()> {
        out.write(serde_json::json!({}))
    }

    fn summary(&self) -> Summary {
        Summary::default()
    }
}
