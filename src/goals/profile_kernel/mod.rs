//! Runs problems under a kernel profiler.

pub mod kernels;
pub mod report;
