//! The tables and charts as JSON for the page's script. It is terse, since rows can be very many.

use std::cell::RefCell;
use std::io::{self, Write};

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;

use crate::report::json::Streamed;
use crate::report::page::Page;
use crate::report::plot::{Plot, Style};
use crate::report::table::{Cell, Chart, Column, Table};

/// The points' labels. A history repeats each for every problem.
type Labels<'a> = RefCell<IndexSet<&'a str>>;

#[derive(Serialize)]
struct PageData<'a, 'l, T> {
    tables: T,
    plots: Vec<PlotData<'a>>,
    /// Last, because writing the rows adds to them.
    labels: &'l Labels<'a>,
}

#[derive(Serialize)]
struct TableData<'a, R> {
    columns: Vec<ColumnData<'a>>,
    label: Option<usize>,
    rows: R,
}

#[derive(Serialize)]
struct ColumnData<'a> {
    #[serde(flatten)]
    column: &'a Column,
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
    #[serde(flatten)]
    plot: &'a Plot,
    series: Vec<SeriesData<'a>>,
}

#[derive(Serialize)]
struct SeriesData<'a> {
    name: &'a str,
    style: Style,
    /// x, y, the place of the label in `labels`, and the row.
    points: Vec<(f64, f32, usize, Option<usize>)>,
}

/// Writes a row at a time.
pub fn write(page: &Page, out: &mut dyn Write) -> Result<()> {
    let labels = &Labels::default();
    let tables = Vec::from_iter(page.tables.iter().map(|table| table_data(table, labels)));
    let plots = page.plots.iter().map(|plot| plot_data(plot, labels)).collect();
    let mut serializer = serde_json::Serializer::with_formatter(out, InScript);
    Ok(PageData { tables, plots, labels }.serialize(&mut serializer).map_err(io::Error::from)?)
}

/// JSON that is safe inside a `<script>` element, which only a `<` could end.
struct InScript;

impl serde_json::ser::Formatter for InScript {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(text.replace('<', "\\u003c").as_bytes())
    }
}

fn table_data<'a>(table: &'a Table, labels: &Labels<'a>) -> TableData<'a, impl Serialize> {
    let mut columns = Vec::new();
    for (index, column) in table.columns.iter().enumerate() {
        columns.push(ColumnData { column, is_numeric: table.is_numeric(index) });
    }
    let cells = |row: &'a Vec<Cell>| Vec::from_iter(row.iter().map(|cell| cell_data(cell, labels)));
    let rows = Streamed::new(table.rows.iter().map(cells));
    TableData { columns, label: table.label_column(), rows }
}

fn cell_data<'a>(cell: &'a Cell, labels: &Labels<'a>) -> CellData<'a> {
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

fn plot_data<'a>(plot: &'a Plot, labels: &Labels<'a>) -> PlotData<'a> {
    let mut series = Vec::new();
    for own in &plot.series {
        let mut points = Vec::new();
        for point in &own.points {
            points.push((
                point.x,
                point.y as f32,
                labels.borrow_mut().insert_full(&point.label).0,
                point.row,
            ));
        }
        series.push(SeriesData { name: &own.name, style: own.style, points });
    }
    PlotData { plot, series }
}
