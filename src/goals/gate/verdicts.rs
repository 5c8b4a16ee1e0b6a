//! From a gate's journal to its comparisons.

use std::collections::HashSet;

use anyhow::Result;
use serde::Deserialize;

use super::sameness::Sameness;
use super::strategy::GateStrategy;
use super::{Gate, shard_note, shards};
use crate::compare::{Comparisons, Whole};
use crate::engine::{self, Strategy};
use crate::stats::Verdict;
use crate::store::{Recorded, Run};

impl Gate {
    /// The comparisons under the gate's own policy, as of the day that it began.
    pub fn judged(&self, run: &Run, recorded: &Recorded) -> Result<Comparisons> {
        let mut comparisons = self.comparisons(run, recorded)?;
        comparisons.notes.extend(shard_note(&run.manifest));
        comparisons.judge(&self.policy, run.manifest.started.date_naive());
        if recorded.is_concluded()
            && let Some(stored) = recorded.concluded.as_ref()
        {
            comparisons.whole = Whole::deserialize(&stored.findings)?;
        }
        if comparisons.count(Verdict::Slower) > 0 || comparisons.whole.slowdown().is_some() {
            name_baseline(&mut comparisons, run, recorded);
        }
        Ok(comparisons)
    }

    /// The verdict on each problem. The caller has them judged together.
    pub fn comparisons(&self, run: &Run, recorded: &Recorded) -> Result<Comparisons> {
        let mut strategy = GateStrategy::new(self, run);

        strategy.review(recorded)?;
        let unfinished = engine::unfinished(run, recorded, &mut strategy)?;
        let is_unchanged =
            |job| unfinished.binary_search(&job).is_err() && !self.has_nothing_to_compare();
        let mut all = strategy.builds.verdicts(recorded, is_unchanged)?;
        let waiting: HashSet<_> = strategy.waiting.iter().map(|job| run.problem(*job)).collect();
        all.rows.retain(|row| !waiting.contains(&row.subject.problem));
        for row in all.rows.iter_mut().filter(|row| row.verdict == Verdict::Unchanged) {
            // Nobody asked about its answer.
            row.is_unchecked &= !self.is_control(&row.subject.problem);
        }
        all.changes = self.changes.clone();
        all.gaps.extend(self.changes.iter().flat_map(|changes| changes.gaps.iter().cloned()));
        all.warnings.extend(self.outside.clone());
        all.unfinished = unfinished.len();
        let sameness = self.sameness.clone().unwrap_or_else(|| Sameness::of(&run.manifest));
        all.gaps.extend(sameness.gaps);
        all.warnings.extend(sameness.warnings);
        all.baseline_id = match &recorded.concluded {
            Some(stored) if recorded.is_concluded() => {
                Option::deserialize(&stored.findings["baseline_id"])?
            }
            _ => None,
        };
        if self.policy.names_a_baseline() || run.manifest.options.shard.is_some() {
            name_baseline(&mut all, run, recorded);
        }
        if let Some(shard) = run.manifest.options.shard {
            // Each shard tests its own whole, and `show` tests them all together.
            all.shards = shard.of + 1;
        }
        Ok(all)
    }
}

/// It can mean reading gigabytes, so it is done only where a rule may need it, and the run then keeps it.
fn name_baseline(all: &mut Comparisons, run: &Run, recorded: &Recorded) {
    if !recorded.is_concluded() && all.baseline_id.is_none() {
        all.baseline_id = shards::baseline_id(&run.manifest);
    }
}
