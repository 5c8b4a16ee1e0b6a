//! What every report says of the problem that a row is about.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::names;
use crate::clients::About;
use crate::problem::{Problem, Spec};
use crate::store::{Measured, Origin};

/// The keys that say what a row is about.
pub fn identity(row: &Measured) -> Value {
    let problem = &row.problem;
    json!({"id": problem.id, "key": problem.key, "kind": problem.kind(), "fields": problem.spec.fields(), "args": problem.args, "part": row.part, "library": library_of(row).map(|library| library.name)})
}

/// The speed as a share of what AMD publishes for this very product.
pub fn share_of_peak(problem: &Problem, gflops: f64, origin: &Origin) -> Option<f64> {
    let gpu = origin.gpu.as_ref().filter(|_| crate::clients::of(&problem.spec).needs_gpu())?;
    let peak = crate::machine::peak::published(gpu, problem.work()?.precision)?;
    Some(gflops * 1e9 / peak)
}

/// The library that ran a `matmul`.
fn library_of(row: &Measured) -> Option<&'static About> {
    matches!(row.problem.spec, Spec::Matmul(_)).then(|| row.family.about())
}

/// Among the GEMMs of several libraries, each name says which.
pub fn names_of<'a>(rows: impl Iterator<Item = &'a Measured>) -> Vec<String> {
    let rows: Vec<_> = rows.collect();
    let mut names = names::of(rows.iter().map(|row| (&row.problem, row.part.as_deref())));
    let titles: HashSet<_> = rows.iter().filter_map(|row| Some(library_of(row)?.title)).collect();
    for (name, row) in names.iter_mut().zip(rows) {
        if let Some(library) = library_of(row).filter(|_| titles.len() > 1) {
            *name += &format!(" on {}", library.title);
        }
    }
    names
}
