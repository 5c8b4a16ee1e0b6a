use anyhow::{Result, bail};

use crate::cli::Exit;

/// One task of a Slurm job array
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Exit> {
    bail!("this build does not have this command")
}
