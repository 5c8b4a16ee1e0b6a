//! Tensile and TensileLite.

pub mod benchmark;
pub mod create_library;
