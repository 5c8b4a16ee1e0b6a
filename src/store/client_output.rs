//! Saved output of hipBLASLt's and rocBLAS's clients, as results.

use std::path::Path;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use super::{Measured, Origin, Results};
use crate::clients::hipblaslt::output::{self, Printed};
use crate::clients::hipblaslt::{amax, api_overhead, bench};
use crate::clients::reading::{PrintedRow, Rules, problem_of_row};
use crate::clients::{Build, Library, Measurement};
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
    for rows in printed.rows.chunk_by(|_, next| next.continues) {
        let problem = problem_of(text, &rows[0])?;
        let outcome = match problem.spec {
            Spec::ApiOverhead(_) => api_overhead::judge(rows),
            Spec::Amax(_) => amax::judge(&rows[0]),
            _ => bench::judge(printed, rows),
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
            .map_or_else(Vec::new, |row| unrecorded(&row.pairs())),
        unfinished: 0,
    })
}

/// Some clients print no types, so the problem of their row is that of the nearest command above it.
fn problem_of(text: &str, row: &PrintedRow) -> Result<Problem> {
    let pairs = row.pairs();
    let own = || Ok(problem_of_row(&pairs, &Rules::for_results())?.problem);
    if !row.needs_its_command() {
        return own();
    }
    // The row's cells are slices of the text.
    let start = row.cells[0].as_ptr().addr() - text.as_ptr().addr();
    let end = text[start..].find('\n').map_or(text.len(), |length| start + length);
    let command = text[..start].rfind("-bench -").unwrap_or(0);
    let first = text[..command].rfind('\n').map_or(0, |at| at + 1);
    let mut above = workload::problems_in(&text[first..end]).into_iter();
    above.find(|problem| row.has_sizes_of(problem)).map_or_else(own, Ok)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::{InputOptions, Loaded};

    const HEADER: &str = "transA,transB,batch_count,m,n,k,a_type,b_type,c_type,d_type,compute_type,hipblaslt-Gflops,us";
    const ROW: &str = "T,N,2,64,32,16,bf16_r,bf16_r,f32_r,f32_r,f32_r,13.1,5";

    /// What a row can say of its problem. A workload adds counts and a cold cache.
    fn telling(problem: &Problem) -> String {
        let mut fields = problem.spec.changed(&|role| role == Role::Problem);
        fields.shift_remove("rotating");
        format!("{} {fields:?}", problem.kind())
    }

    fn as_results(text: &str) -> Vec<String> {
        let Some(Ok(results)) = read(Path::new("saved"), text) else { return Vec::new() };
        let mut problems: Vec<_> = results.rows.iter().map(|row| telling(&row.problem)).collect();
        problems.dedup();
        problems
    }

    fn as_workload(text: &str) -> Vec<String> {
        let options = InputOptions::default();
        let mut no_suite = |_: &Path, _| bail!("it is a suite");
        let loaded =
            workload::load_file(Path::new("saved"), text.as_bytes(), &options, &mut no_suite);
        let Ok(Loaded::Workload(workload)) = loaded else { return Vec::new() };
        let problems = workload.sweeps.iter().flat_map(|sweep| sweep.problems());
        problems.map(|problem| telling(&problem.unwrap())).collect()
    }

    #[test]
    fn results_and_workloads_take_the_same_forms() {
        let other = ROW.replace("64", "48");
        let rocblas = "transA,transB,M,N,K,rocblas-Gflops,us\nN,N,8,4,2, 5, 20\n";
        let headerless = "N,N,0,1,8,4,2,1,8,16,0,2,8,8,32,8,32,f16_r,f16_r,f16_r,f16_r,f32_r,0,0,0,0,0,none,0,f16_r,0,5,6,7,99,gfx942,304";
        let cases = [
            (format!("[0]:{HEADER}\n{ROW}\n"), 1),
            (format!("[0]{HEADER}\n{ROW}\n"), 1),
            (format!("Winner:\n{HEADER}\n{ROW}\n"), 1),
            (format!("[0]:{HEADER}\n{ROW}\nWinner:\n{HEADER}\n{other}\n"), 2),
            (format!("{HEADER}\n{ROW}\n{other}\n"), 2),
            (format!("Git Version: 1\n    {headerless}\n"), 1),
            (format!("[0]:{HEADER}\nT,N,2,64\n"), 0),
            (format!("$ rocblas-bench -f gemm -r d -m 8 -n 4 -k 2\n{rocblas}"), 1),
            (rocblas.to_owned(), 0),
            (rocblas.replace("rocblas", "hipblas"), 0),
        ];
        for (text, count) in cases {
            assert_eq!(as_results(&text).len(), count, "{text}");
            assert_eq!(as_results(&text), as_workload(&text), "{text}");
        }
    }

    #[test]
    fn results_and_workloads_agree_on_every_captured_output() {
        let pattern = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/hipblaslt/*/*.out");
        let mut with_problems = 0;
        for path in glob::glob(pattern).unwrap().flatten() {
            let text = std::fs::read_to_string(&path).unwrap();
            assert_eq!(as_results(&text), as_workload(&text), "{path:?}");
            with_problems += usize::from(!as_results(&text).is_empty());
        }
        assert_eq!(with_problems, 15);
    }
}
