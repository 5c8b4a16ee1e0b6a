//! Writes Tensile's tuning configs for a workload.

pub mod base;
mod built_with;
mod design;
mod drafts;
mod edits;
mod features;
pub mod fit;
pub mod gemms;
mod output;
mod recipe;
mod request;
pub mod score;
mod speller;

pub use built_with::dialect_of_build;
pub use edits::Edits;
pub use request::{Backend, Scheme, TuneConfig, dialect, target};
