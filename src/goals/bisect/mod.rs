//! Finds the commits that made problems slower or fail.
//!
//! A bisection is a run without launches of its own. Each of its steps is a run in its `steps`
//! folder, and its answer is stored as its conclusion.

mod answer;
mod builder;
mod report;
mod search;
mod steps;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::drive::{Goal, GoalRun, STEPS, goal_of};
use crate::engine::{BudgetSpent, Repeat, Setup, Strategy};
use crate::machine::lock::Lock;
use crate::outcome::{Conclusion, Outcome};
use crate::problem::Problem;
use crate::process::signals;
use crate::report::{Context as ReportContext, Report, perfctl_command, without_options};
use crate::stats::Rule;
use crate::store::{self, Concluded, Manifest, Recorded, Run, RunOptions};
use crate::suite::Plan;
use crate::workload::LeftOut;
use answer::Answer;
pub use builder::{Builder, Commit, short};
use search::Bisection;
pub use steps::Bench;
use steps::Steps;

pub struct BisectRequest<'a> {
    pub bench: Bench<'a>,
    /// Oldest first.
    pub commits: Vec<Commit>,
    pub method: Method,
    pub rundir: PathBuf,
    pub label: Option<String>,
    pub suites: Vec<String>,
    /// The GEMMs of those that could not be read.
    pub unread: Vec<LeftOut>,
}

#[derive(Clone, Copy)]
pub enum Method {
    /// With `strict`, an inconclusive problem between the two ends fails it.
    Bisect { rule: Rule, strict: bool },
    /// Measure every commit, and show their history.
    Each { launches: usize, min_change: f64 },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Bisect {
    /// Of the commits and the command line, so that the same command finds this run again.
    search: Option<Digest>,
}

impl Goal for Bisect {
    fn name() -> &'static str {
        "bisect"
    }

    fn strategy<'a>(&'a self, _run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Repeat(0)))
    }

    fn ensure_resumable(&self, run: &Run) -> Result<()> {
        ensure!(is_complete(run)?, how_to_go_on(run));
        Ok(())
    }

    fn report<'a>(&'a self, run: &'a Run, recorded: &'a Recorded) -> Result<Report<'a>> {
        match &recorded.concluded {
            Some(stored) => {
                let report = Answer::deserialize(&stored.findings)?.into_report(run)?;
                Ok(report.in_context(context_of(run)?))
            }
            None => Ok(Conclusion::new(Outcome::Undecided, false, how_to_go_on(run)).into()),
        }
    }
}

/// Only its steps ran on a device.
fn context_of(run: &Run) -> Result<ReportContext> {
    let mut context = ReportContext::of_run(run);
    if let Some(step) = store::runs_in(&run.dir.join(STEPS))?.first() {
        let of_step = ReportContext::of_run(&Run::open(step)?);
        context.gpu = of_step.gpu;
        context.cpu = of_step.cpu;
    }
    Ok(context)
}

fn is_complete(run: &Run) -> Result<bool> {
    Ok(run.concluded()?.is_some_and(|stored| stored.conclusion.complete))
}

fn how_to_go_on(run: &Run) -> String {
    let command = perfctl_command(run.manifest.command.iter().map(String::as_str));
    format!("the bisection is not finished; to continue, run its command again: {command}")
}

/// Searches to the end, or goes on with the same command's search. Returns the finished run.
pub fn run(request: &BisectRequest) -> Result<GoalRun> {
    signals::catch();
    let (own, _ownership) = open(request)?;
    tracing::info!("saving to {}", own.run.shown().display());
    own.run.withdraw_conclusion()?;
    let mut steps = Steps::new(&request.bench, &own.run)?;
    let answer = match request.method {
        Method::Bisect { rule, strict } => bisect(&mut steps, &request.commits, rule, strict),
        Method::Each { launches, min_change } => {
            measure_each(&mut steps, &request.commits, launches, min_change)
        }
    };
    let answer = match answer {
        Err(error) if error.is::<BudgetSpent>() => Answer::CutShort,
        other => other?,
    };
    let mut conclusion = answer.conclusion(&own.run)?;
    if !conclusion.complete {
        let why = "The budget ended before the bisection did. The same command goes on with it, with any budget.";
        conclusion.worsen(Outcome::Undecided, why);
    }
    own.run.conclude(&Concluded {
        launches: 0,
        conclusion,
        findings: serde_json::to_value(answer)?,
    })?;
    Ok(own)
}

/// The unfinished run of the same search, unless another process has it, or else a new one.
fn open(request: &BisectRequest) -> Result<(GoalRun, Lock)> {
    let options = RunOptions {
        label: request.label.clone(),
        suites: request.suites.clone(),
        left_out: request.unread.clone(),
        ..RunOptions::default()
    };
    let mut setup = Setup { rundir: request.rundir.clone(), options, ..Setup::default() };
    setup.build.commit = request.commits.last().map(|commit| commit.hash.clone());
    let mut planned = GoalRun::plan(setup, Plan::default(), Bisect::default())?;
    let manifest = &mut planned.run.manifest;
    let search_of = |manifest: &Manifest| {
        serde_json::to_string(&(&request.commits, &manifest.command, &manifest.cwd)).map(Digest::of)
    };
    manifest.goal["search"] = serde_json::to_value(search_of(manifest)?)?;
    for dir in store::runs_in(&request.rundir).unwrap_or_default().iter().rev() {
        if dir.join(STEPS).is_dir()
            && let Ok(earlier) = Run::open(dir)
            && let Some(Bisect { search: Some(search) }) = goal_of(&earlier)?
            && search == search_of(&earlier.manifest)?
            && earlier.manifest.cwd == manifest.cwd
            && without_budgets(&earlier.manifest.command) == without_budgets(&manifest.command)
            && !is_complete(&earlier)?
            && let Ok(ownership) = earlier.own()
        {
            return Ok((GoalRun::of::<Bisect>(earlier)?, ownership));
        }
    }
    let created = planned.create(&request.rundir)?;
    let ownership = created.run.own()?;
    Ok((created, ownership))
}

fn without_budgets(command: &[String]) -> Vec<String> {
    without_options(command, &["--time-budget", "--launch-budget"])
}

fn bisect(steps: &mut Steps, commits: &[Commit], rule: Rule, strict: bool) -> Result<Answer> {
    let [good, .., bad] = commits else { bail!("give two commits, GOOD and BAD") };
    let unbuilt = |commit: &Commit| {
        format!("{} must build; correct --build, or choose another commit", commit.hash)
    };
    steps.setup_at(good)?.with_context(|| unbuilt(good))?;
    let ends = steps.gate(good, bad, None, rule, strict)?.with_context(|| unbuilt(bad))?;
    if search::harmed(&ends.comparisons).is_empty() {
        if ends.comparisons.unfinished == 0 {
            let [good, bad] = [good, bad].map(|commit| short(&commit.hash));
            tracing::warn!(
                "no problem that works at {good} was shown to be slower or to fail at {bad}, so there is nothing to bisect"
            );
        }
        return Ok(Answer::NothingSlower { step: ends.name });
    }
    let mut gate = |base: &Commit, new: &Commit, problems: &HashSet<Problem>| {
        let mut plan = ends.plan.clone();
        plan.jobs.retain(|job| problems.contains(&job.problem));
        Ok(steps.gate(base, new, Some(plan), rule, strict)?.map(|step| step.comparisons))
    };
    Ok(Answer::Searched(Bisection::search(commits, &ends.comparisons, &mut gate)?))
}

fn measure_each(
    steps: &mut Steps,
    commits: &[Commit],
    launches: usize,
    min_change: f64,
) -> Result<Answer> {
    let mut measured = Vec::new();
    let mut unbuilt = Vec::new();
    for commit in commits {
        match steps.measure(commit, launches) {
            Ok(Some(name)) => measured.push(name),
            Ok(None) => unbuilt.push(commit.hash.clone()),
            Err(error) if error.is::<BudgetSpent>() && !measured.is_empty() => break,
            Err(error) => return Err(error),
        }
    }
    let unreached = commits.len() - measured.len() - unbuilt.len();
    ensure!(!measured.is_empty(), "no commit builds; correct --build");
    Ok(Answer::Measured { steps: measured, unbuilt, unreached, min_change })
}
