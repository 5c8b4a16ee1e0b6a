//! Runs a plan as a Slurm job array over a shared run directory.

mod gpu_request;
mod scheduler;
mod submission;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use scheduler::{Scheduler, Task};
pub use submission::{Submission, TASK_SUBCOMMAND};

use super::{Budget, Stop, Strategy, unfinished};
use crate::clients;
use crate::process::signals;
use crate::store::{Recorded, Run};
use crate::text::{self, counted};

/// Every poll loads the controller, so the pauses grow from the first to the second.
const POLL: (Duration, Duration) = (Duration::from_millis(300), Duration::from_secs(30));
/// Arrays in a row that may end without one new launch.
const MOST_FRUITLESS: usize = 2;

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[group(skip)]
#[serde(default)]
#[command(next_help_heading = "Slurm")]
pub struct SlurmOptions {
    /// Run as a Slurm job array; the nodes must see perfctl, the clients and --rundir at the same paths
    #[arg(long)]
    pub slurm: bool,
    /// The partition to submit to
    #[arg(long, value_name = "NAME", requires = "slurm", hide_short_help = true)]
    partition: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME", requires = "slurm", hide_short_help = true)]
    account: Option<String>,
    /// Any other options for sbatch, such as --sbatch='--time=2:00:00 --exclusive'; repeatable
    #[arg(
        long,
        value_name = "OPTIONS",
        requires = "slurm",
        allow_hyphen_values = true,
        hide_short_help = true
    )]
    sbatch: Vec<String>,
    /// The most tasks to share the problems among
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u32).range(1..), hide_short_help = true)]
    tasks: u32,
    /// Submit and exit; `perfctl resume` gets the results later
    #[arg(long, requires = "slurm", hide_short_help = true)]
    no_wait: bool,
}

impl SlurmOptions {
    /// sbatch takes the last of a repeated option, so the user's come after the defaults.
    fn for_sbatch(&self, run: &Run, array: Option<usize>) -> Result<Vec<String>> {
        let own = shell_words::split(&self.sbatch.join(" "))?;
        let logs = submission::folder(run).to_string_lossy().replace('%', "%%");
        let mut options = vec![
            format!("--output={logs}/%j.log"),
            "--open-mode=append".to_owned(),
            "--export=ALL".to_owned(),
        ];
        let on_host =
            run.manifest.plan.problems().all(|problem| {
                clients::of(&problem.spec).program().family == clients::Family::Host
            });
        let needs_gpu = !on_host && !run.manifest.options.generate_only;
        let gpu_request = if needs_gpu { gpu_request::missing_from(&own) } else { None };
        // A waiting perfctl resubmits sooner than Slurm requeues.
        options.extend((!self.no_wait).then(|| "--no-requeue".to_owned()));
        options.extend(self.partition.iter().map(|name| format!("--partition={name}")));
        options.extend(self.account.iter().map(|name| format!("--account={name}")));
        options.extend(own);
        options.extend(gpu_request);
        options.extend(array.map(|tasks| format!("--array=0-{}", tasks - 1)));
        Ok(options)
    }
}

/// Submits the unfinished jobs, follows them, and leaves `recorded` up to date.
pub fn execute(
    run: &Run,
    options: &SlurmOptions,
    recorded: &mut Recorded,
    strategy: &mut dyn Strategy,
    budget: &Budget,
) -> Result<Stop> {
    signals::catch();
    let scheduler = Scheduler::of(run);
    let returns_at_once = options.no_wait && !submission::folder(run).exists();
    // The array that this process submitted last, and the launches that there were then.
    let mut submitted: Option<(u64, usize)> = None;
    let mut fruitless = 0;
    loop {
        let before = recorded.launches();
        let tasks = follow(&scheduler, run, recorded, budget)?;
        budget.spend(recorded.launches().saturating_sub(before));
        if let Some(signal) = signals::received() {
            scheduler.cancel();
            return Ok(Stop::Interrupted(signal));
        }
        let jobs = unfinished(run, recorded, strategy)?;
        let launches = recorded.launches();
        if jobs.is_empty() {
            return Ok(Stop::Finished);
        }
        if budget.is_overdue() {
            scheduler.cancel();
            return Ok(Stop::BudgetSpent);
        }
        if let Some((array, before)) = submitted.take() {
            let ended: Vec<_> = tasks.iter().filter(|task| task.job == array).collect();
            fruitless = if launches > before { 0 } else { fruitless + 1 };
            if ended.iter().any(|task| task.state == "CANCELLED") {
                return Ok(Stop::Cancelled);
            } else if budget.left().is_limited()
                && ended.iter().all(|task| task.state == "COMPLETED")
            {
                return Ok(Stop::BudgetSpent);
            } else if fruitless >= MOST_FRUITLESS {
                bail!(
                    "the tasks end without measuring anything ({}){}",
                    states(ended),
                    last_words(run)
                );
            }
            tracing::warn!(
                "{} left unfinished ({})",
                counted(jobs.len(), "problem"),
                states(ended)
            );
        }
        if budget.is_spent() {
            return Ok(Stop::BudgetSpent);
        }
        let limit = Scheduler::array_limit();
        let submission =
            Submission::new(run, &jobs, limit.clamp(1, options.tasks as usize), budget.left());
        let count = submission.shares.len();
        match scheduler.submit(
            options.for_sbatch(run, (limit > 0).then_some(count))?,
            &submission.write(run)?,
        )? {
            Some(array) => {
                tracing::info!(
                    "submitted Slurm job {array}: {} in {}",
                    counted(jobs.len(), "problem"),
                    counted(count, "task")
                );
                if returns_at_once {
                    return Ok(Stop::Submitted);
                }
                submitted = Some((array, launches));
            }
            None => signals::sleep(POLL.1 / 6),
        }
    }
}

/// Waits until no task of the run is queued or running, a signal comes, or the budget is overdue.
fn follow(
    scheduler: &Scheduler,
    run: &Run,
    recorded: &mut Recorded,
    budget: &Budget,
) -> Result<Vec<Task>> {
    let mut pause = POLL.0;
    let mut shown = String::new();
    while signals::received().is_none() && !budget.is_overdue() {
        let tasks = scheduler.tasks()?;
        *recorded = Recorded::load(run)?;
        let line = match tasks {
            Some(tasks) if tasks.iter().all(Task::has_ended) => return Ok(tasks),
            Some(tasks) => {
                format!(
                    "{} done; tasks: {}",
                    counted(recorded.launches(), "launch"),
                    states(&tasks)
                )
            }
            None => "Slurm's controller does not answer; still waiting".to_owned(),
        };
        if line != shown {
            tracing::info!("{line}");
            shown = line;
        }
        signals::sleep(pause.min(budget.left().time.map_or(pause, |left| left + POLL.0)));
        pause = pause.mul_f64(1.1).min(POLL.1);
    }
    Ok(Vec::new())
}

/// `2 running, 6 pending (Resources)`.
fn states<'a>(tasks: impl IntoIterator<Item = &'a Task>) -> String {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for task in tasks {
        let reason = if task.state == "PENDING" && task.reason != "None" {
            format!(" ({})", task.reason)
        } else {
            String::new()
        };
        *counts.entry(task.state.to_lowercase() + &reason).or_default() += 1;
    }
    counts.iter().map(|(state, count)| format!("{count} {state}")).collect::<Vec<_>>().join(", ")
}

/// The end of the newest task's log.
fn last_words(run: &Run) -> String {
    let files = submission::folder(run).read_dir().into_iter().flatten().flatten();
    let logs = files.filter(|file| file.path().extension().is_some_and(|ending| ending == "log"));
    match logs
        .max_by_key(|log| log.metadata().and_then(|facts| facts.modified()).ok())
        .map(|log| log.path())
    {
        Some(log) => {
            let text = text::read(&log).unwrap_or_default();
            format!(
                "; {} ends: {}",
                log.display(),
                text::excerpt(text.lines().last().unwrap_or_default(), 400)
            )
        }
        None => "; they wrote no log, so check that the nodes see the run directory".to_owned(),
    }
}
