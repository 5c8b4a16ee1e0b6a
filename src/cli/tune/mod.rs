//! `perfctl tune`.

mod check;
mod config;
mod fit;
pub mod hipblaslt;
mod logic;
mod prove;
mod rocblas;
pub mod run;
pub mod search;
mod solutions;

use anyhow::Result;

use super::Exit;

/// Make GEMMs faster: choose among existing solutions, or generate new kernels with Tensile
#[derive(clap::Subcommand)]
#[command(after_help = "\
Examples:
  perfctl tune hipblaslt app.log -o tuning.txt
  perfctl tune rocblas app.log -o override.csv
  perfctl tune config app.log --arch gfx942 --dialect lite4 -o configs
  perfctl tune run configs/*.yaml --tensile ~/hipBLASLt/tensilelite \\
      --devices all
  perfctl tune search tiles.yaml --budget 100")]
pub enum Command {
    Config(Box<config::Args>),
    Check(Box<check::Args>),
    Fit(Box<fit::Args>),
    Run(Box<run::Args>),
    Prove(Box<prove::Args>),
    Hipblaslt(Box<hipblaslt::Args>),
    Rocblas(Box<rocblas::Args>),
    Logic(Box<logic::Args>),
    Search(Box<search::Args>),
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Config(args) => config::run(*args),
        Command::Check(args) => check::run(*args),
        Command::Fit(args) => fit::run(*args),
        Command::Run(args) => run::run(*args),
        Command::Prove(args) => prove::run(*args),
        Command::Hipblaslt(args) => hipblaslt::run(*args),
        Command::Rocblas(args) => rocblas::run(*args),
        Command::Logic(args) => logic::run(*args),
        Command::Search(args) => search::run(*args),
    }
}
