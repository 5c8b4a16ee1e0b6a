//! Picks hipBLASLt's best solution for each GEMM of a workload.

mod goal;
mod notes;
pub mod override_file;
mod rocblas;
mod solutions;
pub mod tunable_op;

pub use goal::TuneHipblaslt;
