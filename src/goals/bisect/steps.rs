//! Makes the runs of a bisection, and reuses those that it made before it was stopped.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::{Commit, Settings, short};
use crate::clients::Library;
use crate::compare::Comparisons;
use crate::digest::Digest;
use crate::engine::{IfMissing, Setup, Start, Stop};
use crate::goals::AnyGoal;
use crate::goals::drive::GoalRun;
use crate::goals::gate::Gate;
use crate::goals::measure::Measure;
use crate::stats::Rule;
use crate::store::{self, History, Manifest, Run};
use crate::suite::Plan;

pub const FOLDER: &str = "steps";

pub struct Steps<'a> {
    settings: &'a Settings<'a>,
    dir: PathBuf,
    /// Oldest first. Each serves once, because a confirmation needs fresh launches.
    earlier: Vec<GoalRun>,
    /// The suite may choose the library, and the later steps run only some of its problems.
    library: Option<Library>,
}

pub struct GateStep {
    /// Its run's, in `FOLDER`.
    pub name: String,
    pub plan: Plan,
    pub comparisons: Comparisons,
}

impl<'a> Steps<'a> {
    pub fn new(settings: &'a Settings<'a>, bisection: &Run) -> Result<Self> {
        let dir = bisection.dir.join(FOLDER);
        std::fs::create_dir_all(&dir)
            .with_context(|| format!("cannot create {}", dir.display()))?;
        let mut earlier = Vec::new();
        for run in store::runs_in(&dir)? {
            earlier.push(GoalRun::open(&run)?);
        }
        Ok(Self { settings, dir, earlier, library: None })
    }

    /// `None` if the commit does not build.
    pub fn setup_at(&self, commit: &Commit) -> Result<Option<Setup>> {
        let Some(tree) = self.settings.builder.build(commit)? else { return Ok(None) };
        let mut setup = (self.settings.setup_in)(&tree)?;
        // The label names the bisection.
        setup.options.label = None;
        setup.build.library = setup.build.library.or(self.library);
        Ok(Some(setup))
    }

    /// Without a plan, it gates the whole suite.
    pub fn gate(
        &mut self,
        base: &Commit,
        new: &Commit,
        plan: Option<Plan>,
        rule: Rule,
        strict: bool,
    ) -> Result<Option<GateStep>> {
        let Some(baseline) = self.setup_at(base)? else { return Ok(None) };
        let Some(mut setup) = self.setup_at(new)? else { return Ok(None) };
        tracing::info!("judging {} against {}", short(&new.hash), short(&base.hash));
        setup.baseline = Some(baseline.build);
        // A commit between the two ends may lack a client, and is then skipped.
        if plan.is_some() {
            setup.if_missing = IfMissing::SkipAny;
        }
        let plan = match plan {
            Some(plan) => plan,
            None => (self.settings.plan)(&mut setup)?,
        };
        self.library = setup.build.library;
        let step = self.finish(setup, plan, AnyGoal::Gate(Gate::new(rule, strict)))?;
        let comparisons = comparisons_of(&step)?;
        Ok(Some(GateStep { name: name_of(&step.run), plan: step.run.manifest.plan, comparisons }))
    }

    /// Returns the name of the run.
    pub fn measure(&mut self, commit: &Commit, launches: usize) -> Result<Option<String>> {
        let Some(mut setup) = self.setup_at(commit)? else { return Ok(None) };
        let plan = (self.settings.plan)(&mut setup)?;
        let step = self.finish(setup, plan, AnyGoal::Measure(Measure::new(launches)))?;
        Ok(Some(name_of(&step.run)))
    }

    fn finish(&mut self, setup: Setup, plan: Plan, goal: AnyGoal) -> Result<GoalRun> {
        let budget = setup.budget;
        let planned = GoalRun::plan(setup, plan, goal)?;
        let wanted = fingerprint(&planned.run.manifest);
        let found = self.earlier.iter().position(|step| fingerprint(&step.run.manifest) == wanted);
        let (step, start) = match found {
            Some(place) => (self.earlier.remove(place), Start::Resumed),
            None => (planned.create(&self.dir)?, Start::New),
        };
        let launched = step.launch(start, budget)?;
        ensure!(
            matches!(launched.stop, Stop::Finished | Stop::BudgetSpent),
            "the search stopped; run the same command again to continue"
        );
        launched.conclude()?;
        drop(launched);
        Ok(step)
    }
}

pub fn comparisons_of(step: &GoalRun) -> Result<Comparisons> {
    let AnyGoal::Gate(gate) = &step.goal else { bail!("{} is no gate", step.run.dir.display()) };
    gate.judged(&step.run, &History::load(&step.run)?)
}

fn name_of(run: &Run) -> String {
    run.dir.file_name().unwrap_or_default().display().to_string()
}

/// Equal for steps that run the same problems with the same programs on the same model.
fn fingerprint(manifest: &Manifest) -> Digest {
    let mut text = manifest.gpus.first().map(|gpu| gpu.model()).unwrap_or_default();
    for build in manifest.builds() {
        text += &format!("\n{:?}", build.dirs);
        for program in build.programs.values() {
            text += &program.sha1;
            text.extend(program.loads.iter().map(|loaded| loaded.fingerprint.as_str()));
        }
    }
    text.extend(manifest.plan.problems().map(|problem| problem.id.to_string()));
    Digest::of(text)
}
