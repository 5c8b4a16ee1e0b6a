//! What it takes to call a change, and what is then said about it.

use serde::{Deserialize, Serialize};

use super::sample::t_above;

/// The chance, at one look, that the upper bound is below the true change. Hiding a slowdown
/// is the costly mistake, so this is the strict end.
const UPPER_RISK: f64 = 0.025;
/// The same for the lower bound, where a mistake only hides a speed-up.
const LOWER_RISK: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    // Worst first: reports sort by this.
    Failed,
    Missing,
    Slower,
    Inconclusive,
    Faster,
    New,
    Same,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Missing => "missing",
            Self::Slower => "slower",
            Self::Inconclusive => "inconclusive",
            Self::Faster => "faster",
            Self::New => "new",
            Self::Same => "same",
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rule {
    /// A smaller change is never called slower or faster. 0.01 is 1%.
    pub min_change: f64,
    /// `same` means shown to be within this.
    pub tolerance: f64,
    /// The chance that anything is called slower when nothing changed. As much again goes to `faster`.
    pub false_alarms: f64,
    /// Launches a side after which an interleaved problem is given up as inconclusive.
    pub max_launches: usize,
}

impl Default for Rule {
    fn default() -> Self {
        Self { min_change: 0.01, tolerance: 0.03, false_alarms: 0.02, max_launches: 40 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    /// 0.05 is 5% slower.
    pub change: f64,
    /// Absent when there is nothing to estimate the noise from.
    pub bounds: Option<(f64, f64)>,
    /// Launches a side that it rests on.
    pub launches: usize,
    /// About how many a side would decide an inconclusive one, where more launches can.
    pub needed: Option<usize>,
}

impl Judgement {
    /// The same finding, of the base against the new.
    pub fn reversed(self) -> Self {
        let flip = |change: f64| 1.0 / (1.0 + change) - 1.0;
        let verdict = match self.verdict {
            Verdict::Slower => Verdict::Faster,
            Verdict::Faster => Verdict::Slower,
            other => other,
        };
        Self {
            verdict,
            change: flip(self.change),
            bounds: self.bounds.map(|(low, high)| (flip(high), flip(low))),
            ..self
        }
    }
}

/// The logarithm of new time over base time.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub mean: f64,
    pub error: f64,
    pub freedom: f64,
}

impl Estimate {
    fn margin(&self, risk: f64) -> f64 {
        t_above(risk, self.freedom) * self.error
    }
}

impl Rule {
    /// The rule for one of `count` things that are judged together.
    pub fn shared_by(self, count: usize) -> Self {
        Self { false_alarms: self.false_alarms / count.max(1) as f64, ..self }
    }

    /// `risk` is the part of the false alarms that this one test may spend.
    pub(super) fn test(&self, estimate: Estimate, risk: f64, launches: usize) -> Judgement {
        let change = estimate.mean.exp_m1();
        let low = (estimate.mean - estimate.margin(LOWER_RISK)).exp_m1();
        let high = (estimate.mean + estimate.margin(UPPER_RISK)).exp_m1();
        let significant = estimate.mean.abs() > estimate.margin(risk);
        let verdict = if significant && change >= self.min_change {
            Verdict::Slower
        } else if significant && change <= -self.min_change {
            Verdict::Faster
        } else if -self.tolerance < low && high < self.tolerance {
            Verdict::Same
        } else {
            Verdict::Inconclusive
        };
        Judgement { verdict, change, bounds: Some((low, high)), launches, needed: None }
    }

    /// The fewest launches a side at which the same estimate and noise would be decided.
    pub(super) fn launches_to_decide(
        &self,
        estimate: Estimate,
        risk: f64,
        launches: usize,
    ) -> Option<usize> {
        let counts =
            std::iter::successors(Some(launches + 1), |count| Some(count + count.div_ceil(10)));
        counts.take_while(|count| *count <= 100_000).find(|count| {
            let error = estimate.error * (launches as f64 / *count as f64).sqrt();
            let later = Estimate { error, freedom: (count - 1) as f64, ..estimate };
            self.test(later, risk, *count).verdict != Verdict::Inconclusive
        })
    }
}
