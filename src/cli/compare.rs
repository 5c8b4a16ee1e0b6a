//! `perfctl compare`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Exit;
use super::gate::{PolicyFile, Thresholds};
use super::output::{Output, RunDir};
use crate::compare::{ResultFilter, stored};
use crate::goals::drive;
use crate::report::comparisons::ComparisonReport;
use crate::stats::Rule;
use crate::store::{self, Results, ResultsReader};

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

/// The newest runs say the most about today's noise.
const MOST_HISTORY: usize = 50;

pub fn run(args: Args) -> Result<Exit> {
    args.output.claim(&[&args.base, &args.new])?;
    let filter = ResultFilter::parse(&args.filter)?;
    let policy = args.policy.read()?.unwrap_or_default();
    let reader = ResultsReader::default();
    let read = |name: &Path| {
        let results = drive::read_results(&reader, &store::resolve(name, &args.runs.rundir)?)?;
        anyhow::Ok(Results {
            rows: filter.problems().apply(results.rows, |row| &row.problem)?,
            ..results
        })
    };
    let (base, new) = std::thread::scope(|scope| {
        let base = scope.spawn(|| read(&args.base));
        let new = read(&args.new);
        (base.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), new)
    });
    let (base, new) = (base?, new?);
    let mut earlier = args.history.as_deref().map(store::runs_in).transpose()?.unwrap_or_default();
    // The run being judged must not teach the noise that it is judged by.
    earlier.retain(|run| run.canonicalize().ok() != new.origin.path.canonicalize().ok());
    earlier.drain(..earlier.len().saturating_sub(MOST_HISTORY));
    let mut read_runs = 0;
    let readable = |run: &PathBuf| {
        reader
            .read(run)
            .inspect(|_| read_runs += 1)
            .inspect_err(|error| tracing::warn!("left out of the history: {error:#}"))
            .ok()
    };
    let mut comparisons = stored::compare(
        base,
        new,
        earlier.iter().filter_map(readable),
        args.thresholds.applied_to(Rule::default()),
    )?;
    if args.history.is_some() && read_runs < crate::stats::RunNoise::MIN_RUNS {
        let least = crate::stats::RunNoise::MIN_RUNS;
        comparisons.warnings.push(format!(
            "The history has fewer than {least} other runs, too few to learn the noise from."
        ));
    }
    policy.check(comparisons.rows.iter().map(|row| &row.subject.problem))?;
    comparisons.strict = args.thresholds.fail_inconclusive;
    comparisons.judge_filtered(&filter, &policy, chrono::Utc::now().date_naive())?;
    args.output.write(&ComparisonReport { comparisons, command: None })
}
