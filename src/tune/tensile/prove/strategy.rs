//! The gate's launches, each made only if it can matter: none for a wrong answer, and none around
//! an entry that has not won.

use anyhow::Result;

use super::verdicts::Evidence;
use super::{TuneProve, is_on_rocblas};
use crate::clients::Status;
use crate::engine::{BatchLimit, Next, Retry, Step, Strategy};
use crate::goals::Goal;
use crate::problem::Spec;
use crate::store::{History, Purpose, Record, Run, Side};

/// Above the gate's own, so that a broken library shows at once.
const CHECK_PRIORITY: f64 = 1000.0;

pub struct Staged<'a> {
    proof: &'a TuneProve,
    run: &'a Run,
    gate: Box<dyn Strategy + 'a>,
    /// For each job.
    is_wanted: Vec<bool>,
    /// For each job, whether its answer is checked at any cost. The host computes the reference, so
    /// a neighbour larger than its entry has only the gate's own check, where that is cheap.
    is_checked: Vec<bool>,
}

pub fn check_of(records: &[Record], side: Side) -> Option<&Record> {
    records.iter().find(|record| record.purpose == Purpose::CheckAnswer && record.side == side)
}

/// rocBLAS names its solution only in a launch that is not timed: the answer check, or else this.
pub fn probe_of(records: &[Record]) -> Option<&Record> {
    records.iter().find(|record| record.purpose == Purpose::Probe)
}

impl<'a> Staged<'a> {
    pub fn new(proof: &'a TuneProve, run: &'a Run) -> Result<Self> {
        let mut is_wanted = vec![false; run.manifest.plan.jobs.len()];
        let mut is_checked = is_wanted.clone();
        let flops = |job: usize| run.problem(job).work().map_or(0.0, |work| work.flops);
        for entry in &proof.entries.tried {
            (is_wanted[entry.job], is_checked[entry.job]) = (true, true);
            for &job in &entry.neighbours {
                is_checked[job] |= flops(job) <= flops(entry.job);
            }
        }
        Ok(Self { proof, run, gate: proof.gate.strategy(run)?, is_wanted, is_checked })
    }

    fn check(&self, job: usize, side: Side) -> Next {
        let variant = self.run.problem(job).edited(|spec| {
            if let Spec::Matmul(matmul) = spec {
                (matmul.verify, matmul.iters, matmul.cold_iters, matmul.rotating) = (true, 1, 1, 0);
            }
            Ok(())
        });
        let (purpose, variant) = (Purpose::CheckAnswer, variant.ok());
        let (retry, priority) = (Retry::Once, CHECK_PRIORITY);
        Step { purpose, side, variant, retry, priority, ..Step::default() }.into()
    }
}

impl Strategy for Staged<'_> {
    fn review(&mut self, history: &History) -> Result<()> {
        let entries = &self.proof.entries.tried;
        if entries.iter().all(|entry| entry.neighbours.is_empty()) {
            return Ok(());
        }
        let evidence = Evidence::of(self.proof, self.run, history)?;
        for entry in entries {
            if evidence.of_size(entry, entry.job)?.standing.wins() {
                for &job in &entry.neighbours {
                    self.is_wanted[job] = true;
                }
            }
        }
        Ok(())
    }

    fn next(&mut self, job: usize, records: &[Record]) -> Next {
        if !self.is_wanted[job] {
            return Next::Finished;
        }
        if !self.is_checked[job] {
            return match probe_of(records).map(Record::status) {
                None if is_on_rocblas(self.run) => {
                    let (purpose, priority) = (Purpose::Probe, CHECK_PRIORITY);
                    Step { purpose, side: Side::New, priority, ..Step::default() }.into()
                }
                None | Some(Status::Ok) => self.gate.next(job, records),
                Some(_) => Next::Finished,
            };
        }
        match check_of(records, Side::New).map(Record::status) {
            None => self.check(job, Side::New),
            Some(Status::Ok) => self.gate.next(job, records),
            // If the shipped kernel fails too, it may be the check that is wrong.
            Some(Status::Wrong) if check_of(records, Side::Base).is_none() => {
                self.check(job, Side::Base)
            }
            Some(_) => Next::Finished,
        }
    }

    fn usual_launches(&self) -> usize {
        1 + self.gate.usual_launches()
    }

    fn batch_limit(&self) -> BatchLimit {
        self.gate.batch_limit()
    }

    fn first_to_retry(&self, records: &[Record]) -> Option<usize> {
        match check_of(records, Side::New).or(probe_of(records)) {
            Some(check) if check.status().fails_run() => Some(0),
            _ => self.gate.first_to_retry(records),
        }
    }

    fn kept_on_another_gpu(&self, records: &[Record]) -> usize {
        self.gate.kept_on_another_gpu(records)
    }
}
