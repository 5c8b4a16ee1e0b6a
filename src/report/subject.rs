//! What every report says of the problem that a row is about.

use serde_json::{Value, json};

use super::names;
use crate::problem::Problem;
use crate::store::{Measured, Origin};

/// The keys that say what a row is about.
pub fn identity(row: &Measured) -> Value {
    let problem = &row.problem;
    json!({"id": problem.id, "key": problem.key, "kind": problem.kind(), "fields": problem.spec.fields(), "args": problem.args, "part": row.part})
}

/// The speed as a share of what AMD publishes for this very product.
pub fn share_of_peak(problem: &Problem, gflops: f64, origin: &Origin) -> Option<f64> {
    let gpu = origin.gpu.as_ref().filter(|_| crate::clients::of(&problem.spec).needs_gpu())?;
    let peak = crate::machine::peak::published(gpu, problem.work()?.precision)?;
    Some(gflops * 1e9 / peak)
}

pub fn names_of<'a>(rows: impl Iterator<Item = &'a Measured>) -> Vec<String> {
    names::of(rows.map(|row| (&row.problem, row.part.as_deref())))
}
