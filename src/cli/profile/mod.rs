//! `perfctl profile`.

pub mod build;
pub mod kernel;

use anyhow::Result;

use super::Exit;

/// Profile Tensile's library builds, or a problem's kernels
#[derive(clap::Subcommand)]
#[command(after_help = "\
Examples:
  perfctl profile build --tensile ~/Tensile --logic logic --jobs 8,16,32
  perfctl profile kernel rocroller/sgemm --l2")]
pub enum Command {
    Build(Box<build::Args>),
    Kernel(Box<kernel::Args>),
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Build(args) => build::run(*args),
        Command::Kernel(args) => kernel::run(*args),
    }
}
