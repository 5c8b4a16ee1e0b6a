//! Settles which of a search's best candidates wins. Only fresh launches count.

use std::collections::HashMap;

use super::choice::{Trial, fastest_first};
use crate::compare::paired::{self, Judged, Paired, Pairing};
use crate::engine::{Pending, Replay, Step, Turn};
use crate::problem::Spec;
use crate::stats::{Arm, Judgement, Rule};
use crate::store::Purpose;
use crate::tune::ranking;

/// The candidates that are timed again, the leader included.
pub const FINALISTS: usize = 3;

/// Candidates are named by their place among the trials.
#[derive(Default)]
pub struct Finals {
    pub winner: Option<usize>,
    /// The times of each finalist's fresh launches.
    pub times: HashMap<usize, Vec<f64>>,
    /// The winner's change against the runner-up.
    pub lead: Option<Judgement>,
    pub failed: Vec<usize>,
}

pub fn hold(replay: &mut Replay, trials: &[Trial], rule: Rule, seed: u64) -> Pending<Finals> {
    let mut finals = Finals::default();
    // A finalist that fails gives its place to the next candidate.
    loop {
        let failures = finals.failed.len();
        let mut finalists = fastest_first(trials);
        finalists.retain(|trial| !finals.failed.contains(trial));
        finalists.truncate(FINALISTS);
        let best =
            ranking::hold_finals(&finalists, 2, |order| finals.time_each(replay, trials, order))?;
        if finals.failed.len() > failures {
            continue;
        }
        let [leader, second] = best[..] else {
            return Ok(Finals { winner: best.first().copied(), ..finals });
        };
        let paired = compare(replay, [&trials[second], &trials[leader]], rule, seed)?;
        finals.add_times([second, leader], &paired);
        match paired.judgement() {
            Ok(lead) if lead.change <= 0.0 => {
                return Ok(Finals { winner: Some(leader), lead: Some(lead), ..finals });
            }
            Ok(lag) => {
                return Ok(Finals { winner: Some(second), lead: Some(lag.reversed()), ..finals });
            }
            Err(Arm::Base) => finals.failed.push(second),
            Err(Arm::New) => finals.failed.push(leader),
        }
    }
}

pub fn compare<'r>(
    replay: &mut Replay<'r>,
    [base, new]: [&Trial; 2],
    rule: Rule,
    seed: u64,
) -> Pending<Paired<'r>> {
    let step_of = |_, arm| checked(if arm == Arm::Base { base } else { new }, Purpose::Confirm);
    Pairing { rule, seed, judged: Judged::Total(&[1.0]), step_of: &step_of }.finish(replay)
}

impl Finals {
    fn time_each(
        &mut self,
        replay: &mut Replay,
        trials: &[Trial],
        order: &[usize],
    ) -> Pending<Vec<Option<f64>>> {
        let steps = order.iter().map(|trial| checked(&trials[*trial], Purpose::Final));
        let mut times = Vec::new();
        for (trial, record) in order.iter().zip(replay.launch_all(steps.collect())?) {
            match record.time_ns() {
                Some(ns) => self.times.entry(*trial).or_default().push(ns),
                None => self.failed.push(*trial),
            }
            times.push(record.time_ns());
        }
        Ok(times)
    }

    pub fn add_times(&mut self, [base, new]: [usize; 2], paired: &Paired) {
        self.times.entry(base).or_default().extend(paired::times(&paired.base[0]));
        self.times.entry(new).or_default().extend(paired::times(&paired.new[0]));
    }
}

/// A suite may turn the answer check off to search faster, but not for a winner.
pub fn checked(trial: &Trial, purpose: Purpose) -> Step {
    let problem = trial.problem.edited(|spec| match spec {
        Spec::Gemm(_) => spec.set("noCheck", &false.into()),
        _ => Ok(()),
    });
    let variant = Some(problem.unwrap_or_else(|_| trial.problem.clone()));
    Step { purpose, variant, turn: Turn::AtOnce, ..Step::default() }
}
