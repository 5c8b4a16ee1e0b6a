//! The paired comparison of a run's two builds on each of its problems, for gates and proofs.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::paired::{Judged, JudgedPart, Paired, Pairing};

use super::{Comparison, Comparisons, Crashes, KernelChange, Method, pair_up};
use crate::clients::{ClientKind, Family};
use crate::engine::{BatchLimit, Launch, Pending, Replay, Retry, Step, Turn, may_retry};
use crate::problem::Spec;
use crate::stats::{self, Arm, Judgement, Rule, Verdict};
use crate::store::{Manifest, Measured, Origin, Purpose, Record, Recorded, Run, Side};

/// The priority of a first pair. After that a problem has its suspicion, which is far lower.
pub const FIRST_PAIR: f64 = 200.0;
/// The pairs that a usual problem takes.
const USUAL_PAIRS: usize = 6;
/// A process is short, so that the two sides of a pair run within seconds of each other.
const MOST_PROCESS_SECONDS: f64 = 5.0;
/// The test of the whole counts processes, so even a small suite is spread over this many.
const FEWEST_PROCESSES: usize = 5;

#[derive(Clone, Copy)]
pub struct BuildComparison<'a> {
    pub run: &'a Run,
    pub rule: Rule,
    /// An inconclusive problem fails it too.
    pub strict: bool,
    pub loosens_api_overhead: bool,
}

/// What is stored of a finished problem.
#[derive(Serialize, Deserialize)]
pub struct ProblemVerdict {
    pub parts: Vec<JudgedPart>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<String>,
}

fn step_on(arm: Arm) -> Step {
    let side = if arm == Arm::Base { Side::Base } else { Side::New };
    Step { side, ..Step::default() }
}

impl BuildComparison<'_> {
    /// Each launch of `api-overhead` takes a process, and the host's timings are too noisy for a kernel's
    /// tolerance. Under the usual rule it would take most of a gate's time.
    fn is_loose(&self, job: usize) -> bool {
        self.loosens_api_overhead && matches!(self.run.problem(job).spec, Spec::ApiOverhead(_))
    }

    fn rule_of(&self, job: usize) -> Rule {
        let mut rule = self.rule.shared_by(self.run.manifest.problems_judged());
        if self.is_loose(job) {
            rule.min_change = rule.min_change.max(0.1);
            rule.tolerance = rule.tolerance.max(0.25);
            rule.max_launches = rule.max_launches.min(10);
        }
        rule
    }

    fn looks_slower(&self, job: usize, judgement: &Judgement) -> bool {
        let rule = self.rule_of(job);
        if self.is_loose(job) {
            rule.is_above_tolerance(judgement)
        } else {
            rule.looks_slower(judgement)
        }
    }
    pub fn so_far<'r>(&self, job: usize, replay: &mut Replay<'r>) -> Paired<'r> {
        let manifest = &self.run.manifest;
        let pairing = Pairing {
            rule: self.rule_of(job),
            seed: fastrand::Rng::with_seed(manifest.options.seed.wrapping_add(job as u64)).u64(..),
            judged: Judged::EachPart,
            step_of: &|_, arm| step_on(arm),
        };
        pairing.so_far(replay)
    }

    /// Every problem gets a first pair, with the priority and the turns of `first`. Then the suspects go first.
    pub fn finish<'r>(
        &self,
        job: usize,
        replay: &mut Replay<'r>,
        first: Step,
    ) -> Pending<Paired<'r>> {
        let mut paired = self.so_far(job, replay);
        if paired.pairs == 0 && paired.failed.is_some() {
            // The report must say whether the other side fails too.
            for (arm, launches) in [(Arm::Base, &paired.base[0]), (Arm::New, &paired.new[0])] {
                if launches.is_empty() {
                    let step = Step { checks_answer: true, retry: Retry::Once, ..step_on(arm) };
                    return Err(vec![Step {
                        turn: Turn::ClosesPair,
                        priority: FIRST_PAIR,
                        ..step
                    }]);
                }
            }
        }
        if paired.wanted.is_empty() {
            return Ok(paired);
        }
        let suspicion = paired.suspicion();
        let looks_slower = |part: &JudgedPart| self.looks_slower(job, &part.judgement);
        let can_pass = !self.strict && paired.pairs > 0 && !paired.parts().iter().any(looks_slower);
        for step in &mut paired.wanted {
            step.priority = suspicion.unwrap_or(first.priority);
            if paired.pairs == 0 {
                step.sustain = first.sustain;
            }
            step.wanted_solution = first.wanted_solution.clone();
            step.is_optional = can_pass;
        }
        Err(paired.wanted)
    }

    pub fn usual_launches(&self) -> usize {
        2 * self.rule.max_launches.min(USUAL_PAIRS)
    }

    pub fn batch_limit(manifest: &Manifest) -> BatchLimit {
        // Sides that take turns are never far apart, and every round of pairs has its own processes.
        if manifest.build.client == ClientKind::Builtin {
            return BatchLimit {
                problems_on_launch_budget: stats::SUSPECTS_IN_PROCESS,
                ..BatchLimit::TURNS
            };
        }
        let problems = manifest.plan.jobs.len().div_ceil(FEWEST_PROCESSES);
        BatchLimit {
            problems: problems.min(BatchLimit::default().problems),
            seconds: MOST_PROCESS_SECONDS,
            at_a_time: None,
            problems_on_launch_budget: stats::SUSPECTS_IN_PROCESS,
        }
    }

    /// The start of the pair that failed.
    pub fn first_to_retry(records: &[Record]) -> Option<usize> {
        let failed = records
            .iter()
            .position(|record| record.purpose == Purpose::Time && record.status().fails_run())?;
        may_retry(records).then(|| Self::whole_pairs(&records[..failed]))
    }

    /// How many of these launches come before a pair that has only its first half. A pair's ratio holds
    /// on any GPU of the model, but not between two.
    pub fn whole_pairs(records: &[Record]) -> usize {
        let timed = records.iter().filter(|record| record.purpose == Purpose::Time);
        records.len() - timed.count() % 2
    }

    pub fn no_verdicts(&self) -> Comparisons {
        let base = Origin::of_run(self.run, Side::Base);
        let new = Origin::of_run(self.run, Side::New);
        Comparisons {
            strict: self.strict,
            ..Comparisons::new(Method::Interleaved, self.rule, base, new)
        }
    }

    /// The verdict on each problem, not yet judged together. `is_unchanged` says of a job without a
    /// pair whether it needs none.
    pub fn verdicts(
        &self,
        recorded: &Recorded,
        is_unchanged: impl Fn(usize) -> bool,
    ) -> Result<Comparisons> {
        let mut all = self.no_verdicts();

        for job in 0..self.run.manifest.plan.jobs.len() {
            let records = recorded.of(job)?;
            all.surroundings.observe(self.run.problem(job), &records);
            let first = all.rows.len();
            if !self.add_rows(&mut all, job, &records, recorded.decision(job)?) {
                self.add_untimed(&mut all, job, is_unchanged(job));
            }
            all.rows[first..].iter_mut().for_each(|row| self.add_probes(row, &records));
        }

        Ok(all)
    }

    /// A row for each part of a problem. Returns whether it has been launched enough for any.
    pub fn add_rows(
        &self,
        all: &mut Comparisons,
        job: usize,
        records: &[Record],
        stored: Option<ProblemVerdict>,
    ) -> bool {
        let base = Measured::of_job(self.run, records, Side::Base);
        let new = Measured::of_job(self.run, records, Side::New);
        let new_failed = new.iter().any(|row| row.status.fails_run());
        if (base.is_empty() || new.is_empty()) && !new_failed {
            return false;
        }
        let verdict = stored.unwrap_or_else(|| ProblemVerdict {
            parts: self.so_far(job, &mut Replay::new(records)).parts(),
            explanation: None,
        });
        let first = all.rows.len();
        for (base, new) in pair_up(base, new, &[]) {
            all.add(base, new, |_, new| {
                let judged = verdict.parts.iter().find(|judged| judged.part == new.part);
                judged.map(|judged| judged.judgement)
            });
        }
        for row in &mut all.rows[first..] {
            row.looks_slower = row.judgement.is_some_and(|own| self.looks_slower(job, &own));
            if let Some(explanation) = &verdict.explanation
                && (row.verdict == Verdict::Slower || verdict.parts.len() == 1)
            {
                row.reason = Some(explanation.as_str().into());
            }
        }
        if let Some(row) = all.rows.get_mut(first) {
            row.crashes = Crashes::in_launches(records);
        }
        true
    }

    /// The probes name the solution of a row that was not timed, and tell whether one solution's code changed.
    fn add_probes(&self, row: &mut Comparison, records: &[Record]) {
        let [Some(base), Some(new)] = [Side::Base, Side::New].map(|side| {
            records.iter().find(|record| record.purpose == Purpose::Probe && record.side == side)
        }) else {
            return;
        };
        let [base_solution, new_solution] = [base, new].map(|probe| probe.facts()?.solution());
        if row.subject.solution.is_none() && row.base_solution.is_none() {
            row.kernel_change =
                KernelChange::by_names(base_solution.as_deref(), new_solution.as_deref());
        }
        // A probe may have met another solution than the one that was timed.
        let mut is_of_row = true;
        for (own, probed) in
            [(&mut row.base_solution, base_solution), (&mut row.subject.solution, new_solution)]
        {
            *own = own.take().or(probed.clone());
            is_of_row &= KernelChange::by_names(own.as_deref(), probed.as_deref())
                != KernelChange::OtherSolution;
        }
        // cuBLASLt has its kernels within itself, where no probe sees them.
        let manifest = &self.run.manifest;
        let hides_code = row.subject.family == Family::CuBlasLt
            && !manifest.build.has_same_host_code(manifest.build_of(Side::Base), Family::CuBlasLt);
        let [base_code, new_code] = [base, new].map(|probe| probe.measurement.generated_code);
        if is_of_row && !hides_code {
            row.kernel_change = row.kernel_change.with_code(base_code, new_code);
        }
    }

    fn add_untimed(&self, all: &mut Comparisons, job: usize, is_unchanged: bool) {
        let planned = &self.run.manifest.plan.jobs[job];
        let subject = Measured {
            calls: planned.calls,
            layers: planned.layers.as_slice().into(),
            ..Measured::unlaunched(&planned.problem)
        };
        if is_unchanged {
            let reason = "both builds run the same kernel";
            all.rows.push(Comparison::untimed(subject, Verdict::Unchanged, reason));
        } else if Launch::preview(&self.run.manifest, job).is_impossible_here() {
            all.skipped += 1;
        } else {
            let reason = "not launched on both sides";
            all.rows.push(Comparison::untimed(subject, Verdict::Inconclusive, reason));
        }
    }
}
