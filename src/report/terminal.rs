//! Plain text, for a terminal or a log.

use std::io::Write;

use anyhow::Result;
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, presets};

use super::{Summary, Table};

/// Nobody reads more rows than this in a terminal.
const MAX_ROWS: usize = 5000;

pub fn write(summary: &Summary, out: &mut dyn Write, width: Option<u16>) -> Result<()> {
    if !summary.title.is_empty() {
        writeln!(out, "{}\n", printable(&summary.title))?;
    }
    for table in summary.tables.iter().filter(|table| !table.rows.is_empty()) {
        write_table(table, out, width)?;
    }
    let lines = summary.warnings.iter().chain([&summary.verdict]).chain(&summary.notes);
    for line in lines.filter(|line| !line.is_empty()) {
        writeln!(out, "{}", printable(line))?;
    }
    Ok(())
}

fn write_table(table: &Table, out: &mut dyn Write, width: Option<u16>) -> Result<()> {
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING).set_header(table.columns.iter().map(|name| printable(name)));
    if let Some(width) = width {
        grid.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
    }
    grid.add_rows(
        table.rows.iter().take(MAX_ROWS).map(|row| row.iter().map(|cell| printable(cell.shown()))),
    );
    for (index, column) in grid.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if table.is_numeric(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        // Only prose is wrapped.
        if table.is_numeric(index) || table.rows.iter().all(|row| !row[index].shown().contains(' '))
        {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    if let Some(title) = &table.title {
        writeln!(out, "{}", printable(title))?;
    }
    writeln!(out, "{}", grid.trim_fmt())?;
    if table.rows.len() > MAX_ROWS {
        writeln!(
            out,
            "… and {} more rows; --format csv has them all",
            table.rows.len() - MAX_ROWS
        )?;
    }
    Ok(writeln!(out)?)
}

/// A client's message must not move the cursor or recolour the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
