//! The one paired comparison. Two arms take turns until the rule decides, whether they are two builds,
//! a solution and the default, or two candidates of a search.
//!
//! Each arm's first launch has its answer checked. On each arm, a problem may crash or
//! hang once and be tried again. Any other failure, and any wrong answer, ends the comparison.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::engine::{Pending, Replay, Retry, Step, Sustain, Turn};
use crate::stats::{self, Arm, Judgement, Rule};
use crate::store::Record;

pub struct Pairing<'a> {
    pub rule: Rule,
    /// Orders the arms within each pair.
    pub seed: u64,
    pub judged: Judged<'a>,
    /// The launch of a problem, by its place, on an arm.
    pub step_of: &'a dyn Fn(usize, Arm) -> Step,
}

#[derive(Clone, Copy)]
pub enum Judged<'a> {
    /// Each thing that one problem times. They share the rule's false alarms.
    EachPart,
    /// The sum of several problems' times, with these weights.
    Total(&'a [f64]),
}

#[derive(Serialize, Deserialize)]
pub struct JudgedPart {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Arc<str>>,
    #[serde(flatten)]
    pub judgement: Judgement,
}

/// A comparison, as far as the journal takes it.
pub struct Paired<'r> {
    /// For each problem, its launches on this arm, which may end with a failure.
    pub base: Vec<Vec<&'r Record>>,
    pub new: Vec<Vec<&'r Record>>,
    /// How many pairs are whole.
    pub pairs: usize,
    pub failed: Option<Arm>,
    /// The launches that it needs next. With none, it is finished.
    pub wanted: Vec<Step>,
    rule: Rule,
    series: IndexMap<Option<Arc<str>>, Series>,
}

/// A time for each pair.
#[derive(Default)]
struct Series {
    base: Vec<f64>,
    new: Vec<f64>,
}

impl Pairing<'_> {
    pub fn so_far<'r>(&self, replay: &mut Replay<'r>) -> Paired<'r> {
        let problems = match self.judged {
            Judged::EachPart => 1,
            Judged::Total(weights) => weights.len(),
        };
        let mut paired = Paired {
            base: vec![Vec::new(); problems],
            new: vec![Vec::new(); problems],
            pairs: 0,
            failed: None,
            wanted: Vec::new(),
            rule: self.rule,
            series: IndexMap::new(),
        };
        let looks = self.rule.looks();
        loop {
            self.take_pair(replay, &mut paired);
            if paired.failed.is_some() || !paired.wanted.is_empty() {
                return paired;
            }
            if paired.new[0][0].facts().is_some_and(|facts| facts.took_turns) {
                paired.rule = self.rule.for_turns();
            }
            self.add_times(&mut paired);
            paired.pairs += 1;
            let is_decided = looks.contains(&paired.pairs) && paired.suspicion().is_none();
            if is_decided || paired.series.is_empty() || paired.pairs >= self.rule.max_launches {
                return paired;
            }
        }
    }

    pub fn finish<'r>(&self, replay: &mut Replay<'r>) -> Pending<Paired<'r>> {
        let paired = self.so_far(replay);
        if paired.wanted.is_empty() { Ok(paired) } else { Err(paired.wanted) }
    }

    /// Takes the next pair of every problem from the journal, or else says what is missing of it. Only
    /// this and `add_times` know that a pair is two launches.
    fn take_pair<'r>(&self, replay: &mut Replay<'r>, paired: &mut Paired<'r>) {
        let first = Arm::of_launch(self.seed, 2 * paired.pairs);
        for problem in 0..paired.base.len() {
            let mut missing = Vec::new();
            for arm in [first, first.other()] {
                let is_first_pair = paired.pairs == 0;
                let launches = &mut paired.arm_mut(arm)[problem];
                let step = (self.step_of)(problem, arm);
                let Some(record) = replay.take(&step) else {
                    let was_retried = launches.iter().any(|record| record.first_failure.is_some());
                    let retry = if was_retried { Retry::Never } else { Retry::Once };
                    // The first pair settles which kind of turns they all take.
                    let sustain = match launches.first().and_then(|record| record.facts()) {
                        Some(first) if first.sustained => Sustain::Always,
                        Some(_) => Sustain::Never,
                        None => step.sustain,
                    };
                    missing.push(Step { retry, sustain, checks_answer: is_first_pair, ..step });
                    continue;
                };
                launches.push(record);
                // Where both fail, it is the baseline that cannot be compared with.
                if record.time_ns().is_none() && paired.failed != Some(Arm::Base) {
                    paired.failed = Some(arm);
                }
            }
            let turns = [Turn::ClosesPair, Turn::OpensPair];
            for (step, turn) in missing.iter_mut().rev().zip(turns) {
                step.turn = turn;
            }
            paired.wanted.extend(missing);
        }
        if paired.failed.is_some() {
            paired.wanted.clear();
        }
    }

    fn add_times(&self, paired: &mut Paired) {
        let pair = paired.pairs;
        match self.judged {
            Judged::Total(weights) => {
                let total = |arm: &[Vec<&Record>]| -> f64 {
                    let times = arm.iter().filter_map(|launches| launches[pair].time_ns());
                    times.zip(weights).map(|(ns, weight)| ns * weight).sum()
                };
                let series = paired.series.entry(None).or_default();
                series.base.push(total(&paired.base));
                series.new.push(total(&paired.new));
            }
            Judged::EachPart => {
                let of_base = &paired.base[0][pair].measurement.parts;
                for new in &paired.new[0][pair].measurement.parts {
                    let Some(base) = of_base.iter().find(|base| base.name == new.name) else {
                        continue;
                    };
                    let series = paired.series.entry(new.name.clone()).or_default();
                    series.base.push(stats::launch_time(&base.ns));
                    series.new.push(stats::launch_time(&new.ns));
                }
            }
        }
    }
}

impl<'r> Paired<'r> {
    fn arm_mut(&mut self, arm: Arm) -> &mut [Vec<&'r Record>] {
        if arm == Arm::Base { &mut self.base } else { &mut self.new }
    }

    fn rule_of_part(&self) -> Rule {
        self.rule.shared_by(self.series.len())
    }

    /// Nothing is judged after a failure.
    pub fn parts(&self) -> Vec<JudgedPart> {
        let mut parts = Vec::new();
        if self.failed.is_some() {
            return parts;
        }
        for (part, Series { base, new }) in &self.series {
            if let Some(judgement) = self.rule_of_part().judge_pairs(base, new) {
                parts.push(JudgedPart { part: part.clone(), judgement });
            }
        }
        parts
    }

    /// For a finished comparison of totals. The error is the arm that failed.
    pub fn judgement(&self) -> Result<Judgement, Arm> {
        let total = self.parts().pop().map(|total| total.judgement);
        total.ok_or(self.failed.unwrap_or(Arm::Base))
    }

    /// What another pair is worth to its most suspect part. `None` when every part is decided.
    pub fn suspicion(&self) -> Option<f64> {
        let mut worths = Vec::new();
        for Series { base, new } in self.series.values() {
            if self.rule_of_part().wants_more(base, new) {
                worths.push(stats::suspicion(base, new));
            }
        }
        worths.into_iter().reduce(f64::max)
    }
}

/// The times of those of an arm's launches that gave one.
pub fn times(launches: &[&Record]) -> Vec<f64> {
    launches.iter().filter_map(|record| record.time_ns()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clients::{Facts, Measurement, Part, Status};
    use crate::engine::Launch;
    use crate::engine::fake::{FakeRun, timed};
    use crate::stats::Verdict;
    use crate::store::Side;

    /// Plays the engine for one problem. Returns the steps that were made, and what they came to.
    fn play(
        judged: Judged,
        mut measure: impl FnMut(&Step, usize) -> (Measurement, bool),
    ) -> (Vec<Step>, Result<Vec<JudgedPart>, Arm>) {
        let fake = FakeRun::new(1, 1);
        let step_of = |_, arm| {
            let side = if arm == Arm::Base { Side::Base } else { Side::New };
            Step { side, ..Step::default() }
        };
        let pairing = Pairing { rule: Rule::for_gate(), seed: 1, judged, step_of: &step_of };
        let mut steps = Vec::new();
        let mut records = Vec::new();
        loop {
            let step = match pairing.finish(&mut Replay::new(&records)) {
                Ok(paired) => return (steps, paired.failed.map_or(Ok(paired.parts()), Err)),
                Err(wanted) => wanted[0].clone(),
            };
            let (measurement, was_retried) = measure(&step, steps.len());
            let launch = Launch::new(&fake.run.manifest, 0, step.clone(), &records);
            let mut record = launch.record(None, measurement);
            record.purpose = step.purpose.clone();
            record.first_failure = was_retried.then(|| "crashed".into());
            records.push(record);
            steps.push(step);
        }
    }

    fn twice_as_slow(step: &Step) -> Measurement {
        timed(if step.side == Side::New { 200.0 } else { 100.0 })
    }

    #[test]
    fn a_clear_change_takes_three_pairs_of_which_the_first_checks_answers() {
        let (steps, parts) = play(Judged::Total(&[3.0]), |step, _| (twice_as_slow(step), false));
        let judgement = parts.unwrap()[0].judgement;
        assert_eq!((judgement.verdict, judgement.launches), (Verdict::Slower, 3));
        assert!((judgement.change - 1.0).abs() < 1e-9);
        let checks = Vec::from_iter(steps.iter().map(|step| step.checks_answer));
        assert_eq!(checks, [true, true, false, false, false, false]);
        for pair in steps.chunks(2) {
            assert_eq!([pair[0].turn, pair[1].turn], [Turn::OpensPair, Turn::ClosesPair]);
            assert_ne!(pair[0].side, pair[1].side);
        }
    }

    #[test]
    fn each_arm_has_one_retry() {
        let (steps, _) = play(Judged::EachPart, |step, made| {
            (twice_as_slow(step), made < 2 && step.side == Side::New)
        });
        for step in &steps[2..] {
            let expected = if step.side == Side::New { Retry::Never } else { Retry::Once };
            assert_eq!(step.retry, expected);
        }
    }

    #[test]
    fn a_wrong_answer_ends_it_at_once() {
        let (steps, parts) = play(Judged::EachPart, |step, made| {
            let is_wrong = made >= 2 && step.side == Side::New;
            (if is_wrong { Measurement::because(Status::Wrong, "") } else { timed(100.0) }, false)
        });
        assert_eq!(parts.err(), Some(Arm::New));
        assert!(steps.len() <= 4 && steps.last().unwrap().side == Side::New);
    }

    #[test]
    fn parts_are_judged_apart_and_a_total_adds_them() {
        let measure = |step: &Step, _| {
            let second = if step.side == Side::New { 150.0 } else { 100.0 };
            let parts = [("a", 100.0), ("b", second)]
                .map(|(name, ns)| Part::new(Some(name), [ns], Facts::default()));
            (Measurement::measured(parts.into()), false)
        };
        let apart = play(Judged::EachPart, measure).1.unwrap();
        let verdicts = Vec::from_iter(apart.iter().map(|part| part.judgement.verdict));
        assert_eq!(verdicts, [Verdict::Same, Verdict::Slower]);
        let total = play(Judged::Total(&[1.0]), measure).1.unwrap();
        assert!((total[0].judgement.change - 0.25).abs() < 1e-9);
    }
}
