//! JSON. Every document is one object with a `format_version`.

use std::cell::Cell;
use std::io::Write;

use anyhow::Result;
use serde::{Serialize, Serializer};

use crate::store::FORMAT_VERSION;

pub fn write(out: &mut dyn Write, body: impl Serialize) -> Result<()> {
    #[derive(Serialize)]
    struct Versioned<T> {
        format_version: u32,
        #[serde(flatten)]
        body: T,
    }
    serde_json::to_writer_pretty(&mut *out, &Versioned { format_version: FORMAT_VERSION, body })
        .map_err(std::io::Error::from)?;
    Ok(writeln!(out)?)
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
