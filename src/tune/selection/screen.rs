//! Finds the few solutions that may be the best, from rounds of cheap timings.

use indexmap::IndexMap;

use super::Times;
use crate::stats::{mean, median, variance};

const MOST_ROUNDS: usize = 8;
/// Rounds go on until no more solutions than this may be the best.
const FEW_ENOUGH: usize = 3;
/// How far behind the leader, in standard errors of a difference, a solution may still be the best.
const REACH: f64 = 2.5;

/// The logarithms of each solution's times. Each round is shifted onto those before it, so that
/// one which ran hot or cold as a whole changes nothing.
pub struct Screen {
    logs: IndexMap<i32, Vec<f64>>,
    rounds: usize,
}

struct Ranked {
    index: i32,
    mean: f64,
    /// How much of its distance from the leader may be noise.
    reach: f64,
}

impl Screen {
    pub fn new(first: &Times) -> Self {
        Self { logs: first.iter().map(|(index, ns)| (*index, vec![ns.ln()])).collect(), rounds: 1 }
    }

    /// A solution that was asked for and has no time is dropped.
    pub fn add(&mut self, asked: &[i32], round: &Times) {
        let mut shifts = Vec::new();
        for index in asked {
            match (self.logs.get(index), round.get(index)) {
                (Some(logs), Some(ns)) => shifts.push(ns.ln() - mean(logs)),
                _ => self.remove(*index),
            }
        }
        let shift = median(&shifts);
        for index in asked {
            if let (Some(logs), Some(ns)) = (self.logs.get_mut(index), round.get(index)) {
                logs.push(ns.ln() - shift);
            }
        }
        self.rounds += 1;
    }

    pub fn remove(&mut self, index: i32) {
        self.logs.shift_remove(&index);
    }

    pub fn solutions(&self) -> Vec<i32> {
        self.logs.keys().copied().collect()
    }

    pub fn has(&self, index: i32) -> bool {
        self.logs.contains_key(&index)
    }

    /// Until a second round, nothing says how large the noise is.
    pub fn knows_noise(&self) -> bool {
        self.rounds > 1
    }

    /// The variance of one timing.
    fn noise(&self) -> f64 {
        let (mut squares, mut freedom) = (0.0, 0.0);
        for logs in self.logs.values() {
            let repeats = (logs.len() - 1) as f64;
            squares += variance(logs) * repeats;
            freedom += repeats;
        }
        if freedom > 0.0 { squares / freedom } else { f64::INFINITY }
    }

    /// Those that may be the best, fastest first.
    fn ranked_contenders(&self) -> Vec<Ranked> {
        let mut ranked = Vec::new();
        for (index, logs) in &self.logs {
            ranked.push(Ranked { index: *index, mean: mean(logs), reach: 0.0 });
        }
        ranked.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        let Some(&Ranked { index: leader, mean: best, .. }) = ranked.first() else { return ranked };
        let noise = self.noise();
        let squared_error = |index: i32| noise / self.logs[&index].len() as f64;
        for solution in &mut ranked {
            solution.reach = REACH * (squared_error(solution.index) + squared_error(leader)).sqrt();
        }
        ranked.retain(|solution| solution.mean - solution.reach <= best);
        ranked
    }

    pub fn contenders(&self) -> Vec<i32> {
        self.ranked_contenders().iter().map(|solution| solution.index).collect()
    }

    /// More rounds cannot usefully part solutions that are within `min_change` of each other.
    pub fn wants_more(&self, min_change: f64) -> bool {
        let contenders = self.ranked_contenders();
        if !self.knows_noise() {
            return contenders.len() > 1;
        }
        self.rounds < MOST_ROUNDS
            && contenders.len() > FEW_ENOUGH
            && contenders.iter().any(|solution| solution.reach > min_change)
    }

    /// The contenders that may beat the default by `min_change`.
    pub fn challengers(&self, default: Option<i32>, min_change: f64) -> Vec<i32> {
        let of_default = default.and_then(|index| self.logs.get(&index));
        let to_beat = of_default.map_or(f64::INFINITY, |logs| mean(logs) - min_change);
        let mut challengers = Vec::new();
        for solution in self.ranked_contenders() {
            if Some(solution.index) != default && solution.mean - solution.reach < to_beat {
                challengers.push(solution.index);
            }
        }
        challengers
    }

    /// The others that are within `share` of this one, fastest first.
    pub fn as_fast_as(&self, index: i32, share: f64) -> Vec<i32> {
        let Some(own) = self.logs.get(&index).map(|logs| mean(logs)) else { return Vec::new() };
        let mean_of = |index: &i32| mean(&self.logs[index]);
        let mut others = self.solutions();
        others.retain(|other| *other != index && (mean_of(other) - own).abs() <= share);
        others.sort_by(|a, b| mean_of(a).total_cmp(&mean_of(b)));
        others
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn screen(second_round: [f64; 3]) -> Screen {
        let mut screen = Screen::new(&(1..).zip([100.0, 101.0, 102.0, 112.0, 300.0]).collect());
        screen.add(&[1, 2, 3], &(1..).zip(second_round).collect());
        screen
    }

    #[test]
    fn a_round_that_is_slower_as_a_whole_is_no_noise() {
        assert_eq!(screen([200.0, 202.0, 204.0]).contenders(), [1]);
    }

    #[test]
    fn noise_brings_back_a_solution_that_was_timed_only_once() {
        assert_eq!(screen([115.0, 101.0, 92.0]).contenders(), [3, 2, 1, 4]);
    }
}
