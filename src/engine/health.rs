//! Tells a broken GPU from bad problems, by trying one that is known to work.

use super::Step;
use crate::clients::Status;
use crate::store::Record;

/// Failures in a row after which a GPU is tested.
const SUSPICIOUS: usize = 3;

pub struct Health {
    /// For each worker, the jobs that failed since its last success.
    streaks: Vec<Vec<usize>>,
    known_good: Option<KnownGood>,
}

struct KnownGood {
    job: usize,
    step: Step,
    wall_s: f32,
}

impl Health {
    pub fn new(workers: usize) -> Self {
        Self { streaks: vec![Vec::new(); workers], known_good: None }
    }

    pub fn observe(&mut self, worker: usize, record: &Record) {
        match record.outcome.status {
            Status::Ok => {
                self.clear(worker);
                self.remember(record);
            }
            Status::Failed | Status::Timeout | Status::Wrong => {
                self.streaks[worker].push(record.job)
            }
            Status::Skipped | Status::NoSolution => {}
        }
    }

    /// Keeps the cheapest launch that worked on a GPU, as the test.
    pub fn remember(&mut self, record: &Record) {
        if record.outcome.status == Status::Ok
            && self.known_good.as_ref().is_none_or(|best| record.wall_s < best.wall_s)
        {
            let step =
                Step { side: record.side, variant: record.variant.clone(), ..Step::default() };
            self.known_good = Some(KnownGood { job: record.job, step, wall_s: record.wall_s });
        }
    }

    pub fn streak(&self, worker: usize) -> usize {
        self.streaks[worker].len()
    }

    pub fn is_suspect(&self, worker: usize) -> bool {
        self.streak(worker) >= SUSPICIOUS
    }

    pub fn test(&self) -> Option<(usize, Step)> {
        self.known_good.as_ref().map(|good| (good.job, good.step.clone()))
    }

    /// Forgets a worker's failures, and returns their jobs.
    pub fn clear(&mut self, worker: usize) -> Vec<usize> {
        std::mem::take(&mut self.streaks[worker])
    }
}
