//! The launches that a scan makes of one size, and what they show.

use super::settings::Suspect;
use crate::clients::Status;
use crate::compare::paired::{self, Judged, Pairing};
use crate::engine::{Pending, Replay, Step, estimate};
use crate::machine::roofline::{self, Bound};
use crate::problem::matmul::{AlgoMethod, Matmul, SolutionIndex};
use crate::problem::region::Sizes;
use crate::problem::{Length, Problem, Spec};
use crate::stats::{self, Arm, Judgement, Rule, Verdict};
use crate::store::{Manifest, Purpose, Record, Side};

/// A default must take this much longer than another solution to be a cliff.
pub const LEAST_LOSS: f64 = 0.1;
/// The most cliffs that a scan tries to confirm, which share its false alarms.
pub const MOST_CONFIRMED: usize = 96;
/// A GEMM whose least time is under this may be too small to fill the GPU.
const LEAST_ROOFLINE_NS: f64 = 2e4;

/// How far a size is taken.
#[derive(Clone, Copy, Default)]
pub struct Stages {
    pub screen: bool,
    pub survey: bool,
    pub confirm: bool,
}

pub struct Size<'a> {
    pub manifest: &'a Manifest,
    pub job: usize,
    pub suspect: &'a Suspect,
}

#[derive(Clone, Default)]
pub struct Evidence {
    /// The default's time, from a quick look.
    pub ns: Option<f64>,
    pub pick: Option<SolutionIndex>,
    pub pick_name: String,
    pub lookup_ns: Option<f64>,
    /// The fastest other solution that was tried, if it looked faster.
    pub rival: Option<(SolutionIndex, f64)>,
    pub is_surveyed: bool,
    pub cliff: Option<Cliff>,
    /// A launch that gave a wrong answer or did not run, with its solution if that was chosen.
    pub fault: Option<(Status, String, Option<SolutionIndex>)>,
    /// What its launches took in each stage.
    pub seconds: [f64; 3],
}

#[derive(Clone)]
pub struct Cliff {
    /// Of the default against the rival.
    pub loss: Judgement,
    pub default_ns: f64,
    pub rival_ns: f64,
    pub rival_name: String,
}

impl Evidence {
    pub fn best_ns(&self) -> Option<f64> {
        self.rival.map(|(_, ns)| ns).or(self.ns)
    }

    /// By the quick looks alone.
    pub fn seeming_loss(&self) -> f64 {
        self.ns.zip(self.best_ns()).map_or(0.0, |(ns, best)| ns / best - 1.0)
    }

    fn take_rivals(&mut self, record: &Record) {
        let times = record.facts().into_iter().flat_map(|facts| &facts.candidates);
        for &(index, ns) in times.filter(|(index, _)| Some(*index) != self.pick) {
            if self.best_ns().is_some_and(|best| ns < best) {
                self.rival = Some((index, ns));
            }
        }
    }

    fn take_fault(&mut self, record: &Record, solution: Option<SolutionIndex>) {
        if record.status().fails_run() {
            let reason = record.measurement.reason.as_deref().unwrap_or_default().to_owned();
            self.fault = Some((record.status(), reason, solution));
        }
    }
}

pub fn sizes_of(problem: &Problem) -> Sizes {
    if let Spec::Matmul(gemm) = &problem.spec { gemm.sizes() } else { [1; 4] }
}

/// A launch's time on the clock, or on the GPU if that says more.
fn seconds_of(record: &Record) -> f64 {
    let calls = record.calls.or_else(|| {
        let Spec::Matmul(gemm) = &record.variant.as_ref()?.spec else { return None };
        Some(u64::from(gemm.iters) + 1)
    });
    let candidates = record.facts().map_or(0, |facts| facts.candidates.len());
    let ns = record.time_ns().unwrap_or(0.0) * (1 + candidates) as f64;
    f64::from(record.wall_s).max(calls.unwrap_or(1) as f64 * ns / 1e9)
}

impl<'a> Size<'a> {
    pub fn problem(&self) -> &'a Problem {
        &self.manifest.plan.jobs[self.job].problem
    }

    /// The share of the roofline that this time is, for a GEMM that is large enough to come near it.
    pub fn share_of_roofline(&self, ns: f64) -> Option<f64> {
        let roofline =
            roofline::efficiency(self.problem(), ns, self.manifest.gpus.first())?.roofline?;
        (roofline.bound != Bound::Launch && roofline.share * ns >= LEAST_ROOFLINE_NS)
            .then_some(roofline.share)
    }

    /// Fills in `evidence` as far as the journal goes.
    pub fn examine(
        &self,
        stages: Stages,
        records: &[Record],
        evidence: &mut Evidence,
    ) -> Pending<()> {
        let replay = &mut Replay::new(records);
        if !stages.screen {
            return Ok(());
        }
        let guess = estimate::call_seconds(&self.problem().spec, self.manifest.arch.as_ref()) * 1e9;
        let step = self.step(Purpose::Screen, Length::GLANCE, guess, |_| {});
        let screen = replay.launch(Step {
            checks_answer: true,
            rivals: self.suspect.rivals.clone(),
            ..step
        })?;
        evidence.seconds[0] = seconds_of(screen);
        evidence.take_fault(screen, None);
        let (Some(ns), Some(facts)) = (screen.time_ns(), screen.facts()) else { return Ok(()) };
        evidence.ns = Some(ns);
        evidence.pick = facts.solution_index;
        evidence.pick_name = facts.solution_name.clone().unwrap_or_default();
        evidence.lookup_ns = facts.lookup_ns;
        evidence.take_rivals(screen);
        if stages.survey {
            let every = |gemm: &mut Matmul| gemm.algo_method = AlgoMethod::All;
            let survey = replay.launch(self.step(Purpose::Shortlist, Length::SURVEY, ns, every))?;
            evidence.seconds[1] = seconds_of(survey);
            evidence.is_surveyed = survey.time_ns().is_some();
            evidence.take_rivals(survey);
        }
        match evidence.rival {
            Some((rival, _)) if stages.confirm => self.confirm(rival, ns, replay, evidence),
            _ => Ok(()),
        }
    }

    fn confirm(
        &self,
        rival: SolutionIndex,
        ns: f64,
        replay: &mut Replay,
        evidence: &mut Evidence,
    ) -> Pending<()> {
        let step_of = |_, arm| {
            let (side, index) =
                if arm == Arm::Base { (Side::Base, None) } else { (Side::New, Some(rival)) };
            Step {
                side,
                ..self.step(Purpose::Confirm, Length::FULL, ns, |gemm| gemm.solution_index = index)
            }
        };
        // Anything less is no cliff, so it need not be measured closely.
        let rule = Rule { tolerance: LEAST_LOSS / 2.0, max_launches: 12, ..Rule::default() }
            .shared_by(MOST_CONFIRMED);
        let seed = self.manifest.options.seed.wrapping_add(self.job as u64);
        let paired = Pairing { rule, seed, judged: Judged::Total(&[1.0]), step_of: &step_of }
            .finish(replay)?;
        let (defaults, rivals) = (&paired.base[0], &paired.new[0]);
        evidence.seconds[2] = defaults.iter().chain(rivals).map(|record| seconds_of(record)).sum();
        if let Some(wrong) = rivals.iter().find(|record| record.status() == Status::Wrong) {
            evidence.take_fault(wrong, Some(rival));
        }
        if let Ok(loss) = paired.judgement().map(Judgement::reversed)
            && loss.verdict == Verdict::Slower
            && loss.change >= LEAST_LOSS
        {
            let [default_ns, rival_ns] =
                [defaults, rivals].map(|arm| stats::launch_time(&paired::times(arm)));
            let rival_name =
                rivals[0].facts().and_then(|facts| facts.solution_name.clone()).unwrap_or_default();
            evidence.cliff = Some(Cliff { loss, default_ns, rival_ns, rival_name });
        } else {
            evidence.rival = None;
        }
        Ok(())
    }

    fn step(
        &self,
        purpose: Purpose,
        length: Length,
        call_ns: f64,
        edit: impl FnOnce(&mut Matmul),
    ) -> Step {
        let variant = self.problem().edited(|spec| {
            if let Spec::Matmul(gemm) = spec {
                let counts = length.counts(call_ns, 1e9);
                (gemm.cold_iters, gemm.iters) = (counts.warm_up, counts.timed);
                edit(gemm);
            }
            Ok(())
        });
        Step { purpose, variant: variant.ok(), ..Step::default() }
    }
}
