//! A file per output format, and one per kind of thing reported.

pub mod comparisons;
mod csv;
mod html;
pub mod json;
mod junit;
mod markdown;
pub mod names;
pub mod old_tools;
pub mod plan;
mod rerun;
pub mod results;
mod subject;
mod summary;
mod svg;
mod terminal;
mod timeline;
pub mod units;

use std::io::Write;

use anyhow::Result;

pub use csv::Records;
pub use summary::{Case, CaseResult, Cell, Chart, Plot, Series, Summary, Table};

use crate::outcome::Conclusion;
pub use crate::store::Format;

/// Something that can be written in every format.
pub trait Document {
    /// `None` for a document that judges nothing, such as a listing.
    fn conclusion(&self) -> Option<Conclusion>;

    /// What a finished run stores with its conclusion.
    fn findings(&self) -> serde_json::Value {
        serde_json::Value::Null
    }

    /// One call of `out.write`, which adds the conclusion.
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
    match format {
        Format::Table => match document.lines() {
            Some(mut lines) => Ok(lines.try_for_each(|line| writeln!(out, "{line}"))?),
            None => terminal::write(&concluded(document.abridged(), conclusion), out, width),
        },
        Format::Json => document.json(json::Writer::new(out, conclusion)),
        Format::Csv => csv::write(document.records().with_conclusion(conclusion), out),
        Format::Md => markdown::write(&concluded(document.abridged(), conclusion), out),
        Format::Junit => junit::write(document.cases(), conclusion, out),
        Format::Html => html::write(&concluded(document.summary(), conclusion), out),
    }
}

fn concluded(mut summary: Summary, conclusion: Option<&Conclusion>) -> Summary {
    if let Some(conclusion) = conclusion {
        summary.verdict = conclusion.verdict_line();
        summary.warnings.splice(..0, conclusion.warnings.iter().cloned());
    }
    summary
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
