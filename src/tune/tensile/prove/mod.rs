//! Builds a trial library from new logic, gates it against the shipped library, and keeps the
//! entries that won and harmed nothing.

mod entries;
mod files;
mod goal;
mod old_trials;
mod plan;
mod proof;
mod report;
mod strategy;
#[cfg(test)]
mod tests;
mod trial;
mod verdicts;

pub use plan::check_programs;
pub use proof::{ProofSettings, TuneProve};
