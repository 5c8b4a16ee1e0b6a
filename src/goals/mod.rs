//! What a user wants from a run. Each goal has its settings, its strategy and its report.

pub mod bisect;
pub mod changes;
pub mod compare;
mod coverage;
pub mod doctor;
pub mod gate;
pub mod history;
pub mod measure;
mod open;
pub mod profile_build;
pub mod profile_kernel;
pub mod run_workload;
pub mod runs;
pub mod scan;
pub mod stored;

pub use open::open;
