//! From a gate's journal to its comparisons.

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
        all.unfinished = unfinished.len();
        let sameness = self.sameness.clone().unwrap_or_else(|| Sameness::of(&run.manifest));
        all.gaps.extend(sameness.gaps);
        all.warnings.extend(sameness.warnings);
        self.describe_reach(&strategy, &mut all);
        if let Some(shard) = run.manifest.options.shard {
            // Each shard tests its own whole, and `show` tests them all together.
            all.shards = shard.of + 1;
        }
        Ok(all)
    }

    fn describe_reach(&self, strategy: &GateStrategy, all: &mut Comparisons) {
        let Some((sample, reach)) = strategy.sample.as_ref().zip(self.reach.as_ref()) else {
            return;
        };
        let unchanged = all.count(Verdict::Unchanged);
        let size = sample.members.len();
        if reach.variables {
            all.notes.push("The builds' variables differ, so every problem is timed.".to_owned());
        } else if sample.has_moved {
            all.warnings.push(
                "Some problems that looked unchanged had a different speed or failed, so every problem is timed.".to_owned(),
            );
        } else if unchanged > 0 && all.unfinished > 0 {
            all.gaps.push(
                "The gate stopped early, so it cannot tell whether the problems that it did not time are unchanged.".to_owned(),
            );
        } else if unchanged > 0 {
            all.notes.push(format!(
                "The same code runs on both sides for {}, which were not timed. A random sample of {size} more like them was timed, and its speed did not change.",
                counted(unchanged, "problem")
            ));
        }
        if unchanged > 0 && reach.host_library {
            all.notes.push(
                "The host library differs too, so the problems with the shortest calls were timed as well.".to_owned(),
            );
        }
    }
}
