//! Runs a few GEMMs through both of hipBLASLt's clients, to see whether they agree.

use anyhow::{Result, bail};

use crate::clients::{Build, ClientKind};
use crate::drive::{GoalRun, Launched};
use crate::engine::{Budget, ClientWish, Setup};
use crate::goals::measure::Measure;
use crate::machine::Gpu;
use crate::machine::lock::{self, Attempt};
use crate::problem::{Problem, token};
use crate::report::{Columns, List, units};
use crate::store::{Measured, Results};
use crate::suite::{Job, Plan};

const GEMMS: [&str; 3] = [
    "Matmul(m=2048, n=2048, k=2048, transA='T')",
    "Matmul(m=4096, n=16, k=4096, transA='T', precision='bf16_r', rotating=512)",
    "Matmul(m=1024, n=768, k=1024, batch_count=4, bias_vector=True, activation_type='gelu')",
];
/// Two processes of one client can differ by half of this.
const MOST_DIFFERENCE: f64 = 0.1;

pub struct Agreement {
    bench: Measured,
    builtin: Measured,
}

pub fn measure(build: &Build, gpu: &Gpu) -> Result<Vec<Agreement>> {
    if let Attempt::Held(holder) = lock::try_gpu(gpu, "doctor")? {
        bail!("the GPU is in use by {holder}");
    }
    let bench = rows(build, ClientKind::Bench)?;
    let both = bench.into_iter().zip(rows(build, ClientKind::Builtin)?);
    Ok(both.map(|(bench, builtin)| Agreement { bench, builtin }).collect())
}

fn rows(build: &Build, client: ClientKind) -> Result<Vec<Measured>> {
    let mut plan = Plan::default();
    for text in GEMMS {
        plan.jobs.push(Job {
            by_time: true,
            ..Job::new(Problem::new(token::parse(text)?, Vec::new())?, None)
        });
    }
    let dir = tempfile::tempdir()?;
    let client = ClientWish { given: Some(client), prefers_builtin: false };
    let setup =
        Setup { build: build.clone(), client, rundir: dir.path().to_owned(), ..Setup::default() };
    let run = GoalRun::plan(setup, plan, Measure::new(1))?.create(dir.path())?;
    let launched = Launched::run(&run, &Budget::default())?;
    Ok(Results::of_run(&run.run, launched.recorded())?.rows)
}

impl Agreement {
    /// `None` if they agree.
    pub fn difference(&self) -> Option<String> {
        let (bench, builtin) = (&self.bench, &self.builtin);
        let index = |row: &Measured| row.facts().and_then(|facts| facts.solution_index);
        if bench.status != builtin.status {
            let reason = builtin.reason.as_deref().or(bench.reason.as_deref()).unwrap_or_default();
            return Some(format!(
                "{} against {}: {reason}",
                builtin.status.word(),
                bench.status.word()
            ));
        }
        if index(bench).is_some() && index(bench) != index(builtin) {
            return Some("another solution".to_owned());
        }
        let change = builtin.median_ns()? / bench.median_ns()? - 1.0;
        (change.abs() > MOST_DIFFERENCE).then(|| format!("a time of {}", units::change(change)))
    }
}

pub fn list(rows: Vec<Agreement>) -> List<'static, Agreement> {
    let mut columns = Columns::<Agreement>::default();
    columns.data("problem", |row| row.bench.problem.spec.title()).show("GEMM");
    columns
        .data("bench_ns", |row| row.bench.median_ns())
        .show_number("hipblaslt-bench", units::time);
    columns.data("builtin_ns", |row| row.builtin.median_ns()).show_number("built-in", units::time);
    columns.data("difference", Agreement::difference).show("difference");
    List::new(rows, columns).in_json("agreement")
}
