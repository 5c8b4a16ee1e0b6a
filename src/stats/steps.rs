//! Finds the lasting steps in a series of times, by splitting it where its two sides differ most.

use super::sample::{logs, mean, median, t_above};

/// A single odd run is a spike, not a step.
const SHORTEST: usize = 2;
const LEAST_NOISE: f64 = 0.001;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// The last place at the old level, and the first at the new one.
    pub before: usize,
    pub after: usize,
    /// 0.05 is 5% slower.
    pub share: f64,
}

impl Change {
    pub fn is_drift(&self) -> bool {
        self.after > self.before + 1
    }
}

/// `false_alarms` is the chance of any step in a series that has none.
pub fn steps(times: &[f64], false_alarms: f64) -> Vec<Change> {
    let logs = logs(times);
    if logs.len() < 2 * SHORTEST {
        return Vec::new();
    }
    let smooth = smoothed(&logs);
    let (noise, freedom) = noise(&logs);
    let threshold = t_above(false_alarms / (2 * logs.len()) as f64, freedom) * noise;

    let mut cuts = vec![0, logs.len()];
    let mut open = vec![(0, logs.len())];
    while let Some((start, end)) = open.pop() {
        let total = smooth[start..end].iter().sum::<f64>();
        let mut before = 0.0;
        let strength = |at: usize| {
            before += smooth[at - 1];
            let left = (at - start) as f64;
            let right = (end - at) as f64;
            (
                at,
                ((total - before) / right - before / left).abs()
                    / (1.0 / left + 1.0 / right).sqrt(),
            )
        };
        let splits = (start + 1..end)
            .map(strength)
            .filter(|(at, _)| at - start >= SHORTEST && end - at >= SHORTEST);
        if let Some((at, _)) =
            splits.filter(|(_, strength)| *strength > threshold).max_by(|a, b| a.1.total_cmp(&b.1))
        {
            cuts.push(at);
            open.extend([(start, at), (at, end)]);
        }
    }
    cuts.sort_unstable();
    let step = |cuts: &[usize]| Change {
        before: cuts[1] - 1,
        after: cuts[1],
        share: (median(&logs[cuts[1]..cuts[2]]) - median(&logs[cuts[0]..cuts[1]])).exp_m1(),
    };
    cuts.windows(3).map(step).collect()
}

/// Each value as the median of itself and its neighbours, which takes spikes out. It needs three.
pub(super) fn smoothed(logs: &[f64]) -> Vec<f64> {
    let around = |at: usize| median(&logs[at.saturating_sub(1).min(logs.len() - 3)..][..3]);
    (0..logs.len()).map(around).collect()
}

/// One run's standard deviation and its degrees of freedom.
pub(super) fn noise(logs: &[f64]) -> (f64, f64) {
    let (variance, freedom) = between_neighbours(logs, LEAST_NOISE);
    ((variance / 2.0).sqrt().max(LEAST_NOISE), freedom.max(2.0))
}

/// The variance of successive differences and its degrees of freedom, without those of steps and
/// spikes. These are far above both the median difference and `usual`.
pub(super) fn between_neighbours(logs: &[f64], usual: f64) -> (f64, f64) {
    let differences: Vec<f64> = logs.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    let limit = 6.0 * median(&differences).max(usual);
    let squares: Vec<f64> =
        differences.iter().filter(|size| **size <= limit).map(|size| size * size).collect();
    // Successive differences overlap, so each is worth two thirds of an observation.
    (mean(&squares), squares.len() as f64 * 2.0 / 3.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noisy(level: impl Fn(usize) -> f64, random: &mut fastrand::Rng) -> Vec<f64> {
        (0..40)
            .map(|run| {
                level(run) * (1.0 + 0.01 * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0))
            })
            .collect()
    }

    #[test]
    fn steps_are_found_and_a_spike_is_not() {
        let level = |run| match run {
            5 => 150.0,
            0..12 => 100.0,
            12..30 => 110.0,
            _ => 90.0,
        };
        let found = steps(&noisy(level, &mut fastrand::Rng::with_seed(1)), 0.001);
        assert_eq!(found.iter().map(|step| step.after).collect::<Vec<_>>(), [12, 30]);
        assert!((found[0].share - 0.1).abs() < 0.02);
    }

    #[test]
    fn noise_alone_rarely_gives_a_step() {
        let mut random = fastrand::Rng::with_seed(2);
        let alarms =
            (0..1000).filter(|_| !steps(&noisy(|_| 1.0, &mut random), 0.02).is_empty()).count();
        assert!(alarms <= 20, "{alarms}");
    }
}
