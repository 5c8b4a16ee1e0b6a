//! Parse, call, print. A file per subcommand.

mod all;
mod bisect;
mod changes;
mod companions;
mod compare;
mod doctor;
mod exit;
mod gate;
mod history;
mod launch;
mod logging;
mod measure;
mod offered;
mod old_tools;
mod output;
mod printable;
mod profile;
mod project;
mod report_files;
mod resume;
mod run;
mod runs;
mod scan;
mod selection;
mod setup;
mod show;
mod slurm_task;
mod stale_reports;
mod suite;
mod tune;
mod unused;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

pub use exit::Exit;
use stale_reports::StaleReports;

use crate::problem::{Problem, Spec};

const EXAMPLES: &str = "\
Examples:
  perfctl suite all                                Measure the usual benchmarks
  perfctl suite all --build-dir NEW --against OLD  Check that NEW is not slower
  perfctl scan                                     Find a library's slow sizes
  perfctl compare previous latest                  Compare the last two runs
  perfctl tune hipblaslt app.log -o tuning.txt     Tune an application's GEMMs
  perfctl doctor                                   List the GPUs and clients

Terms:
  problem  One thing to time, such as a GEMM with all its settings
  client   What runs a problem: hipblaslt-bench, say, or the built-in client
  launch   One measurement of one problem, which calls its kernel many times
  run      The saved results of one command
  gate     A comparison that fails if a new build is slower than a baseline

Exit codes:
  0      Success
  1      A problem failed
  2      Undecided, or a mistake in the command
  3      Something is slower
  128+N  Interrupted by signal N";

/// Benchmark, gate, tune and profile AMD's GEMM libraries: hipBLASLt, rocBLAS, rocRoller and Tensile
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
    Scan(scan::Args),
    Resume(resume::Args),
    Show(show::Args),
    Compare(compare::Args),
    Runs(runs::Args),
    History(history::Args),
    Bisect(bisect::Args),
    #[command(subcommand)]
    Tune(tune::Command),
    #[command(subcommand)]
    Profile(profile::Command),
    Doctor(doctor::Args),
    Completions(companions::Completions),
    Man(companions::Man),
    Schema(companions::Schema),
    #[command(hide = true, name = crate::engine::slurm::TASK_SUBCOMMAND)]
    SlurmTask(slurm_task::Args),
    #[command(hide = true, name = crate::clients::tensile::create_library::SUBCOMMAND)]
    WatchBuild(crate::goals::profile_build::watcher::Args),
    #[command(hide = true, name = crate::clients::lt::SUBCOMMAND)]
    LtClient(crate::builtin::serve::Args),
    /// The process that a `cpu` problem starts
    #[command(hide = true, name = crate::clients::cpu::SUBCOMMAND)]
    HostGemm {
        fields: Vec<String>,
    },
}

fn command() -> clap::Command {
    offered::trim_help(Cli::command(), "")
}

pub fn run() -> Result<Exit> {
    let mut stale = StaleReports::default();
    let result = parse_and_run(&mut stale);
    stale.settle(result.is_err())?;
    result
}

fn parse_and_run(stale: &mut StaleReports) -> Result<Exit> {
    let words = old_tools::with_subcommand(std::env::args_os().collect());
    let parsed = project::parse(command(), words, |words| stale.withdraw(words))
        .inspect_err(|_| logging::start(&logging::Args::default()))?;
    let cli = Cli::from_arg_matches(&parsed.merged)?;
    logging::start(&cli.logging);
    if let Some(file) = &parsed.file {
        tracing::debug!("taking defaults from {}", file.display());
    }
    unused::check(&parsed)?;
    match cli.command {
        Command::Suite(args) => suite::run(args),
        Command::Run(args) => run::run(args),
        Command::Scan(args) => scan::run(args),
        Command::Resume(args) => resume::run(args),
        Command::Show(args) => show::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Runs(args) => runs::run(args),
        Command::History(args) => history::run(args),
        Command::Bisect(args) => bisect::run(args),
        Command::Tune(command) => tune::run(command),
        Command::Profile(command) => profile::run(command),
        Command::Doctor(args) => doctor::run(args),
        Command::Completions(args) => companions::completions(&args, command()),
        Command::Man(args) => companions::man(&args, command()),
        Command::Schema(_) => companions::schema(),
        Command::SlurmTask(args) => slurm_task::run(args),
        Command::WatchBuild(args) => {
            crate::goals::profile_build::watcher::watch(args).map(|()| Exit::Success)
        }
        Command::LtClient(args) => lt_client(args),
        Command::HostGemm { fields } => host_gemm(&fields),
    }
}

fn lt_client(args: crate::builtin::serve::Args) -> Result<Exit> {
    let mut lone = None;
    if !args.fields.is_empty() {
        lone = Some(Problem::check(run::spec_of("matmul", &args.fields)?, &[])?);
    }
    crate::builtin::serve::run(args, lone).map(|()| Exit::Success)
}

fn host_gemm(fields: &[String]) -> Result<Exit> {
    if let Spec::Cpu(problem) = Problem::check(run::spec_of("cpu", fields)?, &[])? {
        println!("{}", serde_json::to_string(&crate::builtin::host_gemm::measure(&problem))?);
    }
    Ok(Exit::Success)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_has_examples(command: &clap::Command) {
        let name = command.get_name();
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        assert!(help.starts_with("Examples:"), "{name} has no examples");
        // clap would wrap a longer line, which then cannot be pasted.
        assert!(help.lines().all(|line| line.len() <= 80), "{name} has a long example");
        for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
            assert_has_examples(inner);
        }
    }

    #[test]
    fn every_command_has_examples_that_can_be_pasted() {
        command().debug_assert();
        assert_has_examples(&command());
    }
}
