//! Parse, call, print. A file per subcommand.

mod bisect;
mod compare;
mod doctor;
mod drive;
mod exit;
mod gate;
mod goal;
mod history;
mod logging;
mod measure;
mod old_tools;
mod output;
mod profile;
mod resume;
mod run;
mod selection;
mod setup;
mod show;
mod slurm_task;
mod suite;
mod tune;

use anyhow::Result;
use clap::{Parser, Subcommand};

pub use exit::Exit;

use crate::problem::{Problem, Spec};

const EXAMPLES: &str = "\
Examples:
  perfctl suite all                                  Measure every routine benchmark for this GPU
  perfctl suite all --build-dir NEW --against OLD    Gate a change
  perfctl compare previous latest                    Judge two stored runs
  perfctl tune hipblaslt app.log -o tuning.txt       Tune an application's GEMMs
  perfctl doctor                                     See what was found on this machine

Exit codes: 0 success, 1 a problem failed, 2 bad usage or set-up, 3 a regression, 128+N interrupted";

/// Benchmark, gate, tune and profile AMD's GEMM libraries: rocRoller, hipBLASLt and Tensile
#[derive(Parser)]
#[command(name = "perfctl", version, after_help = EXAMPLES, max_term_width = 110, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Args,
}

#[derive(Subcommand)]
enum Command {
    Suite(suite::Args),
    Run(run::Args),
    Resume(resume::Args),
    Show(show::Args),
    Compare(compare::Args),
    History(history::Args),
    Bisect(bisect::Args),
    #[command(subcommand)]
    Tune(tune::Command),
    #[command(subcommand)]
    Profile(profile::Command),
    Doctor(doctor::Args),
    #[command(hide = true, name = crate::runner::slurm::TASK_SUBCOMMAND)]
    SlurmTask(slurm_task::Args),
    #[command(hide = true, name = crate::client::create_library::SUBCOMMAND)]
    WatchBuild(crate::profile::watcher::Args),
    /// The process that a `cpu` problem starts
    #[command(hide = true, name = crate::client::cpu::SUBCOMMAND)]
    HostGemm {
        fields: Vec<String>,
    },
}

pub fn run() -> Result<Exit> {
    let cli = Cli::parse_from(old_tools::with_subcommand(std::env::args_os().collect()));
    logging::start(&cli.logging);
    match cli.command {
        Command::Suite(args) => suite::run(args),
        Command::Run(args) => run::run(args),
        Command::Resume(args) => resume::run(args),
        Command::Show(args) => show::run(args),
        Command::Compare(args) => compare::run(args),
        Command::History(args) => history::run(args),
        Command::Bisect(args) => bisect::run(args),
        Command::Tune(command) => tune::run(command),
        Command::Profile(command) => profile::run(command),
        Command::Doctor(args) => doctor::run(args),
        Command::SlurmTask(args) => slurm_task::run(args),
        Command::WatchBuild(args) => crate::profile::watcher::watch(args).map(|()| Exit::Success),
        Command::HostGemm { fields } => host_gemm(&fields),
    }
}

fn host_gemm(fields: &[String]) -> Result<Exit> {
    if let Spec::Cpu(problem) = Problem::check(run::spec_of("cpu", fields)?, &[])? {
        println!("{}", serde_json::to_string(&crate::host_gemm::measure(&problem))?);
    }
    Ok(Exit::Success)
}
