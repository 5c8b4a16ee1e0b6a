//! JSON. Every report is one object with a `format_version`.

use std::cell::Cell;
use std::io::Write;

use anyhow::Result;
use serde::ser::{Error, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::list::JsonRow;
use super::model::Report;

/// Of the JSON output alone. New keys do not change it.
const FORMAT_VERSION: u32 = 1;

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let mut serializer = serde_json::Serializer::pretty(&mut *out);
    write_object(report, &mut serializer).map_err(std::io::Error::from)?;
    Ok(writeln!(out)?)
}

fn write_object<S: Serializer>(report: &Report, serializer: S) -> Result<S::Ok, S::Error> {
    let mut object = serializer.serialize_map(None)?;
    for (key, value) in head(report) {
        object.serialize_entry(&key, &value)?;
    }
    for (key, rows) in report.lists.iter().filter_map(|list| list.json()) {
        object.serialize_entry(key, &Streamed::new(rows.map(RowOrError)))?;
    }
    object.end()
}

/// The keys before the lists. The conclusion and the context win over a value of the same name.
fn head(report: &Report) -> Map<String, Value> {
    let mut keys = vec![("format_version", json!(FORMAT_VERSION))];
    if let Some(conclusion) = &report.conclusion {
        keys.push(("outcome", json!(conclusion.outcome)));
        keys.push(("complete", json!(conclusion.complete)));
        keys.push(("summary", json!(conclusion.verdict_line())));
        keys.push(("warnings", json!(conclusion.warnings)));
    }
    if !report.context.is_empty() {
        keys.push(("context", json!(report.context)));
        keys.push(("left_out", json!(report.context.left_out)));
    }
    let mut head: Map<_, _> = keys.into_iter().map(|(key, it)| (key.to_owned(), it)).collect();
    for (key, value) in report.values.as_object().into_iter().flatten() {
        head.entry(key).or_insert_with(|| value.clone());
    }
    head
}

/// A row that could not be read fails the whole report.
struct RowOrError(JsonRow);

impl Serialize for RowOrError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Ok(row) => row.serialize(serializer),
            Err(error) => Err(S::Error::custom(format!("{error:#}"))),
        }
    }
}

/// A list that is built an item at a time while it is written, so that a long one takes no memory.
pub struct Streamed<I>(Cell<Option<I>>);

impl<I> Streamed<I> {
    pub fn new(items: I) -> Self {
        Self(Cell::new(Some(items)))
    }
}

impl<I: Iterator<Item: Serialize>> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.take().into_iter().flatten())
    }
}
