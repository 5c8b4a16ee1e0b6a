//! The solutions that the hipBLASLt stand-in has for a problem.

use crate::Invocation;

pub struct Solution {
    pub index: i32,
    pub ns: f64,
    pub correct: bool,
}

/// The solutions that this launch times, in order. `ns` is the time of the library's default.
pub fn timed(_invocation: &Invocation, ns: f64) -> Vec<Solution> {
    vec![Solution { index: 1000, ns, correct: true }]
}
