//! `perfctl show`.

use std::path::PathBuf;

use anyhow::Result;

use super::goal::AnyGoal;
use super::output::{Output, RunDir};
use super::{Exit, drive, measure};
use crate::engine;
use crate::report::results::ResultsReport;
use crate::store::{self, History, Results, ResultsReader, Run};
use crate::suite::Filter;
use crate::text::counted;

/// Print or export results: perfctl's, rrperf's, hipblaslt-perf's or a client's own output
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl show latest
  perfctl show previous --filter 'm>=4096' -o large.csv
  perfctl show rrperf-runs/2025-09-05-d7917613-000 bench-output.txt --format json")]
pub struct Args {
    /// Run directories, result files, `latest` or `previous`
    #[arg(value_name = "RUN|FILE", default_value = "latest")]
    runs: Vec<PathBuf>,
    /// Show the timings of a gate or a tuning run, instead of its conclusions
    #[arg(long)]
    timings: bool,
    /// Show only problems with this id prefix, of this kind, or that meet a condition like 'M>=4096'
    #[arg(long, value_name = "FILTER")]
    filter: Vec<String>,
    #[command(flatten)]
    parent: RunDir,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Exit> {
    let paths = args
        .runs
        .iter()
        .map(|name| store::resolve(name, &args.parent.rundir))
        .collect::<Result<Vec<_>>>()?;
    let reader = ResultsReader::default();
    let mut all: Option<Results> = None;
    let mut unfinished = 0;
    for path in &paths {
        let results = if Run::is_at(path) {
            let run = Run::open(path)?;
            let (goal, history) = (AnyGoal::of(&run)?, History::load(&run)?);
            let left = engine::unfinished(&run, &history, &mut *goal.strategy(&run)?)?.len();
            if left > 0 {
                tracing::warn!(
                    "the run is incomplete; `{}` finishes {}",
                    drive::resume_command(&run),
                    counted(left, "problem")
                );
            }
            if paths.len() == 1 && !args.timings && args.filter.is_empty() {
                return goal.report(&run, &history, &args.output);
            }
            unfinished += left;
            Results::of_run(&run, &history)?
        } else {
            reader.read(path)?
        };
        match &mut all {
            Some(all) => all.append(results),
            None => all = Some(results),
        }
    }
    let mut results = all.unwrap_or_default();
    results.rows = Filter::parse(&args.filter)?.apply(results.rows, |row| &row.problem)?;
    measure::conclude(&ResultsReport::of(&results, unfinished)?, &args.output)
}
