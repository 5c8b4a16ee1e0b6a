//! `perfctl runs`.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::output::{Output, RunDir};
use super::{Exit, setup};
use crate::goals::runs::{Listing, Pruning};

/// List the stored runs, or delete old ones
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl runs --last 10
  perfctl runs --prune --keep 20 --older-than 30d
  perfctl runs --prune --keep 20 --older-than 30d --yes

Pruning never deletes a run that is in use, the newest run of a label, a run
that a link leads to, or a run of rrperf.")]
pub struct Args {
    /// List only the newest N runs
    #[arg(long, value_name = "N", conflicts_with = "prune")]
    last: Option<usize>,
    /// List the runs to delete; with --yes, also delete them
    #[arg(long)]
    prune: bool,
    /// With --prune, keep the newest N runs
    #[arg(long, value_name = "N", requires = "prune")]
    keep: Option<usize>,
    /// With --prune, keep the runs that are younger than this, such as 30d or 12h
    #[arg(long, value_name = "TIME", requires = "prune", value_parser = age)]
    older_than: Option<Duration>,
    /// With --prune, delete the runs that are listed
    #[arg(long, requires = "prune")]
    yes: bool,
    #[command(flatten)]
    runs: RunDir,
    #[command(flatten)]
    output: Output,
}

/// A bare 30 would be seconds, and `3m` minutes, where the user may mean days or months.
fn age(text: &str) -> Result<Duration> {
    let has_unit = text.to_lowercase().contains(['d', 'h']) && !text.contains("econd");
    ensure!(has_unit, "give days or hours, such as 30d or 12h");
    setup::duration(text)
}

pub fn run(args: Args) -> Result<Exit> {
    let rundir = &args.runs.rundir;
    args.output.check()?;
    if !args.prune {
        return args.output.write(&Listing::of(rundir, args.last)?.report());
    }
    ensure!(
        args.keep.is_some() || args.older_than.is_some(),
        "say which runs to keep, with --keep N or --older-than TIME"
    );
    let listing =
        Listing::to_prune(rundir, &Pruning { keep: args.keep, older_than: args.older_than })?;
    let exit = args.output.write(&listing.report())?;
    if args.yes {
        listing.delete()?;
    } else if !listing.is_empty() {
        tracing::warn!("nothing was deleted; add --yes to delete these runs");
    }
    Ok(exit)
}
