//! Makes the runs of a bisection, and reuses those that it made before it was stopped.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::builder::{Builder, Commit, short};
use crate::clients::Library;
use crate::compare::Comparisons;
use crate::digest::Digest;
use crate::drive::{Chain, Goal, GoalRun, Launched, goal_of};
use crate::engine::{BudgetSpent, IfMissing, Setup, Stop};
use crate::goals::gate::Gate;
use crate::goals::measure::Measure;
use crate::stats::Rule;
use crate::store::{Manifest, Recorded, Run};
use crate::suite::Plan;

/// How to build a commit, and what to run on it.
pub struct Bench<'a> {
    pub builder: Builder,
    /// How to run the clients that were built in a folder.
    pub setup_in: &'a dyn Fn(&Path) -> Result<Setup>,
    /// The problems to measure with those clients.
    pub plan: &'a dyn Fn(&mut Setup) -> Result<Plan>,
}

pub struct Steps<'a> {
    bench: &'a Bench<'a>,
    chain: Chain,
    /// The suite may choose the library, and the later steps run only some of its problems.
    library: Option<Library>,
}

pub struct GateStep {
    /// That of its run.
    pub name: String,
    pub plan: Plan,
    pub comparisons: Comparisons,
}

impl<'a> Steps<'a> {
    pub fn new(bench: &'a Bench<'a>, bisection: &Run) -> Result<Self> {
        Ok(Self { bench, chain: Chain::within(bisection)?, library: None })
    }

    /// `None` if the commit does not build.
    pub fn setup_at(&self, commit: &Commit) -> Result<Option<Setup>> {
        let Some(tree) = self.bench.builder.build(commit)? else { return Ok(None) };
        let mut setup = (self.bench.setup_in)(&tree)?;
        // The label names the bisection.
        setup.options.label = None;
        setup.budget = self.bench.builder.budget.clone();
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
            None => (self.bench.plan)(&mut setup)?,
        };
        self.library = setup.build.library;
        let step = self.finish(setup, plan, Gate::new(rule, strict))?;
        let comparisons = comparisons_of(&step.run)?;
        Ok(Some(GateStep { name: name_of(&step.run), plan: step.run.manifest.plan, comparisons }))
    }

    /// Returns the name of the run.
    pub fn measure(&mut self, commit: &Commit, launches: usize) -> Result<Option<String>> {
        let Some(mut setup) = self.setup_at(commit)? else { return Ok(None) };
        let plan = (self.bench.plan)(&mut setup)?;
        let step = self.finish(setup, plan, Measure::new(launches))?;
        Ok(Some(name_of(&step.run)))
    }

    /// The budget may cut the step short. If it leaves the step no launch, that is a `BudgetSpent`.
    fn finish<G>(&mut self, setup: Setup, plan: Plan, goal: G) -> Result<GoalRun>
    where
        G: Goal + Serialize + DeserializeOwned + 'static,
    {
        let planned = GoalRun::plan(setup, plan, goal)?;
        let wanted = fingerprint(&planned.run.manifest);
        let step =
            self.chain.next::<G>(|earlier| fingerprint(earlier) == wanted, || Ok(planned))?;
        let launched = Launched::run(&step, &self.bench.builder.budget)?;
        ensure!(
            matches!(launched.stop, Stop::Finished | Stop::BudgetSpent),
            "the search stopped; run the same command again to continue"
        );
        ensure!(launched.stop == Stop::Finished || launched.recorded().launches() > 0, BudgetSpent);
        launched.conclude()?;
        drop(launched);
        Ok(step)
    }
}

pub fn comparisons_of(step: &Run) -> Result<Comparisons> {
    let gate: Gate =
        goal_of(step)?.with_context(|| format!("{} is no gate", step.dir.display()))?;
    gate.judged(step, &Recorded::load(step)?)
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
            text += &program.library_fingerprint();
        }
    }
    text.extend(manifest.plan.problems().map(|problem| problem.id.to_string()));
    Digest::of(text)
}
