//! `perfctl tune fit`.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::Exit;
use crate::cli::output::{FormatOnly, Output};
use crate::files::{self, Old};
use crate::tune::tensile::config::fit;

/// Learn from existing logic files which candidates `tune config` should prefer
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl tune fit Logic/asm_full/gfx950/*/Equality -o gfx950.yaml
  perfctl tune config app.log --arch gfx950 --model gfx950.yaml -o configs")]
pub struct Args {
    /// Logic files, or folders of them
    #[arg(value_name = "LOGIC", required = true)]
    logic: Vec<PathBuf>,
    /// Where the weights go
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    format: FormatOnly,
}

pub fn run(args: Args) -> Result<Exit> {
    files::destination(&args.output, Old::MaybeEdited)?;
    let fitted = fit::fit(&args.logic)?;
    files::replace(&args.output, fitted.to_yaml().as_bytes())?;
    Output::from(args.format).write(&fitted.report())
}
