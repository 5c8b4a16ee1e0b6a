//! Reads the launches of version 0.1.0, which stored no decisions, as that version did. Nothing
//! here launches, and nothing here may follow a change to the tuner.

use indexmap::IndexMap;

use super::solutions::candidates;
use crate::clients::Facts;
use crate::engine::Step;
use crate::goals::replay::{self, Replay};
use crate::problem::Spec;
use crate::problem::matmul::{AlgoMethod, Matmul};
use crate::stats::{Arm, Rule, Verdict, mean, median, variance};
use crate::store::{Purpose, Record};
use crate::suite::Job;
use crate::tune::selection::{Choice, Decision, Interval, Times, Winner};

pub const UNNAMED: &str = "the client did not print its version and solution";

/// A job's launches by that version, and those made since, which start the group afresh.
pub fn split(records: &[Record]) -> (&[Record], &[Record]) {
    let first_new = records.iter().position(|record| record.purpose == Purpose::FindDefault);
    records.split_at(first_new.unwrap_or(records.len()))
}

pub fn read(group: &[Job], rule: &Rule, records: &[Record]) -> Choice {
    let choice = Choice::new(Vec::from_iter(0..group.len()), Decision::Unfinished);
    let mut reader = Reader { group, rule, records, replay: Replay::new(records), choice };
    if let Some(decision) = reader.decision() {
        reader.choice.decision = decision;
    }
    reader.choice
}

struct Reader<'a> {
    group: &'a [Job],
    rule: &'a Rule,
    records: &'a [Record],
    replay: Replay<'a>,
    choice: Choice,
}

fn step(job: &Job, purpose: Purpose, algo_method: AlgoMethod, solution_index: Option<i32>) -> Step {
    let variant = job.problem.edited(|spec| {
        if let Spec::Matmul(matmul) = spec {
            **matmul = Matmul { algo_method, solution_index, ..(**matmul).clone() };
        }
        Ok(())
    });
    Step { purpose, variant: variant.ok(), ..Step::default() }
}

impl<'a> Reader<'a> {
    fn take(&mut self, member: usize, purpose: Purpose, index: Option<i32>) -> Option<&'a Record> {
        self.replay.take(&step(&self.group[member], purpose, AlgoMethod::Heuristic, index))
    }

    fn weights(&self) -> Vec<f64> {
        self.group.iter().map(|job| job.calls.unwrap_or(1) as f64).collect()
    }

    /// `None` where the launches end before one.
    fn decision(&mut self) -> Option<Decision> {
        let mut default = None;
        for member in 0..self.group.len() {
            let record = self.take(member, Purpose::TimeDefault, None)?;
            let Some(ns) = record.time_ns() else { return Some(Decision::of_failure(record)) };
            self.choice.default_ns.push(ns);
            let index = record.facts().and_then(|facts| facts.solution_index);
            default = index.filter(|_| member == 0 || default == index);
        }
        let mut passes = Passes::default();
        while passes.wants_more(self.rule.min_change) {
            match self.pass()? {
                Ok(times) => passes.add(&times),
                Err(reason) => return Some(Decision::Failed(reason)),
            }
        }
        // Each winner of the final rounds had its answer checked, so the checks name them in order.
        for index in self.checked_solutions() {
            if self.is_right(index)? {
                return self.confirm(index);
            }
            self.choice.remarks.push(format!("solution {index} gives a wrong answer"));
            passes.logs.shift_remove(&index);
        }
        let gave_up = self.choice.remarks.len() >= 5;
        (gave_up || !passes.has_finalist(default, self.rule.min_change))
            .then(|| Decision::keep("no solution looks faster"))
    }

    fn pass(&mut self) -> Option<Result<Times, String>> {
        let mut totals: Option<Times> = None;
        for (job, calls) in self.group.iter().zip(self.weights()) {
            let record = self.replay.take(&step(job, Purpose::Screen, AlgoMethod::All, None))?;
            if record.time_ns().is_none() {
                let reason = record.measurement.reason.as_deref().unwrap_or_default();
                return Some(Err(format!("trying all solutions failed: {reason}")));
            }
            let own = candidates(record);
            let totals =
                totals.get_or_insert_with(|| own.keys().map(|index| (*index, 0.0)).collect());
            totals.retain(|index, _| own.contains_key(index));
            for (index, total) in totals {
                *total += calls * own[index];
            }
        }
        totals.map(Ok)
    }

    fn checked_solutions(&self) -> Vec<i32> {
        let mut indices = Vec::new();
        for record in self.records.iter().filter(|record| record.purpose == Purpose::Verify) {
            if let Some(Spec::Matmul(matmul)) = record.variant.as_ref().map(|ran| &ran.spec) {
                indices.extend(matmul.solution_index);
            }
        }
        indices.dedup();
        indices
    }

    fn is_right(&mut self, index: i32) -> Option<bool> {
        for member in 0..self.group.len() {
            let record = self.take(member, Purpose::Verify, Some(index))?;
            if record.time_ns().is_none() || !record.facts().is_some_and(|facts| facts.checked) {
                return Some(false);
            }
        }
        Some(true)
    }

    fn confirm(&mut self, index: i32) -> Option<Decision> {
        let (group, weights) = (self.group, self.weights());
        let step_of = |member: usize, arm| {
            let index = (arm == Arm::New).then_some(index);
            step(&group[member], Purpose::Confirm, AlgoMethod::Heuristic, index)
        };
        let gated = self.replay.gate(self.rule, 0, &weights, step_of).ok()?;
        let judgement = match gated.judgement {
            Ok(judgement) => judgement,
            Err(Arm::Base) => {
                return Some(Decision::Failed("the default failed in the final comparison".into()));
            }
            Err(Arm::New) => {
                return Some(Decision::keep("the best candidate failed in the final comparison"));
            }
        };
        let [default_ns, ns] = [gated.base, gated.new]
            .map(|arm| Vec::from_iter(arm.iter().map(|records| median(&replay::times(records)))));
        self.choice.default_ns = default_ns;
        self.choice.efficiency = Interval::efficiency(&judgement);
        if judgement.verdict != Verdict::Faster {
            return Some(Decision::keep("the best candidate was not shown to be faster"));
        }
        let named = self.take(0, Purpose::Name, Some(index))?.facts();
        let has_git =
            |facts: &&Facts| facts.version.as_ref().is_some_and(|version| version.git.is_some());
        let Some(facts) = named.filter(has_git).cloned() else {
            return Some(Decision::Failed(UNNAMED.to_owned()));
        };
        let winner = Winner { index, ns, judgement, workspace: None, facts };
        let mut replayed = Choice::new(Vec::new(), Decision::Override(Box::new(winner)));
        for member in 0..group.len() {
            replayed.fail_unless_used(&[self.take(member, Purpose::Replay, None)?]);
            if replayed.has_failed() {
                break;
            }
        }
        Some(replayed.decision)
    }
}

/// That version's screen, which alone can tell a group that kept its default from one cut short.
#[derive(Default)]
struct Passes {
    logs: IndexMap<i32, Vec<f64>>,
    count: usize,
}

impl Passes {
    fn add(&mut self, pass: &Times) {
        let usual = median(&Vec::from_iter(pass.values().copied()));
        for (index, ns) in pass {
            self.logs.entry(*index).or_default().push((ns / usual).ln());
        }
        self.count += 1;
        self.logs.retain(|_, logs| logs.len() == self.count);
    }

    fn reach(&self) -> f64 {
        let noise = mean(&Vec::from_iter(self.logs.values().map(|logs| variance(logs))));
        2.5 * (2.0 * noise / self.count as f64).sqrt()
    }

    fn contenders(&self) -> Times {
        let mut means: Times = self.logs.iter().map(|(index, logs)| (*index, mean(logs))).collect();
        let limit = means.values().copied().fold(f64::INFINITY, f64::min) + self.reach();
        means.retain(|_, mean| *mean <= limit);
        means
    }

    fn wants_more(&self, min_change: f64) -> bool {
        self.count < 2 || self.count < 8 && self.contenders().len() > 3 && self.reach() > min_change
    }

    fn has_finalist(&self, default: Option<i32>, min_change: f64) -> bool {
        let of_default = default.and_then(|index| self.logs.get(&index));
        let to_beat = of_default.map_or(f64::INFINITY, |logs| mean(logs) - min_change);
        let reach = self.reach();
        self.contenders()
            .into_iter()
            .any(|(index, mean)| Some(index) != default && mean - reach < to_beat)
    }
}
