//! `perfctl profile kernel`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::cli::goal::{AnyGoal, Goal};
use crate::cli::output::Output;
use crate::cli::selection::Selection;
use crate::cli::setup::{self, Setup};
use crate::cli::{Exit, run as one};
use crate::clients::Status;
use crate::engine::{Step, Strategy};
use crate::goals::profile_kernel::kernels::{self, COMPUTE_TABLE, L2_COUNTERS};
use crate::goals::profile_kernel::report::{KernelReport, Profile};
use crate::machine::rocm_tool;
use crate::problem::Spec;
use crate::process::Process;
use crate::store::{History, Record, Run};
use crate::suite::builtin;
use crate::text::files_under;

/// Run problems under a kernel profiler, and summarise their kernels
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl profile kernel matmul m=4096 n=4096 k=4096 --l2
  perfctl profile kernel rocroller/sgemm --counters SQ_WAVES,SQ_INSTS_VALU
  perfctl profile kernel app.log --profiler rocprof-compute")]
pub struct Args {
    /// Suites, files or folders; or a kind and its FIELD=VALUE words
    #[arg(value_name = "NAME|KIND", required_unless_present_any = ["token", "suite"])]
    names: Vec<String>,
    /// A problem as rrperf prints it
    #[arg(long)]
    token: Vec<String>,
    /// A suite, as rrperf takes it
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    suite: Vec<String>,
    /// The profiler
    #[arg(long, value_enum, default_value = "rocprofv3")]
    profiler: Profiler,
    /// Hardware counters for rocprofv3 to collect, as many as fit one pass
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    counters: Vec<String>,
    /// Collect the L2 cache's hit rate
    #[arg(long)]
    l2: bool,
    /// The most calls of each kernel, since a profiler records or replays every one
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u64).range(2..))]
    calls: u64,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    setup: setup::Args,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Profiler {
    Rocprofv3,
    #[value(alias = "omniperf")]
    RocprofCompute,
}

pub fn run(mut args: Args) -> Result<Exit> {
    args.output.check()?;
    args.counters.extend(L2_COUNTERS.iter().filter(|_| args.l2).map(|name| (*name).to_owned()));
    ensure!(
        args.counters.is_empty() || args.profiler == Profiler::Rocprofv3,
        "rocprof-compute collects all counters itself; leave out --counters and --l2"
    );
    let (names, package): (&[&str], _) = match args.profiler {
        Profiler::Rocprofv3 => (&["rocprofv3"], "rocprofiler-sdk (ROCm 6.2 or later)"),
        Profiler::RocprofCompute => {
            (&["rocprof-compute", "omniperf"], "rocprofiler-compute (omniperf before ROCm 6.3)")
        }
    };
    let program = names
        .iter()
        .find_map(|name| rocm_tool(name))
        .or(args.setup.dry_run.then(|| names[0].into()));
    let program = program.with_context(|| {
        format!("{} was not found; install the package {package}, or set ROCM_PATH", names[0])
    })?;

    let mut setup = Setup::new(&args.setup)?;
    let names_kind = |first: &String| {
        Spec::of_kind(first).is_ok()
            && (args.names.iter().any(|word| word.contains('=')) || builtin::find(first).is_err())
    };
    let (kind, suites) = match args.names.split_first().filter(|(first, _)| names_kind(first)) {
        Some((kind, fields)) => (Some((kind.as_str(), fields)), args.suite.clone()),
        None => (None, [&args.names[..], &args.suite].concat()),
    };
    let mut sweeps = args.selection.sweeps(&suites, &mut setup)?;
    sweeps.extend(one::sweeps(&args.token, kind, &setup)?);
    let goal = ProfileKernel {
        profiler: args.profiler,
        program,
        counters: args.counters,
        calls: args.calls,
    };
    setup.start(args.selection.expand(&sweeps)?, &AnyGoal::ProfileKernel(goal), &args.output)
}

#[derive(Serialize, Deserialize)]
pub struct ProfileKernel {
    profiler: Profiler,
    program: PathBuf,
    counters: Vec<String>,
    calls: u64,
}

fn dir_of(run: &Run, job: usize) -> PathBuf {
    run.first_stem(job).with_added_extension("profile")
}

struct Once<'a>(&'a ProfileKernel, &'a Run);

impl Strategy for Once<'_> {
    fn next(&mut self, job: usize, records: &[Record]) -> Option<Step> {
        let Self(goal, run) = self;
        let (before_dir, after_dir): (&[&str], &[&str]) = match goal.profiler {
            Profiler::Rocprofv3 if goal.counters.is_empty() => (
                &["--kernel-trace", "--stats", "--output-format", "csv", "-o", "profile", "-d"],
                &[],
            ),
            Profiler::Rocprofv3 => (
                &["--kernel-trace", "--stats", "--output-format", "csv", "-o", "profile", "-d"],
                &["--pmc"],
            ),
            Profiler::RocprofCompute => (&["profile", "-n", "profile", "-p"], &[]),
        };
        let mut profiler = vec![goal.program.clone().into()];
        profiler.extend(before_dir.iter().map(OsString::from).chain([dir_of(run, job).into()]));
        profiler.extend(
            after_dir
                .iter()
                .copied()
                .chain(goal.counters.iter().map(String::as_str))
                .chain(["--"])
                .map(OsString::from),
        );
        let shortened = |spec: &mut Spec| {
            spec.limit_calls(goal.calls);
            Ok(())
        };
        records.is_empty().then(|| Step {
            variant: run.problem(job).edited(shortened).ok(),
            profiler,
            ..Step::default()
        })
    }

    fn usual_launches(&self) -> usize {
        1
    }
}

impl Goal for ProfileKernel {
    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Once(self, run)))
    }

    /// rocprof-compute's own report, beside its data.
    fn deliver(&self, run: &Run, history: &History) -> Result<()> {
        if self.profiler != Profiler::RocprofCompute {
            return Ok(());
        }
        for record in history.records() {
            let dir = dir_of(run, record?.job);
            for table in files_under(&dir).into_iter().filter(|file| file.ends_with(COMPUTE_TABLE))
            {
                let analyze = Process::new(&self.program).args(["analyze", "-p"]).args([
                    table.with_file_name(""),
                    "-o".into(),
                    dir.join("analysis.txt"),
                ]);
                if let Err(error) = analyze.timeout(Duration::from_secs(3600)).stdout() {
                    tracing::warn!("{error:#}");
                }
            }
        }
        Ok(())
    }

    fn report(&self, run: &Run, history: &History, output: &Output) -> Result<Exit> {
        let profile = |record: Result<Record>| {
            let record = record?;
            let dir = dir_of(run, record.job);
            let (status, reason, kernels) = match (record.outcome.status, kernels::read(&dir)) {
                (Status::Ok, Ok(kernels)) if kernels.is_empty() => {
                    (Status::Failed, Some("the profiler recorded no kernel".to_owned()), kernels)
                }
                (Status::Ok, Err(error)) => {
                    (Status::Failed, Some(format!("{error:#}")), Vec::new())
                }
                (status, kernels) => (
                    status,
                    record.outcome.reason.as_deref().map(str::to_owned),
                    kernels.unwrap_or_default(),
                ),
            };
            Ok(Profile { problem: run.problem(record.job).clone(), dir, status, reason, kernels })
        };
        let report = KernelReport(history.records().map(profile).collect::<Result<_>>()?);
        output.write(&report)?;
        Ok(Exit::of_statuses(report.0.iter().map(|profile| profile.status)))
    }
}
