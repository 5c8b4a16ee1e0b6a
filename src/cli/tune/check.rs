//! `perfctl tune check`.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::Exit;
use crate::cli::output::Output;
use crate::clients::tensile::checkout::Checkout;
use crate::clients::tensile::{Dialect, Target};
use crate::tune::tensile::check::Findings;

/// Find what Tensile would refuse or silently ignore in a config, without a GPU
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl tune check config.yaml
  perfctl tune check configs --dialect lite4 --arch gfx942 --strict

Exits with 1 if Tensile would refuse a config.")]
pub struct Args {
    /// Tuning configs, or folders of them
    #[arg(value_name = "CONFIG", required = true)]
    configs: Vec<PathBuf>,
    /// The Tensile to check for [default: the one that each config fits best]
    #[arg(long, value_enum, ignore_case = true)]
    dialect: Option<Dialect>,
    /// A checkout of Tensile or hipBLASLt, to take the dialect from
    #[arg(long, value_name = "DIR")]
    tensile: Option<PathBuf>,
    /// The GPU whose instructions to check for [default: the ArchitectureName in the config's LibraryLogic]
    #[arg(long, value_name = "GFX")]
    arch: Option<Target>,
    /// Exit with 1 for warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Exit> {
    args.output.check()?;
    let checkout = args.tensile.as_deref().map(Checkout::find).transpose()?;
    let dialect = args.dialect.or(checkout.map(|checkout| checkout.dialect));
    let mut findings = Findings::of(&args.configs, dialect, args.arch)?;
    findings.is_strict = args.strict;
    args.output.write(&findings.into_report())
}
