//! Plain text, for a terminal or a log.

use std::io::Write;

use anyhow::Result;
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, presets};

use super::{Plot, Summary, Table, units};

/// Nobody reads more rows than this in a terminal.
pub(super) const MAX_ROWS: usize = 5000;

pub fn write(summary: &Summary, out: &mut dyn Write, width: Option<u16>) -> Result<()> {
    if !summary.title.is_empty() {
        writeln!(out, "{}\n", printable(&summary.title))?;
    }
    for finding in &summary.findings {
        writeln!(out, "{}", printable(finding))?;
    }
    if !summary.findings.is_empty() {
        writeln!(out)?;
    }
    for table in summary.tables.iter().filter(|table| !table.rows.is_empty()) {
        write_table(table, out, width)?;
    }
    for own in &summary.plots {
        writeln!(out, "{}", plot(own))?;
    }
    let lines = summary.warnings.iter().chain([&summary.verdict]).chain(&summary.notes);
    for line in lines.filter(|line| !line.is_empty()) {
        writeln!(out, "{}", printable(line))?;
    }
    Ok(())
}

fn write_table(table: &Table, out: &mut dyn Write, width: Option<u16>) -> Result<()> {
    let mut grid = comfy_table::Table::new();
    let shown = table.columns_with_text();
    grid.load_style(presets::NOTHING)
        .set_header(shown.iter().map(|index| printable(&table.columns[*index])));
    if let Some(width) = width {
        grid.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
    }
    grid.add_rows(
        table
            .rows
            .iter()
            .take(MAX_ROWS)
            .map(|row| shown.iter().map(|index| printable(row[*index].shown()))),
    );
    for (index, column) in shown.iter().copied().zip(grid.column_iter_mut()) {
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
    let more = table.rows.len().saturating_sub(MAX_ROWS) + table.unbuilt;
    if more > 0 {
        writeln!(out, "… and {more} more rows; --format csv has them all")?;
    }
    Ok(writeln!(out)?)
}

/// A client's message must not move the cursor or recolour the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn plot(plot: &Plot) -> String {
    const ROWS: usize = 9;
    const COLUMNS: usize = 49;
    const MARKS: [char; 6] = ['*', 'o', '+', 'x', '#', '.'];
    let (xs, ys) = plot.scales();
    let mut grid = [[' '; COLUMNS]; ROWS];
    let marked = plot.series.iter().zip(MARKS.iter().cycle());
    for (series, mark) in marked.clone().collect::<Vec<_>>().into_iter().rev() {
        for (x, y) in &series.points {
            let place = |share: f64, count: usize| (share * (count - 1) as f64).round() as usize;
            grid[ROWS - 1 - place(ys.share(*y), ROWS)][place(xs.share(*x), COLUMNS)] = *mark;
        }
    }
    let mut lines = vec![format!("{}: {}", plot.title, plot.y_label)];
    for (index, row) in grid.iter().enumerate() {
        let label = [(0, ys.high), (ROWS - 1, ys.low)].into_iter().find(|(at, _)| *at == index);
        lines.push(format!(
            "{:>7} |{}",
            label.map(|(_, y)| units::figure(y)).unwrap_or_default(),
            String::from_iter(row).trim_end()
        ));
    }
    lines.push(format!("{:>8} {:<8}{:^33}{:>8}", "", xs.low, plot.x_label, xs.high));
    lines.extend(marked.map(|(series, mark)| format!("{mark:>10} {}", series.name)));
    lines.iter().map(|line| printable(line) + "\n").collect()
}
