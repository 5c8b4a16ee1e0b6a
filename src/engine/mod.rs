//! Creates or resumes a run, and puts its launches on GPUs, here or through Slurm.

pub mod asking;
mod batch;
mod budget;
pub mod builds;
mod content;
mod counts;
mod dispatch;
pub mod estimate;
mod executor;
#[cfg(test)]
pub mod fake;
pub mod gemm_library;
mod health;
mod inspection;
mod launch;
mod libraries;
mod loaded;
mod lt_process;
mod overrides;
mod processes;
pub mod progress;
mod queue;
mod replay;
mod session;
pub mod setup;
mod shard;
pub mod slurm;
mod step;
mod strategy;
#[cfg(test)]
mod tests;
mod worker;

pub use budget::{Allowance, Budget, BudgetSpent};
pub use builds::IfMissing;
pub use content::record as record_content;
pub use dispatch::Stop;
pub use gemm_library::ClientWish;
pub use launch::Launch;
pub use replay::{Pending, Replay};
pub use session::{Session, Start};
pub use setup::Setup;
pub use shard::ShardNumber;
pub use step::{BatchLimit, Retry, Step, Sustain, Turn};
pub use strategy::{FinalCheck, Next, Repeat, Strategy, first_launches, may_retry, unfinished};
