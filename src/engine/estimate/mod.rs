//! Guesses at how long things take. They set timeouts, first counts, the order of jobs, what fits in a
//! budget and the time left, and are never results.

mod call;
mod pace;

pub use call::{call_seconds, timeout};
pub use pace::{Pace, run_seconds};
