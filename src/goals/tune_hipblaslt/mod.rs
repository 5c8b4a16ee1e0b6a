//! Picks hipBLASLt's best solution for each GEMM of a workload.

mod goal;
pub mod override_file;
pub mod report;
mod screen;
mod selection;

use indexmap::IndexMap;

pub use goal::TuneHipblaslt;
pub use selection::{Decision, Selection};

use crate::engine::{Next, Strategy};
use crate::problem::Spec;
use crate::problem::matmul::{AlgoMethod, Matmul};
use crate::stats::Rule;
use crate::store::{Record, Run};
use crate::suite::{Job, Plan};

/// GEMMs that one line of an override file would apply to, and that so must share a solution.
pub type Group = Vec<Job>;

/// The plan's GEMMs at the library's default, grouped, with the most work first.
pub fn groups(plan: Plan, form: override_file::Form) -> anyhow::Result<Vec<Group>> {
    let mut groups: IndexMap<String, IndexMap<_, Job>> = IndexMap::new();
    for job in plan.jobs {
        let (Spec::Matmul(matmul), args) = job.problem.as_run() else { continue };
        let default = Matmul {
            algo_method: AlgoMethod::Heuristic,
            solution_index: None,
            requested_solution: 1,
            verify: false,
            ..*matmul
        };
        let group = groups.entry(form.key(&default)).or_default();
        let problem = crate::problem::Problem::new(default, args)?;
        let merged = group.entry(problem.key).or_insert(Job::new(problem, Some(0)));
        merged.calls = Some(merged.calls.unwrap_or(0).saturating_add(job.calls.unwrap_or(1)));
    }
    let mut groups: Vec<Group> =
        groups.into_values().map(|group| group.into_values().collect()).collect();
    let work = |group: &Group| {
        group
            .iter()
            .map(|job| calls(job) * job.problem.work().map_or(0.0, |work| work.flops))
            .sum::<f64>()
    };
    groups.sort_by(|a, b| work(b).total_cmp(&work(a)));
    Ok(groups)
}

fn calls(job: &Job) -> f64 {
    job.calls.unwrap_or(1) as f64
}

pub struct Tuner<'a> {
    pub run: &'a Run,
    /// One for each job of the run.
    pub groups: &'a [Group],
    pub rule: Rule,
}

impl Strategy for Tuner<'_> {
    fn next(&mut self, job: usize, records: &[Record]) -> Next {
        match self.select(job, records).1 {
            Ok(_) => Next::Finished,
            Err(step) => (*step).into(),
        }
    }

    fn usual_launches(&self) -> usize {
        20
    }
}
