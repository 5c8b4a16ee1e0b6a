//! One page that needs nothing from the network. The template escapes all text. It holds the first
//! rows as a plain table, and its script draws the charts and every row from the page's data.

mod data;

use std::io::Write;

use anyhow::{Context, Result};
use askama::Template;

use super::context::Fact;
use super::{Cell, Page, Summary, Table};
use crate::outcome::Outcome;

/// The rows of a table that a browser without scripts shows.
const PLAIN_ROWS: usize = 200;
const DATA_START: &str = r#"<script type="application/json" id="data">"#;

#[derive(Template)]
#[template(path = "report.html")]
struct Html<'a> {
    summary: &'a Summary,
    /// The verdict's first word and its style, where the report judges something.
    badge: Option<(&'a str, &'static str)>,
    heading: &'a str,
    subtitle: &'a str,
    facts: Vec<Fact<'a>>,
    tables: Vec<PlainTable<'a>>,
}

struct PlainTable<'a> {
    table: &'a Table,
    columns: Vec<usize>,
    rows: Vec<&'a [Cell]>,
}

pub(super) fn write(page: &Page, out: &mut dyn Write) -> Result<()> {
    let summary = &page.summary;
    let (badge, heading, subtitle) = match page.outcome.zip(summary.verdict.split_once(": ")) {
        Some((outcome, (word, rest))) => {
            (Some((word, tone(outcome))), rest, summary.title.as_str())
        }
        None if summary.verdict.is_empty() => (None, summary.title.as_str(), ""),
        None => (None, summary.verdict.as_str(), summary.title.as_str()),
    };
    let mut tables = Vec::new();
    for table in summary.tables_with_rows() {
        let rows = table.first_rows(PLAIN_ROWS);
        tables.push(PlainTable { table, columns: table.text_columns(&rows), rows });
    }
    let html = Html { summary, badge, heading, subtitle, facts: page.facts(), tables }.render()?;
    // The data can be far larger than the rest, so it does not go through the template.
    let (before, after) = html.split_once(DATA_START).context("the page has no place for data")?;
    write!(out, "{before}{DATA_START}")?;
    data::write(summary, out)?;
    Ok(out.write_all(after.as_bytes())?)
}

fn tone(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Pass => "good",
        Outcome::Undecided => "unsure",
        Outcome::Failed | Outcome::Regressed => "bad",
    }
}
