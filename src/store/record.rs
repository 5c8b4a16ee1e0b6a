//! A finished launch.

use super::{Purpose, Side};
use crate::clients::{Facts, Measurement, Status};
use crate::machine::watch::Conditions;
use crate::problem::Problem;
use crate::problem::matmul::SolutionIndex;
use crate::stats;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A GPU's index in HIP's order, or the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Device {
    #[default]
    Host,
    #[serde(untagged)]
    Gpu(u16),
}

/// A job's records form a chain, each naming the one before. Two copies of a Slurm task, or a
/// retry, make a second chain, and `Recorded` follows one of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The problem's place in the plan.
    pub job: usize,
    /// This launch's place in the chain, from 0.
    pub number: usize,
    /// Rises each time the job's chain is cut back.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempt: u32,
    /// Microseconds since 1970 when it was written, which also names it.
    pub at: u64,
    /// The `at` of the record before it, or 0.
    pub after: u64,
    pub writer: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub side: Side,
    /// What ran, when that was not the job's own problem.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<Problem>,
    #[serde(rename = "stage", default, skip_serializing_if = "is_default")]
    pub purpose: Purpose,
    /// The calls that it made, warm-up included, where they were not as written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
    /// Names its process, if that carried other launches too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_process: Option<u32>,
    /// Why its first try failed, if this is its second.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_failure: Option<Arc<str>>,
    /// It ran under a profiler, so its timings are not results.
    #[serde(default, skip_serializing_if = "is_default")]
    pub profiled: bool,
    pub device: Device,
    /// The GPU's identity, unless the run began with that GPU at that index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu: Option<Arc<str>>,
    /// The machine, in a run that spans several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Conditions::is_empty")]
    pub conditions: Conditions,
    pub wall_s: f32,
    pub cpu_s: f32,
    #[serde(rename = "outcome")]
    pub measurement: Measurement,
}

impl Record {
    /// The same for all the launches of one process, and for no other.
    pub fn process(&self) -> u64 {
        match self.shared_process {
            Some(serial) => u64::from(self.writer) << 32 | u64::from(serial),
            None => self.at ^ u64::from(self.writer) << 32,
        }
    }

    pub fn status(&self) -> Status {
        self.measurement.status
    }

    /// What the client said beside its first timings.
    pub fn facts(&self) -> Option<&Facts> {
        self.measurement.parts.first().map(|part| &*part.facts)
    }

    /// The solutions that it timed, by index. An override file cannot name an index below 1.
    pub fn solution_times(&self) -> IndexMap<SolutionIndex, f64> {
        let Some(facts) = self.facts() else { return IndexMap::new() };
        let mut times: IndexMap<SolutionIndex, f64> = facts.candidates.iter().copied().collect();
        if times.is_empty() {
            times.extend(facts.solution_index.zip(self.time_ns()));
        }
        times.retain(|index, _| *index > 0);
        times
    }

    /// The time of a launch that gave a right answer, over all its parts.
    pub fn time_ns(&self) -> Option<f64> {
        let parts = &self.measurement.parts;
        if self.status() != Status::Ok || parts.first().is_none_or(|part| part.ns.is_empty()) {
            return None;
        }
        Some(parts.iter().map(|part| stats::launch_time(&part.ns)).sum())
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
