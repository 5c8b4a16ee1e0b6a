//! Launches two builds in turn, and judges the new one against the baseline.

mod explain;
mod forecast;
mod reach;
mod sameness;
mod sample;
mod shards;
mod strategy;

#[cfg(test)]
mod tests;
mod verdicts;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::coverage;
use crate::compare::Policy;
use crate::drive::Goal;
use crate::engine::{Allowance, Strategy};
use crate::outcome::Conclusion;
use crate::problem::Spec;
use crate::report::{self, Report};
use crate::stats::Rule;
use crate::store::{History, Manifest, Run};
use reach::Reach;
use sameness::Sameness;
pub use shards::{shard_gaps, shard_note};
use strategy::GateStrategy;

#[derive(Serialize, Deserialize)]
pub struct Gate {
    pub rule: Rule,
    /// An inconclusive problem fails the gate too.
    pub strict: bool,
    pub policy: Policy,
    /// Time only what the change can reach, and a sample of the rest.
    pub changed_only: bool,
    /// How the builds' files differ. With it, the gate begins by probing each problem.
    reach: Option<Reach>,
    /// Absent until the gate is prepared.
    sameness: Option<Sameness>,
    /// Look for a slower problem's old solution in the new build.
    explains: bool,
    /// It has other problems beside `api-overhead`, which then gets a wider rule.
    #[serde(default)]
    loosens_api_overhead: bool,
}

impl Gate {
    pub fn new(rule: Rule, strict: bool) -> Self {
        let policy = Policy::default();
        Self {
            rule,
            strict,
            policy,
            changed_only: false,
            reach: None,
            sameness: None,
            explains: true,
            loosens_api_overhead: false,
        }
    }

    fn has_nothing_to_compare(&self) -> bool {
        self.sameness.as_ref().is_some_and(|sameness| sameness.is_total)
    }
}

impl Goal for Gate {
    fn name() -> &'static str {
        "gate"
    }

    fn prepare(&mut self, manifest: &Manifest, budget: Allowance) -> Result<()> {
        // A rule may be about a problem of another shard.
        if manifest.options.shard.is_none() {
            self.policy.check(manifest.plan.problems())?;
        }
        self.sameness = Some(Sameness::of(manifest));
        self.loosens_api_overhead = manifest.options.shard.is_some()
            || manifest
                .plan
                .problems()
                .any(|problem| !matches!(problem.spec, Spec::ApiOverhead(_)));
        if self.changed_only || forecast::is_worth_probing(manifest, budget) {
            self.reach = Some(Reach::of(manifest));
        }
        Ok(())
    }

    fn forecast(&self, run: &Run, budget: Allowance) -> Vec<String> {
        let mut lines = self.sameness.as_ref().map_or_else(Vec::new, |found| found.gaps.clone());
        lines.extend(forecast::of_budget(self, &run.manifest, budget));
        lines
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(GateStrategy::new(self, run)))
    }

    fn judge_coverage(
        &self,
        run: &Run,
        history: &History,
        conclusion: &mut Conclusion,
    ) -> Result<()> {
        let day = run.manifest.started.date_naive();
        coverage::judge_unread(&run.manifest.options.left_out, &self.policy, day, conclusion);
        coverage::judge_all(run, history, conclusion)
    }

    fn report<'a>(&'a self, run: &'a Run, history: &'a History) -> Result<Report<'a>> {
        let comparisons = self.judged(run, history)?;
        let command = run.manifest.is_of_suite_or_run().then_some(&run.manifest.command[..]);
        Ok(report::comparisons::report(comparisons, command))
    }
}
