//! Ranks candidates by rounds of timings, and finds the few that may be the best.

use std::hash::Hash;

use indexmap::IndexMap;

use crate::engine::Pending;
use crate::stats::{mean, median, variance};

const MOST_ROUNDS: usize = 8;
/// Rounds go on until no more candidates than this may be the best.
const FEW_ENOUGH: usize = 3;
/// How far behind the leader, in standard errors of a difference, a candidate may still be the best.
const REACH: f64 = 2.5;

/// The logarithms of each candidate's times. Each round is shifted onto those before it, so that
/// one which ran hot or cold as a whole changes nothing.
pub struct Ranking<C> {
    logs: IndexMap<C, Vec<f64>>,
    rounds: usize,
}

struct Ranked<C> {
    candidate: C,
    mean: f64,
    /// How much of its distance from the leader may be noise.
    reach: f64,
}

impl<C: Copy + Eq + Hash> Ranking<C> {
    pub fn new(first: &IndexMap<C, f64>) -> Self {
        Self {
            logs: first.iter().map(|(candidate, ns)| (*candidate, vec![ns.ln()])).collect(),
            rounds: 1,
        }
    }

    /// A candidate that was asked for and has no time is dropped.
    pub fn add(&mut self, asked: &[C], round: &IndexMap<C, f64>) {
        let mut shifts = Vec::new();
        for candidate in asked {
            match (self.logs.get(candidate), round.get(candidate)) {
                (Some(logs), Some(ns)) => shifts.push(ns.ln() - mean(logs)),
                _ => self.remove(*candidate),
            }
        }
        let shift = median(&shifts);
        for candidate in asked {
            if let (Some(logs), Some(ns)) = (self.logs.get_mut(candidate), round.get(candidate)) {
                logs.push(ns.ln() - shift);
            }
        }
        self.rounds += 1;
    }

    pub fn remove(&mut self, candidate: C) {
        self.logs.shift_remove(&candidate);
    }

    pub fn candidates(&self) -> Vec<C> {
        self.logs.keys().copied().collect()
    }

    pub fn fastest_first(&self) -> Vec<C> {
        let mut order = self.candidates();
        order.sort_by(|a, b| mean(&self.logs[a]).total_cmp(&mean(&self.logs[b])));
        order
    }

    pub fn has(&self, candidate: C) -> bool {
        self.logs.contains_key(&candidate)
    }

    /// Until a second round, nothing says how large the noise is.
    pub fn knows_noise(&self) -> bool {
        self.rounds > 1
    }

    /// The variance of one timing.
    fn noise(&self) -> f64 {
        let mut squares = 0.0;
        let mut freedom = 0.0;
        for logs in self.logs.values() {
            let repeats = (logs.len() - 1) as f64;
            squares += variance(logs) * repeats;
            freedom += repeats;
        }
        if freedom > 0.0 { squares / freedom } else { f64::INFINITY }
    }

    /// Those that may be the best, fastest first.
    fn ranked_contenders(&self) -> Vec<Ranked<C>> {
        let mut ranked = Vec::new();
        for (candidate, logs) in &self.logs {
            ranked.push(Ranked { candidate: *candidate, mean: mean(logs), reach: 0.0 });
        }
        ranked.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        let Some(&Ranked { candidate: leader, mean: best, .. }) = ranked.first() else {
            return ranked;
        };
        let noise = self.noise();
        let squared_error = |candidate: C| noise / self.logs[&candidate].len() as f64;
        for own in &mut ranked {
            own.reach = REACH * (squared_error(own.candidate) + squared_error(leader)).sqrt();
        }
        ranked.retain(|own| own.mean - own.reach <= best);
        ranked
    }

    pub fn contenders(&self) -> Vec<C> {
        self.ranked_contenders().iter().map(|own| own.candidate).collect()
    }

    /// More rounds cannot usefully part candidates that are within `min_change` of each other.
    pub fn wants_more(&self, min_change: f64) -> bool {
        let contenders = self.ranked_contenders();
        if !self.knows_noise() {
            return contenders.len() > 1;
        }
        self.rounds < MOST_ROUNDS
            && contenders.len() > FEW_ENOUGH
            && contenders.iter().any(|own| own.reach > min_change)
    }

    /// The contenders that may beat the default by `min_change`.
    pub fn challengers(&self, default: Option<C>, min_change: f64) -> Vec<C> {
        let of_default = default.and_then(|candidate| self.logs.get(&candidate));
        let to_beat = of_default.map_or(f64::INFINITY, |logs| mean(logs) - min_change);
        let mut challengers = Vec::new();
        for own in self.ranked_contenders() {
            if Some(own.candidate) != default && own.mean - own.reach < to_beat {
                challengers.push(own.candidate);
            }
        }
        challengers
    }

    /// The others that are within `share` of this one, fastest first.
    pub fn as_fast_as(&self, candidate: C, share: f64) -> Vec<C> {
        let Some(own) = self.logs.get(&candidate).map(|logs| mean(logs)) else { return Vec::new() };
        let mut others = self.fastest_first();
        others
            .retain(|other| *other != candidate && (mean(&self.logs[other]) - own).abs() <= share);
        others
    }
}

/// Times the finalists there and back, and drops the slower half, until `keep` are left. Only these
/// fresh timings count, so a lucky earlier one cannot win. One that fails drops out at once.
pub fn hold_finals<C: Copy + Eq + Hash>(
    finalists: &[C],
    keep: usize,
    mut time_each: impl FnMut(&[C]) -> Pending<Vec<Option<f64>>>,
) -> Pending<Vec<C>> {
    let mut ranking: Option<Ranking<C>> = None;
    let mut left = finalists.to_vec();
    loop {
        let order = Vec::from_iter(left.iter().chain(left.iter().rev()).copied());
        let timed = Vec::from_iter(order.iter().zip(time_each(&order)?));
        for trip in timed.chunks(left.len().max(1)) {
            let round = trip.iter().filter_map(|(own, ns)| Some((**own, (*ns)?))).collect();
            match &mut ranking {
                Some(ranking) => ranking.add(&left, &round),
                None => ranking = Some(Ranking::new(&round)),
            }
        }
        let mut order = ranking.as_ref().map_or_else(Vec::new, Ranking::fastest_first);
        order.retain(|candidate| left.contains(candidate));
        order.truncate(left.len().div_ceil(2).max(keep));
        left = order;
        if left.len() <= keep {
            return Ok(left);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn screen(second_round: [f64; 3]) -> Ranking<i32> {
        let mut screen = Ranking::new(&(1..).zip([100.0, 101.0, 102.0, 112.0, 300.0]).collect());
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

    /// A candidate's time is its number, and 0 fails. Returns the survivors and the count of timings.
    fn finals(finalists: &[u8], keep: usize) -> (Vec<u8>, usize) {
        let mut timings = 0;
        let left = hold_finals(finalists, keep, |order| {
            timings += order.len();
            Ok(order.iter().map(|own| (*own > 0).then_some(f64::from(*own))).collect())
        });
        (left.unwrap(), timings)
    }

    #[test]
    fn finals_halve_the_field() {
        assert_eq!(finals(&[8, 3, 5, 1, 7, 2, 6, 4], 1), (vec![1], 16 + 8 + 4));
        assert_eq!(finals(&[3, 1, 2], 2), (vec![1, 2], 6));
    }

    #[test]
    fn a_finalist_that_fails_never_wins() {
        assert_eq!(finals(&[0, 9], 1).0, [9]);
        assert!(finals(&[0], 1).0.is_empty());
    }
}
