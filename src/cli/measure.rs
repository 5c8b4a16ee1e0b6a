//! What `suite` and `run` share: measure a plan, or gate it against a baseline.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::output::Output;
use super::selection::Selection;
use super::{Exit, gate, launch, old_tools, setup};
use crate::compare::changes::Changes;
use crate::engine::{Setup, ShardNumber};
use crate::goals::measure::{DEFAULT_LAUNCHES, Exports, Measure};
use crate::goals::stored;
use crate::problem::Sweep;
use crate::store::{self, KernelTime};
use crate::suite::Plan;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Measuring")]
pub struct Args {
    /// How many times to measure each problem [default: 5]; with a baseline, the most times for each build [default: 80]
    #[arg(long, alias = "samples", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub launches: Option<u32>,
    /// Measure each problem once, with at most 1 s of kernel time; with a baseline, only the time limit applies
    #[arg(long)]
    pub quick: bool,
    /// Only generate rocRoller's kernels, for --arch; needs no GPU
    #[arg(long, conflicts_with_all = ["against", "against_env", "against_library"])]
    pub generate_only: bool,
    /// Split the problems into N parts of about equal time, and run only part I, counted from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<ShardNumber>,
    /// The run that a filter such as verdict=slower reads its results from [default: latest]
    #[arg(long, value_name = "RUN")]
    results_of: Option<PathBuf>,
    #[command(flatten)]
    pub setup: setup::Args,
    #[command(flatten)]
    pub gate: gate::Args,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub old_tools: old_tools::Args,
}

impl Args {
    /// `is_old_form` says that the problems were named as rrperf or hipblaslt-perf names them.
    pub fn setup(&self, inputs: &[String], is_old_form: bool) -> Result<Setup> {
        self.output.check_outside(inputs)?;
        self.output.check()?;
        let mut setup = self.setup.setup()?;
        setup.shard = self.shard;
        setup.baseline = self.gate.baseline(&setup.build)?;
        let options = &mut setup.options;
        options.quick = self.quick;
        options.generate_only = self.generate_only;
        if options.kernel_time == KernelTime::Usual && (is_old_form || self.old_tools.is_used()) {
            options.kernel_time = KernelTime::Full;
        }
        Ok(setup)
    }

    /// The problems that the filters keep, which may be about an earlier run's results.
    pub fn plan(&self, selection: &Selection, sweeps: &[Sweep], setup: &Setup) -> Result<Plan> {
        let filter = selection.result_filter()?;
        if !filter.needs_run_for(sweeps) {
            ensure!(
                self.results_of.is_none(),
                "--results-of needs a filter such as verdict=slower"
            );
            return selection.expand(sweeps);
        }
        let name = self.results_of.clone().unwrap_or("latest".into());
        let run = store::resolve(&name, &setup.rundir)?;
        let kept: HashSet<_> = stored::problems_kept(&run, &filter)?.into_iter().collect();
        let mut plan = Plan::expand(sweeps, filter.problems())?;
        crate::problem::label::remember(plan.problems());
        plan.jobs.retain(|job| kept.contains(&job.problem));
        ensure!(
            !plan.jobs.is_empty(),
            "none of these problems has that result in {}; name the run with --results-of",
            run.display()
        );
        Ok(plan)
    }

    pub fn start(
        &self,
        setup: Setup,
        plan: Plan,
        exports: Exports,
        changes: Option<Changes>,
    ) -> Result<Exit> {
        let is_single = self.quick || self.generate_only || self.old_tools.run_sh.is_some();
        let usual = if is_single { 1 } else { DEFAULT_LAUNCHES };
        if setup.baseline.is_some() {
            let mut gate = self.gate.goal(self.launches)?;
            gate.changes = changes;
            return launch::start(setup, plan, gate, &self.output);
        }
        let launches = self.launches.map_or(usual, |launches| launches as usize);
        launch::start(setup, plan, Measure { launches, exports }, &self.output)
    }
}
