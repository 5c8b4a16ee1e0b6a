//! A report's columns, described once. JSON, CSV and the table for people are all made from this.

use serde_json::{Map, Value};

use super::{Cell, Column, Records, Shown, Table};

type Getter<'a, R, T> = Box<dyn Fn(&R) -> T + 'a>;

/// For rows of type `R`, in the order that every format has them.
pub struct Columns<'a, R> {
    entries: Vec<Entry<'a, R>>,
}

pub struct Entry<'a, R> {
    data: Option<Data<'a, R>>,
    view: Option<(Column, View<'a, R>)>,
}

/// A value for programs and spreadsheets.
struct Data<'a, R> {
    key: &'static str,
    value: Getter<'a, R, Value>,
    in_json: bool,
    in_csv: bool,
}

/// What people see.
enum View<'a, R> {
    /// The entry's data, with a number written by this.
    Data(fn(f64) -> String),
    Own(Getter<'a, R, Cell>),
}

/// How much of a table to build.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Every row, with what a click shows.
    Whole,
    /// As much as a terminal or a comment can show.
    Text,
}

impl<R> Default for Columns<'_, R> {
    fn default() -> Self {
        Self { entries: Vec::new() }
    }
}

impl<'a, R: 'a> Columns<'a, R> {
    /// A key of JSON and a column of CSV.
    pub fn data<T: Into<Value>>(
        &mut self,
        key: &'static str,
        value: impl Fn(&R) -> T + 'a,
    ) -> &mut Entry<'a, R> {
        let value = Box::new(move |row: &R| value(row).into());
        let data = Data { key, value, in_json: true, in_csv: true };
        self.entries.push(Entry { data: Some(data), view: None });
        let last = self.entries.len() - 1;
        &mut self.entries[last]
    }

    /// A column that only people get.
    pub fn view<T: Into<Cell>>(&mut self, column: Column, cell: impl Fn(&R) -> T + 'a) {
        let mut entry = Entry { data: None, view: None };
        entry.show_as(column, cell);
        self.entries.push(entry);
    }

    fn all_data(&self) -> impl Iterator<Item = &Data<'a, R>> {
        self.entries.iter().filter_map(|entry| entry.data.as_ref())
    }

    pub fn json(&self, row: &R) -> Map<String, Value> {
        let keys = self.all_data().filter(|data| data.in_json);
        keys.map(|data| (data.key.to_owned(), (data.value)(row))).collect()
    }

    pub fn records<B: std::borrow::Borrow<R>>(
        self,
        rows: impl Iterator<Item = B> + 'a,
    ) -> Records<'a> {
        let keys = Vec::from_iter(self.all_data().filter(|data| data.in_csv).map(|data| data.key));
        let cells = move |row: B| {
            let columns = self.all_data().filter(|data| data.in_csv);
            columns.map(|data| Cell::from(&(data.value)(row.borrow()))).collect()
        };
        Records::new(&keys, rows.map(cells))
    }

    /// Without the columns that are empty in every row.
    pub fn table<'r>(&self, rows: impl ExactSizeIterator<Item = &'r R>, extent: Extent) -> Table
    where
        R: 'r,
    {
        let (mut table, mut entries) = (Table::default(), Vec::new());
        for entry in &self.entries {
            if let Some((column, view)) = &entry.view
                && (extent == Extent::Whole || column.shown != Shown::OnClick)
            {
                table.columns.push(column.clone());
                entries.push((view, entry.data.as_ref()));
            }
        }
        let most = if extent == Extent::Whole { usize::MAX } else { super::terminal::MAX_ROWS };
        table.unbuilt = rows.len().saturating_sub(most);
        for row in rows.take(most) {
            table.rows.push(entries.iter().map(|(view, data)| view.cell(*data, row)).collect());
        }
        table.without_empty_columns()
    }
}

impl<'a, R> Entry<'a, R> {
    pub fn json_only(&mut self) -> &mut Self {
        self.data.iter_mut().for_each(|data| data.in_csv = false);
        self
    }

    pub fn csv_only(&mut self) -> &mut Self {
        self.data.iter_mut().for_each(|data| data.in_json = false);
        self
    }

    /// People get it too, as it is.
    pub fn show(&mut self, column: Column) {
        self.show_number(column, |number| number.to_string());
    }

    pub fn show_number(&mut self, column: Column, write: fn(f64) -> String) {
        self.view = Some((column, View::Data(write)));
    }

    /// People get this in its place.
    pub fn show_as<T: Into<Cell>>(&mut self, column: Column, cell: impl Fn(&R) -> T + 'a) {
        self.view = Some((column, View::Own(Box::new(move |row| cell(row).into()))));
    }
}

impl<R> View<'_, R> {
    fn cell(&self, data: Option<&Data<R>>, row: &R) -> Cell {
        match self {
            Self::Own(cell) => cell(row),
            Self::Data(write) => match data.map(|data| (data.value)(row)).unwrap_or_default() {
                Value::Number(number) => Cell::number(number.as_f64(), write),
                other => Cell::from(&other),
            },
        }
    }
}
