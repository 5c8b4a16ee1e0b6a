//! The profilers: of library builds, and of kernels.

pub mod build_inputs;
pub mod build_report;
pub mod container;
pub mod kernel_report;
pub mod kernels;
pub mod watcher;
