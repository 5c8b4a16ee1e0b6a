//! A gate's launches for one problem: learn what it runs, compare it, and explain a slowdown.

use anyhow::Result;

use super::sample::Sample;
use super::{Gate, explain};
use crate::compare::{BuildComparison, FIRST_PAIR, ProblemVerdict};
use crate::engine::{BatchLimit, Next, Pending, Replay, Strategy};
use crate::stats::Verdict;
use crate::store::{Purpose, Record, Recorded, Run};

/// What the change is known to reach goes before the rest.
const FIRST_PAIR_OF_REACHED: f64 = FIRST_PAIR + 100.0;

pub struct GateStrategy<'a> {
    gate: &'a Gate,
    pub builds: BuildComparison<'a>,
    /// Under `--changed-only`, which of the problems out of reach are timed.
    pub sample: Option<Sample>,
}

impl<'a> GateStrategy<'a> {
    pub fn new(gate: &'a Gate, run: &'a Run) -> Self {
        let builds = BuildComparison {
            run,
            rule: gate.rule,
            strict: gate.strict,
            loosens_api_overhead: gate.loosens_api_overhead,
        };
        Self { gate, builds, sample: gate.changed_only.then(|| Sample::new(&run.manifest)) }
    }

    /// `None` for a problem that need not be timed.
    fn decide(&self, job: usize, records: &[Record]) -> Pending<Option<ProblemVerdict>> {
        let run = self.builds.run;
        let replay = &mut Replay::new(records);
        if self.gate.has_nothing_to_compare() {
            return Ok(None);
        }
        let mut priority = FIRST_PAIR;
        if let Some(reach) = &self.gate.reach {
            if reach.includes(&run.manifest, job, replay)? {
                priority = FIRST_PAIR_OF_REACHED;
            } else if self.leaves_out(job, records) {
                return Ok(None);
            }
        }
        let paired = self.builds.finish(job, replay, priority)?;
        let parts = paired.parts();
        let mut explanation = None;
        if self.gate.explains && parts.iter().any(|part| part.judgement.verdict == Verdict::Slower)
        {
            explanation =
                explain::slowdown(&run.manifest.build, run.problem(job), &paired, replay)?;
        }
        Ok(Some(ProblemVerdict { parts, explanation }))
    }

    /// For a problem out of reach. One that has begun is finished, though the sample may have calmed down.
    fn leaves_out(&self, job: usize, records: &[Record]) -> bool {
        let has_begun = records.iter().any(|record| record.purpose == Purpose::Time);
        !has_begun && self.sample.as_ref().is_some_and(|sample| !sample.includes(job))
    }
}

impl Strategy for GateStrategy<'_> {
    fn review(&mut self, recorded: &Recorded) -> Result<()> {
        match (&mut self.sample, &self.gate.reach) {
            (Some(sample), Some(reach)) => sample.review(reach, &self.builds, recorded),
            _ => Ok(()),
        }
    }

    fn next(&mut self, job: usize, records: &[Record]) -> Next {
        self.decide(job, records).into()
    }

    fn usual_launches(&self) -> usize {
        self.builds.usual_launches()
    }

    fn batch_limit(&self) -> BatchLimit {
        BuildComparison::batch_limit(&self.builds.run.manifest)
    }

    fn first_to_retry(&self, records: &[Record]) -> Option<usize> {
        BuildComparison::first_to_retry(records)
    }

    fn kept_on_another_gpu(&self, records: &[Record]) -> usize {
        BuildComparison::whole_pairs(records)
    }
}
