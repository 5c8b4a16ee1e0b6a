//! Reads the files of older formats as today's, so that the rest of perfctl knows only one format.
//! The stored JSON is changed as it is read, and the files stay as they are.

pub mod first_tuner;
mod format_1;
mod problem_secrets;

use std::io::Read;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::entry::Entry;
use super::{FORMAT_VERSION, Manifest, Record};
use crate::suite::Plan;

/// A plan can be huge, and no format has changed it, so it is not held as JSON.
#[derive(Deserialize)]
struct OldManifest {
    plan: Plan,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

pub(super) fn manifest(format: u32, file: impl Read) -> serde_json::Result<Manifest> {
    if format == FORMAT_VERSION {
        return serde_json::from_reader(file);
    }
    let OldManifest { plan, mut rest } = serde_json::from_reader(file)?;
    rest.insert("plan".to_owned(), json!([]));
    let mut stored = Value::Object(rest);
    format_1::manifest(&mut stored);
    Ok(Manifest { plan, ..serde_json::from_value(stored)? })
}

/// A line of a journal, such as a launch or a decision.
pub(super) fn entry(format: u32, line: &[u8]) -> serde_json::Result<Entry<Record>> {
    if format == FORMAT_VERSION {
        return serde_json::from_slice(line);
    }
    let mut stored = serde_json::from_slice(line)?;
    format_1::entry(&mut stored);
    serde_json::from_value(stored)
}
