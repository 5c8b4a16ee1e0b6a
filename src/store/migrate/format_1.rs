//! From format 1 to format 2.
//!
//! Two releases wrote format 1, and both call themselves 0.1.0. The second added keys, stages,
//! decisions and conclusions, and could resume the first's runs. So each step here looks at what
//! is stored, and not at who stored it.

use serde_json::{Value, json};

pub fn entry(entry: &mut Value) {
    // The first release's tuner timed the default, and named its winner, in stages of their own.
    if let Some(stage) = entry.pointer_mut("/launch/stage")
        && (*stage == "default" || *stage == "name")
    {
        *stage = json!("time");
    }
}
