//! Finds the lasting steps in a series of times, by splitting it where its two sides differ most.

use super::sample::{logs, mean, median, t_above};

/// A single odd run is a spike, not a step.
const SHORTEST: usize = 2;
const LEAST_NOISE: f64 = 0.001;

#[derive(Clone, Copy, Debug)]
pub struct Shift {
    /// The first place at the new level.
    pub at: usize,
    /// 0.05 is 5% slower.
    pub change: f64,
}

/// `false_alarms` is the chance of any step in a series that has none.
pub fn steps(times: &[f64], min_change: f64, false_alarms: f64) -> Vec<Shift> {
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
    let step = |cuts: &[usize]| Shift {
        at: cuts[1],
        change: (median(&logs[cuts[1]..cuts[2]]) - median(&logs[cuts[0]..cuts[1]])).exp_m1(),
    };
    cuts.windows(3).map(step).filter(|step| step.change.abs() >= min_change).collect()
}

/// Each value as the median of itself and its neighbours, which takes spikes out. It needs three.
pub(super) fn smoothed(logs: &[f64]) -> Vec<f64> {
    let around = |at: usize| median(&logs[at.saturating_sub(1).min(logs.len() - 3)..][..3]);
    (0..logs.len()).map(around).collect()
}

/// One run's standard deviation and its degrees of freedom, from successive differences without
/// those of steps and spikes.
pub(super) fn noise(logs: &[f64]) -> (f64, f64) {
    let differences: Vec<f64> = logs.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    let limit = 6.0 * median(&differences).max(LEAST_NOISE);
    let squares: Vec<f64> =
        differences.iter().filter(|size| **size <= limit).map(|size| size * size).collect();
    ((mean(&squares) / 2.0).sqrt().max(LEAST_NOISE), (squares.len() as f64 * 2.0 / 3.0).max(2.0))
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
        let found = steps(&noisy(level, &mut fastrand::Rng::with_seed(1)), 0.02, 0.001);
        assert_eq!(found.iter().map(|step| step.at).collect::<Vec<_>>(), [12, 30]);
        assert!((found[0].change - 0.1).abs() < 0.02);
    }

    #[test]
    fn noise_alone_rarely_gives_a_step() {
        let mut random = fastrand::Rng::with_seed(2);
        let alarms = (0..1000)
            .filter(|_| !steps(&noisy(|_| 1.0, &mut random), 0.0, 0.02).is_empty())
            .count();
        assert!(alarms <= 20, "{alarms}");
    }
}
