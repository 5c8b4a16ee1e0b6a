//! Short names that still tell a report's problems apart.

pub use crate::problem::label::{flat_fields, of};
