//! Chooses among a library's existing solutions, and proves the choice against its default.
//!
//! A goal stores its `TunerSettings` and provides a `TunedLibrary`. `Tuner` then makes the launches,
//! and `Tuning` reports them.

mod carry;
mod choice;
mod contest;
mod gemm;
mod groups;
mod layer_totals;
mod memory;
mod report;
mod selector;
mod settings;
mod survey;
mod tuned_library;
mod tuner;

pub use choice::{Basis, Choice, Decision, RocblasWinner};
pub use gemm::{Conditions, Gemm};
pub use groups::{Group, groups};
pub use memory::{Earlier, Finding, Memory};
pub use settings::{Merged, TunerSettings};
pub use survey::{Survey, Surveyed};
pub use tuned_library::TunedLibrary;
pub use tuner::{Choices, Tuner};
