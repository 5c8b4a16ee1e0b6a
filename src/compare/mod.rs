//! Two sets of results side by side, with a verdict on each problem and on the whole.

mod acceptance;
mod builds;
pub mod changes;
mod comparison;
mod conclusion;
mod crashes;
mod differences;
mod kernel_filter;
pub mod lookup;
mod matching;
pub mod paired;
mod patterns;
mod policy;
mod result_filter;
pub mod stored;
mod surroundings;
#[cfg(test)]
mod tests;

pub use builds::{BuildComparison, FIRST_PAIR, ProblemVerdict};
pub use comparison::{Comparison, Times};
pub use crashes::Crashes;
pub use differences::KernelChange;
pub use matching::{MatchKey, key_of, pair_up};
pub use patterns::Pattern;
pub use policy::{Policy, RuleUse, Ruled, Slowdown, names_build};
pub use result_filter::ResultFilter;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::stats::{self, Judgement, PairedSamples, Rule, Stalls, Verdict};
use crate::store::{Measured, Origin};

const TWO_CLIENTS: &str = "The built-in client measured one side, and AMD's the other, which can differ by a few percent. Measure both with one --client.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Interleaved,
    #[default]
    Stored,
}

#[derive(Debug, Default)]
pub struct Comparisons {
    pub method: Method,
    pub rule: Rule,
    /// An inconclusive problem fails the comparison too.
    pub strict: bool,
    pub base: Origin,
    pub new: Origin,
    /// A digest of all that a gate's baseline ran, where a rule of the policy may need it.
    pub baseline_id: Option<Digest>,
    /// Worst first, once `judge` has run.
    pub rows: Vec<Comparison>,
    /// Problems that neither side measured, and that did not fail on the new one.
    pub skipped: usize,
    /// Problems that still have launches to make.
    pub unfinished: usize,
    /// How many gates were merged into it.
    pub runs: usize,
    /// The shards that share the false alarms of the tests of the whole.
    pub shards: usize,
    /// Reasons, beyond the rows, why it cannot pass.
    pub gaps: Vec<String>,
    /// What a reader must know before trusting the verdicts.
    pub warnings: Vec<String>,
    surroundings: surroundings::Surroundings,
    /// What else was done, or left out.
    pub notes: Vec<String>,
    /// For a gate with the suite `changes`.
    pub changes: Option<changes::Changes>,
    pub whole: Whole,
    pub rules: Vec<RuleUse>,
    pub patterns: Vec<Pattern>,
}

/// The tests of the suite as a whole. They need interleaved launches.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Whole {
    pub overall: Option<Judgement>,
    pub stalls: Option<Stalls>,
}

impl Whole {
    pub fn slowdown(&self) -> Option<Judgement> {
        self.overall.filter(|overall| overall.verdict == Verdict::Slower)
    }
}

impl Comparisons {
    pub fn new(method: Method, rule: Rule, base: Origin, new: Origin) -> Self {
        Self { method, rule, base, new, runs: 1, shards: 1, ..Self::default() }
    }

    pub fn add(
        &mut self,
        base: Option<Measured>,
        new: Option<Measured>,
        judge: impl FnOnce(&Measured, &Measured) -> Option<Judgement>,
    ) {
        if let (Some(base), Some(new)) = (&base, &new)
            && base.family != new.family
        {
            let [base, new] = [base, new].map(|row| row.family.about().title);
            let warning = format!("Two libraries are compared: base is {base}, and new is {new}.");
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        } else if let (Some(base), Some(new)) = (&base, &new)
            && base.client != new.client
            && !self.gaps.iter().any(|gap| gap == TWO_CLIENTS)
        {
            self.gaps.push(TWO_CLIENTS.to_owned());
        }
        // A user's own client may run on a GPU that perfctl does not detect, and say which.
        if self.new.device_name.is_none() {
            self.new.device_name = new.as_ref().and_then(|row| row.facts()?.device_name.clone());
        }
        match Comparison::new(base, new, judge) {
            Some(mut row) => {
                row.looks_slower = row.judgement.is_some_and(|own| self.rule.looks_slower(&own));
                self.rows.push(row);
            }
            None => self.skipped += 1,
        }
    }

    /// Takes in the rows of another gate, such as the next shard.
    pub fn merge(&mut self, other: Self) {
        self.rows.extend(other.rows);
        match (&mut self.changes, other.changes) {
            (Some(own), Some(more)) => own.planned.extend(more.planned),
            (own, more) => *own = own.take().or(more),
        }
        self.runs += other.runs;
        self.skipped += other.skipped;
        self.unfinished += other.unfinished;
        self.strict |= other.strict;
        self.surroundings.merge(other.surroundings);
        // No rule that is tied to one baseline holds for the rows of another.
        self.baseline_id.take_if(|id| other.baseline_id != Some(*id));
        self.base.commit.take_if(|commit| other.base.commit.as_ref() != Some(commit));
        for (own, more) in [
            (&mut self.gaps, other.gaps),
            (&mut self.warnings, other.warnings),
            (&mut self.notes, other.notes),
        ] {
            for text in more {
                if !own.contains(&text) {
                    own.push(text);
                }
            }
        }
    }

    pub fn all_warnings(&self) -> Vec<String> {
        [self.surroundings.warnings(), self.warnings.clone()].concat()
    }

    /// Applies the policy to the rows, and works out what they say together.
    pub fn judge(&mut self, policy: &Policy, today: chrono::NaiveDate) {
        for row in &mut self.rows {
            row.is_under_rule = false;
            row.may_crash = false;
            row.accepted = None;
        }
        let names = [self.baseline_id.map(|id| id.to_string()), self.base.commit.clone()];
        self.rules = policy.apply(&mut self.rows, today, &|_, baseline| {
            names.iter().any(|name| names_build(baseline, name.as_deref()))
        });
        self.rows.sort_by(|a, b| a.rank().cmp(&b.rank()).then(b.change().total_cmp(&a.change())));
        self.patterns = patterns::find(&self.rows);
        if self.method == Method::Interleaved {
            self.whole = self.test_whole(|_| true);
        }
    }

    /// Judges the rows that the filter keeps.
    pub fn judge_filtered(
        &mut self,
        filter: &ResultFilter,
        policy: &Policy,
        today: chrono::NaiveDate,
    ) -> anyhow::Result<()> {
        self.rows = filter.apply_to_comparisons(std::mem::take(&mut self.rows))?;
        self.judge(policy, today);
        if filter.tests_results() {
            // Rows that were picked for their results are no fair sample of anything.
            self.whole = Whole::default();
            self.patterns = Vec::new();
        }
        Ok(())
    }

    fn test_whole(&self, counts: impl Fn(&Comparison) -> bool) -> Whole {
        let mut problems = Vec::new();
        for row in self
            .rows
            .iter()
            .filter(|row| !row.is_under_rule && row.judgement.is_some() && counts(row))
        {
            if let (Some(base), Some(new)) = (&row.base, &row.new) {
                problems.push(PairedSamples { base: &base.samples, new: &new.samples });
            }
        }
        Whole {
            overall: stats::overall(&problems, &self.rule, self.shards),
            stalls: Some(stats::stalls(&problems, self.shards)),
        }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.rows.iter().filter(|row| row.verdict == verdict).count()
    }

    /// The geometric mean of the changes, weighted by calls where there are any.
    pub fn mean_change(&self) -> Option<f64> {
        let judged = || self.rows.iter().filter_map(|row| Some((row, row.judgement?)));
        // A gate gives more pairs to what looks slower, so in one that was cut short the bad luck
        // has been averaged away and the good luck has not. The pairs that all have are fair.
        let is_uneven = self.method == Method::Interleaved && self.unfinished > 0;
        let common_pairs = judged().map(|(_, judgement)| judgement.launches).min()?;
        let mut weight = 0.0;
        let mut sum = 0.0;
        for (row, judgement) in judged() {
            let early = if is_uneven { row.log_ratio_of_first(common_pairs) } else { None };
            let calls = row.subject.calls.unwrap_or(1) as f64;
            weight += calls;
            sum += calls * early.unwrap_or(judgement.change.ln_1p());
        }
        (weight > 0.0).then(|| (sum / weight).exp_m1())
    }
}
