//! Guesses at how long launches take. They set timeouts, first counts and the ETA, and are never results.

use std::time::Duration;

use super::{BatchLimit, Launch};
use crate::clients;
use crate::machine::peak;
use crate::problem::{Arch, Spec};
use crate::store::Manifest;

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

/// The seconds that so many launches of every problem take, shared among the run's GPUs.
pub fn run_seconds(manifest: &Manifest, launches: usize, limit: BatchLimit) -> f64 {
    let mut seconds = 0.0;
    for job in 0..manifest.plan.jobs.len() {
        let launch = Launch::preview(manifest, job);
        if launch.skip_reason().is_none() {
            seconds += launches as f64 * launch.mean_seconds(launches, limit);
        }
    }
    seconds / manifest.gpus.len().clamp(1, manifest.plan.jobs.len().max(1)) as f64
}
