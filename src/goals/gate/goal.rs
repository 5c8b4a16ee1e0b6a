//! A gate as a goal: what it settles before its first launch, and what it reports.

use super::sameness::Sameness;
use super::strategy::GateStrategy;
use super::{Gate, forecast};
use crate::drive::Goal;
use crate::engine::{Allowance, Strategy};
use crate::goals::{changes, coverage};
use crate::outcome::Conclusion;
use crate::problem::Spec;
use crate::report::{self, Report};
use crate::store::{Manifest, Recorded, Run};
use anyhow::Result;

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
        if self.changes.is_none() && manifest.is_of_suite_or_run() {
            self.outside = changes::difference_outside(manifest);
        }
        self.probes = self.changed_only || forecast::is_worth_probing(manifest, budget);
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
        recorded: &Recorded,
        conclusion: &mut Conclusion,
    ) -> Result<()> {
        let day = run.manifest.started.date_naive();
        coverage::judge_unread(&run.manifest.options.left_out, &self.policy, day, conclusion);
        coverage::judge_all(run, recorded, conclusion)
    }

    fn report<'a>(&'a self, run: &'a Run, recorded: &'a Recorded) -> Result<Report<'a>> {
        let comparisons = self.judged(run, recorded)?;
        let command = run.manifest.is_of_suite_or_run().then_some(&run.manifest.command[..]);
        Ok(report::comparisons::report(comparisons, command))
    }
}
