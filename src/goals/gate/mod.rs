//! Launches two builds in turn, and judges the new one against the baseline.

mod chance;
mod explain;
mod follow_ups;
mod forecast;
mod goal;
mod reach;
mod sameness;

mod settings;
mod shards;
mod strategy;

#[cfg(test)]
mod tests;
mod verdicts;

pub use settings::Gate;
pub use shards::{shard_gaps, shard_note};
