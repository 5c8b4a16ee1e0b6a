//! Two sets of results side by side, with a verdict on each problem.

mod interleaved;
mod matching;
pub mod stored;

pub use interleaved::{of_interleaved, sameness_warnings};
pub use matching::{MatchKey, key_of};

use crate::client::Status;
use crate::stats::{Judgement, Rule, Verdict};
use crate::store::{Measured, Origin};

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

#[derive(Debug)]
pub struct Comparison {
    pub verdict: Verdict,
    /// Present when both sides were measured.
    pub judgement: Option<Judgement>,
    pub base: Option<Measured>,
    pub new: Option<Measured>,
    /// What the verdict is about: the new side's row, or the baseline's where there is none.
    pub subject: Measured,
    /// Its time in each run of the history, and then in the new one.
    pub trend: Vec<f64>,
}

impl Comparison {
    /// `None` when there is nothing to say: neither side was measured, and the new one did not fail.
    fn new(
        base: Option<Measured>,
        new: Option<Measured>,
        judge: impl FnOnce(&Measured, &Measured) -> Option<Judgement>,
    ) -> Option<Self> {
        let measured = [&base, &new].map(|side| side.as_ref().filter(|row| row.is_measured()));
        let judgement = measured[0].zip(measured[1]).and_then(|(base, new)| judge(base, new));
        let verdict = match (measured, judgement) {
            _ if new.as_ref().is_some_and(|row| row.status.fails_run()) => Verdict::Failed,
            (_, Some(judgement)) => judgement.verdict,
            ([Some(_), None], _) => Verdict::Missing,
            ([None, Some(_)], _) => Verdict::New,
            _ => return None,
        };
        let subject = new.as_ref().or(base.as_ref())?.clone().into_subject();
        Some(Self { verdict, judgement, base, new, subject, trend: Vec::new() })
    }

    /// Why it has no change, or what it would take to decide it.
    pub fn reason(&self) -> Option<String> {
        let because = |row: &Measured| {
            format!("{}: {}", row.status.word(), row.reason.as_deref().unwrap_or_default())
        };
        let not_ok = |row: &Option<Measured>| {
            row.as_ref().filter(|row| row.status != Status::Ok).map(because)
        };
        match (self.verdict, self.judgement) {
            (Verdict::Failed, _) => not_ok(&self.new),
            (Verdict::Missing, _) => Some(
                not_ok(&self.new).unwrap_or_else(|| "measured only in the baseline".to_owned()),
            ),
            (Verdict::New, _) => {
                not_ok(&self.base).map(|reason| format!("the baseline is {reason}"))
            }
            (Verdict::Inconclusive, None) => {
                Some("not launched on both sides before the run stopped".to_owned())
            }
            (Verdict::Inconclusive, Some(judgement)) => judgement
                .needed
                .map(|needed| format!("about {needed} launches a side would decide it")),
            _ => None,
        }
    }

    /// What else differs: registers, LDS, kernel-generation time and the solution.
    pub fn differences(&self) -> Vec<String> {
        /// Generation is timed once on a busy host, so only a large change means anything.
        const GENERATION_CHANGE: f64 = 0.2;
        let (Some(base), Some(new)) = (
            self.base.as_ref().and_then(Measured::facts),
            self.new.as_ref().and_then(Measured::facts),
        ) else {
            return Vec::new();
        };
        let mut found = Vec::new();
        if let Some((base, new)) = base.resources.zip(new.resources) {
            let counts = [
                ("SGPRs", base.sgpr, new.sgpr),
                ("VGPRs", base.vgpr, new.vgpr),
                ("AGPRs", base.agpr, new.agpr),
                ("LDS bytes", base.lds_bytes, new.lds_bytes),
            ];
            let changed = counts.into_iter().filter(|(_, base, new)| base != new);
            found.extend(changed.map(|(name, base, new)| format!("{name} {base} → {new}")));
        }
        if let Some((base, new)) = base
            .generate_ns
            .zip(new.generate_ns)
            .filter(|(base, new)| (new / base - 1.0).abs() >= GENERATION_CHANGE)
        {
            found.push(format!("kernel generation {:.2} s → {:.2} s", base / 1e9, new / 1e9));
        }
        if let Some((base, new)) = base
            .solution_name
            .as_ref()
            .zip(new.solution_name.as_ref())
            .filter(|(base, new)| base != new)
        {
            found.push(format!("solution {}", differing_words(base, new)));
        }
        found
    }
}

/// Solution names run to hundreds of characters, of which a few words differ.
fn differing_words(base: &str, new: &str) -> String {
    let only_in = |name: &str, other: &str| {
        let words: Vec<_> = name
            .split('_')
            .filter(|word| !other.split('_').any(|shared| shared == *word))
            .collect();
        crate::text::excerpt(&if words.is_empty() { name.to_owned() } else { words.join("_") }, 80)
    };
    format!("{} → {}", only_in(base, new), only_in(new, base))
}

impl Comparisons {
    fn new(
        method: Method,
        rule: Rule,
        [base, new]: [Origin; 2],
        rows: Vec<Option<Comparison>>,
    ) -> Self {
        let skipped = rows.iter().filter(|row| row.is_none()).count();
        let mut rows: Vec<_> = rows.into_iter().flatten().collect();
        let change = |row: &Comparison| row.judgement.map_or(0.0, |judgement| judgement.change);
        rows.sort_by(|a, b| a.verdict.cmp(&b.verdict).then(change(b).total_cmp(&change(a))));
        let mut comparisons = Self { method, rule, base, new, rows, skipped, warnings: Vec::new() };
        let broken = comparisons
            .rows
            .iter()
            .filter(|row| row.base.as_ref().is_some_and(|base| base.status.fails_run()))
            .count();
        if broken > 0 {
            let count = crate::text::counted(broken, "problem");
            comparisons
                .warnings
                .push(format!("The baseline failed on {count}, which could not be compared."));
        }
        comparisons
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.rows.iter().filter(|row| row.verdict == verdict).count()
    }

    /// The geometric mean of the changes, weighted by calls where there are any.
    pub fn mean_change(&self) -> Option<f64> {
        let judged = self.rows.iter().filter_map(|row| {
            let calls = row.subject.calls.or(row.base.as_ref()?.calls).unwrap_or(1);
            Some((calls as f64, row.judgement?.change.ln_1p()))
        });
        let (weight, sum) = judged
            .fold((0.0, 0.0), |(weight, sum), (calls, log)| (weight + calls, sum + calls * log));
        (weight > 0.0).then(|| (sum / weight).exp_m1())
    }
}
