//! rocRoller's two benchmark programs.

pub mod codegen;
pub mod gemm;
mod options;
pub mod result;
