use anyhow::{Result, bail};

use crate::cli::Exit;

/// List runs, and find the trends and steps in them
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Exit> {
    bail!("this build does not have this command")
}
