//! Saved output of hipBLASLt's and rocBLAS's clients, as results.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use indexmap::IndexSet;

use super::merging::{Launch, common, merged};
use super::session::{Circumstances, Session};
use super::{Origin, Results};
use crate::clients::hipblaslt::output::{self, Printed};
use crate::clients::hipblaslt::{amax, api_overhead, bench};
use crate::clients::reading::{FoundProblem, PrintedRow, Rules, problem_of_row};
use crate::clients::{Measurement, Version};
use crate::problem::{Problem, Role, Spec};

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
    let session = Session::read(text);
    let mut origin = Origin { path: path.to_owned(), ..Origin::default() };
    let mut assumptions = Assumptions::default();
    let mut launches = Vec::new();
    for rows in printed.rows.chunk_by(|_, next| next.continues) {
        let circumstances = session.at(rows[0].cells[0]);
        let command = command_of(&rows[0], circumstances);
        let problem = problem_of(&rows[0], command, &mut assumptions)?;
        let mut measurement = match problem.spec {
            Spec::ApiOverhead(_) => api_overhead::judge(rows),
            Spec::Amax(_) => amax::judge(&rows[0]),
            _ => bench::judge(printed, rows),
        };
        correct_facts(&mut measurement, circumstances, printed);
        launches.push(Launch {
            problem,
            measurement,
            circumstances,
            is_apart: matches!(command, Command::Unclear),
        });
    }
    assumptions.state_in(&mut origin);
    if let Some(Some(device)) = common(&launches, |it| it.device) {
        let (name, target) = device.rsplit_once(' ').unwrap_or(("", device));
        origin.arch = target.parse().ok();
        origin.device_name = Some(name.to_owned()).filter(|name| !name.is_empty());
    }
    let variables = common(&launches, |it| Some(&*it.variables)).flatten();
    origin.build = variables.filter(|words| !words.is_empty()).map(|words| format!("with {words}"));
    let matmul_row = printed.rows.iter().find(|row| row.get("transA").is_some());
    Ok(Results {
        origin,
        rows: merged(&launches),
        unrecorded: matmul_row.map_or_else(Vec::new, |row| unrecorded(&row.pairs())),
        unfinished: 0,
    })
}

/// The judges take the file for one process, with one GPU and one version.
fn correct_facts(measurement: &mut Measurement, circumstances: &Circumstances, printed: &Printed) {
    let number = circumstances.version.and_then(|line| line.rsplit(' ').next()?.parse().ok());
    let git = circumstances.commit.map(str::to_owned);
    for part in &mut measurement.parts {
        let facts = Arc::make_mut(&mut part.facts);
        if facts.device_name.is_some() {
            facts.device_name = circumstances.device.map(str::to_owned);
        }
        if facts.version.is_some() && printed.version.number.is_some() {
            facts.version = number.map(|_| Box::new(Version { number, git: git.clone() }));
        }
    }
}

/// What the command above a row says of it.
#[derive(Clone, Copy)]
enum Command<'a> {
    None,
    Known(&'a Problem),
    /// It is a loop or has variables, so the row is one of several GEMMs of its size.
    Unclear,
}

fn command_of<'a>(row: &PrintedRow, circumstances: &'a Circumstances) -> Command<'a> {
    let Some(problems) = &circumstances.problems else { return Command::Unclear };
    let mut matching = problems.iter().filter(|problem| row.has_sizes_of(problem));
    match (matching.next(), matching.next()) {
        (None, _) => Command::None,
        (Some(problem), None) => Command::Known(problem),
        _ => Command::Unclear,
    }
}

/// The row says what ran, and its command adds the settings that have no column.
fn problem_of(
    row: &PrintedRow,
    command: Command,
    assumptions: &mut Assumptions,
) -> Result<Problem> {
    let pairs = row.pairs();
    let typed = match command {
        Command::Known(typed) if row.needs_its_command() => return Ok(typed.clone()),
        Command::Known(typed) if typed.kind() == "matmul" => typed,
        _ => return Ok(assumptions.of(problem_of_row(&pairs, &Rules::for_results())?)),
    };
    let mut spec = problem_of_row(&pairs, &Rules::for_results())?.problem.spec.clone();
    for name in unrecorded(&pairs) {
        if let Some(value) =
            typed.spec.get(name).filter(|value| Some(value) != spec.get(name).as_ref())
        {
            spec.set(name, &value)?;
        }
    }
    Problem::new(spec, typed.args.clone())
}

/// What had to be assumed to read a file's rows.
#[derive(Default)]
pub struct Assumptions {
    notes: IndexSet<String>,
    guesses: IndexSet<&'static str>,
}

impl Assumptions {
    pub fn of(&mut self, found: FoundProblem) -> Problem {
        self.notes.extend(found.assumed);
        self.guesses.extend(found.guesses);
        found.problem
    }

    pub fn state_in(self, origin: &mut Origin) {
        let path = origin.path.display();
        self.notes.iter().for_each(|note| tracing::warn!("{path}: {note}"));
        if !self.guesses.is_empty() {
            origin
                .assumed
                .push(format!("{} for {path}", Vec::from_iter(self.guesses).join(" and ")));
        }
    }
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
    use crate::workload::{self, InputOptions, Loaded};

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
