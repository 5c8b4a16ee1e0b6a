//! perfctl with AMD's real clients and libraries, on the null GPU.

mod batching;
mod builtin;
mod changes;
mod gate;
mod grouped_gemms;
mod limits;
mod null_gpu;
mod replay;
mod rocblas;
mod scan;
mod sides;
mod suites;
mod tuning;
mod types;
