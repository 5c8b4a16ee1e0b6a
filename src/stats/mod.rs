//! Verdicts, stopping rules and change points. Nothing here touches the machine.

mod balance;
mod changes;
#[cfg(test)]
pub mod conformance;
mod interleaved;
mod overall;
#[cfg(test)]
mod replayed_gate;
mod rule;
mod sample;
mod steps;
mod stored;
mod suspects;
mod turns;

pub use balance::balanced;
pub use changes::{changes, last_jump};
pub use interleaved::{Arm, SUSPECTS_IN_PROCESS, USUAL_NOISE, suspicion};
pub use overall::{PairedSamples, Sample, Stalls, chance_of_so_few, overall, stalls};
pub use rule::{Judgement, Rule, Verdict};
pub use sample::{launch_time, mean, median, spread, variance};
pub use steps::Change;
pub use stored::RunNoise;
pub use suspects::excess;
pub use turns::{TURN_SECONDS, has_enough_turns};

/// A problem that looks this much slower does not pass, even without proof.
pub const LOOKS_SLOWER: f64 = 0.1;
/// The end of a launch budget that is kept for such problems.
pub const RESERVED_SHARE_OF_LAUNCHES: f64 = 0.01;
