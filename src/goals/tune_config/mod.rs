//! Tensile's tuning configs: writing them, checking them, and collecting the logic that they yield.

pub mod base;
pub mod check;
pub mod config;
mod design;
mod dialect;
pub mod logic;
pub mod problem_type;
pub mod size;
mod target;

pub use dialect::Dialect;
pub use target::Target;
