//! perfctl with AMD's real clients and libraries, on the null GPU.

mod batching;
mod builtin;
mod gate;
mod grouped_gemms;
mod limits;
mod null_gpu;
mod replay;
mod rocblas;
mod sides;
mod suites;
mod tuning;
mod types;
