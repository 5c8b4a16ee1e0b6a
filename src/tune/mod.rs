//! Choosing among a library's solutions, searching a kernel's settings, and tuning with Tensile.

pub mod hipblaslt;
mod ranking;
pub mod rocblas;
pub mod search;
pub mod selection;
pub mod tensile;
#[cfg(test)]
mod tests;
