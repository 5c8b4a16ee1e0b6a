//! Sorts a workload's GEMMs by the entry of the library's file that would apply to them.

use anyhow::Result;
use indexmap::IndexMap;

use crate::problem::matmul::{AlgoMethod, Matmul};
use crate::problem::{Problem, Spec};
use crate::suite::{Job, Plan};

/// GEMMs that one entry of the library's file would apply to.
pub type Group = Vec<Job>;

/// The plan's GEMMs at the library's default, by the entry that would apply to them, with the most
/// work first.
pub fn groups(plan: Plan, key: impl Fn(&Matmul) -> String) -> Result<Vec<Group>> {
    let mut by_key: IndexMap<String, IndexMap<_, Job>> = IndexMap::new();
    for job in plan.jobs {
        let (Spec::Matmul(matmul), args) = job.problem.as_run() else { continue };
        let default = Matmul {
            algo_method: AlgoMethod::Heuristic,
            solution_index: None,
            requested_solution: 1,
            verify: false,
            ..*matmul
        };
        let group = by_key.entry(key(&default)).or_default();
        let problem = Problem::new(default, args)?;
        let merged = group.entry(problem.key).or_insert(Job::new(problem, Some(0)));
        merged.calls = Some(merged.calls.unwrap_or(0).saturating_add(job.calls.unwrap_or(1)));
        merged.layers.extend(job.layers);
    }
    let mut groups = Vec::new();
    for group in by_key.into_values() {
        groups.push(Group::from_iter(group.into_values()));
    }
    groups.sort_by_cached_key(|group| std::cmp::Reverse(flops(group) as u128));
    Ok(groups)
}

fn flops(group: &Group) -> f64 {
    let mut flops = 0.0;
    for job in group {
        flops += job.calls.unwrap_or(1) as f64 * job.problem.work().map_or(0.0, |work| work.flops);
    }
    flops
}
