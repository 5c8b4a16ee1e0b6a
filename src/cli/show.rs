//! `perfctl show`.

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::gate::PolicyFile;
use super::output::{Output, RunDir};
use crate::compare::ResultFilter;
use crate::goals::stored::{StoredRuns, View};
use crate::store;

/// Print or export results: perfctl's, rrperf's, hipblaslt-perf's or a client's own output
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl show latest
  perfctl show previous --filter 'm>=4096' -o large.csv
  perfctl show rrperf-runs/2025-09-05-d7917613-000 bench-output.txt \\
      --format json")]
pub struct Args {
    /// Run directories, result files, labels, `latest` or `previous`
    #[arg(value_name = "RUN|FILE", default_value = "latest")]
    runs: Vec<PathBuf>,
    /// Show the timings of a gate or a tuning run, instead of its conclusions
    #[arg(long)]
    timings: bool,
    /// Show only problems with this id prefix, of this kind, or that meet a condition like 'M>=4096' or verdict=slower
    #[arg(long, value_name = "FILTER")]
    filter: Vec<String>,
    #[command(flatten)]
    parent: RunDir,
    #[command(flatten)]
    policy: PolicyFile,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Exit> {
    args.output.check()?;
    let mut paths = Vec::new();
    for name in &args.runs {
        paths.push(store::resolve(name, &args.parent.rundir)?);
    }
    let filter = ResultFilter::parse(&args.filter)?;
    let view = View { filter, policy: args.policy.read()?, timings: args.timings };
    args.output.write(&StoredRuns::open(paths)?.report(&view)?)
}
