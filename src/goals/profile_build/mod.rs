//! Times library builds across images and job counts.

pub mod container;
pub mod inputs;
pub mod report;
pub mod watcher;
