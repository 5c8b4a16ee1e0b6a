//! Finds the best point of a sweep without running all of it.

mod choice;
mod goal;
mod model;
pub mod report;
pub mod space;

use std::collections::HashMap;

use choice::Trial;
pub use goal::TuneSearch;
use space::{Point, Space};

use super::replay::{Pending, Replay};
use crate::engine::{Next, Step, Strategy, Turn};
use crate::problem::{Problem, Spec};
use crate::stats::{Arm, Judgement, Rule};
use crate::store::{Candidate, Purpose, Record};

/// The candidates that meet in the gate, the leader included.
const FINALISTS: usize = 3;

pub struct Search<'a> {
    /// One for each job of the run.
    pub spaces: Vec<Space<'a>>,
    pub budget: usize,
    pub rule: Rule,
    pub seed: u64,
    /// Each job's next step, and the launch that it follows. The runner asks for each one twice.
    pub remembered: HashMap<usize, (u64, Option<Step>)>,
}

/// The outcome of the gates. Candidates are named by their place among the trials.
#[derive(Default)]
pub struct Final {
    pub winner: Option<usize>,
    /// The times of each finalist's fresh launches.
    pub times: HashMap<usize, Vec<f64>>,
    /// The last one that the winner beat, and the winner's change against it.
    pub runner_up: Option<(usize, Judgement)>,
    pub failed: Vec<usize>,
}

impl Search<'_> {
    fn trials(&self, job: usize, records: &[Record]) -> Vec<Trial> {
        let trial = |record: &Record| {
            let Purpose::Try(Candidate(point)) = &record.purpose else { return None };
            let point = Point::parse(point)?;
            Some(Trial {
                features: self.spaces[job].encode(&point),
                point,
                problem: record.variant.clone()?,
                ns: record.time_ns(),
            })
        };
        records.iter().filter_map(trial).collect()
    }

    fn finals(&self, job: usize, trials: &[Trial], records: &[Record]) -> Pending<Final> {
        let mut waiting: Vec<usize> =
            (0..trials.len()).filter(|trial| trials[*trial].ns.is_some()).collect();
        waiting
            .sort_by(|a, b| trials[*a].ns.unwrap_or(0.0).total_cmp(&trials[*b].ns.unwrap_or(0.0)));
        let (mut replay, mut result) = (Replay::new(records), Final::default());
        let launch = |replay: &mut Replay, trial: usize| {
            let step = || Step {
                variant: Some(checked(&trials[trial].problem)),
                turn: Turn::AtOnce,
                ..Step::default()
            };
            replay.launch(Purpose::Confirm, step).map(Record::time_ns)
        };
        for (place, challenger) in waiting.into_iter().enumerate() {
            if place >= FINALISTS + result.failed.len() {
                break;
            }
            // A lucky first launch must not win: only fresh ones count from here.
            let Some(ns) = launch(&mut replay, challenger)? else {
                result.failed.push(challenger);
                continue;
            };
            result.times.insert(challenger, vec![ns]);
            let Some(champion) = result.winner.replace(challenger) else { continue };
            let sides = [champion, challenger];
            let judged =
                replay.gate(&self.rule, self.seed.wrapping_add(job as u64), |replay, arm| {
                    let time = launch(replay, sides[arm as usize])?;
                    result.times.entry(sides[arm as usize]).or_default().extend(time);
                    Ok(time)
                })?;
            match judged {
                Ok(judgement) if judgement.change < 0.0 => {
                    result.runner_up = Some((champion, judgement))
                }
                Ok(judgement) => {
                    let (narrower, reversed) = (
                        |(_, held): &(usize, Judgement)| held.change > judgement.reversed().change,
                        judgement.reversed(),
                    );
                    (result.winner, result.runner_up) = (
                        Some(champion),
                        result.runner_up.filter(narrower).or(Some((challenger, reversed))),
                    );
                }
                Err(arm) => {
                    result.failed.push(sides[arm as usize]);
                    result.winner = Some(sides[usize::from(arm == Arm::Base)]);
                    result.runner_up = result.runner_up.filter(|_| arm == Arm::New);
                }
            }
        }
        Ok(result)
    }

    fn decide(&self, job: usize, trials: &[Trial], records: &[Record]) -> Pending<Final> {
        if trials.len() == records.len() && trials.len() < self.budget {
            let seed = fastrand::Rng::with_seed(self.seed ^ (job as u64) << 32).u64(..);
            let mut random =
                fastrand::Rng::with_seed(seed.wrapping_add((trials.len() as u64) << 20));
            let started = std::time::Instant::now();
            if let Some((point, problem)) =
                choice::next(&self.spaces[job], trials, self.budget, &mut random)
            {
                tracing::debug!("chose a candidate in {} µs", started.elapsed().as_micros());
                return Err(Box::new(Step {
                    variant: Some(problem),
                    purpose: Purpose::Try(Candidate(point.to_string().into())),
                    ..Step::default()
                }));
            }
        }
        self.finals(job, trials, records)
    }
}

/// A suite may turn the answer check off to search faster, but not for a winner.
fn checked(problem: &Problem) -> Problem {
    let check = |spec: &mut Spec| {
        if matches!(spec, Spec::Gemm(_)) { spec.set("noCheck", &false.into()) } else { Ok(()) }
    };
    problem.edited(check).unwrap_or_else(|_| problem.clone())
}

impl Strategy for Search<'_> {
    fn next(&mut self, job: usize, records: &[Record]) -> Next {
        let last = records.last().map_or(0, |record| record.at);
        if self.remembered.get(&job).is_none_or(|(after, _)| *after != last) {
            let step = self.decide(job, &self.trials(job, records), records).err();
            self.remembered.insert(job, (last, step.map(|step| *step)));
        }
        self.remembered[&job].1.clone().map_or(Next::Finished, Next::from)
    }

    fn usual_launches(&self) -> usize {
        let largest = self.spaces.iter().map(Space::size).max().unwrap_or(0);
        largest.min(self.budget as u128) as usize + 6 * FINALISTS
    }

    /// A failed candidate is a finding, unless they all failed.
    fn first_to_retry(&self, records: &[Record]) -> Option<usize> {
        (!records.is_empty() && records.iter().all(|record| record.time_ns().is_none()))
            .then_some(0)
    }
}
