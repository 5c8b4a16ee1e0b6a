//! `--shard I/N`: one part of a plan, chosen the same way on every machine.

use std::collections::HashSet;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use super::{counts, estimate};
use crate::digest::Digest;
use crate::problem::{Arch, label};
use crate::stats;
use crate::store::Shard;
use crate::suite::{Job, Plan};

/// What a launch takes beside its kernel.
const OVERHEAD_SECONDS: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
pub struct ShardNumber {
    pub number: usize,
    pub of: usize,
}

impl FromStr for ShardNumber {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (number, of) = text.split_once('/')?;
            Some(Self { number: number.trim().parse().ok()?, of: of.trim().parse().ok()? })
        };
        let part = parse().context("expected I/N, such as 2/4")?;
        ensure!((1..=part.of).contains(&part.number), "shards are numbered from 1 to {}", part.of);
        Ok(part)
    }
}

impl ShardNumber {
    /// Leaves only this part's jobs in the plan. Those with the ids in `own` are this part's already.
    pub fn cut(self, plan: &mut Plan, own: &HashSet<Digest>) -> Result<Shard> {
        let kept = Vec::from_iter(plan.jobs.extract_if(.., |job| own.contains(&job.problem.id)));
        let problems = plan.jobs.len();
        ensure!(
            self.of <= problems || problems == 0,
            "{} cannot fill {} shards; use fewer",
            crate::text::counted(problems, "problem"),
            self.of
        );
        // In the order of their names, since two machines may list one folder differently.
        let mut order = Vec::from_iter(0..problems);
        order.sort_by_key(|job| (plan.jobs[*job].problem.id, plan.jobs[*job].problem.key));
        let keys: String =
            order.iter().map(|job| plan.jobs[*job].problem.key.to_string()).collect();
        let weighted = order.iter().map(|job| (seconds(&plan.jobs[*job]), *job)).collect();
        let mut share =
            stats::balanced(weighted, self.of).into_iter().nth(self.number - 1).unwrap_or_default();
        share.sort_unstable();
        label::remember(plan.problems());
        let problems = problems + kept.len() * self.of;
        plan.jobs = share.into_iter().map(|job| plan.jobs[job].clone()).chain(kept).collect();
        Ok(Shard { number: self.number, of: self.of, problems, plan: Digest::of(keys) })
    }
}

/// A launch's time on one fixed GPU, so that nothing of this machine changes the split.
fn seconds(job: &Job) -> f64 {
    let (mut spec, _) = job.problem.as_run();
    let call = estimate::call_seconds(&spec, Some(&Arch::assumed()));
    if job.by_time {
        spec.limit_calls((counts::USUAL_SECONDS / call) as u64);
    }
    OVERHEAD_SECONDS + spec.calls_per_launch() as f64 * call
}
