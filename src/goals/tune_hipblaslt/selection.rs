//! The stages that take one group of GEMMs from its default to a proven solution.

use indexmap::IndexMap;

use super::override_file::{self, Entry};
use super::screen::Screen;
use super::{Tuner, calls};
use crate::engine::{Step, Turn};
use crate::goals::replay::{Pending, Replay};
use crate::problem::Spec;
use crate::problem::matmul::{AlgoMethod, Matmul};
use crate::stats::{self, Arm, Judgement, Verdict};
use crate::store::{Purpose, Record, Side};
use crate::suite::Job;

/// The kernel time that a proper launch aims for, within the limits on its timed calls.
const LAUNCH_NS: f64 = 2e8;
const LAUNCH_CALLS: (f64, f64) = (5.0, 200.0);
/// The same for each solution in a pass over all of them.
const SCREEN_NS: f64 = 5e6;
const SCREEN_CALLS: (f64, f64) = (2.0, 10.0);
/// Winners that may give a wrong answer before the group is given up.
const MOST_WRONG: usize = 5;

pub enum Decision {
    Override(Entry),
    /// Says why the default stays.
    Keep(&'static str),
    /// The default itself cannot be measured, or an entry did not apply.
    Failed(String),
    Skipped(String),
}

/// What is known of a group so far. Lists have an item for each of its GEMMs.
#[derive(Default)]
pub struct Selection {
    /// The times of the default, and of the winner in the gate.
    pub before: Vec<Vec<f64>>,
    pub after: Vec<Vec<f64>>,
    pub solutions: usize,
    pub judgement: Option<Judgement>,
    /// Solutions that gave a wrong answer.
    pub wrong: Vec<i32>,
}

struct Stages<'a> {
    tuner: &'a Tuner<'a>,
    members: &'a [Job],
    seed: u64,
    /// Each GEMM's time in its first launch.
    first_ns: Vec<f64>,
}

impl Tuner<'_> {
    pub fn select(&self, job: usize, records: &[Record]) -> (Selection, Pending<Decision>) {
        let members = &self.groups[job];
        let seed = self.run.manifest.options.seed.wrapping_add(job as u64);
        let mut stages = Stages { tuner: self, members, seed, first_ns: Vec::new() };
        let mut selection = Selection::default();
        let decision = stages.run(&mut Replay::new(records), &mut selection);
        (selection, decision)
    }
}

impl Stages<'_> {
    fn run(&mut self, replay: &mut Replay, found: &mut Selection) -> Pending<Decision> {
        let mut default = None;
        for member in 0..self.members.len() {
            let record = replay.launch(Purpose::TimeDefault, || self.step(member, None, |_| {}))?;
            let reason = || record.measurement.reason.as_deref().unwrap_or_default().to_owned();
            match record.time_ns() {
                Some(ns) => self.first_ns.push(ns),
                None if record.status().fails_run() => return Ok(Decision::Failed(reason())),
                None => return Ok(Decision::Skipped(reason())),
            }
            found.before.push(vec![self.first_ns[member]]);
            // GEMMs with different defaults can still gain from the one that some already have.
            let index = record.facts().and_then(|facts| facts.solution_index);
            default = index.filter(|_| member == 0 || default == index);
        }
        let min_change = self.tuner.rule.min_change;
        let mut screen = Screen::default();
        while screen.wants_more(min_change) {
            match self.pass(replay)? {
                Ok(pass) => screen.add(&pass),
                Err(reason) => {
                    return Ok(Decision::Failed(format!("trying all solutions failed: {reason}")));
                }
            }
        }
        found.solutions = screen.solutions();
        let winner = loop {
            let finalists = screen.finalists(default, min_change);
            let Some(winner) =
                self.final_rounds(replay, finalists)?.filter(|_| found.wrong.len() < MOST_WRONG)
            else {
                return Ok(Decision::Keep("no solution looks faster"));
            };
            if self.is_right(replay, winner)? {
                break winner;
            }
            found.wrong.push(winner);
            screen.remove(winner);
        };
        match self.confirm(replay, winner, found)? {
            Ok(judgement) => found.judgement = Some(judgement),
            Err(Arm::Base) => {
                return Ok(Decision::Failed("the default failed in the gate".to_owned()));
            }
            Err(Arm::New) => return Ok(Decision::Keep("the best candidate failed in the gate")),
        }
        if found.judgement.is_some_and(|judgement| judgement.verdict != Verdict::Faster) {
            return Ok(Decision::Keep("the best candidate was not shown to be faster"));
        }
        self.apply(replay, winner, found)
    }

    /// A launch of one GEMM with this solution, or the default.
    fn step(&self, member: usize, index: Option<i32>, edit: impl FnOnce(&mut Matmul)) -> Step {
        let variant = self.members[member].problem.edited(|spec| {
            if let Spec::Matmul(matmul) = spec {
                matmul.solution_index = index;
                match self.first_ns.get(member) {
                    Some(ns) => set_calls(matmul, LAUNCH_NS / ns, LAUNCH_CALLS),
                    None => set_calls(matmul, matmul.iters.into(), LAUNCH_CALLS),
                }
                edit(matmul);
            }
            Ok(())
        });
        // Once every default is known, the group with the most time goes first and is finished.
        let priority =
            self.members.iter().zip(&self.first_ns).map(|(job, ns)| calls(job) * ns).sum();
        let turn =
            if self.first_ns.len() < self.members.len() { Turn::AtOnce } else { Turn::Queued };
        Step { variant: variant.ok(), priority, turn, ..Step::default() }
    }

    /// The group's total time with each solution that serves all of it. The library drops an index below 1.
    fn pass(&self, replay: &mut Replay) -> Pending<Result<IndexMap<i32, f64>, String>> {
        let mut totals: IndexMap<i32, (usize, f64)> = IndexMap::new();
        for (member, job) in self.members.iter().enumerate() {
            let all = |matmul: &mut Matmul| {
                matmul.algo_method = AlgoMethod::All;
                set_calls(matmul, SCREEN_NS / self.first_ns[member], SCREEN_CALLS);
            };
            let record = replay.launch(Purpose::Screen, || self.step(member, None, all))?;
            let Some((ns, facts)) = record.time_ns().zip(record.facts()) else {
                return Ok(Err(record
                    .measurement
                    .reason
                    .as_deref()
                    .unwrap_or_default()
                    .to_owned()));
            };
            let only = facts
                .solution_index
                .filter(|_| facts.candidates.is_empty())
                .map(|index| (index, ns));
            for (index, ns) in
                facts.candidates.iter().copied().chain(only).collect::<IndexMap<_, _>>()
            {
                let (served, total) = totals.entry(index).or_default();
                (*served, *total) = (*served + 1, *total + calls(job) * ns);
            }
        }
        totals.retain(|index, (served, _)| *index > 0 && *served == self.members.len());
        Ok(Ok(totals.into_iter().map(|(index, (_, total))| (index, total)).collect()))
    }

    /// Each GEMM's time with this solution, unless a launch fails.
    fn measure(
        &self,
        replay: &mut Replay,
        purpose: Purpose,
        index: Option<i32>,
        side: Side,
    ) -> Pending<Option<Vec<f64>>> {
        let launch = |member| {
            let step = || Step { side, ..self.step(member, index, |_| {}) };
            Ok(replay.launch(purpose.clone(), step)?.time_ns())
        };
        (0..self.members.len()).map(launch).collect()
    }

    fn total(&self, times: &[f64]) -> f64 {
        self.members.iter().zip(times).map(|(job, ns)| calls(job) * ns).sum()
    }

    /// Measures the finalists twice each and drops the slower half, until one is left.
    fn final_rounds(&self, replay: &mut Replay, finalists: Vec<i32>) -> Pending<Option<i32>> {
        let mut left: Vec<(i32, f64)> = finalists.into_iter().map(|index| (index, 0.0)).collect();
        while left.len() > 1 {
            let count = left.len();
            for place in (0..count).chain((0..count).rev()) {
                let times = self.measure(replay, Purpose::Final, Some(left[place].0), Side::New)?;
                left[place].1 += times.map_or(f64::INFINITY, |times| self.total(&times).ln());
            }
            left.sort_by(|a, b| a.1.total_cmp(&b.1));
            left.truncate(count.div_ceil(2));
        }
        Ok(left.pop().map(|(index, _)| index))
    }

    fn is_right(&self, replay: &mut Replay, index: i32) -> Pending<bool> {
        for member in 0..self.members.len() {
            let checked = |matmul: &mut Matmul| {
                (matmul.verify, matmul.iters, matmul.cold_iters) = (true, 1, 1)
            };
            let record =
                replay.launch(Purpose::Verify, || self.step(member, Some(index), checked))?;
            if record.time_ns().is_none() || !record.facts().is_some_and(|facts| facts.checked) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn confirm(
        &self,
        replay: &mut Replay,
        winner: i32,
        found: &mut Selection,
    ) -> Pending<Result<Judgement, Arm>> {
        let mut sides = [(); 2].map(|()| vec![Vec::new(); self.members.len()]);
        let judged = replay.gate(&self.tuner.rule, self.seed, |replay, arm| {
            let (index, side) =
                if arm == Arm::New { (Some(winner), Side::New) } else { (None, Side::Base) };
            let times = self.measure(replay, Purpose::Confirm, index, side)?;
            sides[arm as usize]
                .iter_mut()
                .zip(times.iter().flatten())
                .for_each(|(all, ns)| all.push(*ns));
            Ok(times.map(|times| self.total(&times)))
        })?;
        if judged.is_ok() {
            [found.before, found.after] = sides;
        }
        Ok(judged)
    }

    /// Runs each GEMM as an application would, with the entry in a file, and looks at which solution ran.
    fn apply(&self, replay: &mut Replay, winner: i32, found: &Selection) -> Pending<Decision> {
        let named = replay.launch(Purpose::Name, || self.step(0, Some(winner), |_| {}))?;
        let entry = named.facts().and_then(|facts| {
            Entry::new(
                self.tuner.run,
                &self.members[0].problem,
                facts,
                stats::median(&found.after[0]),
            )
        });
        let Some(entry) = entry else {
            return Ok(Decision::Failed(
                "the client did not print its version and solution".to_owned(),
            ));
        };
        for member in 0..self.members.len() {
            let input = Some((
                override_file::VARIABLE,
                override_file::text(self.tuner.run, &entry.git_version, [&entry]),
            ));
            let record = replay
                .launch(Purpose::Replay, || Step { input, ..self.step(member, None, |_| {}) })?;
            if record.time_ns().and(record.facts()).and_then(|facts| facts.solution_index)
                != Some(winner)
            {
                return Ok(Decision::Failed(format!(
                    "the library did not use solution {winner} when given the entry, so it is left out"
                )));
            }
        }
        Ok(Decision::Override(entry))
    }
}

fn set_calls(matmul: &mut Matmul, wanted: f64, (fewest, most): (f64, f64)) {
    matmul.iters = wanted.clamp(fewest, most) as u32;
    matmul.cold_iters = matmul.iters.div_ceil(2);
}
