//! `perfctl tune search`.

use anyhow::{Context, Result, ensure};

use crate::cli::output::Output;
use crate::cli::selection::Selection;
use crate::cli::{Exit, launch, setup};
use crate::files::{self, Old};
use crate::stats::Rule;
use crate::suite::{Job, Plan};
use crate::text::is_yaml;
use crate::tune::search::TuneSearch;
use crate::tune::search::space::{self, Space};

/// Find the fastest settings in a sweep without running every combination
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl tune search tiles.yaml --budget 100 -o winners.yaml
  perfctl tune search rocroller/fp4_target_sweep_wgms --budget 98

-o with a .yaml file writes the winners as a suite; they are always in the run
directory too.")]
pub struct Args {
    /// Suites of gemm or command problems; the search tries the kernel settings under their `sweep`
    #[arg(value_name = "SUITE", required = true)]
    names: Vec<String>,
    /// The distinct candidates to try for each problem, failed ones included
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    budget: u32,
    /// The most launches of each candidate when the best candidates are compared
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = clap::value_parser!(u32).range(2..=100_000))]
    launches: u32,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    setup: setup::Args,
    #[command(flatten)]
    output: Output,
}

pub fn run(mut args: Args) -> Result<Exit> {
    let winner_paths: Vec<_> = args.output.output.extract_if(.., |path| is_yaml(path)).collect();
    args.output.check()?;
    let mut setup = args.setup.setup()?;
    let mut spaces = Vec::new();
    for sweeps in space::by_problem(args.selection.sweeps(&args.names, &mut setup)?)? {
        // Any one candidate stands for the problem in the plan. A condition may rule a whole problem out.
        let space = Space::new(&sweeps);
        let first = space
            .survey(&mut fastrand::Rng::with_seed(0))
            .find_map(|point| space.problem(&point).transpose());
        if let Some(problem) = first.transpose().context("cannot search")? {
            spaces.push((
                Job { by_time: sweeps[0].by_time, ..Job::new(problem, sweeps[0].calls) },
                sweeps,
            ));
        }
    }
    ensure!(
        !spaces.is_empty(),
        "there is nothing to search: no problem is listed, or `where` rules out every candidate"
    );
    let (jobs, spaces) =
        args.selection.filter()?.apply(spaces, |(job, _)| &job.problem)?.into_iter().unzip();
    let mut winners = Vec::new();
    for path in &winner_paths {
        winners.push(files::destination(path, Old::MaybeEdited)?);
    }
    let rule = Rule { max_launches: args.launches as usize, ..Rule::default() };
    let goal = TuneSearch { spaces, budget: args.budget as usize, rule, winners };
    launch::start(setup, Plan { jobs }, goal, &args.output)
}
