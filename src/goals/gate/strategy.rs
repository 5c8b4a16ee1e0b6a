//! The gate's launches: a first pair for every problem, and then the suspects first.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Gate;
use super::explain::{self, Explaining};
use super::reach::{self, Probed};
use super::sample::Sample;
use crate::clients::Status;
use crate::engine::{BatchLimit, Next, Retry, Step, Strategy, may_retry};
use crate::goals::pairs;
use crate::stats::{self, Arm, Judgement, Verdict};
use crate::store::{History, Manifest, Measured, Purpose, Record, Run, Side};

/// Priorities. After its first pair a problem has its suspicion, which is far below these.
const PROBE: f64 = 400.0;
const FIRST_PAIR_OF_REACHED: f64 = 300.0;
const FIRST_PAIR: f64 = 200.0;

/// The pairs that a usual problem takes.
const USUAL_PAIRS: usize = 6;
/// A process is short, so that the two sides of a pair run within seconds of each other.
const MOST_PROCESS_SECONDS: f64 = 5.0;
/// The test of the whole counts processes, so even a small suite is spread over this many.
const FEWEST_PROCESSES: usize = 5;

/// What the gate made of a finished problem.
#[derive(Serialize, Deserialize)]
pub struct Decision {
    pub parts: Vec<JudgedPart>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct JudgedPart {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Arc<str>>,
    #[serde(flatten)]
    pub judgement: Judgement,
}

/// What a problem's pairs say so far.
pub struct Evidence {
    pub parts: Vec<JudgedPart>,
    /// That of its most suspect undecided part. `None` when no more pairs are wanted.
    suspicion: Option<f64>,
}

impl Evidence {
    pub fn of(gate: &Gate, run: &Run, records: &[Record]) -> Self {
        let base = Measured::of_job(run, records, Side::Base);
        let new = Measured::of_job(run, records, Side::New);
        let rule = gate.rule_for(&run.manifest, new.len());
        let mut evidence = Self { parts: Vec::new(), suspicion: None };
        for row in new.iter().filter(|row| row.is_measured()) {
            let partner = base.iter().find(|base| base.part == row.part && base.is_measured());
            let Some(partner) = partner else { continue };
            let (base, new) = (partner.launch_times(), row.launch_times());
            let Some(judgement) = rule.judge_pairs(&base, &new) else { continue };
            if judgement.verdict == Verdict::Inconclusive && judgement.launches < rule.max_launches
            {
                let suspicion = stats::suspicion(&base, &new);
                evidence.suspicion =
                    Some(evidence.suspicion.map_or(suspicion, |s| s.max(suspicion)));
            }
            evidence.parts.push(JudgedPart { part: row.part.clone(), judgement });
        }
        evidence
    }
}

pub struct Interleave<'a> {
    gate: &'a Gate,
    run: &'a Run,
    /// Under `--changed-only`, which of the problems out of reach are timed.
    pub sample: Option<Sample>,
}

pub fn timed(records: &[Record]) -> impl Iterator<Item = &Record> + Clone {
    records.iter().filter(|record| record.purpose == Purpose::Time)
}

pub fn batch_limit(manifest: &Manifest) -> BatchLimit {
    let problems = manifest.plan.jobs.len().div_ceil(FEWEST_PROCESSES);
    let problems = problems.min(BatchLimit::default().problems);
    BatchLimit {
        problems,
        seconds: MOST_PROCESS_SECONDS,
        problems_on_launch_budget: stats::SUSPECTS_IN_PROCESS,
    }
}

impl<'a> Interleave<'a> {
    pub fn new(gate: &'a Gate, run: &'a Run) -> Self {
        Self { gate, run, sample: gate.changed_only.then(|| Sample::new(&run.manifest)) }
    }

    fn pair(&self, job: usize, records: &[Record], priority: f64) -> Next {
        let launches = timed(records).count();
        let seed = self.run.manifest.options.seed.wrapping_add(job as u64);
        let seed = fastrand::Rng::with_seed(seed).u64(..);
        Next::Launch(pairs::next_steps(seed, launches, |arm| {
            let side = if arm == Arm::Base { Side::Base } else { Side::New };
            // One retry a side, so that a build which fails often cannot pass on second tries.
            let has_retried =
                records.iter().any(|record| record.side == side && record.first_failure.is_some());
            let retry = if has_retried { Retry::Never } else { Retry::Once };
            Step { side, retry, priority, checks_answer: launches < 2, ..Step::default() }
        }))
    }

    fn before_first_pair(&self, job: usize, records: &[Record]) -> Next {
        let Some(reach) = &self.gate.reach else { return self.pair(job, records, FIRST_PAIR) };
        match reach.of_job(&self.run.manifest, job, records) {
            Probed::Needs(side) => Step { priority: PROBE, ..reach::probe(side) }.into(),
            Probed::Reached => self.pair(job, records, FIRST_PAIR_OF_REACHED),
            Probed::OutOfReach => match &self.sample {
                Some(sample) if !sample.includes(job) => Next::Finished,
                _ => self.pair(job, records, FIRST_PAIR),
            },
        }
    }
}

impl Strategy for Interleave<'_> {
    fn review(&mut self, history: &History) -> Result<()> {
        match &mut self.sample {
            Some(sample) => sample.review(self.gate, self.run, history),
            None => Ok(()),
        }
    }

    fn next(&mut self, job: usize, records: &[Record]) -> Next {
        if self.gate.has_nothing_to_compare() {
            return Next::Finished;
        }
        let launches = timed(records).count();
        if launches == 0 {
            return self.before_first_pair(job, records);
        }
        let all_ok = timed(records).all(|record| record.status() == Status::Ok);
        // After a failure the first pair is still finished, to learn whether the other side fails too.
        if launches == 1 || all_ok && launches % 2 == 1 {
            return self.pair(job, records, FIRST_PAIR);
        }
        let Evidence { parts, suspicion } = Evidence::of(self.gate, self.run, records);
        if let Some(suspicion) = suspicion.filter(|_| launches < 2 * self.gate.rule.max_launches) {
            let looks_slower = |part: &JudgedPart| self.gate.rule.looks_slower(&part.judgement);
            let is_optional = !self.gate.strict && !parts.iter().any(looks_slower);
            let mut next = self.pair(job, records, suspicion);
            if let Next::Launch(steps) = &mut next {
                steps[0].is_optional = is_optional;
            }
            return next;
        }
        let is_slower = parts.iter().any(|part| part.judgement.verdict == Verdict::Slower);
        let mut explanation = None;
        if is_slower && self.gate.explains {
            match explain::slowdown(&self.run.manifest.build, self.run.problem(job), records) {
                Explaining::Needs(step) => return (*step).into(),
                Explaining::Done(text) => explanation = text,
            }
        }
        Next::decided(&Decision { parts, explanation })
    }

    fn usual_launches(&self) -> usize {
        2 * self.gate.rule.max_launches.min(USUAL_PAIRS)
    }

    fn batch_limit(&self) -> BatchLimit {
        batch_limit(&self.run.manifest)
    }

    fn first_to_retry(&self, records: &[Record]) -> Option<usize> {
        let failed = records
            .iter()
            .position(|record| record.purpose == Purpose::Time && record.status().fails_run())?;
        may_retry(records).then(|| whole_pairs(&records[..failed]))
    }

    /// A pair's ratio holds on any GPU of the model, but not between two.
    fn kept_on_another_gpu(&self, records: &[Record]) -> usize {
        whole_pairs(records)
    }
}

/// How many of these launches come before a pair that has only its first half.
fn whole_pairs(records: &[Record]) -> usize {
    records.len() - timed(records).count() % 2
}
