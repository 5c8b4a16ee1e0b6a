//! `perfctl history`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::output::Output;
use super::{Exit, gate};
use crate::compare::stored::other_model;
use crate::store::{self, Results, ResultsReader};
use crate::suite::Filter;
use crate::timeline::Timeline;

/// List runs, plot each problem's trend and find its steps
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl history
  perfctl history nightly --last 60 --filter matmul -o history.html")]
pub struct Args {
    /// The folder that holds the runs, perfctl's or rrperf's
    #[arg(default_value = "perfctl-runs")]
    dir: PathBuf,
    /// Read only the newest N runs
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Follow only problems with this id prefix, of this kind, or that meet a condition like 'M>=4096'
    #[arg(long, value_name = "FILTER")]
    filter: Vec<String>,
    /// The smallest step to report
    #[arg(long, value_name = "PERCENT", default_value = "2%", value_parser = gate::share)]
    min_change: f64,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Exit> {
    args.output.check(&[&args.dir])?;
    let mut runs = store::runs_in(&args.dir)?;
    runs.drain(..runs.len().saturating_sub(args.last.unwrap_or(usize::MAX)));
    report(&runs, &Filter::parse(&args.filter)?, args.min_change, &args.output)
        .with_context(|| args.dir.display().to_string())
}

/// Runs on another model than the newest run's are left out.
pub fn report(runs: &[PathBuf], filter: &Filter, min_change: f64, output: &Output) -> Result<Exit> {
    let reader = ResultsReader::default();
    let newest = runs
        .iter()
        .rev()
        .find_map(|run| reader.read(run).ok())
        .context("it holds no run that can be read")?
        .origin;
    let mut warnings = Vec::new();
    let usable = |run: &PathBuf| {
        let results =
            reader.read(run).and_then(|results| match other_model(&results.origin, &newest) {
                Some(mismatch) => Err(anyhow::anyhow!(mismatch)),
                None => Ok(results),
            });
        let results = results
            .inspect_err(|error| warnings.push(format!("Left out a run: {error:#}.")))
            .ok()?;
        Some(Results {
            rows: filter.apply(results.rows, |row| &row.problem).unwrap_or_default(),
            ..results
        })
    };
    let mut timeline = Timeline::of(runs.iter().filter_map(usable), min_change);
    ensure!(
        !timeline.trends.is_empty(),
        "no run measured a problem, or none that the filter keeps"
    );
    timeline.warnings.extend(warnings);
    output.write(&timeline)
}
