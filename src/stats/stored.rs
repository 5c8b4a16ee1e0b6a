//! The test for two runs made at different times, between which the machine may have drifted.

use super::rule::{Estimate, Judgement, Rule};
use super::sample::{logs, mean, variance};
use super::steps::between_neighbours;

/// Launches minutes apart agree better than runs days apart, however quiet they look. Without a
/// history, two runs are taken to differ by this standard deviation beyond what launches show.
const DRIFT: f64 = 0.015;
/// Assumed for a launch when a single one a side shows nothing of the noise.
const BLIND_NOISE: f64 = 0.05;
/// Keeps a history of identical, rounded times from making every change significant.
const LEAST_NOISE: f64 = 0.001;

/// How much a problem's time differs between successive runs.
#[derive(Clone, Copy, Debug)]
pub struct RunNoise {
    variance: f64,
    freedom: f64,
}

impl RunNoise {
    pub const MIN_RUNS: usize = 5;

    /// From one time per run, oldest first. Real steps in the history are set aside.
    pub fn learn(times: &[f64]) -> Option<Self> {
        let (variance, freedom) = between_neighbours(&logs(times), DRIFT);
        (times.len() >= Self::MIN_RUNS)
            .then(|| Self { variance: variance + LEAST_NOISE.powi(2), freedom })
    }
}

impl Rule {
    /// Times are `launch_time`s, at least one a side.
    pub fn judge_runs(&self, base: &[f64], new: &[f64], history: Option<RunNoise>) -> Judgement {
        let base = logs(base);
        let new = logs(new);
        let in_base = base.len() as f64;
        let in_new = new.len() as f64;
        let freedom = in_base + in_new - 2.0;
        let pooled =
            (variance(&base) * (in_base - 1.0) + variance(&new) * (in_new - 1.0)) / freedom;
        let sampling = 1.0 / in_base + 1.0 / in_new;
        let (variance, freedom) = match history {
            // A history cannot vouch for runs that are noisier than it was.
            Some(noise) if freedom == 0.0 || noise.variance >= pooled * sampling => {
                (noise.variance, noise.freedom)
            }
            Some(noise) => (pooled * sampling, freedom.max(noise.freedom)),
            None if freedom == 0.0 => (BLIND_NOISE.powi(2) * sampling, f64::INFINITY),
            None => {
                // Drift as large as the launch-to-launch spread, plus the part that spread cannot show.
                let seen = pooled * (sampling + 1.0);
                let total = seen + DRIFT.powi(2);
                (total, freedom * (total / seen).powi(2))
            }
        };
        let estimate = Estimate { mean: mean(&new) - mean(&base), error: variance.sqrt(), freedom };
        self.test(estimate, self.false_alarms, base.len().min(new.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Verdict;

    #[test]
    fn one_launch_a_side_calls_only_gross_changes() {
        let judge = |new| Rule::default().judge_runs(&[100.0], &[new], None).verdict;
        assert_eq!(
            [100.0, 108.0, 150.0].map(judge),
            [Verdict::Inconclusive, Verdict::Inconclusive, Verdict::Slower]
        );
    }

    #[test]
    fn a_quiet_history_with_a_step_in_it_sharpens_the_verdict() {
        let history = RunNoise::learn(&[100.0, 100.3, 99.8, 100.1, 130.0, 130.2, 129.7, 130.1]);
        let judge = |new| Rule::default().judge_runs(&[130.0], &[new], history).verdict;
        assert_eq!([130.1, 135.0].map(judge), [Verdict::Same, Verdict::Slower]);
    }
}
