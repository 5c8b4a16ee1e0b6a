//! Saved output of hipBLASLt's clients, as results.

use std::path::Path;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use super::{Measured, Origin, Results};
use crate::clients::hipblaslt::output::{self, Printed, Row};
use crate::clients::hipblaslt::{amax, api_overhead, bench};
use crate::clients::{Build, Library, Measurement};
use crate::problem::group::Group;
use crate::problem::{Problem, Role, Spec};
use crate::workload;

/// `None` if the text is not from one of these clients.
pub fn read(path: &Path, text: &str) -> Option<Result<Results>> {
    let printed = output::parse(text);
    let recognised =
        !printed.rows.is_empty() || printed.version.number.is_some() || printed.unsolved > 0;
    recognised.then(|| results(path, text, &printed).with_context(|| path.display().to_string()))
}

fn results(path: &Path, text: &str, printed: &Printed) -> Result<Results> {
    match (printed.rows.first(), printed.unsolved) {
        (None, 0) => bail!("the client printed no result row"),
        (None, _) => bail!("the library found no solution, so there is no result row"),
        (_, 0) => {}
        (_, count) => tracing::warn!(
            "{}: no solution was found for {}",
            path.display(),
            crate::text::counted(count, "problem")
        ),
    }
    let mut launches: IndexMap<Problem, Vec<Measurement>> = IndexMap::new();
    for rows in printed.rows.chunk_by(are_one_launch) {
        let (kind, outcome) = match (rows[0].get("api_name"), rows[0].get("dtype")) {
            (Some(_), _) => ("api-overhead", api_overhead::judge(rows)),
            (_, Some(_)) => ("amax", amax::judge(&rows[0])),
            _ => ("matmul", bench::judge(printed, rows)),
        };
        let problem = match rows[0].get("rocblas-Gflops") {
            Some(_) => problem_above(text, &rows[0])?,
            None => problem_in(kind, &rows[0].columns)?,
        };
        launches.entry(problem).or_default().push(outcome);
    }
    let (name, target) = printed
        .device
        .map(|device| device.rsplit_once(' ').unwrap_or(("", device)))
        .unwrap_or_default();
    let as_logged = Build { library: Some(Library::Logged), ..Build::default() };
    let rows_of = |(problem, outcomes): (&Problem, &Vec<Measurement>)| {
        let family = as_logged.client(&problem.spec).program().family;
        let rows = Measured::of_launches(problem, outcomes).into_iter();
        rows.map(|row| Measured { family, ..row }).collect::<Vec<_>>()
    };
    Ok(Results {
        origin: Origin {
            path: path.to_owned(),
            arch: target.parse().ok(),
            device_name: Some(name.to_owned()).filter(|name| !name.is_empty()),
            ..Origin::default()
        },
        rows: launches.iter().flat_map(rows_of).collect(),
        unrecorded: printed
            .rows
            .iter()
            .find(|row| row.get("transA").is_some())
            .map_or_else(Vec::new, |row| unrecorded(&row.columns)),
        unfinished: 0,
    })
}

/// rocblas-bench prints no types, so a row's problem is that of the nearest command above it.
fn problem_above(text: &str, row: &Row) -> Result<Problem> {
    // The row's cells are slices of the text.
    let start = row.columns[0].1.as_ptr().addr() - text.as_ptr().addr();
    let end = text[start..].find('\n').map_or(text.len(), |length| start + length);
    let command = text[..start].rfind("blas-bench -").unwrap_or(0);
    let first = text[..command].rfind('\n').map_or(0, |at| at + 1);
    let is_of_row = |problem: &Problem| {
        let size = |name| problem.spec.get(name).and_then(|size| size.as_f64());
        ["m", "n", "k"].into_iter().all(|name| size(name) == row.number(name))
    };
    workload::problems_in(&text[first..end]).into_iter().find(is_of_row).context(
        "rocblas-bench prints no types; keep each command above its output, or run it with --log_datatype",
    )
}

/// Candidates count up from `[0]`, a winner follows them, and API calls share one header.
fn are_one_launch(row: &Row, next: &Row) -> bool {
    let counts_on = row.position.zip(next.position).is_some_and(|(this, next)| next > this);
    !row.is_winner && (next.is_winner || counts_on)
        || row.get("api_name").is_some() && next.get("api_name").is_some()
}

/// The problem that a row of named columns describes.
pub fn problem_in(kind: &str, columns: &[(&str, &str)]) -> Result<Problem> {
    let mut spec = Spec::of_kind(kind)?;
    let column =
        |wanted: &str| columns.iter().find(|(name, _)| *name == wanted).map(|(_, value)| *value);
    // Up to ROCm 6.2 only the output's type is printed.
    if let Some(only_type) = column("d_type").filter(|_| column("a_type").is_none()) {
        spec.set("precision", &only_type.into())?;
    }
    let mut columns = columns.to_vec();
    if column("grouped_gemm").is_some_and(|count| !["0", ""].contains(&count)) {
        spec.set("group", &Group::take_from(&mut columns)?.to_string().into())?;
    }
    for (name, value) in &columns {
        // `--adaptive` prints a column `batch`, which counts calls and not matrices.
        if spec.get(name).is_none()
            || *name == "batch"
            || name.ends_with("solution_index")
            || ["", "non-supported type"].contains(value)
        {
            continue;
        }
        spec.set(name, &(*value).into())?;
    }
    Problem::new(spec, Vec::new())
}

/// The `matmul` fields that change what is measured but have no column.
pub fn unrecorded(columns: &[(&str, &str)]) -> Vec<&'static str> {
    let spec = Spec::from(crate::problem::matmul::Matmul::default());
    let has_column = |field: &str| {
        columns.iter().any(|(name, value)| {
            !value.is_empty() && name.trim_end_matches("_buffer").eq_ignore_ascii_case(field)
        })
    };
    let measured =
        spec.declared().iter().filter(|field| !matches!(field.role, Role::Effort | Role::Place));
    measured
        .map(|field| field.name)
        .filter(|name| !has_column(name) && *name != "group" || *name == "solution_index")
        .collect()
}
