//! `perfctl compare`.

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::gate::{PolicyFile, Thresholds};
use super::output::{Output, RunDir};
use crate::compare::ResultFilter;
use crate::goals::compare::Compare;
use crate::stats::Rule;
use crate::store;

/// Compare two saved runs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl compare previous latest
  perfctl compare nightly/2026-03-01-1a2b3c4d-000 latest --history nightly \\
      -o comment.md -o report.html

A GPU's speed varies between runs, so this finds only large changes. For small
ones, use: perfctl suite NAME --against DIR")]
pub struct Args {
    /// The baseline: a run of perfctl, rrperf or hipblaslt-perf, a label, `latest` or `previous`
    base: PathBuf,
    /// The new run
    new: PathBuf,
    /// Learn each problem's run-to-run noise from the runs in DIR
    #[arg(long, value_name = "DIR")]
    history: Option<PathBuf>,
    /// Compare only problems with this id prefix, of this kind, or that meet a condition like 'M>=4096'
    #[arg(long, value_name = "FILTER")]
    filter: Vec<String>,
    #[command(flatten)]
    runs: RunDir,
    #[command(flatten)]
    thresholds: Thresholds,
    #[command(flatten)]
    policy: PolicyFile,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Exit> {
    args.output.check()?;
    let compare = Compare {
        filter: ResultFilter::parse(&args.filter)?,
        policy: args.policy.read()?.unwrap_or_default(),
        base: store::resolve(&args.base, &args.runs.rundir)?,
        new: store::resolve(&args.new, &args.runs.rundir)?,
        history: args.history,
        rule: args.thresholds.applied_to(Rule::default()),
        strict: args.thresholds.fail_inconclusive,
    };
    args.output.write(&compare.report()?)
}
