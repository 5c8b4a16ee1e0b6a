//! One page that needs nothing from the network. The template escapes all text. It holds the first
//! rows as a plain table, and its script draws the charts and the other rows from the page's data.

mod data;

use std::io::Write;

use anyhow::{Context, Result};
use askama::Template;

use super::model::Report;
use super::page::Page;
use super::table::{Cell, Medium, Table};
use crate::outcome::Outcome;

/// The rows of a table that a browser without scripts shows.
const PLAIN_ROWS: usize = 200;
const DATA_START: &str = r#"<script type="application/json" id="data">"#;

#[derive(Template)]
#[template(path = "report.html")]
struct Html<'a> {
    page: &'a Page<'a>,
    /// The verdict's first word and its style, where the report judges something.
    badge: Option<(&'a str, &'static str)>,
    heading: &'a str,
    subtitle: &'a str,
    tables: Vec<PlainTable<'a>>,
}

struct PlainTable<'a> {
    table: &'a Table,
    columns: Vec<usize>,
    rows: Vec<&'a [Cell]>,
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let page = &Page::of(report, Medium::Browser);
    let title = report.title.as_str();
    let (badge, heading, subtitle) = match (&report.conclusion, page.verdict.split_once(": ")) {
        (Some(conclusion), Some((word, rest))) => {
            (Some((word, tone(conclusion.outcome))), rest, title)
        }
        _ if page.verdict.is_empty() => (None, title, ""),
        _ => (None, page.verdict.as_str(), title),
    };
    let mut tables = Vec::new();
    for table in &page.tables {
        let mut rows = table.built_rows();
        rows.truncate(PLAIN_ROWS);
        tables.push(PlainTable { table, columns: table.text_columns(&rows), rows });
    }
    let html = Html { page, badge, heading, subtitle, tables }.render()?;
    // The data can be far larger than the rest, so it does not go through the template.
    let (before, after) = html.split_once(DATA_START).context("the page has no place for data")?;
    write!(out, "{before}{DATA_START}")?;
    data::write(page, out)?;
    Ok(out.write_all(after.as_bytes())?)
}

fn tone(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Pass => "good",
        Outcome::Undecided => "unsure",
        Outcome::Failed | Outcome::Regressed => "bad",
    }
}
