//! The order of interleaved launches, for gates and tuners alike.

use crate::engine::{Step, Turn};
use crate::stats::Arm;

/// The steps that finish a problem's current pair, or make its next, after `launches` timed ones.
pub fn next_steps(seed: u64, launches: usize, mut step_of: impl FnMut(Arm) -> Step) -> Vec<Step> {
    let mut steps = Vec::new();
    for (number, arm) in (launches..).zip(Arm::rest_of_pair(seed, launches)) {
        let turn = if number % 2 == 0 { Turn::OpensPair } else { Turn::ClosesPair };
        steps.push(Step { turn, ..step_of(arm) });
    }
    steps
}
