//! `perfctl tune run`.

use std::path::PathBuf;

use anyhow::Result;

use super::prove;
use crate::cli::output::FormatOnly;
use crate::cli::{Exit, launch, setup};
use crate::tune::tensile::run::{TuneRun, TuningRequest};

/// Run Tensile on configs, and collect the logic files
#[derive(clap::Args)]
#[command(mut_group("thresholds", |group| group.requires("prove")))]
#[command(after_help = "\
Examples:
  perfctl tune run configs --tensile ~/hipBLASLt/tensilelite --devices all
  perfctl tune run configs --tensile hipblaslt \\
      --build-dir hipblaslt/build/release --prove -o proven
  perfctl tune run configs/*.yaml --tensile ~/Tensile \\
      --merge-into Logic/aldebaran -o merged -- --prebuilt-client client")]
pub struct Args {
    /// Tuning configs, or folders of them
    #[arg(value_name = "CONFIG", required = true)]
    configs: Vec<PathBuf>,
    /// Write a copy of the logic library in DIR with the winners for new sizes merged in; DIR stays as it is
    #[arg(long, value_name = "DIR")]
    merge_into: Option<PathBuf>,
    /// With --merge-into and no proof, also replace shipped entries, unless their stored speed is higher
    #[arg(long, requires = "merge_into", conflicts_with = "prove")]
    replace_unproven: bool,
    /// Where the logic files go, or the merged library [default: logic, or merged, in the run directory]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Run configs that `tune check` finds errors in
    #[arg(long)]
    no_check: bool,
    /// How many configs run on each GPU at once; only one of them measures at a time [default: up to 4, depending on the CPU cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    per_gpu: Option<u32>,
    /// Then run `tune prove`, and keep only the entries that are faster than the shipped library
    #[arg(long)]
    prove: bool,
    #[command(flatten)]
    thresholds: prove::Thresholds,
    #[command(flatten)]
    setup: setup::Args,
    #[command(flatten)]
    format: FormatOnly,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut setup = args.setup.setup()?;
    let merge_into = setup::folders(args.merge_into.as_slice())?.pop();
    let request = TuningRequest {
        configs: args.configs,
        checks: !args.no_check,
        per_gpu: args.per_gpu.map(|count| count as usize),
        output: prove::output_dir(args.output.as_ref(), &merge_into)?,
        merge_into,
        replaces_unproven: args.replace_unproven,
        proof: args.prove.then(|| args.thresholds.rule()),
    };
    let (plan, tuning) = TuneRun::plan(request, &mut setup)?;
    launch::start(setup, plan, tuning, &args.format.into())
}
