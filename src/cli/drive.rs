//! Takes a run, new or resumed, as far as it can go, and reports on it.

use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Exit;
use super::goal::AnyGoal;
use super::output::Output;
use crate::engine::{self, Session, Stop, slurm};
use crate::machine::Gpu;
use crate::process::shell_quote;
use crate::report::{self, Document, Summary};
use crate::store::{History, Run};

pub fn start(
    run: &Run,
    goal: &AnyGoal,
    time_budget: Option<Duration>,
    output: &Output,
) -> Result<Exit> {
    let _ownership = run.own()?;
    let mut history = History::load(run)?;
    tracing::info!("saving to {}", run.shown().display());
    let stop = launch(run, goal, &mut history, &run.manifest.gpus, time_budget)?;
    conclude(run, goal, &history, stop, output)
}

pub fn resume_command(run: &Run) -> String {
    format!("perfctl resume {}", shell_quote(&run.shown().to_string_lossy()))
}

/// Makes the launches that are still missing, here or through Slurm. The caller owns the run.
pub fn launch(
    run: &Run,
    goal: &AnyGoal,
    history: &mut History,
    gpus: &[Gpu],
    time_budget: Option<Duration>,
) -> Result<Stop> {
    let mut strategy = goal.strategy(run)?;
    let jobs = engine::unfinished(run, history, &mut *strategy)?;
    let stop = match &run.manifest.options.slurm {
        _ if jobs.is_empty() => Ok(Stop::Finished),
        Some(options) => slurm::execute(
            run,
            &slurm::Options::deserialize(options)?,
            history,
            &mut *strategy,
            time_budget,
        ),
        None => {
            Session { run, jobs, gpus, time_budget, host: None }.execute(history, &mut *strategy)
        }
    };
    stop.with_context(|| {
        format!(
            "the run stopped, with every finished launch saved; `{}` continues it",
            resume_command(run)
        )
    })
}

pub fn conclude(
    run: &Run,
    goal: &AnyGoal,
    history: &History,
    stop: Stop,
    output: &Output,
) -> Result<Exit> {
    let resume = resume_command(run);
    match stop {
        Stop::Finished => {}
        Stop::OutOfTime => tracing::warn!("the time budget is spent; `{resume}` does the rest"),
        Stop::NoGpuLeft => tracing::error!(
            "no working GPU is left; once one is, `{resume} --retry-failed` does the rest"
        ),
        Stop::Cancelled => {
            tracing::error!("the Slurm jobs were cancelled; `{resume}` does the rest")
        }
        Stop::Submitted => {
            output.write(&Submitted { run, resume })?;
            return Ok(Exit::Success);
        }
        Stop::Interrupted(signal) => {
            tracing::warn!(
                "interrupted, with every finished launch saved; `{resume}` does the rest"
            );
            return Ok(Exit::Interrupted(signal));
        }
    }
    goal.deliver(run, history)?;
    let exit = goal.report(run, history, output)?;
    Ok(if matches!(stop, Stop::NoGpuLeft | Stop::Cancelled) { Exit::Failed } else { exit })
}

struct Submitted<'a> {
    run: &'a Run,
    resume: String,
}

impl Document for Submitted<'_> {
    fn json(&self, out: &mut dyn std::io::Write) -> Result<()> {
        report::json::write(
            out,
            serde_json::json!({"run_dir": self.run.dir.to_string_lossy(), "complete": false, "results": []}),
        )
    }

    fn summary(&self) -> Summary {
        Summary {
            verdict: format!("Submitted. `{}` waits for the results.", self.resume),
            ..Summary::default()
        }
    }
}
