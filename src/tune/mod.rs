//! The tuners.

pub mod hipblaslt;
mod replay;
pub mod search;
pub mod tensile;
