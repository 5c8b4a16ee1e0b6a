//! JSON. Every document is one object with a `format_version`.

use std::cell::Cell;
use std::io::Write;

use anyhow::Result;
use serde::{Serialize, Serializer};

use super::Context;
use crate::outcome::{Conclusion, Outcome};

/// Of the JSON output alone. New keys do not change it.
const FORMAT_VERSION: u32 = 1;
use crate::workload::LeftOut;

pub struct Writer<'a> {
    out: &'a mut dyn Write,
    conclusion: Option<&'a Conclusion>,
    context: Option<&'a Context>,
}

#[derive(Serialize)]
struct Whole<'a, T> {
    format_version: u32,
    #[serde(flatten)]
    judged: Option<Judged<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<&'a Context>,
    #[serde(skip_serializing_if = "Option::is_none")]
    left_out: Option<&'a [LeftOut]>,
    #[serde(flatten)]
    body: T,
}

#[derive(Serialize)]
struct Judged<'a> {
    outcome: Outcome,
    complete: bool,
    summary: String,
    warnings: &'a [String],
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut dyn Write, conclusion: Option<&'a Conclusion>) -> Self {
        Self { out, conclusion, context: None }
    }

    pub(super) fn with_context(self, context: &'a Context) -> Self {
        Self { context: (!context.facts().is_empty()).then_some(context), ..self }
    }

    pub fn has_conclusion(&self) -> bool {
        self.conclusion.is_some()
    }

    pub fn write(self, body: impl Serialize) -> Result<()> {
        let judged = self.conclusion.map(|conclusion| Judged {
            outcome: conclusion.outcome,
            complete: conclusion.complete,
            summary: conclusion.verdict_line(),
            warnings: &conclusion.warnings,
        });
        let left_out = self.context.map(|context| &context.left_out[..]);
        let whole =
            Whole { format_version: FORMAT_VERSION, judged, context: self.context, left_out, body };
        serde_json::to_writer_pretty(&mut *self.out, &whole).map_err(std::io::Error::from)?;
        Ok(writeln!(self.out)?)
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
