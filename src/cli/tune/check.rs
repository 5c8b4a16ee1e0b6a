use anyhow::{Result, bail};

use crate::cli::Exit;

/// Find what Tensile would refuse or ignore in a config
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Exit> {
    bail!("this build does not have this command")
}
