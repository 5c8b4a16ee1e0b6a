//! The executor that starts real clients.

mod alone;
mod batch_run;
mod build_watch;
mod builtin;
mod files;
mod local;
mod log;
mod shared;

pub use files::clear as clear_files;
pub use local::Processes;
