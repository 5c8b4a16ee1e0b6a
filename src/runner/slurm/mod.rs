//! Runs a plan as a Slurm job array over a shared run directory.

use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{Stop, Strategy};
use crate::store::{History, Run};

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[group(skip)]
#[serde(default)]
pub struct Options {
    /// Run as a Slurm job array
    #[arg(long)]
    pub slurm: bool,
}

/// Submits the unfinished jobs, follows them, and leaves `history` up to date.
pub fn execute(
    _run: &Run,
    _options: &Options,
    _history: &mut History,
    _strategy: &mut dyn Strategy,
    _time_budget: Option<Duration>,
) -> Result<Stop> {
    bail!("this build cannot use Slurm")
}
