//! `run.json`: all that is needed to finish or explain a run. It is written once.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::clients::Build;
use crate::machine::environment::Environment;
use crate::machine::specs::Specs;
use crate::machine::{Devices, Gpu, clocks};
use crate::problem::Arch;
use crate::suite::Plan;

/// Of run directories and of JSON output. New optional keys do not change it.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub perfctl_version: String,
    pub started: DateTime<Utc>,
    /// perfctl's own arguments.
    pub command: Vec<String>,
    pub commit: Option<String>,
    /// Absent when nothing in the plan needs an AMD GPU and none was found.
    pub arch: Option<Arch>,
    pub gpus: Vec<Gpu>,
    pub specs: Specs,
    pub environment: Environment,
    pub build: Build,
    pub baseline: Option<Build>,
    pub options: Options,
    /// What chooses the launches, with its settings. Only the command that wrote it reads it.
    pub goal: serde_json::Value,
    pub plan: Plan,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub devices: Option<Devices>,
    pub clocks: clocks::Options,
    pub timeout_s: Option<f64>,
    pub quick: bool,
    pub generate_only: bool,
    pub seed: u64,
    /// The options for `sbatch`, when the run is meant for Slurm.
    pub slurm: Option<serde_json::Value>,
}

/// Which build a launch uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    #[default]
    New,
    Base,
}

impl Manifest {
    /// Whether the command that began it has `--quick` and `--filter`, for advice that names them.
    pub fn is_of_suite_or_run(&self) -> bool {
        let command = self.command.iter().find(|word| !word.starts_with('-'));
        command.is_none_or(|word| !["profile", "tune", "bisect"].contains(&word.as_str()))
    }

    pub fn builds(&self) -> impl Iterator<Item = &Build> {
        [&self.build].into_iter().chain(&self.baseline)
    }

    pub fn build_of(&self, side: Side) -> &Build {
        self.baseline.as_ref().filter(|_| side == Side::Base).unwrap_or(&self.build)
    }
}
