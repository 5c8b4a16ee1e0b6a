//! How many short turns two arms take within one pair of processes.

use super::sample::variance;

pub const TURN_SECONDS: f64 = 1e-3;
/// For each arm, after one that is thrown away. Turns come in blocks of ABBA, so these are even.
const FEWEST_TURNS: usize = 6;
const MOST_TURNS: usize = 24;
/// More turns cannot take away a process's own luck, which is about this.
const STEADY_ERROR: f64 = 0.003;
/// Long calls vary little, so the turns end once each arm has run for this long.
const ENOUGH_SECONDS: f64 = 0.024;

/// `first` and `second` have each arm's time for a call in each turn, of so many calls.
pub fn has_enough_turns(first: &[f64], second: &[f64], calls: u32) -> bool {
    let ratios = Vec::from_iter(first.iter().zip(second).map(|(one, other)| (one / other).ln()));
    let seconds = first.iter().chain(second).sum::<f64>() * f64::from(calls) / 2e9;
    let is_steady = (variance(&ratios) / ratios.len() as f64).sqrt() < STEADY_ERROR;
    ratios.len() >= MOST_TURNS
        || seconds >= ENOUGH_SECONDS
        || ratios.len() >= FEWEST_TURNS && is_steady
}
