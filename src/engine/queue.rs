//! Whose turn it is. Jobs start in one shared queue and then stay with the GPU that took them,
//! going round and round until they are finished.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BinaryHeap};

use super::launch::BatchKey;

struct Waiting {
    job: usize,
    priority: f64,
    /// Rises with each job that is queued, so that equal priorities take turns.
    ticket: u64,
}

impl Ord for Waiting {
    fn cmp(&self, other: &Self) -> Ordering {
        self.priority.total_cmp(&other.priority).then(other.ticket.cmp(&self.ticket))
    }
}

impl PartialOrd for Waiting {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Waiting {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Waiting {}

/// Waiting jobs, by the process that their next launch could share. No heap is empty.
#[derive(Default)]
struct Line(BTreeMap<Option<BatchKey>, BinaryHeap<Waiting>>);

impl Line {
    fn first_key(&self) -> Option<Option<BatchKey>> {
        self.0.iter().max_by_key(|(_, heap)| heap.peek()).map(|(key, _)| *key)
    }

    fn highest_priority(&self) -> Option<f64> {
        self.0.values().filter_map(BinaryHeap::peek).max().map(|waiting| waiting.priority)
    }

    fn pop(&mut self, key: Option<BatchKey>) -> Option<usize> {
        let heap = self.0.get_mut(&key)?;
        let waiting = heap.pop()?;
        if heap.is_empty() {
            self.0.remove(&key);
        }
        Some(waiting.job)
    }
}

pub struct Queue {
    shared: Line,
    own: Vec<Line>,
    tickets: u64,
}

/// The jobs that one batch is drawn from: those of one queue that can share a process.
#[derive(Clone, Copy)]
pub struct Source {
    /// `None` for the shared queue.
    pub worker: Option<usize>,
    pub key: Option<BatchKey>,
}

impl Queue {
    pub fn new(workers: usize) -> Self {
        let own = (0..workers).map(|_| Line::default()).collect();
        Self { shared: Line::default(), own, tickets: 0 }
    }

    fn line(&mut self, worker: Option<usize>) -> &mut Line {
        worker.map_or(&mut self.shared, |worker| &mut self.own[worker])
    }

    /// Puts a job behind all of its priority.
    pub fn push(&mut self, source: Source, job: usize, priority: f64) {
        self.tickets += 1;
        let waiting = Waiting { job, priority, ticket: self.tickets };
        self.line(source.worker).0.entry(source.key).or_default().push(waiting);
    }

    /// Where a worker's next job is. Jobs that no GPU has taken go first, so that every problem is
    /// measured once before any twice, unless only their priority is to count.
    pub fn source_for(&self, worker: usize, by_priority: bool) -> Option<Source> {
        let prefers_own =
            by_priority && self.own[worker].highest_priority() >= self.shared.highest_priority();
        match self.shared.first_key().filter(|_| !prefers_own) {
            Some(key) => Some(Source { worker: None, key }),
            None => Some(Source { worker: Some(worker), key: self.own[worker].first_key()? }),
        }
    }

    pub fn pop(&mut self, source: Source) -> Option<usize> {
        self.line(source.worker).pop(source.key)
    }

    pub fn has_work_for(&self, worker: usize) -> bool {
        !self.shared.0.is_empty() || !self.own[worker].0.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.shared.0.is_empty() && self.own.iter().all(|line| line.0.is_empty())
    }

    pub fn take_from(&mut self, worker: usize) -> Vec<usize> {
        let heaps = std::mem::take(&mut self.own[worker]).0.into_values();
        heaps.flatten().map(|waiting| waiting.job).collect()
    }
}
