//! The sequential test on pairs of launches that ran back to back, in random order.
//!
//! Pairing cancels drift. The data is looked at only at planned counts, and the false alarms are
//! split among those looks, so stopping early does not raise the error.

use super::rule::{Aim, Estimate, Judgement, Rule, Verdict};
use super::sample::{mean, variance};

/// The pairs that every problem gets before any can be decided.
pub const FIRST_LOOK: usize = 3;
/// How much a pair's ratio varies for a usual problem, on a GPU whose clocks are not pinned.
pub const USUAL_NOISE: f64 = 0.025;
/// The suspects in one process when launches are counted. Fewer let the gate choose again sooner.
pub const SUSPECTS_IN_PROCESS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arm {
    Base,
    New,
}

impl Arm {
    pub fn other(self) -> Self {
        if self == Self::Base { Self::New } else { Self::Base }
    }

    /// The arm of a problem's launch number `launch`, from 0. Every four launches are ABBA or BAAB.
    pub fn of_launch(seed: u64, launch: usize) -> Self {
        let block = (launch as u64 / 4).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let base_leads = fastrand::Rng::with_seed(seed ^ block).bool();
        if base_leads == matches!(launch % 4, 0 | 3) { Self::Base } else { Self::New }
    }
}

impl Rule {
    /// The pairs at each look, which grow by a fixed share up to the cap.
    pub fn looks(&self) -> Vec<usize> {
        let growth = match self.aim {
            Aim::Bound => 3,
            Aim::FindSlowdowns => 5,
        };
        let mut pairs = FIRST_LOOK;
        let mut looks = Vec::new();
        while pairs < self.max_launches {
            looks.push(pairs);
            pairs += pairs.div_ceil(growth);
        }
        looks.push(self.max_launches);
        looks
    }

    /// Later looks get more, because they are where the noisy problems are decided.
    fn risk_at(&self, pairs: usize) -> f64 {
        let weight = |pairs: usize| match self.aim {
            Aim::Bound => pairs as f64,
            Aim::FindSlowdowns => (pairs as f64).sqrt(),
        };
        self.false_alarms * weight(pairs) / self.looks().into_iter().map(weight).sum::<f64>()
    }

    /// The pairs that it takes to prove a slowdown of `change`, when a pair's ratio varies by `noise`.
    pub fn pairs_to_prove(&self, change: f64, noise: f64) -> Option<usize> {
        for pairs in self.looks() {
            let count = pairs as f64;
            let estimate = Estimate {
                mean: change.ln_1p(),
                error: noise / count.sqrt(),
                freedom: count - 1.0,
            };
            if self.test(estimate, self.risk_at(pairs), pairs).verdict == Verdict::Slower {
                return Some(pairs);
            }
        }
        None
    }

    /// Whether another pair should be launched. Times are `launch_time`s, in the order run.
    pub fn wants_more(&self, base: &[f64], new: &[f64]) -> bool {
        let ratios = log_ratios(base, new);
        ratios.len() < self.max_launches && self.decision(&ratios).is_none()
    }

    /// The verdict of the first look that decides. `None` without a single pair.
    pub fn judge_pairs(&self, base: &[f64], new: &[f64]) -> Option<Judgement> {
        let ratios = log_ratios(base, new);
        let pairs = ratios.len();
        let undecided = || {
            let estimate = self.estimate(&ratios);
            let risk = self.risk_at(self.max_launches);
            let judgement = self.test(estimate, risk, pairs);
            Judgement {
                verdict: Verdict::Inconclusive,
                bounds: if pairs > 1 { judgement.bounds } else { None },
                needed: if pairs > 1 {
                    self.launches_to_decide(estimate, risk, pairs)
                } else {
                    Some(FIRST_LOOK)
                },
                ..judgement
            }
        };
        (pairs > 0).then(|| self.decision(&ratios).unwrap_or_else(undecided))
    }

    fn estimate(&self, ratios: &[f64]) -> Estimate {
        let pairs = ratios.len() as f64;
        let squares = variance(ratios) * (pairs - 1.0) + self.luck.unwrap_or(0.0).powi(2);
        let freedom = (pairs - 1.0 + f64::from(self.luck.is_some())).max(1.0);
        Estimate { mean: mean(ratios), error: (squares / freedom / pairs).sqrt(), freedom }
    }

    fn decision(&self, ratios: &[f64]) -> Option<Judgement> {
        for pairs in self.looks() {
            if pairs < 2 || pairs > ratios.len() {
                break;
            }
            let judgement = self.test(self.estimate(&ratios[..pairs]), self.risk_at(pairs), pairs);
            if judgement.verdict != Verdict::Inconclusive {
                return Some(judgement);
            }
        }
        None
    }
}

/// What another pair is worth: the square of the slowdown that a problem may well have, over the pairs
/// still needed to prove it. Giving the next pair to the highest finds most slowdowns within a budget.
pub fn suspicion(base: &[f64], new: &[f64]) -> f64 {
    // Until its own pairs say otherwise, a problem is taken to be as noisy as a usual one.
    const USUAL_PAIRS: f64 = 3.0;
    const PLAUSIBLE_ERRORS: f64 = 1.75;
    // A proof in a large suite takes about this many standard errors, and never very few pairs.
    const PROVING_ERRORS: f64 = 4.7;
    const FEWEST_PAIRS: f64 = 5.0;
    let ratios = log_ratios(base, new);
    let pairs = ratios.len() as f64;
    let squares = variance(&ratios) * (pairs - 1.0) + USUAL_PAIRS * USUAL_NOISE.powi(2);
    let noise = (squares / (pairs - 1.0 + USUAL_PAIRS)).sqrt();
    let slowdown = mean(&ratios) + PLAUSIBLE_ERRORS * noise / pairs.sqrt();
    if slowdown <= 0.0 {
        return slowdown;
    }
    let needed = FEWEST_PAIRS + (PROVING_ERRORS * noise / slowdown).powi(2);
    slowdown.powi(2) / (needed - pairs).max(FEWEST_PAIRS - 1.0)
}

fn log_ratios(base: &[f64], new: &[f64]) -> Vec<f64> {
    base.iter().zip(new).map(|(base, new)| (new / base).ln()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_agree_with_scipy() {
        // scipy.stats.ttest_rel(log(new), log(base), alternative=...).confidence_interval(...)
        let judgement = Rule::default()
            .judge_pairs(&[100.0, 104.0, 97.0, 101.0], &[103.0, 101.0, 104.0, 108.0])
            .unwrap();
        let (low, high) = judgement.bounds.unwrap();
        assert!(
            (low - -0.0035278891597528557).abs() < 1e-9
                && (high - 0.11366488358454241).abs() < 1e-9,
            "{low} {high}"
        );
        assert_eq!(judgement.verdict, Verdict::Inconclusive);
        assert!(judgement.needed.unwrap() > 4);
    }

    #[test]
    fn a_certain_but_tiny_change_is_the_same() {
        let judge = |factor: f64| {
            Rule::default().judge_pairs(&[100.0; 3], &[100.0 * factor; 3]).unwrap().verdict
        };
        assert_eq!(
            [1.002, 1.02, 0.9].map(judge),
            [Verdict::Same, Verdict::Slower, Verdict::Faster]
        );
    }

    #[test]
    fn order_is_balanced_and_varies() {
        let arms: Vec<_> = (0..400).map(|launch| Arm::of_launch(7, launch)).collect();
        assert!(
            arms.chunks(4)
                .all(|block| block[0] == block[3] && block[1] == block[2] && block[0] != block[1])
        );
        let base_leads = arms.chunks(4).filter(|block| block[0] == Arm::Base).count();
        assert!((30..70).contains(&base_leads), "{base_leads}");
    }

    /// The share of problems with normal noise and a true `change` that end with `verdict`.
    fn rate(change: f64, noise: f64, verdict: Verdict) -> f64 {
        const TRIALS: u32 = 2000;
        let rule = Rule::default();
        let mut random = fastrand::Rng::with_seed(1);
        let mut noisy = || (noise * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0)).exp();
        let trial = |_: &u32| {
            let new: Vec<_> = (0..rule.max_launches).map(|_| (1.0 + change) * noisy()).collect();
            rule.judge_pairs(&vec![1.0; new.len()], &new).unwrap().verdict == verdict
        };
        (0..TRIALS).filter(trial).count() as f64 / f64::from(TRIALS)
    }

    #[test]
    fn errors_hold_over_all_looks() {
        for noise in [0.005, 0.03, 0.1] {
            assert!(rate(0.0, noise, Verdict::Slower) <= Rule::default().false_alarms);
            assert!(rate(0.03, noise, Verdict::Same) <= 0.1);
        }
    }
}
