//! perfctl with AMD's real clients and libraries, on the null GPU.

mod gate;
mod null_gpu;
mod tuning;
