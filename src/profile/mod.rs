//! The profilers.
