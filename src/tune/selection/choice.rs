//! What a tuner decided. These types are stored, so they are part of the run format.

use serde::{Deserialize, Serialize};

use super::gemm::Gemm;
use crate::clients::Facts;
use crate::problem::matmul::SolutionIndex;
use crate::stats::Judgement;
use crate::store::Record;

pub const STILL_BEST: &str = "the default is the solution that was best on the earlier build";

/// For some GEMMs of a group. Its lists of times are in the order of `members`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    /// Their places in the group.
    pub members: Vec<usize>,
    pub decision: Decision,
    /// It ends at the first GEMM whose default was not timed.
    pub default_ns: Vec<f64>,
    /// The default's speed over that of the best solution.
    pub efficiency: Option<Interval>,
    pub remarks: Vec<String>,
    /// Another choice has the override file's entry, so this winner is only for a finer file.
    #[serde(default)]
    pub is_shadowed: bool,
    #[serde(default)]
    pub basis: Basis,
    /// The default's index and name, where it stays.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<(SolutionIndex, Option<String>)>,
    /// The solutions of a search that are worth trying at other token counts, best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shortlist: Vec<SolutionIndex>,
    /// Of the log ratios in the pairs of its last comparison.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pair_variance: Option<f64>,
    /// Only a TunableOp file can hold these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub on_rocblas: Vec<RocblasWinner>,
}

/// A solution of rocBLAS that beat the best of hipBLASLt for one GEMM of a group.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RocblasWinner {
    pub member: usize,
    pub index: SolutionIndex,
    pub ns: f64,
}

/// Where a choice's candidates came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    #[default]
    Searched,
    /// From the searches at other token counts.
    Carried,
    /// From another build, and it was measured again on this one.
    Confirmed,
    /// From an earlier run on this build, with no launch.
    Remembered,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Override(Box<Winner>),
    /// Says why the default stays.
    Keep(String),
    /// The default itself cannot be measured, or an entry did not apply.
    Failed(String),
    Skipped(String),
    Unfinished,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Winner {
    pub index: SolutionIndex,
    pub ns: Vec<f64>,
    /// Its gate against the default.
    pub judgement: Judgement,
    /// The smallest workspace that it was seen to run in.
    pub workspace: Option<u64>,
    /// What the client said of it, on the first GEMM.
    pub facts: Facts,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Interval {
    pub share: f64,
    pub low: f64,
    pub high: f64,
}

impl Choice {
    pub fn new(members: Vec<usize>, decision: Decision) -> Self {
        Self {
            members,
            decision,
            default_ns: Vec::new(),
            efficiency: None,
            remarks: Vec::new(),
            is_shadowed: false,
            basis: Basis::Searched,
            default: None,
            shortlist: Vec::new(),
            pair_variance: None,
            on_rocblas: Vec::new(),
        }
    }

    pub(super) fn of(gemms: &[Gemm], decision: Decision) -> Self {
        let default_ns = gemms.iter().map(|gemm| gemm.call_ns).collect();
        let Facts { solution_index, solution_name, .. } = &gemms[0].default;
        let default = solution_index.map(|index| (index, solution_name.clone()));
        Self {
            default_ns,
            default,
            ..Self::new(gemms.iter().map(|gemm| gemm.member).collect(), decision)
        }
    }

    pub fn winner(&self) -> Option<&Winner> {
        match &self.decision {
            Decision::Override(winner) => Some(winner),
            _ => None,
        }
    }

    /// The winner and its time for the GEMM at this place in `members`, unless that one loses by it.
    pub fn winner_at(&self, place: usize) -> Option<(SolutionIndex, f64)> {
        let winner = self.winner()?;
        (winner.ns[place] < self.default_ns[place]).then_some((winner.index, winner.ns[place]))
    }

    /// The index and the name of the winner, or else of the default.
    pub fn best(&self) -> Option<(SolutionIndex, Option<&str>)> {
        match self.winner() {
            Some(winner) => Some((winner.index, winner.facts.solution_name.as_deref())),
            None => self.default.as_ref().map(|(index, name)| (*index, name.as_deref())),
        }
    }

    /// Whether it says what these GEMMs should run.
    pub fn is_settled(&self) -> bool {
        matches!(self.decision, Decision::Override(_) | Decision::Keep(_))
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.decision, Decision::Failed(_))
    }

    /// Takes back a winner that one of these replays of its entry did not run.
    pub fn fail_unless_used(&mut self, replays: &[&Record]) {
        let Some(winner) = self.winner() else { return };
        let Some(record) = replays.iter().rfind(|record| !winner.ran_in(record)) else { return };
        let index = winner.index;
        let why = match &record.measurement.reason {
            Some(reason) => format!("with an entry for solution {index}, {reason}"),
            None => format!("the library did not use solution {index} when given the entry"),
        };
        self.decision = Decision::Failed(format!("{why}, so it is left out"));
    }
}

impl Winner {
    /// By its index or, where the client gives none, by its kernel's name.
    fn ran_in(&self, record: &Record) -> bool {
        let (Some(facts), Some(_)) = (record.facts(), record.time_ns()) else { return false };
        match facts.solution_index {
            Some(index) => index == self.index,
            None => {
                facts.solution_name.is_some() && facts.solution_name == self.facts.solution_name
            }
        }
    }
}

impl Decision {
    pub fn keep(why: &str) -> Self {
        Self::Keep(why.to_owned())
    }

    /// For a GEMM whose default gave no time.
    pub fn of_failure(record: &Record) -> Self {
        let reason = record.measurement.reason.as_deref().unwrap_or_default().to_owned();
        if record.status().fails_run() { Self::Failed(reason) } else { Self::Skipped(reason) }
    }
}

impl Interval {
    /// The default's efficiency, from the best candidate's gate against it. Those launches played
    /// no part in picking the candidate, so its luck is not in them.
    pub fn efficiency(judgement: &Judgement) -> Option<Self> {
        let (low, high) = judgement.bounds?;
        let share = |change: f64| 1.0 + change.min(0.0);
        Some(Self { share: share(judgement.change), low: share(low), high: share(high) })
    }

    /// The weighted mean of estimates whose errors are independent.
    pub(super) fn mean(weighted: &[(f64, Self)]) -> Option<Self> {
        let total: f64 = weighted.iter().map(|(weight, _)| weight).sum();
        let mut share = 0.0;
        let mut below = 0.0_f64;
        let mut above = 0.0_f64;
        for (weight, part) in weighted {
            let weight = weight / total;
            share += weight * part.share;
            below = below.hypot(weight * (part.share - part.low));
            above = above.hypot(weight * (part.high - part.share));
        }
        (total > 0.0).then_some(Self { share, low: share - below, high: share + above })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Verdict;

    fn efficiency(change: f64, bounds: (f64, f64)) -> [f64; 3] {
        let judgement = Judgement {
            verdict: Verdict::Inconclusive,
            change,
            bounds: Some(bounds),
            launches: 3,
            needed: None,
        };
        let Interval { share, low, high } = Interval::efficiency(&judgement).unwrap();
        [low, share, high]
    }

    #[test]
    fn the_default_is_never_more_efficient_than_the_best_solution() {
        assert_eq!(efficiency(-0.25, (-0.5, 0.25)), [0.5, 0.75, 1.0]);
        assert_eq!(efficiency(0.25, (0.125, 0.5)), [1.0; 3]);
    }

    #[test]
    fn the_errors_of_a_mean_efficiency_add_as_squares() {
        let heavy = Interval { share: 0.8, low: 0.76, high: 0.8 };
        let light = Interval { share: 0.4, low: 0.24, high: 0.6 };
        let Interval { share, low, high } = Interval::mean(&[(3.0, heavy), (1.0, light)]).unwrap();
        assert_eq!([low, share, high].map(|own| (own * 1e6).round() / 1e6), [0.65, 0.7, 0.75]);
        assert!(Interval::mean(&[]).is_none());
    }
}
