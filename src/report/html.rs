//! One page that needs nothing from the network. The template escapes all text.

use std::io::Write;

use anyhow::Result;
use askama::Template;

use super::{Cell, Summary, svg};

/// The rows of a table that are shown at first.
const PAGE_ROWS: usize = 200;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    summary: &'a Summary,
    page_rows: usize,
}

impl Page<'_> {
    /// The style for a verdict or a status.
    fn tone(&self, text: &str) -> &'static str {
        match text.split(':').next().unwrap_or_default() {
            "FAIL" | "slower" | "failed" | "missing" | "wrong" | "timeout" | "no_solution" => "bad",
            "PASS" | "faster" => "good",
            "UNDECIDED" | "inconclusive" => "unsure",
            _ => "",
        }
    }
}

pub fn write(summary: &Summary, out: &mut dyn Write) -> Result<()> {
    Ok(Page { summary, page_rows: PAGE_ROWS }.write_into(out)?)
}
