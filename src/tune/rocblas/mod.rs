//! Picks rocBLAS's best solution for each GEMM of a workload.

mod goal;
mod override_file;
mod solutions;

pub use goal::TuneRocblas;
