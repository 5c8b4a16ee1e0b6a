//! `perfctl profile kernel`.

use anyhow::Result;

use crate::cli::output::Output;
use crate::cli::selection::Selection;
use crate::cli::{Exit, launch, run as one, setup};
use crate::goals::profile_kernel::{ProfileKernel, Profiler, Tool};
use crate::problem::Spec;
use crate::suite::builtin;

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
    profiler: Tool,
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

pub fn run(args: Args) -> Result<Exit> {
    args.output.check()?;
    let profiler = Profiler::find(args.profiler, args.setup.dry_run)?;
    if args.l2 || !args.counters.is_empty() {
        profiler.ensure_takes_counters()?;
    }
    let goal = ProfileKernel::new(profiler, args.counters, args.l2, args.calls)?;
    let mut setup = args.setup.setup()?;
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
    launch::start(setup, args.selection.expand(&sweeps)?, goal, &args.output)
}
