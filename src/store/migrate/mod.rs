//! Reads the files of older formats as today's, so that the rest of perfctl knows only one format.
//! The stored JSON is changed as it is read, and the files stay as they are.

pub mod first_tuner;
mod format_1;
mod problem_secrets;

use super::journal::Entry;
use super::{FORMAT_VERSION, Record};

/// A line of a journal, such as a launch or a decision.
pub fn entry(format: u32, line: &[u8]) -> serde_json::Result<Entry<Record>> {
    if format == FORMAT_VERSION {
        return serde_json::from_slice(line);
    }
    let mut stored = serde_json::from_slice(line)?;
    format_1::entry(&mut stored);
    serde_json::from_value(stored)
}
