//! What it takes to call a change, and what is then said about it.

use serde::{Deserialize, Serialize};

use super::sample::t_above;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Failed,
    Missing,
    Slower,
    Inconclusive,
    Faster,
    New,
    Same,
    /// It was not timed, because the change cannot reach it.
    Unchanged,
}

impl Verdict {
    /// In the order of reports.
    pub const WORST_FIRST: [Self; 8] = [
        Self::Failed,
        Self::Missing,
        Self::Slower,
        Self::Inconclusive,
        Self::Faster,
        Self::New,
        Self::Same,
        Self::Unchanged,
    ];

    pub fn word(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Missing => "missing",
            Self::Slower => "slower",
            Self::Inconclusive => "inconclusive",
            Self::Faster => "faster",
            Self::New => "new",
            Self::Same => "same",
            Self::Unchanged => "unchanged",
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rule {
    /// A smaller change is never called slower or faster. 0.01 is 1%.
    pub min_change: f64,
    /// Call a problem `same` only if its change is shown to be smaller than this.
    pub tolerance: f64,
    /// The chance that anything is called slower when nothing changed. As much again goes to `faster`.
    pub false_alarms: f64,
    /// Launches a side after which an interleaved problem is given up as inconclusive.
    pub max_launches: usize,
    pub aim: Aim,
    /// The spread of one more pair, which the test imagines beside those that it has. Pairs that took
    /// turns set it, so it is not stored.
    #[serde(skip)]
    pub luck: Option<f64>,
}

/// What a test is tuned for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aim {
    /// A close bound on a change in either direction.
    #[default]
    Bound,
    /// Slowdowns among many problems, in few launches.
    FindSlowdowns,
}

/// The chance, at one look, that the true change lies beyond each end of the interval. Hiding a
/// slowdown is the costly mistake, so the upper end is the strict one.
struct Risks {
    upper: f64,
    lower: f64,
}

impl Aim {
    fn risks(self) -> Risks {
        match self {
            Self::Bound => Risks { upper: 0.025, lower: 0.1 },
            Self::FindSlowdowns => Risks { upper: 0.05, lower: 0.25 },
        }
    }
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            min_change: 0.01,
            tolerance: 0.03,
            false_alarms: 0.02,
            max_launches: 40,
            aim: Aim::Bound,
            luck: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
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
    /// A gate's rule. A quarter of its false alarms is kept for the tests of the suite as a whole.
    pub fn for_gate() -> Self {
        Self { false_alarms: 0.015, max_launches: 80, aim: Aim::FindSlowdowns, ..Self::default() }
    }

    /// For pairs that took turns. Little noise is left in them but each process's luck, which can take
    /// just a few values, so that several pairs agree closely by chance.
    pub fn for_turns(self) -> Self {
        Self { luck: Some(0.015), ..self }
    }

    /// The rule for one of `count` things that are judged together.
    pub fn shared_by(self, count: usize) -> Self {
        Self { false_alarms: self.false_alarms / count.max(1) as f64, ..self }
    }

    /// Whether a problem that is not decided looks too much slower to pass without proof.
    pub fn looks_slower(&self, judgement: &Judgement) -> bool {
        let is_large = judgement.change >= super::LOOKS_SLOWER;
        judgement.verdict == Verdict::Inconclusive && is_large || self.is_above_tolerance(judgement)
    }

    /// Whether it is inconclusive, though its whole interval is too slow to be the same.
    pub fn is_above_tolerance(&self, judgement: &Judgement) -> bool {
        judgement.verdict == Verdict::Inconclusive
            && judgement.bounds.is_some_and(|(low, _)| low > self.tolerance)
    }

    /// `risk` is the part of the false alarms that this one test may spend.
    pub(super) fn test(&self, estimate: Estimate, risk: f64, launches: usize) -> Judgement {
        let change = estimate.mean.exp_m1();
        let low = (estimate.mean - estimate.margin(self.aim.risks().lower)).exp_m1();
        let high = (estimate.mean + estimate.margin(self.aim.risks().upper)).exp_m1();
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
