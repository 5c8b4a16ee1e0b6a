//! Estimates of how long Tensile takes, from the amount of work. They are never results.
//!
//! The costs on the GPU are guesses. Those on the host are from single runs of TensileLite 4.33 with
//! Clang 19, building f16 kernels for gfx90a. 4 candidates took 95 s of CPU, or 196 s without
//! `Architecture`. With the assembler's probes cached, 4 took 21 s and 64 took 80 s.

use std::path::Path;

use serde_json::Value;

use super::config::{self, Ductile, Group};
use super::{logic, size};
use crate::machine::peak;
use crate::problem::{Arch, Precision, Work};

/// Probing the assembler, on one core.
const START_SECONDS: f64 = 75.0;
/// Compiling the helper kernels and starting the GPU client, for each round of timings.
const ROUND_SECONDS: f64 = 17.0;
/// What a round takes beyond that when its helper kernels are for every GPU that Tensile knows.
const ALL_TARGETS_SECONDS: f64 = 100.0;
/// Generating and assembling one kernel, on one core.
const KERNEL_SECONDS: f64 = 1.1;
/// Resetting the matrices and checking the answer, for each candidate and size.
const TIMING_SECONDS: f64 = 0.02;
/// The share of its peak that a GPU reaches with an average candidate.
const EFFICIENCY: f64 = 0.3;
const UNKNOWN_GPU_FLOPS: f64 = 5e13;
const GPU_BYTES_PER_SECOND: f64 = 1e12;
/// The text of one solution in a logic file.
const SOLUTION_BYTES: f64 = 5000.0;
/// Tensile's parallel steps gain little from more cores than this.
const MOST_USEFUL_CORES: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Effort {
    /// On one core, whatever the machine has.
    serial_seconds: f64,
    /// Of CPU time, which is spread over the cores.
    parallel_seconds: f64,
    pub gpu_seconds: f64,
}

impl Effort {
    /// For Ductile, which may stop early, it is that of every generation.
    pub fn of_config(config: &Value, arch: Option<&Arch>) -> Self {
        let own_arch = config::target_of(config).and_then(|target| target.arch.parse().ok());
        let global = |name, default| config["GlobalParameters"][name].as_f64().unwrap_or(default);
        let timed_calls = global("EnqueuesPerSync", 1.0) * global("SyncsPerBenchmark", 1.0);
        let calls =
            global("NumWarmups", 0.0) + timed_calls * (1.0 + global("SleepPercent", 300.0) / 100.0);
        let calls = (calls * global("NumBenchmarks", 1.0)).max(1.0);
        let mut effort = Self { serial_seconds: START_SECONDS, ..Self::default() };
        let round_seconds =
            ROUND_SECONDS + if builds_for_all(config) { ALL_TARGETS_SECONDS } else { 0.0 };
        for group in config::groups(config) {
            let (rounds, candidates) = match Ductile::of(config) {
                Some(search) => (search.generations, search.population.min(group.candidates)),
                None => (1, group.candidates),
            };
            let kernels = rounds as f64 * candidates as f64;
            effort.serial_seconds += rounds as f64 * round_seconds;
            effort.parallel_seconds += kernels * KERNEL_SECONDS;
            effort.gpu_seconds += kernels
                * (group.sizes as f64 * TIMING_SECONDS
                    + calls * call_seconds(&group, arch.or(own_arch.as_ref())));
        }
        effort
    }

    /// That of TensileCreateLibrary. `archs` may name several.
    pub fn of_library(logic: &Path, archs: &str) -> Self {
        let mut bytes = 0;
        for file in logic::files_in(logic) {
            if archs == "all" || archs.contains(&file.arch) {
                bytes += file.path.metadata().map_or(0, |metadata| metadata.len());
            }
        }
        Self::of_solutions(bytes as f64 / SOLUTION_BYTES)
    }

    /// That of TensileCreateLibrary, for so many solutions.
    pub fn of_solutions(count: f64) -> Self {
        Self {
            serial_seconds: START_SECONDS + ROUND_SECONDS,
            parallel_seconds: count * KERNEL_SECONDS,
            gpu_seconds: 0.0,
        }
    }

    /// With this machine's cores.
    pub fn seconds(&self) -> f64 {
        self.seconds_on(usize::MAX)
    }

    pub fn seconds_on(&self, jobs: usize) -> f64 {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = jobs.clamp(1, cores.min(MOST_USEFUL_CORES));
        self.serial_seconds + self.parallel_seconds / jobs as f64 + self.gpu_seconds
    }
}

/// lite5 builds only for the GPU that it runs on.
fn builds_for_all(config: &Value) -> bool {
    let archs = config["GlobalParameters"].get("Architecture");
    !config::is_for_lite5(config) && archs.is_none_or(|archs| archs == "all")
}

/// One call on each size of the group.
fn call_seconds(group: &Group, arch: Option<&Arch>) -> f64 {
    let precision = match group.problem_type.matmul() {
        Ok(matmul) => matmul.a_type.precision().max(matmul.b_type.precision()),
        Err(_) => Precision::Bits32,
    };
    let peak = arch.and_then(|arch| peak::best_of(arch, precision)).unwrap_or(UNKNOWN_GPU_FLOPS);
    let mut seconds = 0.0;
    for entry in group.entries {
        let Some([m, n, batch, k]) = size::largest(entry).map(|size| size.key()) else { continue };
        let work = Work::of_gemm([m, n, k, batch], precision);
        let call = (work.flops / (peak * EFFICIENCY)).max(work.bytes / GPU_BYTES_PER_SECOND);
        seconds += size::count(entry) as f64 * call;
    }
    seconds
}
