//! The distinct problems to run, in order. Listing, a dry run and a real run all use this.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Filter, Sweep};
use crate::problem::Problem;

pub const MAX_PROBLEMS: u128 = 1_000_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub problem: Problem,
    /// How often an application calls it, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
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
        let mut calls: IndexMap<Problem, Option<u64>> = IndexMap::new();
        for sweep in sweeps {
            for problem in sweep.problems() {
                let sum = calls.entry(problem?).or_default();
                *sum = sweep.calls.map(|more| sum.unwrap_or(0).saturating_add(more)).or(*sum);
            }
        }
        let jobs = calls.into_iter().map(|(problem, calls)| Job { problem, calls }).collect();
        Ok(Self { jobs: filter.apply(jobs, |job: &Job| &job.problem)? })
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> + Clone {
        self.jobs.iter().map(|job| &job.problem)
    }
}
