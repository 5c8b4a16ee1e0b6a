//! What `suite` and `run` share: measure a plan, or gate it against a baseline.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::goal::{AnyGoal, Goal};
use super::output::Output;
use super::setup::{self, Setup};
use super::{Exit, gate, old_tools};
use crate::engine::{self, Repeat, Strategy};
use crate::report::results::ResultsReport;
use crate::store::{History, Run};
use crate::suite::Plan;

pub const DEFAULT_LAUNCHES: u32 = 5;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Measuring")]
pub struct Args {
    /// Client processes for each problem [default: 5]; with a baseline, the most for each side [default: 40]
    #[arg(long, alias = "samples", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub launches: Option<u32>,
    /// One launch each, with iterations cut to about a second of kernel time
    #[arg(long)]
    pub quick: bool,
    /// Only generate rocRoller's kernels, for --arch; needs no GPU
    #[arg(long, conflicts_with_all = ["against", "against_env"])]
    pub generate_only: bool,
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
    pub fn setup(&self) -> Result<Setup> {
        self.output.check()?;
        let mut setup = Setup::new(&self.setup)?;
        (setup.options.quick, setup.options.generate_only) = (self.quick, self.generate_only);
        setup.baseline = self.gate.baseline(&setup.build)?;
        Ok(setup)
    }

    pub fn start(&self, setup: Setup, plan: Plan, exports: old_tools::Exports) -> Result<Exit> {
        let usual = if self.quick || self.generate_only || self.old_tools.run_sh.is_some() {
            1
        } else {
            DEFAULT_LAUNCHES
        };
        let goal = match setup.baseline {
            Some(_) => AnyGoal::Gate(self.gate.goal(self.launches)?),
            None => AnyGoal::Measure(Measure {
                launches: self.launches.unwrap_or(usual) as usize,
                exports,
            }),
        };
        setup.start(plan, &goal, &self.output)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Measure {
    pub launches: usize,
    #[serde(default)]
    pub exports: old_tools::Exports,
}

impl Goal for Measure {
    fn strategy<'a>(&'a self, _run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Repeat(self.launches)))
    }

    fn deliver(&self, run: &Run, history: &History) -> Result<()> {
        self.exports.write(run, history)
    }

    fn report(&self, run: &Run, history: &History, output: &Output) -> Result<Exit> {
        let unfinished = engine::unfinished(run, history, &mut Repeat(self.launches))?.len();
        conclude(&ResultsReport::of_run(run, history, unfinished)?, output)
    }
}

pub fn conclude(report: &ResultsReport, output: &Output) -> Result<Exit> {
    output.write(report)?;
    Ok(Exit::of_statuses(report.statuses()))
}
