//! A goal, and a run with its goal.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::engine::{self, Allowance, Budget, Setup, Start, Strategy};
use crate::outcome::Conclusion;
use crate::report::{self, Report};
use crate::store::{Manifest, Recorded, Run};
use crate::suite::{Job, Plan};
use crate::text::counted;

/// A goal is stored with its run, so `resume` and `show` work on every kind.
pub trait Goal {
    /// Its name in a stored run.
    fn name() -> &'static str
    where
        Self: Sized;

    /// Settles whatever depends on the builds and the plan, before the run is made.
    fn prepare(&mut self, _manifest: &Manifest, _budget: Allowance) -> Result<()> {
        Ok(())
    }

    /// What the user should know before the first launch.
    fn forecast(&self, _run: &Run, _budget: Allowance) -> Vec<String> {
        Vec::new()
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>>;

    /// Refuses a run that `resume` cannot finish.
    fn ensure_resumable(&self, _run: &Run) -> Result<()> {
        Ok(())
    }

    /// Writes the files that the run was started for. It is called each time launching ends, until
    /// the run has a conclusion.
    fn deliver(&self, _run: &Run, _recorded: &Recorded) -> Result<()> {
        Ok(())
    }

    /// For a finished run: writes again those of its files that are gone. It leaves the others,
    /// which a person or a later run may have changed.
    fn restore(&self, _run: &Run, _recorded: &Recorded) -> Result<()> {
        Ok(())
    }

    /// The run that follows this one, which has finished. It comes from a `Chain`.
    fn sequel(
        &self,
        _run: &Run,
        _recorded: &Recorded,
        _budget: &Budget,
    ) -> Result<Option<GoalRun>> {
        Ok(None)
    }

    /// Makes the conclusion worse for what the run's rows cannot show, such as GEMMs left out.
    fn judge_coverage(
        &self,
        _run: &Run,
        _recorded: &Recorded,
        _conclusion: &mut Conclusion,
    ) -> Result<()> {
        Ok(())
    }

    /// The problems that the run is about, for a command that is given the run as its workload.
    fn workload(&self, run: &Run) -> Result<Vec<Job>> {
        Ok(run.manifest.plan.jobs.clone())
    }

    /// What the run has found so far. It changes nothing.
    fn report<'a>(&'a self, run: &'a Run, recorded: &'a Recorded) -> Result<Report<'a>>;
}

/// The run's goal, if it is of this kind.
pub fn goal_of<G: Goal + DeserializeOwned>(run: &Run) -> Result<Option<G>> {
    if run.manifest.goal["name"] != G::name() {
        return Ok(None);
    }
    let goal = G::deserialize(&run.manifest.goal).map(Some);
    goal.with_context(|| format!("cannot tell what {} is for; upgrade perfctl", run.dir.display()))
}

/// It has a directory once it is created.
pub struct GoalRun {
    pub run: Run,
    pub goal: Box<dyn Goal>,
    pub start: Start,
}

impl GoalRun {
    /// Checks all that can be checked, and writes nothing.
    pub fn plan<G: Goal + Serialize + 'static>(
        setup: Setup,
        plan: Plan,
        mut goal: G,
    ) -> Result<Self> {
        let dir = setup.rundir.join("RUN");
        let budget = setup.budget.clone();
        let mut manifest = setup.manifest(plan)?;
        goal.prepare(&manifest, budget.left())?;
        manifest.goal = serde_json::to_value(&goal)?;
        manifest.goal["name"] = G::name().into();
        Ok(Self { run: Run { dir, manifest }, goal: Box::new(goal), start: Start::New })
    }

    /// Gives a planned run its directory.
    pub fn create(self, rundir: &Path) -> Result<Self> {
        Ok(Self { run: Run::create(rundir, self.run.manifest)?, ..self })
    }

    /// For a stored run that must have a goal of this kind.
    pub fn of<G: Goal + DeserializeOwned + 'static>(run: Run) -> Result<Self> {
        let goal = goal_of::<G>(&run)?;
        let goal =
            goal.with_context(|| format!("{} is no `{}` run", run.dir.display(), G::name()))?;
        Ok(Self { run, goal: Box::new(goal), start: Start::Resumed })
    }

    /// How many problems still have launches to make.
    pub fn unfinished(&self, recorded: &Recorded) -> Result<usize> {
        Ok(engine::unfinished(&self.run, recorded, &mut *self.goal.strategy(&self.run)?)?.len())
    }

    /// A finished run says what it concluded then, whatever this version would conclude.
    pub fn report<'a>(&'a self, recorded: &'a Recorded) -> Result<Report<'a>> {
        let context = report::Context::of_run(&self.run);
        let mut report = self.goal.report(&self.run, recorded)?.in_context(context);
        if let Some(stored) = &recorded.concluded
            && recorded.is_concluded()
        {
            report.conclusion = Some(stored.conclusion.clone());
        } else if let Some(conclusion) = &mut report.conclusion {
            conclusion.warnings.extend(recorded.notes.iter().cloned());
            self.goal.judge_coverage(&self.run, recorded, conclusion)?;
            for gap in gaps(&self.run, recorded) {
                conclusion.mark_incomplete(gap);
            }
        }
        Ok(report)
    }
}

/// Why a run cannot pass, whatever its goal makes of its launches.
pub fn gaps(run: &Run, recorded: &Recorded) -> Vec<String> {
    let mut gaps = Vec::new();
    if let Some(stored) = &recorded.concluded
        && !recorded.is_concluded()
    {
        gaps.push(format!(
            "The run made {}, and its journal now holds {}. Restore its `journal` folder, or resume it.",
            counted(stored.launches, "launch"),
            recorded.launches()
        ));
    }
    for job in recorded.overrun_jobs() {
        gaps.push(format!(
            "A launch of {} was stopped, since it ran far past the time budget. It may have hung.",
            run.problem(job).title()
        ));
    }
    gaps
}
