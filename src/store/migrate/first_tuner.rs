//! The first release's `tune hipblaslt` stored no decisions. This works them out from its launches,
//! as that release did. Nothing here may follow a change to today's tuner.

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::clients::Facts;
use crate::problem::Spec;
use crate::problem::matmul::{AlgoMethod, SolutionIndex};
use crate::stats::{Judgement, Rule, Verdict, mean, median, variance};
use crate::store::{Purpose, Record};
use crate::suite::Job;

/// Each solution's time, by its index.
type Times = IndexMap<SolutionIndex, f64>;

/// A job's launches by that release, and those made since, which start the group afresh.
pub fn split(records: &[Record]) -> (&[Record], &[Record]) {
    if records.first().is_none_or(|first| first.purpose != Purpose::Time) {
        return (&[], records);
    }
    let first_new = records.iter().position(|record| record.purpose == Purpose::FindDefault);
    records.split_at(first_new.unwrap_or(records.len()))
}

/// The choice that these launches come to, as a tuner stores one.
pub fn choice(group: &[Job], rule: &Rule, records: &[Record]) -> Value {
    let mut reader = Reader {
        group,
        rule,
        unread: Vec::from_iter(records),
        default_ns: Vec::new(),
        efficiency: None,
        remarks: Vec::new(),
    };
    let decision = reader.decision().unwrap_or(json!("unfinished"));
    json!({
        "members": Vec::from_iter(0..group.len()),
        "decision": decision,
        "default_ns": reader.default_ns,
        "efficiency": reader.efficiency,
        "remarks": reader.remarks,
    })
}

struct Reader<'a> {
    group: &'a [Job],
    rule: &'a Rule,
    /// Oldest first.
    unread: Vec<&'a Record>,
    default_ns: Vec<f64>,
    efficiency: Option<Value>,
    remarks: Vec<String>,
}

impl<'a> Reader<'a> {
    /// The next launch of one of the group's GEMMs, with this solution or else with the default.
    fn take(
        &mut self,
        member: usize,
        purpose: Purpose,
        index: Option<SolutionIndex>,
    ) -> Option<&'a Record> {
        let wanted = self.group[member].problem.edited(|spec| {
            if let Spec::Matmul(matmul) = spec {
                let is_screen = purpose == Purpose::Screen;
                matmul.algo_method =
                    if is_screen { AlgoMethod::All } else { AlgoMethod::Heuristic };
                matmul.solution_index = index;
            }
            Ok(())
        });
        let key = wanted.ok()?.key;
        let place = self.unread.iter().position(|record| {
            record.purpose == purpose && record.variant.as_ref().is_some_and(|ran| ran.key == key)
        })?;
        Some(self.unread.remove(place))
    }

    fn calls(&self, member: usize) -> f64 {
        self.group[member].calls.unwrap_or(1) as f64
    }

    /// `None` where the launches end before one.
    fn decision(&mut self) -> Option<Value> {
        let mut default = None;
        for member in 0..self.group.len() {
            let record = self.take(member, Purpose::Time, None)?;
            let Some(ns) = record.time_ns() else {
                let word = if record.status().fails_run() { "failed" } else { "skipped" };
                return Some(json!({word: reason(record)}));
            };
            self.default_ns.push(ns);
            let index = record.facts().and_then(|facts| facts.solution_index);
            default = if member == 0 || default == index { index } else { None };
        }
        let mut passes = Passes::default();
        while passes.wants_more(self.rule.min_change) {
            match self.pass()? {
                Ok(times) => passes.add(&times),
                Err(why) => return Some(json!({"failed": why})),
            }
        }
        // Each winner of the final rounds had its answer checked, so the checks name them in order.
        for index in self.checked_solutions() {
            if self.is_right(index)? {
                return self.confirm(index);
            }
            self.remarks.push(format!("solution {index} gives a wrong answer"));
            passes.logs.shift_remove(&index);
        }
        let gave_up = self.remarks.len() >= 5;
        if gave_up || !passes.has_finalist(default, self.rule.min_change) {
            return Some(json!({"keep": "no solution looks faster"}));
        }
        None
    }

    fn pass(&mut self) -> Option<Result<Times, String>> {
        let mut totals: Option<Times> = None;
        for member in 0..self.group.len() {
            let record = self.take(member, Purpose::Screen, None)?;
            if record.time_ns().is_none() {
                return Some(Err(format!("trying all solutions failed: {}", reason(record))));
            }
            let own = record.solution_times();
            let totals =
                totals.get_or_insert_with(|| own.keys().map(|index| (*index, 0.0)).collect());
            totals.retain(|index, _| own.contains_key(index));
            for (index, total) in totals {
                *total += self.calls(member) * own[index];
            }
        }
        totals.map(Ok)
    }

    fn checked_solutions(&self) -> Vec<SolutionIndex> {
        let mut indices = Vec::new();
        for record in self.unread.iter().filter(|record| record.purpose == Purpose::Verify) {
            if let Some(Spec::Matmul(matmul)) = record.variant.as_ref().map(|ran| &ran.spec) {
                indices.extend(matmul.solution_index);
            }
        }
        indices.dedup();
        indices
    }

    fn is_right(&mut self, index: SolutionIndex) -> Option<bool> {
        for member in 0..self.group.len() {
            let record = self.take(member, Purpose::Verify, Some(index))?;
            if record.time_ns().is_none() || !record.facts().is_some_and(|facts| facts.checked) {
                return Some(false);
            }
        }
        Some(true)
    }

    /// The pairs of the default and this solution, until they decide.
    fn confirm(&mut self, index: SolutionIndex) -> Option<Value> {
        let mut arms = [Arm::new(None, self.group), Arm::new(Some(index), self.group)];
        loop {
            let mut is_whole = true;
            for member in 0..self.group.len() {
                for arm in &mut arms {
                    let record = self.take(member, Purpose::Confirm, arm.index);
                    match record.map(Record::time_ns) {
                        Some(Some(ns)) => arm.times[member].push(ns),
                        Some(None) => return Some(arm.failure()),
                        None => is_whole = false,
                    }
                }
            }
            if !is_whole {
                return None;
            }
            let [base, new] = arms.each_ref().map(|arm| self.totals(arm));
            if !self.rule.wants_more(&base, &new)
                && let Some(judgement) = self.rule.judge_pairs(&base, &new)
            {
                self.default_ns = arms[0].medians();
                self.efficiency = efficiency(&judgement);
                return self.entry(index, arms[1].medians(), judgement);
            }
        }
    }

    /// The group's time in each round of pairs.
    fn totals(&self, arm: &Arm) -> Vec<f64> {
        let mut totals = vec![0.0; arm.times[0].len()];
        for (member, times) in arm.times.iter().enumerate() {
            for (total, ns) in totals.iter_mut().zip(times) {
                *total += self.calls(member) * ns;
            }
        }
        totals
    }

    /// A faster solution was named, and then replayed from a file of its own.
    fn entry(&mut self, index: SolutionIndex, ns: Vec<f64>, judgement: Judgement) -> Option<Value> {
        if judgement.verdict != Verdict::Faster {
            return Some(json!({"keep": "the best candidate was not shown to be faster"}));
        }
        let named = self.take(0, Purpose::Time, Some(index))?.facts();
        let has_git =
            |facts: &&Facts| facts.version.as_ref().is_some_and(|version| version.git.is_some());
        let Some(facts) = named.filter(has_git) else {
            return Some(json!({"failed": "the client did not print its version and solution"}));
        };
        for member in 0..self.group.len() {
            let replay = self.take(member, Purpose::Replay, None)?;
            let used = replay.facts().and_then(|facts| facts.solution_index);
            if replay.time_ns().is_none() || used != Some(index) {
                let why = match &replay.measurement.reason {
                    Some(reason) => format!("with an entry for solution {index}, {reason}"),
                    None => {
                        format!("the library did not use solution {index} when given the entry")
                    }
                };
                return Some(json!({"failed": format!("{why}, so it is left out")}));
            }
        }
        Some(
            json!({"override": {"index": index, "ns": ns, "judgement": judgement, "facts": facts}}),
        )
    }
}

/// One side of the final comparison.
struct Arm {
    /// `None` for the default.
    index: Option<SolutionIndex>,
    /// A list for each GEMM of the group.
    times: Vec<Vec<f64>>,
}

impl Arm {
    fn new(index: Option<SolutionIndex>, group: &[Job]) -> Self {
        Self { index, times: vec![Vec::new(); group.len()] }
    }

    fn medians(&self) -> Vec<f64> {
        self.times.iter().map(|times| median(times)).collect()
    }

    fn failure(&self) -> Value {
        match self.index {
            None => json!({"failed": "the default failed in the final comparison"}),
            Some(_) => json!({"keep": "the best candidate failed in the final comparison"}),
        }
    }
}

fn reason(record: &Record) -> &str {
    record.measurement.reason.as_deref().unwrap_or_default()
}

fn efficiency(judgement: &Judgement) -> Option<Value> {
    let (low, high) = judgement.bounds?;
    let share = |change: f64| 1.0 + change.min(0.0);
    Some(json!({"share": share(judgement.change), "low": share(low), "high": share(high)}))
}

/// That release's screen, which alone can tell a group that kept its default from one cut short.
#[derive(Default)]
struct Passes {
    logs: IndexMap<SolutionIndex, Vec<f64>>,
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

    fn has_finalist(&self, default: Option<SolutionIndex>, min_change: f64) -> bool {
        let of_default = default.and_then(|index| self.logs.get(&index));
        let to_beat = of_default.map_or(f64::INFINITY, |logs| mean(logs) - min_change);
        let reach = self.reach();
        self.contenders()
            .into_iter()
            .any(|(index, mean)| Some(index) != default && mean - reach < to_beat)
    }
}
