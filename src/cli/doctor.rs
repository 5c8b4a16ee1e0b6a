//! `perfctl doctor`.

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::output::Output;
use super::setup::Clients;
use crate::goals::doctor::{self, Inventory};

/// Show the GPUs and clients that were found, and what to do about anything missing
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl doctor
  perfctl doctor --build-dir build --format json
  perfctl doctor --build-dir build --bundle first-contact.txt")]
pub struct Args {
    /// Also run a tiny problem through each client, check what comes back, and save it all for a bug report
    #[arg(long, value_name = "FILE")]
    bundle: Option<PathBuf>,
    #[command(flatten)]
    clients: Clients,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Exit> {
    args.output.check()?;
    let build = args.clients.build()?;
    match &args.bundle {
        Some(path) => args.output.write(&doctor::write_bundle(&build, path)?),
        None => args.output.write(&Inventory::take(&build).into_report()),
    }
}
