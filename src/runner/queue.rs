//! Whose turn it is. Jobs start in one shared queue and then stay with the GPU that took them,
//! going round and round until they are finished.

use std::collections::VecDeque;

pub struct Queue {
    shared: VecDeque<usize>,
    own: Vec<VecDeque<usize>>,
}

impl Queue {
    pub fn new(workers: usize) -> Self {
        Self { shared: VecDeque::new(), own: vec![VecDeque::new(); workers] }
    }

    /// Puts a job at the back of one worker's queue, or of the shared one.
    pub fn push(&mut self, worker: Option<usize>, job: usize) {
        worker.map_or(&mut self.shared, |worker| &mut self.own[worker]).push_back(job);
    }

    /// Jobs that no GPU has taken go first, so that every problem is measured once before any twice.
    pub fn pop(&mut self, worker: usize) -> Option<usize> {
        self.shared.pop_front().or_else(|| self.own[worker].pop_front())
    }

    pub fn has_work_for(&self, worker: usize) -> bool {
        !self.shared.is_empty() || !self.own[worker].is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.shared.is_empty() && self.own.iter().all(VecDeque::is_empty)
    }

    pub fn take_from(&mut self, worker: usize) -> Vec<usize> {
        self.own[worker].drain(..).collect()
    }
}
