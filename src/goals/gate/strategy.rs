//! A gate's launches for one problem: learn what it runs, compare it, and explain a slowdown.

use std::collections::HashSet;

use anyhow::Result;

use super::reach::{self, Reach};
use super::{Gate, chance, explain, follow_ups};
use crate::compare::{BuildComparison, FIRST_PAIR, ProblemVerdict};
use crate::engine::{BatchLimit, Next, Pending, Replay, Step, Strategy, Sustain};
use crate::problem::Problem;
use crate::stats::Verdict;
use crate::store::{Purpose, Record, Recorded, Run};

/// Turns of a whole second cost a GEMM about 7 s. A larger gate first looks whether they would show more.
const MOST_ALWAYS_SUSTAINED: usize = 3;

/// What the change is known to reach goes before the rest.
const FIRST_PAIR_OF_REACHED: f64 = FIRST_PAIR + 100.0;

pub struct GateStrategy<'a> {
    gate: &'a Gate,
    pub builds: BuildComparison<'a>,
    /// The follow-ups that no harm has called for.
    pub waiting: HashSet<usize>,
}

impl<'a> GateStrategy<'a> {
    pub fn new(gate: &'a Gate, run: &'a Run) -> Self {
        let builds = BuildComparison {
            run,
            rule: gate.rule,
            strict: gate.strict,
            loosens_api_overhead: gate.loosens_api_overhead,
        };
        let waiting =
            gate.changes.as_ref().and_then(|changes| follow_ups::waiting(changes, run, None).ok());
        Self { gate, builds, waiting: waiting.unwrap_or_default() }
    }

    /// `None` for a problem that need not be timed.
    fn decide(&self, job: usize, records: &[Record]) -> Pending<Option<ProblemVerdict>> {
        let run = self.builds.run;
        let replay = &mut Replay::new(records);
        if self.gate.has_nothing_to_compare() || self.waiting.contains(&job) {
            return Ok(None);
        }
        let mut reach = None;
        // Through the built-in client a probe costs nearly nothing, and can save the long turns.
        if self.gate.probes || run.manifest.build.client(run.problem(job)).is_builtin() {
            reach = Some(reach::of(&run.manifest, job, replay)?);
        }

        // An older release also timed a sample of these, and what was begun is finished.
        let has_begun = records.iter().any(|record| record.purpose == Purpose::Time);
        let is_control = self.gate.is_control(run.problem(job));
        if (self.gate.changed_only || is_control) && reach == Some(Reach::Nothing) && !has_begun {
            return Ok(None);
        }
        let priority =
            if reach == Some(Reach::Kernel) { FIRST_PAIR_OF_REACHED } else { FIRST_PAIR };
        let draws_same_power = matches!(reach, Some(Reach::Nothing | Reach::OnlyHost));
        let sustain = match run.manifest.plan.jobs.len() {
            _ if draws_same_power => Sustain::Never,
            ..=MOST_ALWAYS_SUSTAINED => Sustain::Always,
            _ => Sustain::IfItDiffers,
        };
        let wanted_solution =
            chance::common_solution(&run.manifest, run.problem(job), records, replay)?;
        let mut explanation = wanted_solution.is_some().then(|| chance::REMARK.to_owned());
        let first = Step { priority, sustain, wanted_solution, ..Step::default() };
        let paired = self.builds.finish(job, replay, first)?;
        let parts = paired.parts();
        if self.gate.explains && parts.iter().any(|part| part.judgement.verdict == Verdict::Slower)
        {
            if reach.is_none() {
                explain::probe_code(&run.manifest, run.problem(job), &paired, replay)?;
            }
            explanation =
                explain::slowdown(&run.manifest.build, run.problem(job), &paired, replay)?
                    .or(explanation);
        }
        Ok(Some(ProblemVerdict { parts, explanation }))
    }
}

impl Strategy for GateStrategy<'_> {
    fn review(&mut self, recorded: &Recorded) -> Result<()> {
        if let Some(changes) = &self.gate.changes {
            self.waiting = follow_ups::waiting(changes, self.builds.run, Some(recorded))?;
        }
        Ok(())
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

impl Gate {
    /// All that `changes` times is meant to differ, but for the GEMM that stands for the host's work.
    pub(super) fn is_control(&self, problem: &Problem) -> bool {
        self.changes.as_ref().is_some_and(|changes| changes.control == Some(problem.id))
    }
}
