//! Ranks all of a problem's solutions from a few cheap passes over them.

use indexmap::IndexMap;

use crate::stats::{mean, median, variance};

const FEWEST_PASSES: usize = 2;
const MOST_PASSES: usize = 8;
/// Passes go on until no more solutions than this may be the best.
const FEW_ENOUGH: usize = 3;
const MOST_FINALISTS: usize = 8;
/// How far behind the leader, in standard errors of a difference, a solution may still be the best.
const REACH: f64 = 2.5;

/// The logarithm of each solution's time in every pass, less that pass's median. A pass that ran
/// hot or cold as a whole then changes nothing.
#[derive(Default)]
pub struct Screen {
    times: IndexMap<i32, Vec<f64>>,
    passes: usize,
}

impl Screen {
    /// A solution that is missing from a pass is dropped.
    pub fn add(&mut self, pass: &IndexMap<i32, f64>) {
        let usual = median(&pass.values().copied().collect::<Vec<_>>());
        for (index, time) in pass {
            self.times.entry(*index).or_default().push((time / usual).ln());
        }
        self.passes += 1;
        self.times.retain(|_, times| times.len() == self.passes);
    }

    pub fn solutions(&self) -> usize {
        self.times.len()
    }

    /// Those that may be the best, fastest first, and how far behind the leader they may be.
    fn contenders(&self) -> (Vec<(i32, f64)>, f64) {
        let noise = mean(&self.times.values().map(|times| variance(times)).collect::<Vec<_>>());
        let reach = REACH * (2.0 * noise / self.passes as f64).sqrt();
        let mut ranked: Vec<_> =
            self.times.iter().map(|(index, times)| (*index, mean(times))).collect();
        ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
        let limit = ranked.first().map_or(0.0, |(_, best)| best + reach);
        ranked.retain(|(_, time)| *time <= limit);
        (ranked, reach)
    }

    /// More passes cannot part solutions that are within `min_change` of each other.
    pub fn wants_more(&self, min_change: f64) -> bool {
        let (contenders, reach) = self.contenders();
        self.passes < FEWEST_PASSES
            || self.passes < MOST_PASSES && contenders.len() > FEW_ENOUGH && reach > min_change
    }

    /// Those worth measuring properly: none if even the leader cannot beat the default by `min_change`.
    pub fn finalists(&self, default: Option<i32>, min_change: f64) -> Vec<i32> {
        let (mut contenders, reach) = self.contenders();
        let to_beat = default
            .and_then(|index| self.times.get(&index))
            .map_or(f64::INFINITY, |times| mean(times) - min_change);
        contenders.retain(|(index, time)| Some(*index) != default && time - reach < to_beat);
        contenders.into_iter().map(|(index, _)| index).take(MOST_FINALISTS).collect()
    }

    pub fn remove(&mut self, index: i32) {
        self.times.shift_remove(&index);
    }
}
