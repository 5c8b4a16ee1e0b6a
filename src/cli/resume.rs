//! `perfctl resume`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::goal::AnyGoal;
use super::output::{Output, RunDir};
use super::{Exit, drive, setup};
use crate::engine::{self, builds};
use crate::machine::{Devices, Gpu, Survey};
use crate::store::{self, History, Journal, Run};

/// Finish an interrupted run, without repeating a finished launch
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl resume latest
  perfctl resume perfctl-runs/2026-03-02-1a2b3c4d-000 --retry-failed --timeout 1h")]
pub struct Args {
    /// A run directory, `latest` or `previous`
    #[arg(default_value = "latest")]
    run: PathBuf,
    /// Also repeat what failed
    #[arg(long)]
    retry_failed: bool,
    /// The GPUs to use [default: as the run was started]
    #[arg(long, value_name = "all|0,1")]
    devices: Option<Devices>,
    /// The limit for one launch [default: as the run was started]
    #[arg(long, value_name = "SECONDS", value_parser = setup::duration)]
    timeout: Option<Duration>,
    /// Start no launch that would end after this long, such as 90s, 20m or 2h
    #[arg(long, value_name = "TIME", value_parser = setup::duration)]
    time_budget: Option<Duration>,
    #[command(flatten)]
    runs: RunDir,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Exit> {
    args.output.check()?;
    let mut run = Run::open(&store::resolve(&args.run, &args.runs.rundir)?)?;
    let _ownership = run.own()?;
    let options = &mut run.manifest.options;
    options.timeout_s = args.timeout.map(|timeout| timeout.as_secs_f64()).or(options.timeout_s);
    options.devices = args.devices.or(options.devices.take());

    let goal = AnyGoal::of(&run)?;
    let mut history = History::load(&run)?;
    let mut strategy = goal.strategy(&run)?;
    let mut retries = Vec::new();
    for job in (0..run.manifest.plan.jobs.len()).filter(|_| args.retry_failed) {
        retries.extend(strategy.first_to_retry(&history.of(job)?).map(|keep| (job, keep)));
    }
    let mut gpus = Vec::new();
    if retries.is_empty() && engine::unfinished(&run, &history, &mut *strategy)?.is_empty() {
        tracing::info!("{} is already complete", run.shown().display());
    } else {
        run.manifest.builds().try_for_each(builds::ensure_unchanged)?;
        gpus = same_gpus(&run)?;
    }
    if !retries.is_empty() {
        let mut journal = Journal::start(&run)?;
        retries.into_iter().try_for_each(|(job, keep)| history.rewind(&mut journal, job, keep))?;
    }
    let stop = drive::launch(&run, &goal, &mut history, &gpus, args.time_budget)?;
    drive::conclude(&run, &goal, &history, stop, &args.output)
}

/// Today's GPUs, which must be of the model that the run began on.
fn same_gpus(run: &Run) -> Result<Vec<Gpu>> {
    let Some(earlier) = run.manifest.gpus.first() else {
        return Ok(Vec::new());
    };
    let gpus = Survey::take().choose(run.manifest.options.devices.as_ref(), Some(&earlier.arch))?;
    ensure!(
        gpus[0].is_same_model(earlier),
        "the run began on {} and this GPU is {}; resume it on the same model, or start a new run",
        earlier.model(),
        gpus[0].model()
    );
    Ok(gpus)
}
