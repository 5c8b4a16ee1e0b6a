//! Summaries of a list of numbers. Each is NaN for an empty list.

use std::cell::RefCell;
use std::collections::HashMap;

use statrs::distribution::{ContinuousCDF, StudentsT};

/// A sample counts for at most this many times its launch's median.
const SPIKE: f64 = 1.5;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The unbiased estimate; 0 for a single value.
pub fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
        / (values.len().max(2) - 1) as f64
}

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    match sorted.len() {
        0 => f64::NAN,
        count => f64::midpoint(sorted[(count - 1) / 2], sorted[count / 2]),
    }
}

/// The standard deviation as a share of the mean, given two values or more.
pub fn spread(values: &[f64]) -> Option<f64> {
    (values.len() > 1).then(|| variance(values).sqrt() / mean(values))
}

/// The one number that a launch contributes to a verdict: the geometric mean of its samples,
/// with spikes capped. It varies less between launches than the median does.
pub fn launch_time(samples: &[f64]) -> f64 {
    let cap = median(samples) * SPIKE;
    mean(&samples.iter().map(|ns| ns.min(cap).ln()).collect::<Vec<_>>()).exp()
}

pub(super) fn logs(values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| value.ln()).collect()
}

/// The value that Student's t exceeds with probability `tail`.
pub(super) fn t_above(tail: f64, freedom: f64) -> f64 {
    // A quantile is slow to find, and every problem of a suite asks for the same few.
    thread_local!(static KNOWN: RefCell<HashMap<(u64, u64), f64>> = RefCell::default());
    // Beyond this the distribution is normal for every purpose, and the library loses precision.
    let freedom = freedom.min(1e4);
    let find = || StudentsT::new(0.0, 1.0, freedom).map_or(f64::INFINITY, |t| -t.inverse_cdf(tail));
    KNOWN.with_borrow_mut(|known| {
        *known.entry((tail.to_bits(), freedom.to_bits())).or_insert_with(find)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn t_quantiles_agree_with_scipy() {
        // scipy.stats.t.isf(tail, freedom)
        for (tail, freedom, expected) in SCIPY_T {
            let found = t_above(tail, freedom);
            assert!((found / expected - 1.0).abs() < 1e-6, "{tail} {freedom}: {found}");
        }
    }

    const SCIPY_T: [(f64, f64, f64); 5] = [
        (0.025, 2.0, 4.302652729749464),
        (1e-06, 2.0, 707.1057205259339),
        (0.1, 7.0, 1.4149239276505083),
        (3e-05, 39.0, 4.498832209502056),
        (1e-08, 11.5, 13.556686886256752),
    ];

    #[test]
    fn a_spike_barely_moves_a_launch() {
        let mut samples = [100.0; 10];
        samples[3] = 1e6;
        assert!(launch_time(&samples) < 105.0);
        assert_eq!(median(&[4.0, 1.0, 3.0, 2.0]), 2.5);
    }
}
