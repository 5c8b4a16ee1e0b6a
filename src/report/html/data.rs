//! The tables and charts as JSON for the page's script. It is terse, since rows can be very many.

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;
use serde_json::{Value, json};

use crate::report::{Axis, Cell, Chart, Plot, Shown, Style, Summary, Table};

#[derive(Serialize)]
struct Data<'a> {
    tables: Vec<TableData<'a>>,
    plots: Vec<PlotData<'a>>,
    /// The points' labels. A history repeats each for every problem.
    labels: IndexSet<&'a str>,
}

#[derive(Serialize)]
struct TableData<'a> {
    columns: Vec<ColumnData<'a>>,
    label: Option<usize>,
    rows: Vec<Vec<CellData<'a>>>,
}

#[derive(Serialize)]
struct ColumnData<'a> {
    heading: &'a str,
    shown: Shown,
    help: &'a str,
    is_category: bool,
    is_numeric: bool,
}

/// Times are `f32`, which has more digits than a picture needs, and half the text.
#[derive(Serialize)]
#[serde(untagged)]
enum CellData<'a> {
    Empty,
    Text(&'a str),
    Number(f32, &'a str),
    Interval { interval: [f32; 4] },
    Launches { base: Vec<f32>, new: Vec<f32> },
    Trend { trend: Vec<f32> },
    Plot { plot: Box<PlotData<'a>> },
}

#[derive(Serialize)]
struct PlotData<'a> {
    title: &'a str,
    caption: &'a str,
    x: &'a Axis,
    y: &'a Axis,
    band: Option<f64>,
    series: Vec<SeriesData<'a>>,
    marks: Vec<Value>,
}

#[derive(Serialize)]
struct SeriesData<'a> {
    name: &'a str,
    style: Style,
    /// x, y, the place of the label in `labels`, and the row.
    points: Vec<(f64, f32, usize, Option<usize>)>,
}

/// Safe inside a `<script>` element, which only a `<` could end.
pub fn of(summary: &Summary) -> Result<String> {
    let mut labels = IndexSet::new();
    let tables = summary.tables_with_rows().map(|table| table_data(table, &mut labels)).collect();
    let plots = summary.plots.iter().map(|plot| plot_data(plot, &mut labels)).collect();
    Ok(serde_json::to_string(&Data { tables, plots, labels })?.replace('<', "\\u003c"))
}

fn table_data<'a>(table: &'a Table, labels: &mut IndexSet<&'a str>) -> TableData<'a> {
    let mut columns = Vec::new();
    for (index, column) in table.columns.iter().enumerate() {
        columns.push(ColumnData {
            heading: &column.heading,
            shown: column.shown,
            help: column.help,
            is_category: column.is_category,
            is_numeric: table.is_numeric(index),
        });
    }
    let mut rows = Vec::new();
    for row in &table.rows {
        rows.push(row.iter().map(|cell| cell_data(cell, labels)).collect());
    }
    TableData { columns, label: table.label_column(), rows }
}

fn cell_data<'a>(cell: &'a Cell, labels: &mut IndexSet<&'a str>) -> CellData<'a> {
    let short = |values: &[f64]| Vec::from_iter(values.iter().map(|value| *value as f32));
    match cell {
        Cell::Empty => CellData::Empty,
        Cell::Text(text) => CellData::Text(text),
        Cell::Number(value, shown) => CellData::Number(*value as f32, shown),
        Cell::Chart(chart, _) => match &**chart {
            Chart::Interval { low, change, high, tolerance } => CellData::Interval {
                interval: [low, change, high, tolerance].map(|value| value.min(1e9) as f32),
            },
            Chart::Launches { base, new } => {
                CellData::Launches { base: short(base), new: short(new) }
            }
            Chart::Trend(times) => CellData::Trend { trend: short(times) },
            Chart::Plot(plot) => CellData::Plot { plot: Box::new(plot_data(plot, labels)) },
        },
    }
}

fn plot_data<'a>(plot: &'a Plot, labels: &mut IndexSet<&'a str>) -> PlotData<'a> {
    let mut series = Vec::new();
    for own in &plot.series {
        let mut points = Vec::new();
        for point in &own.points {
            points.push((point.x, point.y as f32, labels.insert_full(&point.label).0, point.row));
        }
        series.push(SeriesData { name: &own.name, style: own.style, points });
    }
    let mut marks = Vec::new();
    for mark in &plot.marks {
        let command = mark.command.as_ref();
        let command = command.map(|next| json!({"purpose": next.purpose, "line": next.line}));
        marks.push(json!({"x": mark.x, "label": mark.label, "command": command}));
    }
    let Plot { title, caption, x, y, band, .. } = plot;
    PlotData { title, caption, x, y, band: *band, series, marks }
}
