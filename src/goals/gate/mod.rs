//! Launches two builds in turn, and judges the new one against the baseline.

mod explain;
mod forecast;
mod reach;
mod sameness;
mod sample;
mod shards;
mod strategy;
mod surroundings;
#[cfg(test)]
mod tests;
mod verdicts;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Goal;
use crate::compare::Policy;
use crate::engine::{Budget, Strategy};
use crate::report::Document;
use crate::report::comparisons::ComparisonReport;
use crate::stats::Rule;
use crate::store::{History, Manifest, Run};
use reach::Reach;
use sameness::Sameness;
pub use shards::{shard_gaps, shard_note};
use strategy::Interleave;

#[derive(Serialize, Deserialize)]
pub struct Gate {
    pub rule: Rule,
    /// An inconclusive problem fails the gate too.
    pub strict: bool,
    #[serde(default)]
    pub policy: Policy,
    /// Time only what the change can reach, and a sample of the rest.
    #[serde(default)]
    pub changed_only: bool,
    /// How the builds' files differ. With it, the gate begins by probing each problem.
    #[serde(default)]
    reach: Option<Reach>,
    /// Absent until the gate is prepared.
    sameness: Option<Sameness>,
    /// Look for a slower problem's old solution in the new build. Version 0.1.0 did not.
    #[serde(default)]
    explains: bool,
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
        }
    }

    /// For a build of a few new kernels, in which there is no old solution to look for.
    pub fn without_explanations(rule: Rule) -> Self {
        Self { explains: false, sameness: Some(Sameness::default()), ..Self::new(rule, false) }
    }

    fn has_nothing_to_compare(&self) -> bool {
        self.sameness.as_ref().is_some_and(|sameness| sameness.is_total)
    }

    /// The rule for each of a problem's parts.
    fn rule_for(&self, manifest: &Manifest, parts: usize) -> Rule {
        self.rule.shared_by(manifest.problems_judged() * parts.max(1))
    }
}

impl Goal for Gate {
    fn prepare(&mut self, manifest: &Manifest, budget: Budget) -> Result<()> {
        // A rule may be about a problem of another shard.
        if manifest.options.shard.is_none() {
            self.policy.check(manifest.plan.problems())?;
        }
        self.sameness = Some(Sameness::of(manifest));
        if self.changed_only || forecast::is_worth_probing(manifest, budget) {
            self.reach = Some(Reach::of(manifest));
        }
        Ok(())
    }

    fn forecast(&self, run: &Run, budget: Budget) -> Vec<String> {
        let mut lines = self.sameness.as_ref().map_or_else(Vec::new, |found| found.gaps.clone());
        lines.extend(forecast::of_budget(self, &run.manifest, budget));
        lines
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Interleave::new(self, run)))
    }

    fn document<'a>(
        &'a self,
        run: &'a Run,
        history: &'a History,
    ) -> Result<Box<dyn Document + 'a>> {
        let comparisons = self.judged(run, history)?;
        let command = run.manifest.is_of_suite_or_run().then(|| run.manifest.command.clone());
        Ok(Box::new(ComparisonReport { comparisons, command }))
    }
}
