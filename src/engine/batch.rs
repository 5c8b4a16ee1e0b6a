//! The launches that go into one process.

use super::launch::{BatchKey, Launch};
use super::{Step, Turn, inspection};
use crate::clients::Status;
use crate::store::{Manifest, Purpose, Record};

/// A job's next launches: as many of a strategy's steps as can share a process.
pub struct JobLaunches<'a> {
    pub launches: Vec<Launch<'a>>,
    /// `None` if the one launch needs a process of its own.
    pub key: Option<BatchKey>,
}

impl<'a> JobLaunches<'a> {
    /// `None` without a step.
    pub fn of(
        manifest: &'a Manifest,
        job: usize,
        steps: Vec<Step>,
        earlier: &[Record],
        may_share: bool,
    ) -> Option<Self> {
        let inspections = inspection::missing(manifest, job, &steps, earlier);
        // The strategy then asks for its own steps again.
        let mut steps = if inspections.is_empty() { steps } else { inspections }.into_iter();
        let first = Launch::new(manifest, job, steps.next()?, earlier);
        if !may_share && first.is_live() && first.step.turn == Turn::OpensPair {
            let second = steps.next().map(|step| Launch::new(manifest, job, step, earlier));
            let launches = [first].into_iter().chain(second.filter(Launch::is_live)).collect();
            return Some(Self { launches, key: None });
        }
        let key = if may_share { first.batch_key() } else { None };
        let turn = first.step.turn;
        let mut next = Self { launches: vec![first], key };
        for step in steps.take_while(|_| key.is_some()) {
            let launch = Launch::new(manifest, job, step, earlier);
            let own_key = launch.batch_key();
            if own_key != key {
                // The halves of a pair are measured alike: both in shared processes, or neither.
                if turn == Turn::OpensPair && own_key.is_none() && next.launches.len() == 1 {
                    next.key = None;
                }
                break;
            }
            next.launches.push(launch);
        }
        Some(next)
    }

    pub fn first_step(&self) -> &Step {
        &self.launches[0].step
    }

    pub fn own_seconds(&self) -> f64 {
        self.launches.iter().map(Launch::own_seconds).sum()
    }

    /// The launches that it commits a budget to: with the other half of a pair that it opens.
    pub fn committed_launches(&self) -> usize {
        let mut count = 0;
        let counts = |launch: &&Launch| launch.skip_reason().is_none() && !launch.only_asks();
        for launch in self.launches.iter().filter(counts) {
            count += match launch.step.turn {
                Turn::OpensPair => 2,
                Turn::ClosesPair => 0,
                Turn::Queued | Turn::AtOnce => 1,
            };
        }
        count
    }
}

/// Where a job's timed launches begin, if shared processes have given one side two solutions. For a GEMM
/// that it has no table for, hipBLASLt picks by where its solutions lie in memory.
pub fn spoilt_by_sharing(records: &[Record]) -> Option<usize> {
    let is_timed = |record: &Record| record.purpose == Purpose::Time;
    let solution = |record: &Record| record.facts().and_then(|facts| facts.solution_index);
    let last = records.last().filter(|last| is_timed(last) && last.shared_process.is_some())?;
    let first = records.iter().find(|first| is_timed(first) && first.side == last.side)?;
    // Measuring again must not hide a failure.
    let is_sound =
        |record: &Record| record.status() == Status::Ok && record.first_failure.is_none();
    if solution(first) != solution(last) && records.iter().all(is_sound) {
        return records.iter().position(is_timed);
    }
    None
}
