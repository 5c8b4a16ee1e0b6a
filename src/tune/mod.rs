//! The tuners.

pub mod hipblaslt;
pub mod search;
pub mod tensile;
