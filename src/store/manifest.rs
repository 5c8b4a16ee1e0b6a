//! `run.json`: all that is needed to finish or explain a run. Its content never changes.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::clients::Build;
use crate::digest::Digest;
use crate::machine::environment::Environment;
use crate::machine::specs::Specs;
use crate::machine::{Devices, Gpu, clocks};
use crate::problem::Arch;
use crate::suite::Plan;
use crate::workload::LeftOut;

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub perfctl_version: String,
    pub started: DateTime<Utc>,
    /// perfctl's own arguments.
    pub command: Vec<String>,
    /// Where perfctl was started. Clients run there, so that relative paths hold after a resume.
    pub cwd: Option<PathBuf>,
    pub commit: Option<String>,
    /// Absent when nothing in the plan needs an AMD GPU and none was found.
    pub arch: Option<Arch>,
    pub gpus: Vec<Gpu>,
    pub specs: Specs,
    pub environment: Environment,
    pub build: Build,
    pub baseline: Option<Build>,
    pub options: RunOptions,
    /// What chooses the launches, with its settings. Only the command that wrote it reads it.
    pub goal: serde_json::Value,
    pub plan: Plan,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunOptions {
    pub devices: Option<Devices>,
    pub clocks: clocks::ClockOptions,
    pub timeout_s: Option<f64>,
    pub quick: bool,
    pub generate_only: bool,
    pub seed: u64,
    /// The options for `sbatch`, when the run is meant for Slurm.
    pub slurm: Option<serde_json::Value>,
    pub kernel_time: KernelTime,
    /// Counts that nobody wrote are only lowered, as in version 0.1.
    #[serde(default = "as_released")]
    pub only_lowers_counts: bool,
    /// The most problems in one process, where the user set it.
    pub batch_size: Option<usize>,
    /// How many clients run on each GPU at once. They take turns through a lock of their own.
    pub per_gpu: Option<usize>,
    pub shard: Option<Shard>,
    /// The files that `-o` named, which `resume` writes too.
    pub reports: Vec<ReportFile>,
    /// The suites, files and folders that the plan came from, as the user named them.
    pub suites: Vec<String>,
    /// What those ask for, and the plan lacks.
    pub left_out: Vec<LeftOut>,
    /// The types and layouts that those did not give.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumed: Vec<String>,
    /// Stored in a file of its own.
    #[serde(skip)]
    pub label: Option<String>,
}

fn as_released() -> bool {
    true
}

impl RunOptions {
    pub fn processes_per_gpu(&self) -> usize {
        self.per_gpu.unwrap_or(1).max(1)
    }
}

/// How long a launch may run its kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KernelTime {
    /// The usual limit, for problems whose counts the user did not write.
    #[default]
    Usual,
    /// This limit for every problem.
    Seconds(f64),
    /// Every count as it is written.
    Full,
}

/// Which part of a plan a run has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub of: usize,
    /// The problems of the whole plan, and a name for it that all its shards share.
    pub problems: usize,
    pub plan: Digest,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReportFile {
    pub path: PathBuf,
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Table,
    Json,
    Csv,
    Md,
    Junit,
    Html,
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
        self.subcommand().is_none_or(|word| !["profile", "tune", "bisect", "scan"].contains(&word))
    }

    /// The first word of the command that is no option.
    pub fn subcommand(&self) -> Option<&str> {
        self.command.iter().map(String::as_str).find(|word| !word.starts_with('-'))
    }

    /// How many problems share the false alarms: those of every shard.
    pub fn problems_judged(&self) -> usize {
        self.options.shard.map_or(self.plan.jobs.len(), |shard| shard.problems)
    }

    pub fn builds(&self) -> impl Iterator<Item = &Build> {
        [&self.build].into_iter().chain(&self.baseline)
    }

    pub fn build_of(&self, side: Side) -> &Build {
        match &self.baseline {
            Some(baseline) if side == Side::Base => baseline,
            _ => &self.build,
        }
    }
}
