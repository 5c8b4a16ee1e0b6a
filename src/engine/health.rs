//! Tells a broken GPU from bad problems, by trying one that is known to work.

use super::Step;
use crate::clients::Status;
use crate::store::{Device, Record};

/// Failures in a row after which a GPU is tested.
const SUSPICIOUS: usize = 3;

pub struct Health {
    gpus: Vec<GpuRecord>,
    known_good: Option<KnownGood>,
}

#[derive(Clone, Default)]
struct GpuRecord {
    /// The jobs that failed since its last success.
    streak: Vec<usize>,
    has_worked: bool,
}

struct KnownGood {
    job: usize,
    step: Step,
    wall_s: f32,
}

/// Whether the launch says anything about the health of a GPU.
fn used_gpu(record: &Record) -> bool {
    record.device != Device::Host && !record.profiled && record.purpose.gives_result()
}

impl Health {
    pub fn new(workers: usize) -> Self {
        Self { gpus: vec![GpuRecord::default(); workers], known_good: None }
    }

    pub fn observe(&mut self, worker: usize, record: &Record) {
        if !used_gpu(record) {
            return;
        }
        match record.status() {
            Status::Ok => {
                self.gpus[worker] = GpuRecord { streak: Vec::new(), has_worked: true };
                self.remember(record);
            }
            Status::Failed | Status::Timeout => self.gpus[worker].streak.push(record.job),
            // A wrong answer is never put down to the GPU, since moving the problem could hide it.
            Status::Wrong | Status::Skipped | Status::NoSolution => {}
        }
    }

    /// Keeps the cheapest launch that worked on a GPU, as the test.
    pub fn remember(&mut self, record: &Record) {
        let is_cheapest = self.known_good.as_ref().is_none_or(|best| record.wall_s < best.wall_s);
        if used_gpu(record) && record.status() == Status::Ok && is_cheapest {
            let step =
                Step { side: record.side, variant: record.variant.clone(), ..Step::default() };
            self.known_good = Some(KnownGood { job: record.job, step, wall_s: record.wall_s });
        }
    }

    /// For a job that turned out not to have worked after all.
    pub fn distrust(&mut self, job: usize) {
        self.known_good.take_if(|good| good.job == job);
    }

    pub fn streak(&self, worker: usize) -> usize {
        self.gpus[worker].streak.len()
    }

    pub fn is_suspect(&self, worker: usize) -> bool {
        self.streak(worker) >= SUSPICIOUS
    }

    pub fn test(&self) -> Option<(usize, Step)> {
        self.known_good.as_ref().map(|good| (good.job, good.step.clone()))
    }

    /// The job at which a GPU that had worked began to fail. It may be what broke the GPU.
    pub fn first_to_fail(&self, worker: usize) -> Option<usize> {
        let gpu = &self.gpus[worker];
        if gpu.has_worked { gpu.streak.first().copied() } else { None }
    }

    /// Forgets a worker's failures, and returns their jobs.
    pub fn clear(&mut self, worker: usize) -> Vec<usize> {
        std::mem::take(&mut self.gpus[worker].streak)
    }
}
