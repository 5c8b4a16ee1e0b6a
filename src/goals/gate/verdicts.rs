//! From a gate's journal to its comparisons.

use std::collections::HashSet;

use anyhow::Result;
use serde::Deserialize;

use super::sameness::Sameness;
use super::strategy::GateStrategy;
use super::{Gate, shard_note};
use crate::compare::{Comparisons, Whole};
use crate::engine::{self, Strategy};
use crate::stats::Verdict;
use crate::store::{Recorded, Run};
use crate::text::counted;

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
        all.changes = self.changes.clone();
        all.gaps.extend(self.changes.iter().flat_map(|changes| changes.gaps.iter().cloned()));
        all.warnings.extend(self.outside.clone());
        all.unfinished = unfinished.len();
        let sameness = self.sameness.clone().unwrap_or_else(|| Sameness::of(&run.manifest));
        all.gaps.extend(sameness.gaps);
        all.warnings.extend(sameness.warnings);
        let unchanged = all.count(Verdict::Unchanged);
        if unchanged > 0 {
            let problems = counted(unchanged, "problem");
            all.notes.push(format!(
                "Both sides run the same code for {problems}, which were not timed."
            ));
        }
        if let Some(shard) = run.manifest.options.shard {
            // Each shard tests its own whole, and `show` tests them all together.
            all.shards = shard.of + 1;
        }
        Ok(all)
    }
}
