//! The distinct problems to run, in order. Listing, a dry run and a real run all use this.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Filter;
use crate::problem::{LayerCall, MAX_PROBLEMS, Problem, Sweep};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub problem: Problem,
    /// How often an application calls it, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
    /// The user did not write its iteration counts, so perfctl fits them to a time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_time: bool,
    /// The layers of a model that call it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<LayerCall>,
}

impl Job {
    /// With its counts as they are written.
    pub fn new(problem: Problem, calls: Option<u64>) -> Self {
        Self { problem, calls, by_time: false, layers: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Plan {
    pub jobs: Vec<Job>,
}

impl Plan {
    /// Equal problems merge, and their calls add up.
    pub fn expand(sweeps: &[Sweep], filter: &Filter) -> Result<Self> {
        let mut total: u128 = 0;
        for sweep in sweeps {
            total = total.saturating_add(sweep.size());
            ensure!(
                total <= MAX_PROBLEMS,
                "{}: this makes {total} problems, past the limit of {MAX_PROBLEMS}; narrow the sweep, or let `perfctl tune search` explore it",
                sweep.origin
            );
        }
        let mut jobs: IndexMap<Problem, Job> = IndexMap::new();
        for sweep in sweeps {
            for problem in sweep.problems() {
                let problem = problem?;
                let by_time = sweep.by_time && !arguments_set_counts(&problem);
                let job = jobs
                    .entry(problem.clone())
                    .or_insert(Job { by_time, ..Job::new(problem, None) });
                job.layers.extend(sweep.layer.clone());
                job.by_time &= by_time;
                if let Some(more) = sweep.calls {
                    job.calls = Some(job.calls.unwrap_or(0).saturating_add(more));
                }
            }
        }
        let jobs = jobs.into_values().collect();
        Ok(Self { jobs: filter.apply(jobs, |job: &Job| &job.problem)? })
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> + Clone {
        self.jobs.iter().map(|job| &job.problem)
    }
}

fn arguments_set_counts(problem: &Problem) -> bool {
    problem.spec.without_counts(&problem.args).len() < problem.args.len()
}
