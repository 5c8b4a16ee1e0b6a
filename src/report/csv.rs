//! CSV in which text stays text, also in a spreadsheet.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use indexmap::IndexSet;

use super::{Cell, Context, Table};
use crate::outcome::Conclusion;
use crate::problem::{Problem, label};

/// A table whose rows are built as they are written, so that a long one takes no memory.
pub struct Records<'a> {
    columns: Vec<String>,
    rows: Box<dyn Iterator<Item = Vec<Cell>> + 'a>,
}

impl<'a> Records<'a> {
    pub fn new(columns: &[&str], rows: impl Iterator<Item = Vec<Cell>> + 'a) -> Self {
        Self {
            columns: columns.iter().map(|name| (*name).to_owned()).collect(),
            rows: Box::new(rows),
        }
    }

    /// Adds a column for each field that any row's problem has, so that a spreadsheet can sort and
    /// pivot on them.
    pub fn with_fields(self, problems: impl Iterator<Item = &'a Problem> + Clone + 'a) -> Self {
        let fields = |problem: &Problem| label::flat_fields(problem.spec.fields());
        let added: IndexSet<String> =
            problems.clone().flat_map(fields).map(|(name, _)| name).collect();
        let heading = |name: &String| {
            if self.columns.contains(name) { format!("fields.{name}") } else { name.clone() }
        };
        let columns = self.columns.iter().cloned().chain(added.iter().map(heading)).collect();
        let rows = self.rows.zip(problems.map(fields)).map(move |(mut cells, fields)| {
            cells.extend(added.iter().map(|name| Cell::from(fields.get(name))));
            cells
        });
        Self { columns, rows: Box::new(rows) }
    }

    /// Adds a column for each fact, which the first row fills.
    pub(super) fn with_context(mut self, context: &Context) -> Self {
        for fact in context.facts() {
            self =
                self.with_column(&format!("run_{}", fact.key), (*fact.value).into(), Cell::Empty);
        }
        self
    }

    /// Adds two last columns. The first row says in words what the whole came to.
    pub(super) fn with_conclusion(self, conclusion: Option<&Conclusion>) -> Self {
        let Some(conclusion) = conclusion else { return self };
        let outcome = Cell::from(conclusion.outcome.word());
        let words = [&[conclusion.verdict_line() + "."], &conclusion.warnings[..]].concat();
        self.with_column("run_outcome", outcome.clone(), outcome).with_column(
            "run_summary",
            words.join(" ").into(),
            Cell::Empty,
        )
    }

    /// Makes a first row if there is none.
    fn with_column(mut self, heading: &str, in_first: Cell, in_rest: Cell) -> Self {
        let mut first = self.rows.next().unwrap_or_else(|| vec![Cell::Empty; self.columns.len()]);
        first.push(in_first);
        let rest = self.rows.map(move |mut cells| {
            cells.push(in_rest.clone());
            cells
        });
        self.columns.push(heading.to_owned());
        Self { columns: self.columns, rows: Box::new(std::iter::once(first).chain(rest)) }
    }
}

impl From<Table> for Records<'_> {
    fn from(table: Table) -> Self {
        let columns = table.columns.into_iter().map(|column| column.heading).collect();
        Self { columns, rows: Box::new(table.rows.into_iter()) }
    }
}

pub fn write(records: Records, out: &mut dyn Write) -> Result<()> {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(out);
    let header = records.columns.into_iter().map(Cell::from).collect();
    for row in std::iter::once(header).chain(records.rows) {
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
