//! What every report says of the problem that a row is about.

use serde_json::{Value, json};

use super::names;
use crate::store::{Measured, Origin};

/// The keys that say what a row is about.
pub fn identity(row: &Measured) -> Value {
    let problem = &row.problem;
    json!({"id": problem.id, "key": problem.key, "kind": problem.kind(), "fields": problem.spec.fields(), "args": problem.args, "part": row.part})
}

/// The speed as a share of what AMD publishes for this very product.
pub fn share_of_peak(row: &Measured, origin: &Origin) -> Option<f64> {
    let on_gpu = row.is_measured() && crate::client::of(&row.problem.spec).needs_gpu();
    let gpu = origin.gpu.as_ref().filter(|_| on_gpu)?;
    let peak = crate::machine::peak::published(gpu, row.problem.work()?.precision)?;
    Some(row.gflops()? * 1e9 / peak)
}

pub fn names_of<'a>(rows: impl Iterator<Item = &'a Measured>) -> Vec<String> {
    names::of(rows.map(|row| (&row.problem, row.part.as_deref())))
}
