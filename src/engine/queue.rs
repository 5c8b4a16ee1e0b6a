//! Whose turn it is. Jobs start in one shared queue and then stay with the GPU that took them,
//! going round and round until they are finished.

use std::collections::VecDeque;

/// Jobs with their priorities, highest first.
type Line = VecDeque<(usize, f64)>;

pub struct Queue {
    shared: Line,
    own: Vec<Line>,
}

impl Queue {
    pub fn new(workers: usize) -> Self {
        Self { shared: VecDeque::new(), own: vec![VecDeque::new(); workers] }
    }

    /// Puts a job in one worker's queue, or the shared one, behind all of its priority.
    pub fn push(&mut self, worker: Option<usize>, job: usize, priority: f64) {
        let line = worker.map_or(&mut self.shared, |worker| &mut self.own[worker]);
        line.insert(line.partition_point(|(_, other)| *other >= priority), (job, priority));
    }

    /// Jobs that no GPU has taken go first, so that every problem is measured once before any twice.
    pub fn pop(&mut self, worker: usize) -> Option<usize> {
        self.shared.pop_front().or_else(|| self.own[worker].pop_front()).map(|(job, _)| job)
    }

    pub fn has_work_for(&self, worker: usize) -> bool {
        !self.shared.is_empty() || !self.own[worker].is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.shared.is_empty() && self.own.iter().all(VecDeque::is_empty)
    }

    pub fn take_from(&mut self, worker: usize) -> Vec<usize> {
        self.own[worker].drain(..).map(|(job, _)| job).collect()
    }
}
