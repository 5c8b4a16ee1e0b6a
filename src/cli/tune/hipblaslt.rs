//! `perfctl tune hipblaslt`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::cli::output::FormatOnly;
use crate::cli::selection::Selection;
use crate::cli::{Exit, gate, launch, setup};
use crate::clients::hipblaslt::bench::PROGRAM;
use crate::engine::builds::{self, IfMissing};
use crate::goals::AnyGoal;
use crate::goals::tune_hipblaslt::override_file::{Form, VARIABLE, build_of};
use crate::goals::tune_hipblaslt::{self, TuneHipblaslt};
use crate::stats::Rule;
use crate::suite::Plan;
use crate::text::counted;

/// Pick hipBLASLt's best solutions for a workload, and write an override file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  HIPBLASLT_LOG_MASK=32 HIPBLASLT_LOG_FILE=app.log ./my-app
  perfctl tune hipblaslt app.log -o tuning.txt --devices all --time-budget 1h
  HIPBLASLT_TUNING_OVERRIDE_FILE=tuning.txt ./my-app")]
pub struct Args {
    /// Logs, scripts, size lists, suites, or a tuning file of another build
    #[arg(value_name = "WORKLOAD", required = true)]
    names: Vec<String>,
    /// The file for HIPBLASLT_TUNING_OVERRIDE_FILE
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The smallest gain that is worth an entry
    #[arg(long, value_name = "PERCENT", default_value = "1%", value_parser = gate::share)]
    min_change: f64,
    /// The most launches a side in the gate against the default
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = clap::value_parser!(u32).range(2..=100_000))]
    launches: u32,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    setup: setup::Args,
    #[command(flatten)]
    format: FormatOnly,
}

pub fn run(args: Args) -> Result<Exit> {
    let earlier: Vec<_> =
        args.names.iter().filter_map(|name| Some((name.clone(), build_of(name)?))).collect();
    let others: Vec<_> =
        args.names.iter().filter(|name| build_of(name).is_none()).cloned().collect();
    let file = crate::files::destination(&args.output, &others)?;
    // With it set, the default would not be the default. A resumed run restores this environment.
    // SAFETY: no other thread has been started yet.
    unsafe { std::env::remove_var(VARIABLE) };
    let mut setup = args.setup.setup()?;
    setup.build.env.retain(|(name, _)| name != VARIABLE);

    let mut plan = args.selection.plan(&args.names, &mut setup)?;
    let others = plan.jobs.extract_if(.., |job| job.problem.kind() != "matmul").count();
    ensure!(
        !plan.jobs.is_empty(),
        "there is no matmul problem to tune; give a log or a script of hipblaslt-bench lines"
    );
    if others > 0 {
        tracing::warn!("leaving out {} of other kinds than matmul", counted(others, "problem"));
    }
    builds::equip(
        &mut setup.build,
        plan.problems(),
        if setup.dry_run { IfMissing::Assume } else { IfMissing::Refuse },
    )?;
    let form = Form::of_help(setup.build.help_of(&PROGRAM))
        .context("this hipBLASLt reads no override file; use that of ROCm 6.4 or later")?;
    let groups = tune_hipblaslt::groups(plan, form)?;

    let plan = Plan { jobs: groups.iter().map(|group| group[0].clone()).collect() };
    let tolerance = Rule::default().tolerance.max(args.min_change);
    let rule = Rule {
        min_change: args.min_change,
        tolerance,
        max_launches: args.launches as usize,
        ..Rule::default()
    };
    launch::start(
        setup,
        plan,
        AnyGoal::TuneHipblaslt(TuneHipblaslt { groups, rule, file, earlier }),
        &args.format.into(),
    )
}
