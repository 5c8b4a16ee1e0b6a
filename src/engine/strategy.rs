//! How the next launch is chosen. This is all that tells a plain run from a gate or a tuner.

use std::ffi::OsString;
use std::sync::Arc;

use anyhow::Result;

use crate::clients::Status;
use crate::problem::Problem;
use crate::stats::{Arm, Rule};
use crate::store::{History, Measured, Record, Run, Side};

/// A job's next launch.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub side: Side,
    /// Runs in place of the job's own problem.
    pub variant: Option<Problem>,
    /// Recorded with the launch, for the strategy to find again.
    pub stage: Option<Arc<str>>,
    /// A file to write for the client: the variable that is to name it, and its text.
    pub input: Option<(&'static str, String)>,
    /// A profiler's command line, which the client's is appended to.
    pub profiler: Vec<OsString>,
    /// Runs straight after the job's last launch, instead of waiting for the next round.
    pub at_once: bool,
    /// Among the jobs that wait for one GPU, the highest goes first. Equal ones take turns.
    pub priority: f64,
}

/// `next` must depend only on the job's own records and the run's manifest. That is what lets any
/// run be resumed, or split over GPUs and machines.
pub trait Strategy {
    /// `None` when the job is finished.
    fn next(&mut self, job: usize, records: &[Record]) -> Option<Step>;

    /// About how many launches a job takes, for estimates.
    fn usual_launches(&self) -> usize;

    /// The first of a job's launches that `--retry-failed` should make again.
    fn first_to_retry(&self, records: &[Record]) -> Option<usize> {
        records.iter().position(|record| record.outcome.status.fails_run())
    }
}

/// The run's jobs that still have launches to make.
pub fn unfinished(run: &Run, history: &History, strategy: &mut dyn Strategy) -> Result<Vec<usize>> {
    unfinished_among(0..run.manifest.plan.jobs.len(), history, strategy)
}

pub fn unfinished_among(
    jobs: impl IntoIterator<Item = usize>,
    history: &History,
    strategy: &mut dyn Strategy,
) -> Result<Vec<usize>> {
    let mut left = Vec::new();
    for job in jobs {
        left.extend(strategy.next(job, &history.of(job)?).map(|_| job));
    }
    Ok(left)
}

fn all_ok(records: &[Record]) -> bool {
    records.iter().all(|record| record.outcome.status == Status::Ok)
}

/// The same launch a fixed number of times, unless it fails or is skipped.
pub struct Repeat(pub usize);

impl Strategy for Repeat {
    fn next(&mut self, _job: usize, records: &[Record]) -> Option<Step> {
        (records.len() < self.0 && all_ok(records)).then(Step::default)
    }

    fn usual_launches(&self) -> usize {
        self.0
    }
}

/// Pairs of launches, one of each build, until the rule has decided every part.
pub struct Interleave<'a> {
    pub run: &'a Run,
    pub rule: Rule,
}

impl Interleave<'_> {
    /// The rule for each of a job's parts.
    pub fn rule_for(&self, parts: usize) -> Rule {
        self.rule.shared_by(self.run.manifest.plan.jobs.len() * parts.max(1))
    }

    fn wants_another_pair(&self, records: &[Record]) -> bool {
        let [base, new] =
            [Side::Base, Side::New].map(|side| Measured::of_job(self.run, records, side));
        let rule = self.rule_for(new.len());
        let undecided = |new: &Measured| {
            let base = base.iter().find(|base| base.part == new.part);
            base.is_some_and(|base| rule.wants_more(&base.launch_times(), &new.launch_times()))
        };
        records.len() < 2 * rule.max_launches && new.iter().any(undecided)
    }
}

impl Strategy for Interleave<'_> {
    fn next(&mut self, job: usize, records: &[Record]) -> Option<Step> {
        let mid_pair = records.len() % 2 == 1;
        // After a failure the first pair is still finished, to learn whether the other side fails too.
        let wanted =
            records.len() < 2 || all_ok(records) && (mid_pair || self.wants_another_pair(records));
        let seed =
            fastrand::Rng::with_seed(self.run.manifest.options.seed.wrapping_add(job as u64))
                .u64(..);
        let side = match Arm::of_launch(seed, records.len()) {
            Arm::Base => Side::Base,
            Arm::New => Side::New,
        };
        wanted.then(|| Step { side, at_once: mid_pair, ..Step::default() })
    }

    fn usual_launches(&self) -> usize {
        2 * self.rule.max_launches.min(10)
    }
}
