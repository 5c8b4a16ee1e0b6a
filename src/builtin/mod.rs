//! The built-in clients. Each runs as a subprocess of perfctl's own binary, because a library can crash,
//! and two builds of it cannot share a process.

mod check;
mod descriptor;
mod ffi;
pub mod host_gemm;
mod matrices;
mod numbers;
mod pattern;
mod reference;
pub mod serve;
mod session;
