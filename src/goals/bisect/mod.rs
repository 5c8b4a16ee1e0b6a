//! Finds the commits that made problems slower.
//!
//! A bisection is a run without launches of its own. Each of its steps is a run in its `steps`
//! folder, and its answer is stored as its conclusion.

mod answer;
mod builder;
mod search;
mod steps;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::drive::GoalRun;
use super::{AnyGoal, Goal};
use crate::digest::Digest;
use crate::engine::{Repeat, Setup, Strategy};
use crate::machine::lock::Lock;
use crate::outcome::{Conclusion, Outcome};
use crate::problem::Problem;
use crate::process::signals;
use crate::report::{self, Document, InContext};
use crate::stats::Rule;
use crate::store::{self, Concluded, History, Options, Run};
use crate::suite::Plan;
use crate::workload::LeftOut;
use answer::Answer;
pub use builder::{Builder, Commit, short};
use search::Bisection;
use steps::Steps;

pub struct Settings<'a> {
    pub builder: Builder,
    /// Oldest first.
    pub commits: Vec<Commit>,
    pub method: Method,
    pub rundir: PathBuf,
    pub label: Option<String>,
    pub suites: Vec<String>,
    /// The GEMMs of those that could not be read.
    pub unread: Vec<LeftOut>,
    /// How to run the clients that were built in a folder.
    pub setup_in: &'a dyn Fn(&Path) -> Result<Setup>,
    /// The problems to measure with those clients.
    pub plan: &'a dyn Fn(&mut Setup) -> Result<Plan>,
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
    fn strategy<'a>(&'a self, _run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Repeat(0)))
    }

    fn ensure_resumable(&self, run: &Run) -> Result<()> {
        let stored = run.concluded()?.with_context(|| how_to_go_on(run))?;
        ensure!(
            stored.conclusion.complete,
            "the budget ended before the bisection did; run it again with a larger budget"
        );
        Ok(())
    }

    fn document<'a>(
        &'a self,
        run: &'a Run,
        history: &'a History,
    ) -> Result<Box<dyn Document + 'a>> {
        match &history.concluded {
            Some(stored) => {
                let document = Answer::deserialize(&stored.findings)?.into_document(run)?;
                Ok(Box::new(InContext { document, context: context_of(run)? }))
            }
            None => Ok(Box::new(Conclusion::new(Outcome::Undecided, false, how_to_go_on(run)))),
        }
    }
}

/// Only its steps ran on a device.
fn context_of(run: &Run) -> Result<report::Context> {
    let mut context = report::Context::of_run(run);
    if let Some(step) = store::runs_in(&run.dir.join(steps::FOLDER))?.first() {
        let of_step = report::Context::of_run(&GoalRun::open(step)?.run);
        (context.gpu, context.cpu) = (of_step.gpu, of_step.cpu);
    }
    Ok(context)
}

fn how_to_go_on(run: &Run) -> String {
    let command = report::perfctl_command(run.manifest.command.iter().map(String::as_str));
    format!("the bisection is not finished; to continue, run its command again: {command}")
}

/// Searches to the end, or goes on with the same command's search. Returns the finished run.
pub fn run(settings: &Settings) -> Result<GoalRun> {
    signals::catch();
    let (own, _ownership) = open(settings)?;
    tracing::info!("saving to {}", own.run.shown().display());
    let mut steps = Steps::new(settings, &own.run)?;
    let answer = match settings.method {
        Method::Bisect { rule, strict } => bisect(&mut steps, &settings.commits, rule, strict)?,
        Method::Each { launches, min_change } => {
            measure_each(&mut steps, &settings.commits, launches, min_change)?
        }
    };
    let conclusion = answer.conclusion(&own.run)?;
    own.run.conclude(&Concluded {
        launches: 0,
        conclusion,
        findings: serde_json::to_value(answer)?,
    })?;
    Ok(own)
}

/// The unfinished run of the same search, unless another process has it, or else a new one.
fn open(settings: &Settings) -> Result<(GoalRun, Lock)> {
    let options = Options {
        label: settings.label.clone(),
        suites: settings.suites.clone(),
        left_out: settings.unread.clone(),
        ..Options::default()
    };
    let mut setup = Setup { rundir: settings.rundir.clone(), options, ..Setup::default() };
    setup.build.commit = settings.commits.last().map(|commit| commit.hash.clone());
    let mut planned = GoalRun::plan(setup, Plan::default(), AnyGoal::Bisect(Bisect::default()))?;
    let manifest = &mut planned.run.manifest;
    let search = serde_json::to_string(&(&settings.commits, &manifest.command, &manifest.cwd))?;
    planned.goal = AnyGoal::Bisect(Bisect { search: Some(Digest::of(search)) });
    manifest.goal = serde_json::to_value(&planned.goal)?;
    for dir in store::runs_in(&settings.rundir).unwrap_or_default().iter().rev() {
        if dir.join(steps::FOLDER).is_dir()
            && let Ok(earlier) = GoalRun::open(dir)
            && earlier.run.manifest.goal == manifest.goal
            && earlier.run.concluded()?.is_none()
            && let Ok(ownership) = earlier.run.own()
        {
            return Ok((earlier, ownership));
        }
    }
    let created = planned.create(&settings.rundir)?;
    let ownership = created.run.own()?;
    Ok((created, ownership))
}

fn bisect(steps: &mut Steps, commits: &[Commit], rule: Rule, strict: bool) -> Result<Answer> {
    let [good, .., bad] = commits else { bail!("give two commits, GOOD and BAD") };
    let unbuilt = |commit: &Commit| {
        format!("{} must build; correct --build, or choose another commit", commit.hash)
    };
    steps.setup_at(good)?.with_context(|| unbuilt(good))?;
    let ends = steps.gate(good, bad, None, rule, strict)?.with_context(|| unbuilt(bad))?;
    if search::slowed(&ends.comparisons).is_empty() {
        let (good, bad) = (short(&good.hash), short(&bad.hash));
        let next = match ends.comparisons.unfinished {
            0 => "there is nothing to bisect",
            _ => "run it again with a larger budget",
        };
        tracing::warn!("no problem was shown to be slower at {bad} than at {good}, so {next}");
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
    let (mut measured, mut unbuilt) = (Vec::new(), Vec::new());
    for commit in commits {
        match steps.measure(commit, launches)? {
            Some(name) => measured.push(name),
            None => unbuilt.push(commit.hash.clone()),
        }
    }
    ensure!(!measured.is_empty(), "no commit builds; correct --build");
    Ok(Answer::Measured { steps: measured, unbuilt, min_change })
}
