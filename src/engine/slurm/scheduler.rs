//! Slurm's commands. A run's jobs are found by their name, so none is lost if perfctl dies just
//! after submitting, and no accounting database is needed.

use std::path::Path;

use anyhow::{Result, bail};

use crate::digest::Digest;
use crate::process::{End, Process};
use crate::store::Run;

const END_STATES: &[&str] = &[
    "COMPLETED",
    "FAILED",
    "CANCELLED",
    "TIMEOUT",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "BOOT_FAIL",
    "DEADLINE",
];

pub struct Scheduler {
    job_name: String,
}

pub struct Task {
    /// The array's id.
    pub job: u64,
    pub state: String,
    pub reason: String,
}

impl Task {
    /// A task on a dead node stays `COMPLETING` for long, though it has ended.
    pub fn has_ended(&self) -> bool {
        END_STATES.contains(&self.state.as_str())
            || self.state == "COMPLETING" && self.reason == "NodeDown"
    }
}

/// `None` while the controller cannot be reached, which says nothing about any job.
fn ask(process: Process) -> Result<Option<String>> {
    let finished = process.detached().run()?;
    let is_down = ["Unable to contact", "timed out", "Zero Bytes", "temporarily"]
        .iter()
        .any(|words| finished.stderr.contains(words));
    match finished.end {
        End::Exited(0) => Ok(Some(finished.stdout)),
        End::TimedOut => Ok(None),
        _ if is_down => Ok(None),
        _ => bail!("Slurm's command {}", finished.complaint()),
    }
}

impl Scheduler {
    pub fn of(run: &Run) -> Self {
        let identity = format!("{} {}", run.manifest.started, run.manifest.options.seed);
        Self { job_name: format!("perfctl-{}", Digest::of(identity).short()) }
    }

    /// Every task that Slurm still remembers.
    pub fn tasks(&self) -> Result<Option<Vec<Task>>> {
        let listing = ["-h", "-r", "--all", "-t", "all", "-n", &self.job_name, "-o", "%F|%T|%r"];
        // A user's own defaults for squeue could hide the jobs.
        let squeue = ["PARTITION", "ACCOUNT", "QOS", "USERS"]
            .iter()
            .fold(Process::new("squeue"), |squeue, name| {
                squeue.without_env(format!("SQUEUE_{name}"))
            });
        let task = |line: &str| {
            let [job, state, reason] =
                <[&str; 3]>::try_from(Vec::from_iter(line.trim().splitn(3, '|'))).ok()?;
            Some(Task {
                job: job.parse().ok()?,
                state: state.to_owned(),
                reason: reason.to_owned(),
            })
        };
        Ok(ask(squeue.args(listing))?.map(|lines| lines.lines().filter_map(task).collect()))
    }

    /// The most tasks in one array, or 0 where arrays are turned off.
    pub fn array_limit() -> usize {
        let config = ask(Process::new("scontrol").args(["show", "config"]))
            .ok()
            .flatten()
            .unwrap_or_default();
        let setting = |name: &str| {
            let value = config.split_once(name)?.1.trim_start_matches([' ', '=']);
            value.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
        };
        setting("MaxArraySize")
            .unwrap_or(1001)
            .min(setting("max_array_tasks").unwrap_or(usize::MAX))
    }

    /// The job's id. The name comes last, so that no option of the user's replaces it.
    pub fn submit(&self, options: Vec<String>, script: &Path) -> Result<Option<u64>> {
        let mut sbatch =
            Process::new("sbatch").args(options).args(["--parsable", "--job-name", &self.job_name]);
        // The tasks inherit these, so that no file has to hold them.
        for (name, value) in crate::secret::carriers() {
            sbatch = sbatch.env(name, value);
        }
        let said = ask(sbatch.args([script]))?;
        Ok(said.map(|said| {
            said.lines()
                .filter_map(|line| line.split(';').next()?.trim().parse().ok())
                .next_back()
                .unwrap_or(0)
        }))
    }

    pub fn cancel(&self) {
        if !matches!(ask(Process::new("scancel").args(["--name", &self.job_name])), Ok(Some(_))) {
            tracing::error!("cannot cancel the jobs; run `scancel --name {}`", self.job_name);
        }
    }
}
