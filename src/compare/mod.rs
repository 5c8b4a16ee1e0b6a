//! Two sets of results side by side, with a verdict on each problem.

mod comparison;
mod differences;
mod interleaved;
mod matching;
pub mod stored;

pub use comparison::{Comparison, Times};
pub use interleaved::{of_interleaved, sameness_warnings};
pub use matching::{MatchKey, key_of};

use crate::stats::{Rule, Verdict};
use crate::store::Origin;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Interleaved,
    Stored,
}

#[derive(Debug)]
pub struct Comparisons {
    pub method: Method,
    pub rule: Rule,
    pub base: Origin,
    pub new: Origin,
    /// Worst first.
    pub rows: Vec<Comparison>,
    /// Problems that neither side measured, and that did not fail on the new one.
    pub skipped: usize,
    /// What a reader must know before trusting the verdicts.
    pub warnings: Vec<String>,
}

impl Comparisons {
    fn new(
        method: Method,
        rule: Rule,
        [base, new]: [Origin; 2],
        rows: Vec<Option<Comparison>>,
    ) -> Self {
        let skipped = rows.iter().filter(|row| row.is_none()).count();
        #[expect(
            clippy::filter_map_identity,
            reason = "it reuses the vector, and `flatten` copies"
        )]
        let mut rows: Vec<_> = rows.into_iter().filter_map(|row| row).collect();
        let change = |row: &Comparison| row.judgement.map_or(0.0, |judgement| judgement.change);
        rows.sort_by(|a, b| a.verdict.cmp(&b.verdict).then(change(b).total_cmp(&change(a))));
        let broken = rows.iter().filter(|row| row.base_failed).count();
        let warnings = Vec::from_iter((broken > 0).then(|| {
            let count = crate::text::counted(broken, "problem");
            format!("The baseline failed on {count}, which could not be compared.")
        }));
        Self { method, rule, base, new, rows, skipped, warnings }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.rows.iter().filter(|row| row.verdict == verdict).count()
    }

    /// The geometric mean of the changes, weighted by calls where there are any.
    pub fn mean_change(&self) -> Option<f64> {
        let judged = self.rows.iter().filter_map(|row| {
            let calls = row.subject.calls.unwrap_or(1);
            Some((calls as f64, row.judgement?.change.ln_1p()))
        });
        let (weight, sum) = judged
            .fold((0.0, 0.0), |(weight, sum), (calls, log)| (weight + calls, sum + calls * log));
        (weight > 0.0).then(|| (sum / weight).exp_m1())
    }
}
