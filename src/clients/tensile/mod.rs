//! Tensile and TensileLite: their programs, configs, kernels and logic files.

pub mod benchmark;
pub mod check;
pub mod checkout;
pub mod config;
pub mod create_library;
mod dialect;
pub mod effort;
pub mod kernel;
pub mod logic;
mod problem_type;
pub mod read_gemms;
mod results;
mod size;
mod target;
pub mod usage;
mod vocabulary;

pub use dialect::Dialect;
pub use problem_type::{ProblemType, has_epilogue};
pub use size::Size;
pub use target::Target;

pub const ABOUT: super::About = super::About {
    name: "tensile",
    title: "Tensile",
    programs: &[&benchmark::PROGRAM],
    remedy: "give a Tensile or TensileLite checkout with --tensile",
    ..super::About::PLAIN
};
