//! Runs Tensile on tuning configs, collects the logic files, and may go on to prove them.

mod configs;
mod goal;
mod proof;
mod request;
mod sharing;

pub use goal::TuneRun;
pub use request::TuningRequest;
