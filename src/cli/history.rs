//! `perfctl history`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::gate::PolicyFile;
use super::output::{Output, RunDir};
use super::{Exit, gate};
use crate::compare::ResultFilter;
use crate::goals::history::{Timeline, TimelineSettings};
use crate::store;

/// Plot each problem over the saved runs, and find sudden changes, gradual changes and failures
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl history
  perfctl history nightly --last 60 --filter matmul -o history.html
  perfctl history nightly --fail-on-new 3 --policy policy.toml

It exits with 0 whatever it finds, unless --fail-on-new is given.")]
pub struct Args {
    /// The folder that holds the runs, perfctl's or rrperf's [default: --rundir]
    dir: Option<PathBuf>,
    /// Read only the newest N runs
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Follow only problems with this id prefix, of this kind, or that meet a condition like 'M>=4096'
    #[arg(long, value_name = "FILTER")]
    filter: Vec<String>,
    /// The smallest change to report
    #[arg(long, value_name = "PERCENT", default_value = "2%", value_parser = gate::share)]
    min_change: f64,
    /// Exit with 3 for a slowdown, and with 1 for a failure, that began in the last N runs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    fail_on_new: Option<u32>,
    /// The shell command that builds a commit, for the `bisect` commands in the report
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    #[command(flatten)]
    runs: RunDir,
    #[command(flatten)]
    policy: PolicyFile,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Exit> {
    let dir = args.dir.as_ref().unwrap_or(&args.runs.rundir);
    args.output.check()?;
    let settings = TimelineSettings {
        filter: ResultFilter::without_outcomes(&args.filter)?,
        build_command: args.build.clone(),
        min_change: args.min_change,
        fail_on_new: args.fail_on_new.map(|runs| runs as usize),
        policy: args.policy.read()?.unwrap_or_default(),
    };
    let runs = store::runs_in(dir)?;
    let newest = &runs[runs.len().saturating_sub(args.last.unwrap_or(usize::MAX))..];
    let timeline = Timeline::read(newest, &settings, crate::goals::open)
        .with_context(|| dir.display().to_string())?;
    args.output.write(&timeline.into_report())
}
