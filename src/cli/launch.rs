//! Starts or resumes a run, says how it stopped, and writes its report.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::output::Output;
use super::{Exit, report_files};
use crate::drive::{Goal, GoalRun, Launched};
use crate::engine::{Budget, BudgetSpent, Setup, Stop};
use crate::outcome::{Conclusion, Outcome};
use crate::report::Report;
use crate::report::plan::PlanPreview;
use crate::store::Run;
use crate::suite::Plan;

pub fn start(
    mut setup: Setup,
    plan: Plan,
    goal: impl Goal + Serialize + 'static,
    output: &Output,
) -> Result<Exit> {
    setup.options.reports = output.files()?;
    let dry_run = setup.dry_run;
    let rundir = setup.rundir.clone();
    let budget = setup.budget.clone();
    let planned = GoalRun::plan(setup, plan, goal)?;
    for line in planned.goal.forecast(&planned.run, budget.left()) {
        tracing::info!("{line}");
    }
    if dry_run {
        let steps = PlanPreview::new(&planned.run, planned.goal.strategy(&planned.run)?);
        tracing::info!("{}", steps.estimate());
        return output.write(&steps.commands());
    }
    // Every input has been read by now.
    output.check()?;
    let created = planned.create(&rundir)?;
    tracing::info!("saving to {}", created.run.shown().display());
    finish(&created, &budget, output)
}

pub fn finish(run: &GoalRun, budget: &Budget, output: &Output) -> Result<Exit> {
    let output = &without_others_reports(output, &run.run)?;
    report_files::hold(&output.files()?, Some(&run.run))?;
    let write = |report: &Report| {
        let exit = output.write(report)?;
        report_files::note_written(&output.files()?, &run.run)?;
        Ok(exit)
    };
    let launched = Launched::run(run, budget)?;
    let resume = run.run.resume_command();
    match launched.stop {
        Stop::Finished => {}
        Stop::BudgetSpent => {
            let what = if budget.left().launches.is_some() { "budget" } else { "time budget" };
            tracing::warn!("the {what} is spent; to continue, run `{resume}`");
        }
        Stop::NoGpuLeft => tracing::error!(
            "no working GPU is left; when one works again, run `{resume} --retry-failed`"
        ),
        Stop::Cancelled => {
            tracing::error!("the Slurm jobs were cancelled; to continue, run `{resume}`")
        }
        Stop::Submitted => {
            return write(&submitted(&run.run));
        }
        Stop::Interrupted(signal) => {
            tracing::warn!(
                "interrupted, with every finished launch saved; to continue, run `{resume}`"
            );
            write(&launched.interrupted(signal)?)?;
            return Ok(Exit::Interrupted(signal));
        }
    }
    let mut report = launched.conclude()?;
    if launched.stop == Stop::Finished {
        match run.goal.sequel(&run.run, launched.recorded(), budget) {
            Ok(None) => {}
            Ok(Some(sequel)) => {
                tracing::info!("continuing in {}", sequel.run.shown().display());
                return finish(&sequel, budget, output);
            }
            Err(error) if error.is::<BudgetSpent>() => {
                let conclusion = report.conclusion.get_or_insert_with(|| cut_short(&error));
                conclusion.mark_incomplete(format!("Incomplete: {error:#}."));
            }
            Err(error) => return Err(error),
        }
    }
    write(&report)
}

/// For an error that is a `BudgetSpent`.
pub fn cut_short(error: &anyhow::Error) -> Conclusion {
    Conclusion::new(Outcome::Undecided, false, format!("incomplete: {error:#}"))
}

/// A resumed run leaves a file of its own in which another command has since written a report.
fn without_others_reports(output: &Output, run: &Run) -> Result<Output> {
    let mut of_run = Vec::new();
    for file in &output.of_run {
        if report_files::is_of_another(&file.path, run)? {
            let path = crate::text::as_typed(&file.path).display();
            tracing::warn!(
                "{path} may hold a later report, so it stays; to replace it, add `-o {path}`"
            );
        } else {
            of_run.push(file.clone());
        }
    }
    Ok(Output { of_run, ..output.clone() })
}

fn submitted(run: &Run) -> Report<'static> {
    Report {
        values: json!({"run_dir": run.dir.to_string_lossy(), "complete": false, "results": []}),
        overview: format!("Submitted. `{}` waits for the results.", run.resume_command()),
        ..Report::default()
    }
}
