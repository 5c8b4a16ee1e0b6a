//! `perfctl resume`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::output::{Output, RunDir};
use super::{Exit, launch, setup};
use crate::engine::Start;
use crate::goals;
use crate::machine::Devices;
use crate::store::{self, Recorded, Side};

/// Finish an interrupted run, without repeating a finished launch
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl resume latest
  perfctl resume perfctl-runs/2026-03-02-1a2b3c4d-000 --retry-failed \\
      --timeout 1h")]
pub struct Args {
    /// A run directory, a label, `latest` or `previous`
    #[arg(default_value = "latest")]
    run: PathBuf,
    /// Also repeat what failed, except a problem that gave a wrong answer
    #[arg(long)]
    retry_failed: bool,
    /// The GPUs to use [default: as the run was started]
    #[arg(long, value_name = "all|0,1")]
    devices: Option<Devices>,
    /// Stop a launch that takes longer than this [default: as the run was started]
    #[arg(long, value_name = "TIME", value_parser = setup::duration)]
    timeout: Option<Duration>,
    /// Give again a variable whose value was not stored, because it may be a secret
    #[arg(long, value_name = "K=V", value_parser = setup::variable)]
    env: Vec<(String, String)>,
    /// Like --env, for the baseline build
    #[arg(long, value_name = "K=V", value_parser = setup::variable, hide_short_help = true)]
    against_env: Vec<(String, String)>,
    #[command(flatten)]
    budget: setup::BudgetArgs,
    #[command(flatten)]
    runs: RunDir,
    #[command(flatten)]
    output: Output,
}

pub fn run(mut args: Args) -> Result<Exit> {
    let mut resumed = goals::open(&store::resolve(&args.run, &args.runs.rundir)?)?;
    // A newer version's journal is refused before the run's lock or its reports are touched.
    Recorded::load(&resumed.run)?;
    resumed.goal.ensure_resumable(&resumed.run)?;
    for (side, variables) in [(Side::New, &args.env), (Side::Base, &args.against_env)] {
        for (name, value) in variables {
            ensure!(
                resumed.run.manifest.take_secret(side, name, value),
                "{name} is not a secret of this run, and a run's variables cannot change; leave it out, or start a new run"
            );
        }
    }
    let options = &mut resumed.run.manifest.options;
    options.timeout_s = args.timeout.map(|timeout| timeout.as_secs_f64()).or(options.timeout_s);
    options.devices = args.devices.or(options.devices.take());
    if args.output.output.is_empty() {
        // A run that was copied from another machine may name folders that are not here.
        let writable =
            options.reports.iter().filter(|file| crate::files::check_writable(&file.path).is_ok());
        args.output.of_run = writable.cloned().collect();
    }
    args.output.check()?;
    if args.retry_failed {
        resumed.start = Start::RetryingFailed;
    }
    launch::finish(&resumed, &args.budget.budget(), &args.output)
}
