//! CSV in which text stays text, also in a spreadsheet.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;

use super::{Cell, Table};

pub fn write(table: &Table, out: &mut dyn Write) -> Result<()> {
    let mut bytes = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    bytes.write_record(table.columns.iter().map(|name| inert(name).into_owned()))?;
    for row in &table.rows {
        bytes.write_record(row.iter().map(|cell| match cell {
            Cell::Number(value, _) => value.to_string(),
            text => inert(text.shown()).into_owned(),
        }))?;
    }
    Ok(out.write_all(&bytes.into_inner()?)?)
}

/// A spreadsheet would run text that starts like a formula.
fn inert(text: &str) -> Cow<'_, str> {
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}
