//! The columns of a list, described once. JSON, CSV and the table for people are all made from this.

use std::rc::Rc;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::table::{Cell, Column};

type Getter<'a, R, T> = Rc<dyn Fn(&R) -> T + 'a>;

/// For rows of type `R`, in the order that every format has them.
pub struct Columns<'a, R> {
    pub(super) data: Vec<DataColumn<'a, R>>,
    pub(super) views: Vec<(Column, Getter<'a, R, Cell>)>,
}

/// A value for programs and spreadsheets.
pub(super) struct DataColumn<'a, R> {
    /// Without one, the value is an object, and each of its keys is a column.
    pub key: Option<&'static str>,
    pub value: Getter<'a, R, Value>,
    pub in_json: bool,
    pub in_csv: bool,
}

/// The data column that was just added, to say more about.
pub struct AddedColumn<'c, 'a, R> {
    columns: &'c mut Columns<'a, R>,
    place: usize,
}

impl<R> Default for Columns<'_, R> {
    fn default() -> Self {
        Self { data: Vec::new(), views: Vec::new() }
    }
}

impl<'a, R: 'a> Columns<'a, R> {
    /// Begins with a key for each of the row's own fields.
    pub fn of_fields() -> Self
    where
        R: Serialize,
    {
        let mut columns = Self::default();
        columns.each_key_of(|row| json!(row));
        columns
    }

    /// A key of JSON and a column of CSV.
    pub fn data<T: Into<Value>>(
        &mut self,
        key: &'static str,
        value: impl Fn(&R) -> T + 'a,
    ) -> AddedColumn<'_, 'a, R> {
        self.add(Some(key), Rc::new(move |row| value(row).into()))
    }

    /// The same for each key of an object. Rows can differ in them, and CSV has them last.
    pub fn each_key_of<T: Into<Value>>(
        &mut self,
        object: impl Fn(&R) -> T + 'a,
    ) -> AddedColumn<'_, 'a, R> {
        self.add(None, Rc::new(move |row| object(row).into()))
    }

    /// A key of JSON whose value is a list with columns of its own.
    pub fn nested<S: 'a>(
        &mut self,
        key: &'static str,
        items: impl Fn(&R) -> &[S] + 'a,
        columns: Columns<'a, S>,
    ) {
        self.data(key, move |row| Value::from_iter(items(row).iter().map(|it| columns.json(it))))
            .json_only();
    }

    /// A column that only people get.
    pub fn view<T: Into<Cell>>(&mut self, column: impl Into<Column>, cell: impl Fn(&R) -> T + 'a) {
        self.views.push((column.into(), Rc::new(move |row| cell(row).into())));
    }

    /// The same, of numbers that `write` puts in words.
    pub fn view_number<T: Into<Option<f64>>>(
        &mut self,
        column: impl Into<Column>,
        number: impl Fn(&R) -> T + 'a,
        write: fn(f64) -> String,
    ) {
        self.view(column, move |row| Cell::number(number(row).into(), write));
    }

    /// Without the columns for people, who get these rows from another list.
    pub fn for_programs(self) -> Self {
        Self { views: Vec::new(), ..self }
    }

    fn add(
        &mut self,
        key: Option<&'static str>,
        value: Getter<'a, R, Value>,
    ) -> AddedColumn<'_, 'a, R> {
        self.data.push(DataColumn { key, value, in_json: true, in_csv: true });
        AddedColumn { place: self.data.len() - 1, columns: self }
    }

    pub(super) fn json(&self, row: &R) -> Map<String, Value> {
        let mut object = Map::new();
        for column in self.data.iter().filter(|column| column.in_json) {
            column.add_to(&mut object, row);
        }
        object
    }
}

impl<R> DataColumn<'_, R> {
    pub fn add_to(&self, object: &mut Map<String, Value>, row: &R) {
        match (self.key, (self.value)(row)) {
            (Some(key), value) => drop(object.insert(key.to_owned(), value)),
            (None, Value::Object(members)) => object.extend(members),
            (None, _) => {}
        }
    }
}

impl<'a, R: 'a> AddedColumn<'_, 'a, R> {
    pub fn json_only(self) -> Self {
        self.columns.data[self.place].in_csv = false;
        self
    }

    pub fn csv_only(self) -> Self {
        self.columns.data[self.place].in_json = false;
        self
    }

    /// People get it too, as it is.
    pub fn show(self, column: impl Into<Column>) {
        self.show_number(column, |number| number.to_string());
    }

    pub fn show_number(self, column: impl Into<Column>, write: fn(f64) -> String) {
        let value = Rc::clone(&self.columns.data[self.place].value);
        self.columns.view(column, move |row| match value(row) {
            Value::Number(number) => Cell::number(number.as_f64(), write),
            other => Cell::from(&other),
        });
    }
}
