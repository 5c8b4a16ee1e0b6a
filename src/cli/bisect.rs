use anyhow::{Result, bail};

use crate::cli::Exit;

/// Find the commit that made a problem slower
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Exit> {
    bail!("this build does not have this command")
}
