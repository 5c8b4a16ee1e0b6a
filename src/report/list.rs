//! Rows with their columns. Each format asks a list for its own view of them, a row at a time.

use std::collections::BTreeSet;

use anyhow::Result;
use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::columns::Columns;
use super::plot::Plot;
use super::table::{Cell, Highlights, Medium, Shown, Table};

/// Items that are made as they are written, so that many take no memory.
pub type Stream<'a, T> = Box<dyn Iterator<Item = T> + 'a>;
pub type JsonRow = Result<Map<String, Value>>;
type ReadDetails<'a> = Box<dyn Fn() -> Stream<'a, JsonRow> + 'a>;
type CaseOf<'a, R> = Box<dyn Fn(&R) -> Case + 'a>;
type PlotsOf<'a, R> = Box<dyn Fn(&[&R]) -> Vec<Plot> + 'a>;

/// People get it as a table if any of its columns is for them.
pub struct List<'a, R> {
    rows: Vec<R>,
    columns: Columns<'a, R>,
    json_key: Option<&'static str>,
    details: Option<ReadDetails<'a>>,
    is_csv: bool,
    case_of: Option<CaseOf<'a, R>>,
    title: Option<String>,
    order: Option<Vec<usize>>,
    highlights: Option<Highlights>,
    plots_of: Option<PlotsOf<'a, R>>,
}

/// A row as a test of JUnit.
#[derive(Debug)]
pub struct Case {
    pub group: String,
    pub name: String,
    pub result: CaseResult,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CaseResult {
    Passed,
    Failed,
    Skipped,
}

pub struct Records<'a> {
    pub headings: Vec<String>,
    pub rows: Stream<'a, Vec<Cell>>,
}

/// A list, whatever the type of its rows.
pub trait AnyList {
    fn json(&self) -> Option<(&'static str, Stream<'_, JsonRow>)>;
    /// Its data columns, if it is the list for CSV.
    fn data_records(&self) -> Option<Records<'_>>;
    /// All the rows of its table, if it has one.
    fn table_records(&self) -> Option<Records<'_>>;
    fn cases(&self) -> Stream<'_, Case>;
    /// As much as the medium can show, if that is anything.
    fn table(&self, medium: Medium) -> Option<Table>;
}

impl<'a, R> List<'a, R> {
    pub fn new(rows: impl IntoIterator<Item = R>, columns: Columns<'a, R>) -> Self {
        Self {
            rows: rows.into_iter().collect(),
            columns,
            json_key: None,
            details: None,
            is_csv: false,
            case_of: None,
            title: None,
            order: None,
            highlights: None,
            plots_of: None,
        }
    }

    /// JSON has its data columns under this key.
    pub fn in_json(self, key: &'static str) -> Self {
        Self { json_key: Some(key), ..self }
    }

    /// More keys for each row of JSON, which are too large to keep and are read again for it.
    pub fn json_details(self, details: impl Fn() -> Stream<'a, JsonRow> + 'a) -> Self {
        Self { details: Some(Box::new(details)), ..self }
    }

    /// CSV has its data columns. Without such a list, CSV has the report's first table.
    pub fn in_csv(self) -> Self {
        Self { is_csv: true, ..self }
    }

    /// JUnit has a case for each row.
    pub fn in_junit(self, case_of: impl Fn(&R) -> Case + 'a) -> Self {
        Self { case_of: Some(Box::new(case_of)), ..self }
    }

    pub fn titled(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// The table has only the rows at these places, in this order.
    pub fn ordered(self, places: Vec<usize>) -> Self {
        Self { order: Some(places), ..self }
    }

    pub fn highlighted(self, highlights: impl Into<Option<Highlights>>) -> Self {
        Self { highlights: highlights.into(), ..self }
    }

    /// The web page has these charts of the rows that its table holds.
    pub fn plotted(self, plots_of: impl Fn(&[&R]) -> Vec<Plot> + 'a) -> Self {
        Self { plots_of: Some(Box::new(plots_of)), ..self }
    }

    fn table_length(&self) -> usize {
        self.order.as_ref().map_or(self.rows.len(), Vec::len)
    }

    fn table_row(&self, place: usize) -> &R {
        &self.rows[self.order.as_ref().map_or(place, |order| order[place])]
    }

    /// The highlights, and as many of the first rows as there is still room for.
    fn places_within(&self, most: usize) -> Vec<usize> {
        let highlighted = self.highlights.iter().flat_map(|highlights| &highlights.rows);
        let mut kept: BTreeSet<usize> = highlighted.copied().take(most).collect();
        for place in 0..self.table_length() {
            if kept.len() == most {
                break;
            }
            kept.insert(place);
        }
        kept.into_iter().collect()
    }

    /// The CSV columns that have no key of their own.
    fn loose_keys(&self, row: &R) -> Map<String, Value> {
        let mut object = Map::new();
        for column in &self.columns.data {
            if column.in_csv && column.key.is_none() {
                column.add_to(&mut object, row);
            }
        }
        object
    }
}

impl<'a, R: 'a> AnyList for List<'a, R> {
    fn json(&self) -> Option<(&'static str, Stream<'_, JsonRow>)> {
        let key = self.json_key?;
        let mut details = self.details.as_ref().map(|start| start());
        let objects = self.rows.iter().map(move |row| {
            let mut object = self.columns.json(row);
            if let Some(more) = details.as_mut().and_then(Iterator::next) {
                object.extend(more?);
            }
            Ok(object)
        });
        Some((key, Box::new(objects)))
    }

    fn data_records(&self) -> Option<Records<'_>> {
        if !self.is_csv {
            return None;
        }
        let mut headings = Vec::new();
        let mut values = Vec::new();
        for column in self.columns.data.iter().filter(|column| column.in_csv) {
            if let Some(key) = column.key {
                headings.push(key.to_owned());
                values.push(&column.value);
            }
        }
        let loose: IndexSet<String> =
            self.rows.iter().flat_map(|row| self.loose_keys(row)).map(|(key, _)| key).collect();
        for key in &loose {
            let is_taken = headings.contains(key);
            headings.push(if is_taken { format!("fields.{key}") } else { key.clone() });
        }
        let rows = self.rows.iter().map(move |row| {
            let mut cells = Vec::from_iter(values.iter().map(|value| Cell::from(&value(row))));
            let own = self.loose_keys(row);
            cells.extend(loose.iter().map(|key| Cell::from(own.get(key))));
            cells
        });
        Some(Records { headings, rows: Box::new(rows) })
    }

    fn table_records(&self) -> Option<Records<'_>> {
        let views = &self.columns.views;
        if views.is_empty() {
            return None;
        }
        let headings = views.iter().map(|(column, _)| column.heading.clone()).collect();
        let rows = (0..self.table_length())
            .map(move |place| views.iter().map(|(_, cell)| cell(self.table_row(place))).collect());
        Some(Records { headings, rows: Box::new(rows) })
    }

    fn cases(&self) -> Stream<'_, Case> {
        match &self.case_of {
            Some(case_of) => Box::new(self.rows.iter().map(case_of)),
            None => Box::new(std::iter::empty()),
        }
    }

    fn table(&self, medium: Medium) -> Option<Table> {
        let mut views = Vec::from_iter(&self.columns.views);
        views.retain(|(column, _)| medium == Medium::Browser || column.shown != Shown::OnClick);
        if views.is_empty() || self.table_length() == 0 {
            return None;
        }
        let places = self.places_within(medium.most_rows());
        let rows = Vec::from_iter(places.iter().map(|place| self.table_row(*place)));
        let mut table = Table {
            title: self.title.clone(),
            columns: views.iter().map(|(column, _)| column.clone()).collect(),
            places,
            length: self.table_length(),
            highlights: self.highlights.clone(),
            ..Table::default()
        };
        for row in &rows {
            table.rows.push(views.iter().map(|(_, cell)| cell(row)).collect());
        }
        if let Some(plots_of) = &self.plots_of
            && medium == Medium::Browser
        {
            table.plots = plots_of(&rows);
        }
        Some(table.without_empty_columns())
    }
}
