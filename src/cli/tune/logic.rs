//! `perfctl tune logic`.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::Exit;
use crate::cli::output::{FormatOnly, Output};
use crate::cli::selection::Selection;
use crate::problem::Arch;
use crate::report::Context;
use crate::tune::tensile::logic::TuneLogic;

/// Turn the winners of `tune hipblaslt` into library logic, which stays valid after a rebuild
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl tune logic tuning.txt --match-table hipblaslt/build/release -o logic
  perfctl tune prove logic --tensile hipblaslt \\
      --build-dir hipblaslt/build/release -o proven

Exits with 1 if a winner was left out.")]
pub struct Args {
    /// Override files, or other workloads whose GEMMs have a solution index
    #[arg(value_name = "TUNING", required = true)]
    names: Vec<String>,
    /// MatchTable.yaml of the build that was tuned, or its build folder
    #[arg(long, value_name = "FILE|DIR")]
    match_table: PathBuf,
    /// The logic that the library was built from [default: the paths in MatchTable.yaml]
    #[arg(long, value_name = "DIR")]
    shipped_logic: Option<PathBuf>,
    /// Where the logic files go
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    format: FormatOnly,
}

pub fn run(mut args: Args) -> Result<Exit> {
    args.selection.workloads.keep_solution_index = true;
    args.selection.workloads.is_for_tuner = true;
    let (sweeps, findings) = args.selection.sweeps_for(&args.names, &Arch::assumed())?;
    let plan = args.selection.expand(&sweeps)?;
    let compute_units = findings.compute_units;
    let Args { match_table, shipped_logic, output, .. } = args;
    let report = TuneLogic { match_table, shipped_logic, output, compute_units }.convert(&plan)?;
    let context = Context { left_out: findings.unread, ..Context::default() };
    Output::from(args.format).write(&report.in_context(context))
}
