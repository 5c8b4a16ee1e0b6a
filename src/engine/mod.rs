//! Puts launches on GPUs. Workers send events to one owner, which writes the journal and prints.

pub mod builds;
mod dispatch;
mod estimate;
mod health;
mod launch;
mod loaded;
pub mod progress;
mod queue;
pub mod slurm;
mod strategy;
mod worker;

pub use dispatch::{Session, Stop};
pub use launch::Launch;
pub use strategy::{Interleave, Repeat, Step, Strategy, unfinished, unfinished_among};
