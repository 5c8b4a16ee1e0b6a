//! A proof's launches, each made only if it can matter: none for a wrong answer, and none around
//! an entry that has not won.

use anyhow::Result;

use super::proof::{TuneProve, is_on_rocblas};
use super::verdicts::{Evidence, check_of, probe_of};
use crate::clients::Status;
use crate::compare::{BuildComparison, FIRST_PAIR, ProblemVerdict};
use crate::engine::{BatchLimit, Next, Pending, Replay, Retry, Step, Strategy};
use crate::problem::Spec;
use crate::store::{Purpose, Record, Recorded, Run, Side};

/// Above that of any pair, so that a broken library shows at once.
const CHECK_PRIORITY: f64 = 1000.0;

pub struct ProofStrategy<'a> {
    proof: &'a TuneProve,
    run: &'a Run,
    builds: BuildComparison<'a>,
    /// For each job.
    is_wanted: Vec<bool>,
    /// For each job, whether its answer is checked at any cost. The host computes the reference, so
    /// a neighbour larger than its entry has only the comparison's own check, where that is cheap.
    is_checked: Vec<bool>,
}

impl<'a> ProofStrategy<'a> {
    pub fn new(proof: &'a TuneProve, run: &'a Run) -> Self {
        let mut is_wanted = vec![false; run.manifest.plan.jobs.len()];
        let mut is_checked = is_wanted.clone();
        let flops = |job: usize| run.problem(job).work().map_or(0.0, |work| work.flops);
        for entry in &proof.entries.tried {
            is_wanted[entry.job] = true;
            is_checked[entry.job] = true;
            for &job in &entry.neighbours {
                is_checked[job] |= flops(job) <= flops(entry.job);
            }
        }
        Self { proof, run, builds: proof.builds(run), is_wanted, is_checked }
    }

    /// `None` for a size that is not to be timed.
    fn decide(&self, job: usize, replay: &mut Replay) -> Pending<Option<ProblemVerdict>> {
        if !self.is_wanted[job] {
            return Ok(None);
        }
        let mut status = Status::Ok;
        if self.is_checked[job] {
            status = replay.launch(self.check(job, Side::New))?.status();
            // If the shipped kernel fails too, it may be the check that is wrong.
            if status == Status::Wrong {
                replay.launch(self.check(job, Side::Base))?;
            }
        } else if is_on_rocblas(self.run) {
            let probe =
                Step { purpose: Purpose::Probe, priority: CHECK_PRIORITY, ..Step::default() };
            status = replay.launch(probe)?.status();
        }
        if status != Status::Ok {
            return Ok(None);
        }
        let first = Step { priority: FIRST_PAIR, ..Step::default() };
        let parts = self.builds.finish(job, replay, first)?.parts();
        Ok(Some(ProblemVerdict { parts, explanation: None }))
    }

    fn check(&self, job: usize, side: Side) -> Step {
        let variant = self.run.problem(job).edited(|spec| {
            if let Spec::Matmul(matmul) = spec {
                matmul.verify = true;
                matmul.iters = 1;
                matmul.cold_iters = 1;
                matmul.rotating = 0;
            }
            Ok(())
        });
        Step {
            purpose: Purpose::CheckAnswer,
            side,
            variant: variant.ok(),
            retry: Retry::Once,
            priority: CHECK_PRIORITY,
            ..Step::default()
        }
    }
}

impl Strategy for ProofStrategy<'_> {
    fn review(&mut self, recorded: &Recorded) -> Result<()> {
        let entries = &self.proof.entries.tried;
        if entries.iter().all(|entry| entry.neighbours.is_empty()) {
            return Ok(());
        }
        let evidence = Evidence::of(self.proof, self.run, recorded)?;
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
        self.decide(job, &mut Replay::new(records)).into()
    }

    fn usual_launches(&self) -> usize {
        1 + self.builds.usual_launches()
    }

    fn batch_limit(&self) -> BatchLimit {
        BuildComparison::batch_limit(&self.run.manifest)
    }

    fn first_to_retry(&self, records: &[Record]) -> Option<usize> {
        match check_of(records, Side::New).or(probe_of(records)) {
            Some(check) if check.status().fails_run() => Some(0),
            _ => BuildComparison::first_to_retry(records),
        }
    }

    fn kept_on_another_gpu(&self, records: &[Record]) -> usize {
        BuildComparison::whole_pairs(records)
    }
}
