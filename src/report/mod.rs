//! A command describes its report once, as a `Report`, and each format is a function of that.
//! There is a file for each format, and one for each kind of report that several commands share.

mod columns;
pub mod comparisons;
mod context;
mod csv;
mod html;
mod json;
mod junit;
mod list;
mod markdown;
mod model;
pub mod old_tools;
mod page;
pub mod plan;
mod plot;
mod recognize;
mod rerun;
pub mod results;
pub mod subject;
mod table;
mod terminal;
#[cfg(test)]
mod tests;
pub mod units;

use std::io::Write;

use anyhow::Result;

pub use columns::Columns;
pub use context::Context;
pub use list::{Case, CaseResult, List};
pub use model::Report;
pub use plot::{Axis, Mark, Plot, Point, Series, Style, Unit};
pub use recognize::{blame_report, format_of_report};
pub use rerun::{NextCommand, perfctl_command, without_options};
pub use table::{Cell, Chart, Column, Highlights};

pub use crate::store::Format;

/// `width` is the terminal's, when writing to one.
pub fn write(
    report: &Report,
    format: Format,
    out: &mut dyn Write,
    width: Option<u16>,
) -> Result<()> {
    match format {
        Format::Table => terminal::write(report, out, width.map(usize::from)),
        Format::Json => json::write(report, out),
        Format::Csv => csv::write(report, out),
        Format::Md => markdown::write(report, out),
        Format::Junit => junit::write(report, out),
        Format::Html => html::write(report, out),
    }
}
