//! hipBLASLt's three benchmark programs.

pub mod amax;
pub mod api_overhead;
pub mod batch;
pub mod bench;
mod options;
pub mod output;
