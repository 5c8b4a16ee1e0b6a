//! `--changed-only` also times a random sample of what the change seems not to reach. If the sample
//! moves, the change reaches further than its files show, and everything is timed.

use std::collections::HashSet;

use anyhow::Result;

use super::reach::Reach;
use crate::compare::{BuildComparison, Comparisons};
use crate::engine::Replay;
use crate::outcome::Outcome;
use crate::stats::Verdict;
use crate::store::{Manifest, Recorded};

const FEWEST: usize = 3;
const MOST: usize = 30;
/// Between those limits, it is one problem in this many.
const ONE_IN: usize = 10;

pub struct Sample {
    /// All the jobs, in the order in which they join it.
    order: Vec<usize>,
    pub members: HashSet<usize>,
    pub has_moved: bool,
}

impl Sample {
    pub fn new(manifest: &Manifest) -> Self {
        let mut order = Vec::from_iter(0..manifest.plan.jobs.len());
        fastrand::Rng::with_seed(manifest.options.seed).shuffle(&mut order);
        Self { order, members: HashSet::new(), has_moved: false }
    }

    pub fn includes(&self, job: usize) -> bool {
        self.has_moved || self.members.contains(&job)
    }

    /// A job that proves to be reached gives its place to the next, so no other member ever leaves.
    pub fn review(
        &mut self,
        reach: &Reach,
        builds: &BuildComparison,
        recorded: &Recorded,
    ) -> Result<()> {
        let manifest = &builds.run.manifest;
        let size = self.order.len().div_ceil(ONE_IN).clamp(FEWEST, MOST);
        let mut judged = builds.no_verdicts();
        self.members.clear();
        for &job in &self.order {
            let records = recorded.of(job)?;
            if matches!(reach.includes(manifest, job, &mut Replay::new(&records)), Ok(true)) {
                continue;
            }
            self.members.insert(job);
            builds.add_rows(&mut judged, job, &records, None);
            if self.members.len() == size {
                break;
            }
        }
        judged.judge(&Default::default(), manifest.started.date_naive());
        self.has_moved = has_moved(&judged);
        Ok(())
    }
}

fn has_moved(judged: &Comparisons) -> bool {
    let has_changed = |verdict| matches!(verdict, Verdict::Slower | Verdict::Faster);
    judged.rows.iter().any(|row| has_changed(row.verdict) || row.outcome(false) != Outcome::Pass)
        || judged.whole.overall.is_some_and(|overall| has_changed(overall.verdict))
        || judged.whole.stalls.is_some_and(|stalls| stalls.proven)
}
