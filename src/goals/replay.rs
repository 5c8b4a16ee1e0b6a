//! Lets a tuner be written as straight-line code. It is run from the top each time: a launch that
//! the journal has is handed back, and those that it lacks end the run as the next steps.

use std::collections::{HashMap, VecDeque};

use super::pairs;
use crate::digest::Digest;
use crate::engine::{Step, Turn};
use crate::problem::Problem;
use crate::stats::{Arm, Judgement, Rule};
use crate::store::{Purpose, Record};

/// A value, or the launches that must be made before there can be one.
pub type Pending<T> = Result<T, Vec<Step>>;

/// A record answers a step only if it ran the same problem and solution, for the same purpose.
#[derive(PartialEq, Eq, Hash)]
struct Subject {
    purpose: Purpose,
    key: Option<Digest>,
}

impl Subject {
    fn new(purpose: &Purpose, variant: Option<&Problem>) -> Self {
        Self { purpose: purpose.clone(), key: variant.map(Problem::current_key) }
    }
}

pub struct Replay<'a> {
    /// The records that have not been handed back yet, oldest first.
    unused: HashMap<Subject, VecDeque<&'a Record>>,
}

/// The launches of an interleaved gate. Each arm has a list for each problem.
pub struct Gated<'a> {
    /// The error is the arm that failed.
    pub judgement: Result<Judgement, Arm>,
    pub base: Vec<Vec<&'a Record>>,
    pub new: Vec<Vec<&'a Record>>,
}

impl<'a> Replay<'a> {
    pub fn new(records: &'a [Record]) -> Self {
        let mut unused: HashMap<_, VecDeque<_>> = HashMap::new();
        for record in records {
            let subject = Subject::new(&record.purpose, record.variant.as_ref());
            unused.entry(subject).or_default().push_back(record);
        }
        Self { unused }
    }

    /// The step's record, if it has been launched.
    pub fn take(&mut self, step: &Step) -> Option<&'a Record> {
        self.unused.get_mut(&Subject::new(&step.purpose, step.variant.as_ref()))?.pop_front()
    }

    pub fn launch(&mut self, step: Step) -> Pending<&'a Record> {
        self.take(&step).ok_or_else(|| vec![step])
    }

    /// A record for each step. Those that are missing may share a process.
    pub fn launch_all(&mut self, steps: Vec<Step>) -> Pending<Vec<&'a Record>> {
        let (mut records, mut missing) = (Vec::new(), Vec::new());
        for step in steps {
            match self.take(&step) {
                Some(record) => records.push(record),
                None => missing.push(step),
            }
        }
        if missing.is_empty() { Ok(records) } else { Err(missing) }
    }

    /// The interleaved gate on the weighted total of some problems. The seed only orders the
    /// launches that are still to be made.
    pub fn gate(
        &mut self,
        rule: &Rule,
        seed: u64,
        weights: &[f64],
        step_of: impl Fn(usize, Arm) -> Step,
    ) -> Pending<Gated<'a>> {
        let mut base = vec![Vec::new(); weights.len()];
        let mut new = base.clone();
        let (mut base_totals, mut new_totals) = (Vec::new(), Vec::new());
        loop {
            let (mut base_total, mut new_total) = (0.0, 0.0);
            let mut missing = Vec::new();
            for (problem, weight) in weights.iter().enumerate() {
                let mut lacking = Vec::new();
                for arm in [Arm::Base, Arm::New] {
                    let Some(record) = self.take(&step_of(problem, arm)) else {
                        lacking.push(arm);
                        continue;
                    };
                    let Some(ns) = record.time_ns() else {
                        return Ok(Gated { judgement: Err(arm), base, new });
                    };
                    let (records, total) = match arm {
                        Arm::Base => (&mut base, &mut base_total),
                        Arm::New => (&mut new, &mut new_total),
                    };
                    records[problem].push(record);
                    *total += weight * ns;
                }
                let launches = 2 * base_totals.len();
                match lacking[..] {
                    [] => {}
                    [arm] => missing.push(Step { turn: Turn::ClosesPair, ..step_of(problem, arm) }),
                    _ => missing
                        .extend(pairs::next_steps(seed, launches, |arm| step_of(problem, arm))),
                }
            }
            if !missing.is_empty() {
                return Err(missing);
            }
            base_totals.push(base_total);
            new_totals.push(new_total);
            if !rule.wants_more(&base_totals, &new_totals)
                && let Some(judgement) = rule.judge_pairs(&base_totals, &new_totals)
            {
                return Ok(Gated { judgement: Ok(judgement), base, new });
            }
        }
    }
}

pub fn times(records: &[&Record]) -> Vec<f64> {
    records.iter().filter_map(|record| record.time_ns()).collect()
}
