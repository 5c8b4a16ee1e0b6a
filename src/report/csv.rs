//! CSV in which text stays text, also in a spreadsheet.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;

use super::list::Records;
use super::model::Report;
use super::table::Cell;

/// A column about the whole report. These come last.
struct RunColumn {
    heading: String,
    in_first_row: Cell,
    in_other_rows: Cell,
}

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let Records { headings, rows } = records(report);
    let run_columns = run_columns(report);
    let mut rows = rows.peekable();
    // What the run came to needs a row to stand in.
    let needs_row = rows.peek().is_none() && !run_columns.is_empty();
    let blank_row = needs_row.then(|| vec![Cell::Empty; headings.len()]);

    let mut header = heading_row(&headings);
    header.extend(run_columns.iter().map(|column| column.heading.as_str().into()));
    let rows = rows.chain(blank_row).enumerate().map(|(place, mut row)| {
        for column in &run_columns {
            row.push(if place == 0 { &column.in_first_row } else { &column.in_other_rows }.clone());
        }
        row
    });
    write_rows([header].into_iter().chain(rows), out)
}

pub fn heading_row(headings: impl IntoIterator<Item: AsRef<str>>) -> Vec<Cell> {
    headings.into_iter().map(|heading| heading.as_ref().into()).collect()
}

fn records<'a>(report: &'a Report) -> Records<'a> {
    let own = report.lists.iter().find_map(|list| list.data_records());
    own.or_else(|| report.lists.iter().find_map(|list| list.table_records()))
        .unwrap_or_else(|| Records { headings: Vec::new(), rows: Box::new(std::iter::empty()) })
}

fn run_columns(report: &Report) -> Vec<RunColumn> {
    let mut columns = Vec::new();
    let mut add = |name: &str, first: &str, others: &str| {
        columns.push(RunColumn {
            heading: format!("run_{name}"),
            in_first_row: first.into(),
            in_other_rows: others.into(),
        });
    };
    for fact in report.context.facts() {
        add(fact.key, &fact.value, "");
    }
    if let Some(conclusion) = &report.conclusion {
        add("outcome", conclusion.outcome.word(), conclusion.outcome.word());
        let words = [&[conclusion.verdict_line() + "."], &conclusion.warnings[..]].concat();
        add("summary", &words.join(" "), "");
    }
    columns
}

pub fn write_rows(rows: impl IntoIterator<Item = Vec<Cell>>, out: &mut dyn Write) -> Result<()> {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(out);
    for row in rows {
        let cells = row.iter().map(|cell| match cell {
            Cell::Number(value, _) => value.to_string(),
            text => inert(text.shown()).into_owned(),
        });
        // The library's error hides its cause, and a closed pipe must be told from a full disk.
        writer.write_record(cells).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => std::io::Error::other(format!("{other:?}")),
        })?;
    }
    Ok(writer.flush()?)
}

/// A spreadsheet would run text that starts like a formula.
fn inert(text: &str) -> Cow<'_, str> {
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}
