//! The time of one call, before any launch has shown it.

use std::time::Duration;

use crate::clients;
use crate::machine::peak;
use crate::problem::{Arch, Spec};

/// The share of its peak that a GPU is taken to reach.
const EFFICIENCY: f64 = 0.4;
const UNKNOWN_GPU_FLOPS: f64 = 5e13;
const GPU_BYTES_PER_SECOND: f64 = 1e12;
const HOST_FLOPS: f64 = 2e10;
const CALL_LATENCY: f64 = 1e-5;

const TIMEOUT_FLOOR_SECONDS: f64 = 600.0;
const TIMEOUT_FACTOR: f64 = 10.0;

pub fn call_seconds(spec: &Spec, arch: Option<&Arch>) -> f64 {
    let Some(work) = spec.work() else {
        return CALL_LATENCY;
    };
    if !clients::of(spec).needs_gpu() {
        return work.flops / HOST_FLOPS;
    }
    let peak =
        arch.and_then(|arch| peak::best_of(arch, work.precision)).unwrap_or(UNKNOWN_GPU_FLOPS);
    CALL_LATENCY + (work.flops / (peak * EFFICIENCY)).max(work.bytes / GPU_BYTES_PER_SECOND)
}

/// Generous, because a client may be silent for all of it, and a tile that fits badly is far slower than the guess.
pub fn timeout(launch_seconds: f64) -> Duration {
    Duration::try_from_secs_f64(TIMEOUT_FLOOR_SECONDS + TIMEOUT_FACTOR * launch_seconds)
        .unwrap_or(Duration::MAX)
}
