//! Verdicts, stopping rules and change points. Nothing here touches the machine.

mod interleaved;
mod rule;
mod sample;
mod stored;

pub use interleaved::Arm;
pub use rule::{Judgement, Rule, Verdict};
pub use sample::{launch_time, mean, median, spread, variance};
pub use stored::RunNoise;
