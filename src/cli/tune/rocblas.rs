//! `perfctl tune rocblas`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::solutions;
use crate::cli::output::FormatOnly;
use crate::cli::selection::Selection;
use crate::cli::{Exit, launch, setup};
use crate::clients::rocblas::{OVERRIDE_VARIABLE, bench, gemm_tune, override_row};
use crate::clients::{Build, Family};
use crate::engine::builds;
use crate::files::{self, Old};
use crate::quantity;
use crate::tune::rocblas::TuneRocblas;
use crate::tune::selection;

/// Find rocBLAS's fastest solution for each GEMM, and write an override file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ROCBLAS_LAYER=4 ROCBLAS_LOG_PROFILE_PATH=app.log ./my-app
  perfctl tune rocblas app.log -o override.csv --devices all --time-budget 1h
  ROCBLAS_TENSILE_GEMM_OVERRIDE_PATH=override.csv ./my-app

It needs rocblas-bench and rocblas-gemm-tune from one build of rocBLAS.")]
pub struct Args {
    /// The GEMMs to tune: logs, scripts, size lists or suites
    #[arg(value_name = "WORKLOAD", required = true)]
    names: Vec<String>,
    /// The file to write, for ROCBLAS_TENSILE_GEMM_OVERRIDE_PATH; its rows for other GEMMs are kept
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The workspace that the application gives rocBLAS, such as 32M [default: rocBLAS's own]
    #[arg(long, value_name = "SIZE", value_parser = quantity::bytes)]
    workspace: Option<u64>,
    /// Also time this many other solutions of each GEMM [default: 200 if rocblas-gemm-tune names no winner, else none]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    candidates: Option<u32>,
    #[command(flatten)]
    options: solutions::SolutionOptions,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    setup: setup::Args,
    #[command(flatten)]
    format: FormatOnly,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut setup = args.setup.setup()?;
    solutions::use_defaults_of(Family::RocBlas, OVERRIDE_VARIABLE, &mut setup);
    let plan = solutions::gemms(&args.selection, &args.names, &mut setup)?;
    let file = files::destination(&args.output, Old::MaybeEdited)?;
    if let Some(bytes) = args.workspace {
        ensure!(bytes > 0, "rocblas-bench cannot run with no workspace; give a size above 0");
        // As a field, it would be hipBLASLt's workspace, which this client ignores.
        let variable = ("ROCBLAS_DEVICE_MEMORY_SIZE".to_owned(), bytes.to_string());
        setup.build.env.push(variable);
    }
    if !setup.dry_run {
        add_tuner(&mut setup.build)?;
    }
    let groups = selection::groups(plan, override_row::entry_name)?;
    let settings = args.options.settings(groups, file, args.workspace, &args.selection, &setup);
    let plan = settings.plan();
    let goal = TuneRocblas { settings, candidates: args.candidates.map(|count| count as usize) };
    launch::start(setup, plan, goal, &args.format.into())
}

pub fn add_tuner(build: &mut Build) -> Result<()> {
    let tuner = &gemm_tune::PROGRAM;
    let client = &bench::PROGRAM;
    let Some(path) = builds::locate(tuner, build) else {
        bail!(
            "{} was not found, and only it can list rocBLAS's solutions; build rocBLAS's clients (`./install.sh -c`), and give the folder with --build-dir",
            tuner.name
        );
    };
    let installed = builds::inspect(tuner, path, build)?;
    ensure!(
        build.programs.get(client.name).is_none_or(|own| own.loads_the_same_as(&installed)),
        "{} and {} load different builds of rocBLAS, whose indices do not match; give --build-dir a folder that has both",
        installed.path.display(),
        build.path_of(client).display()
    );
    build.programs.insert(tuner.name.to_owned(), installed);
    Ok(())
}
