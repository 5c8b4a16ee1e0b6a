//! Tells a series' steps from its drifts. A drift looks like a staircase to a search for steps, so
//! each staircase is tested against a ramp.

use super::sample::{logs, mean, median, t_above};
use super::steps::{Change, noise, smoothed, steps};

/// A quicker rise is left as steps, each of which has commits to blame.
const SHORTEST_DRIFT: usize = 6;
/// The places that are tried for each end of a ramp.
const TRIED_ENDS: usize = 12;
/// A value counts as at most this many standard deviations off, so that a spike decides nothing.
const FARTHEST: f64 = 4.0;

/// Oldest first. `false_alarms` is the chance of any change in a series that has none.
pub fn changes(times: &[f64], min_change: f64, false_alarms: f64) -> Vec<Change> {
    let stairs = steps(times, false_alarms);
    if stairs.is_empty() {
        return stairs;
    }
    let logs = logs(times);
    let series = Series { noise: noise(&logs).0, smooth: smoothed(&logs), logs };
    let mut found = Vec::new();
    let mut done = 0;
    for staircase in stairs.chunk_by(|one, next| (one.share > 0.0) == (next.share > 0.0)) {
        let start = if done == 0 { 0 } else { stairs[done - 1].after };
        done += staircase.len();
        let end = stairs.get(done).map_or(times.len(), |next| next.after);
        series.explain(start, end, staircase, &mut found);
    }
    found.retain(|change| change.share.abs() >= min_change);
    found
}

/// How much slower the last time is than those just before it, if noise does not explain that.
/// One value cannot tell a spike from a step.
pub fn last_jump(times: &[f64], false_alarms: f64) -> Option<f64> {
    let logs = logs(times);
    let (last, earlier) = logs.split_last().filter(|(_, earlier)| earlier.len() >= 3)?;
    let recent = &earlier[earlier.len() - 3..];
    let jump = last - median(recent).max(recent[2]);
    let (noise, freedom) = noise(earlier);
    (jump > t_above(false_alarms, freedom) * noise).then(|| jump.exp_m1())
}

struct Series {
    logs: Vec<f64>,
    smooth: Vec<f64>,
    noise: f64,
}

impl Series {
    /// Adds the changes of `start..end`, in which all the `stairs` go one way.
    fn explain(&self, start: usize, end: usize, stairs: &[Change], found: &mut Vec<Change>) {
        let size = |place: &usize| stairs[*place].share.abs();
        let Some(largest) = (0..stairs.len()).max_by(|a, b| size(a).total_cmp(&size(b))) else {
            return;
        };
        if let Some(drift) = self.drift(start, end, stairs) {
            return found.push(drift);
        }
        // A real step may stand in the middle of a drift.
        let step = stairs[largest];
        self.explain(start, step.after, &stairs[..largest], found);
        found.push(step);
        self.explain(step.after, end, &stairs[largest + 1..], found);
    }

    /// The best ramp, if it fits better than the stairs by the Bayesian information criterion.
    fn drift(&self, start: usize, end: usize, stairs: &[Change]) -> Option<Change> {
        let per_parameter = ((end - start) as f64).ln();
        let stairs_misfit = self.misfit_of_stairs(start, end, stairs);
        // Each stair has a place and a height. A ramp has two ends and a height, and must win clearly.
        let mut to_beat = stairs_misfit + (2.0 * stairs.len() as f64 - 4.0) * per_parameter;
        let mut best = None;
        for before in spread_over(start, stairs[0].before) {
            for after in spread_over(stairs[stairs.len() - 1].after, end - 1) {
                let (rise, misfit) = self.fit_ramp(start, end, before, after);
                if misfit < to_beat {
                    to_beat = misfit;
                    best = Some(Change { before, after, share: rise.exp_m1() });
                }
            }
        }
        best.filter(|ramp| ramp.after - ramp.before >= SHORTEST_DRIFT)
    }

    fn misfit_of_stairs(&self, mut start: usize, end: usize, stairs: &[Change]) -> f64 {
        let mut misfit = 0.0;
        for next in stairs.iter().map(|stair| stair.after).chain([end]) {
            let level = mean(&self.smooth[start..next]);
            misfit += (start..next).map(|at| self.misfit(at, level)).sum::<f64>();
            start = next;
        }
        misfit
    }

    /// The rise and the misfit of a line that is level but for `before..=after`, by least squares.
    fn fit_ramp(&self, start: usize, end: usize, before: usize, after: usize) -> (f64, f64) {
        let progress =
            |at: usize| (at.clamp(before, after) - before) as f64 / (after - before) as f64;
        let mean_progress = (start..end).map(progress).sum::<f64>() / (end - start) as f64;
        let level = mean(&self.smooth[start..end]);
        let mut covariance = 0.0;
        let mut variance = 0.0;
        for at in start..end {
            covariance += (progress(at) - mean_progress) * (self.smooth[at] - level);
            variance += (progress(at) - mean_progress).powi(2);
        }
        let rise = covariance / variance;
        let fitted = |at: usize| level + rise * (progress(at) - mean_progress);
        (rise, (start..end).map(|at| self.misfit(at, fitted(at))).sum())
    }

    fn misfit(&self, at: usize, fitted: f64) -> f64 {
        ((self.logs[at] - fitted) / self.noise).abs().min(FARTHEST).powi(2)
    }
}

/// Evenly spaced places from `first` to `last`, both included.
fn spread_over(first: usize, last: usize) -> Vec<usize> {
    let mut places: Vec<_> =
        (0..TRIED_ENDS).map(|step| first + (last - first) * step / (TRIED_ENDS - 1)).collect();
    places.dedup();
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of 200 series of 60 runs with 1% noise, how many give exactly these kinds of change.
    fn share_found(level: impl Fn(f64) -> f64, drifts: &[bool]) -> usize {
        let mut random = fastrand::Rng::with_seed(3);
        let mut count = 0;
        for _ in 0..200 {
            let mut noise = || 0.01 * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0);
            let times: Vec<_> = (0..60).map(|run| level(run.into()) * (1.0 + noise())).collect();
            let found = changes(&times, 0.02, 0.001);
            count += usize::from(found.iter().map(Change::is_drift).eq(drifts.iter().copied()));
        }
        println!("{drifts:?}: {count}");
        count
    }

    #[test]
    fn a_slow_rise_is_one_drift() {
        assert!(share_found(|run| 100.0 + run / 6.0, &[true]) >= 180);
        assert!(share_found(|run| 100.0 + (run - 20.0).clamp(0.0, 20.0) / 2.0, &[true]) >= 180);
    }

    #[test]
    fn steps_stay_steps() {
        let step = |run: f64, at: f64| if run < at { 0.0 } else { 5.0 };
        assert!(share_found(|run| 100.0 + step(run, 30.0), &[false]) >= 190);
        assert!(share_found(|run| 100.0 + step(run, 20.0) + step(run, 35.0), &[false; 2]) >= 180);
    }

    #[test]
    fn only_a_slow_last_run_is_a_jump() {
        let jump =
            |end: [f64; 2]| last_jump(&[100.0, 101.0, 99.5, 100.5, 100.0, end[0], end[1]], 0.01);
        assert!(jump([100.0, 130.0]).is_some_and(|share| (share - 0.3).abs() < 0.01));
        assert_eq!([jump([100.0, 101.0]), jump([130.0, 130.0]), jump([100.0, 70.0])], [None; 3]);
    }
}
