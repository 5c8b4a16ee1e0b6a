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

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    #[value(alias = "markdown")]
    Md,
    Junit,
    Html,
}

/// Something that can be written in every format.
pub trait Document {
    /// Usually one call of `json::write`.
    fn json(&self, out: &mut dyn Write) -> Result<()>;

    /// For people: the terminal, Markdown and HTML.
    fn summary(&self) -> Summary;

    /// The summary for the terminal and Markdown, which may leave out the rows that they would cut.
    fn abridged(&self) -> Summary {
        self.summary()
    }

    /// For spreadsheets.
    fn records(&self) -> Records<'_> {
        self.summary().tables.into_iter().next().unwrap_or_default().into()
    }

    /// For JUnit.
    fn cases(&self) -> Vec<Case> {
        let Summary { title, verdict, .. } = self.summary();
        vec![Case {
            group: "report".to_owned(),
            name: title,
            result: CaseResult::Passed,
            message: verdict,
        }]
    }

    /// For the terminal, where its summary will not do.
    fn text(&self, out: &mut dyn Write, width: Option<u16>) -> Result<()> {
        terminal::write(&self.abridged(), out, width)
    }
}

/// `width` is the terminal's, when writing to one.
pub fn write(
    document: &dyn Document,
    format: Format,
    out: &mut dyn Write,
    width: Option<u16>,
) -> Result<()> {
    match format {
        Format::Table => document.text(out, width),
        Format::Json => document.json(out),
        Format::Csv => csv::write(document.records(), out),
        Format::Md => markdown::write(&document.abridged(), out),
        Format::Junit => junit::write(&document.cases(), out),
        Format::Html => html::write(&document.summary(), out),
    }
}
