//! One job array: which problems each task takes, and the script that starts it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::engine::{Allowance, BatchLimit, Launch};
use crate::process::shell_quote;
use crate::store::{self, Run};

pub const TASK_SUBCOMMAND: &str = "slurm-task";

#[derive(Serialize, Deserialize)]
pub struct Submission {
    /// The jobs of each task.
    pub shares: Vec<Vec<usize>>,
    /// The run's options as `resume` may have changed them.
    pub options: store::RunOptions,
    /// For the whole array.
    #[serde(default)]
    budget: Allowance,
}

pub fn folder(run: &Run) -> PathBuf {
    run.dir.join("slurm")
}

impl Submission {
    /// The shares are balanced, so that the tasks end together.
    pub fn new(run: &Run, jobs: &[usize], tasks: usize, budget: Allowance) -> Self {
        let seconds = |job: &usize| {
            (Launch::preview(&run.manifest, *job).estimated_seconds(BatchLimit::default()), *job)
        };
        let mut shares = crate::stats::balanced(jobs.iter().map(seconds).collect(), tasks);
        shares.iter_mut().for_each(|share| share.sort_unstable());
        Self { shares, options: run.manifest.options.clone(), budget }
    }

    /// The tasks run side by side, so each has all of the time, and launches by its share of the jobs.
    pub fn budget_of(&self, task: usize) -> Allowance {
        let jobs: usize = self.shares.iter().map(Vec::len).sum();
        let own = self.shares.get(task).map_or(0, Vec::len);
        Allowance {
            launches: self.budget.launches.map(|all| all * own / jobs.max(1)),
            ..self.budget
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        serde_json::from_str(&crate::text::read(path)?).with_context(|| path.display().to_string())
    }

    /// Writes the shares and the batch script, and returns the script's path.
    pub fn write(&self, run: &Run) -> Result<PathBuf> {
        let stem = folder(run).join(format!("{:08x}", fastrand::u32(..)));
        let shares = stem.with_extension("json");
        let script = stem.with_extension("sh");
        let words = [&std::env::current_exe()?, Path::new(TASK_SUBCOMMAND), &run.dir, &shares];
        let command = words.map(|word| shell_quote(&word.to_string_lossy())).join(" ");
        let write = || {
            fs::create_dir_all(folder(run))?;
            fs::write(&shares, serde_json::to_vec(self)?)?;
            // With `exec`, Slurm's signals reach perfctl, and nothing outlives the job.
            fs::write(&script, format!("#!/bin/sh\nexec {command}\n"))
        };
        write().with_context(|| format!("cannot write {}", script.display()))?;
        Ok(script)
    }
}
