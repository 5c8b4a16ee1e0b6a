//! Tensile's configs, its runs, and the proofs of its logic.

pub mod check;
pub mod config;
pub mod logic;
pub mod prove;
pub mod run;
