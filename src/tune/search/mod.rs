//! Finds the best point of a sweep without running all of it.

mod choice;
mod finals;
mod goal;
mod model;
mod released_finals;
mod report;
mod result;
pub mod space;
mod strategy;
#[cfg(test)]
mod tests;

pub use goal::TuneSearch;
