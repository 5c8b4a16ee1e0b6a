//! Every speed and memory target, each measured beside its baseline in the same run.
//!
//! `cargo bench -- [NAME]... [--rrperf CHECKOUT] [--released PERFCTL]`

mod changes;
mod comparing;
mod device_time;
mod gating;
mod large_runs;
mod launch_cost;
mod limits;
mod logs;
mod measure;
mod model_tuning;
mod runner;
mod search;
mod startup;
// The benchmarks use only a part of what the tests do.
#[allow(dead_code, unused_imports)]
#[path = "../../tests/perfctl/support/mod.rs"]
mod support;
mod tuning;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::Parser;

use measure::Scoreboard;

#[derive(Parser)]
pub struct Options {
    /// Run only these benchmarks
    #[arg(value_parser = BENCHMARKS.map(|(name, _)| name))]
    names: Vec<String>,
    /// A rocRoller checkout, to measure its rrperf too; `python3` must have rrperf's packages
    #[arg(long, value_name = "CHECKOUT")]
    rrperf: Option<PathBuf>,
    /// The binary of version 0.1.0, to measure its tuner and its launches too
    #[arg(long, value_name = "PERFCTL")]
    released: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    /// rrperf with these arguments, if a checkout was named.
    fn rrperf(&self, args: &[&str]) -> Option<Command> {
        let checkout = self.rrperf.as_ref()?;
        let mut python = Command::new("python3");
        python.arg(checkout.join("scripts/rrperf")).args(args);
        Some(python)
    }
}

type Benchmark = fn(&Options, &mut Scoreboard);

const BENCHMARKS: [(&str, Benchmark); 14] = [
    ("startup", startup::run),
    ("logs", logs::run),
    ("limits", limits::run),
    ("runner", runner::run),
    ("launch-cost", launch_cost::run),
    ("large-run", large_runs::plain),
    ("large-gate", large_runs::gate),
    ("device-time", device_time::run),
    ("compare", comparing::run),
    ("search", search::run),
    ("gate", gating::run),
    ("changes", changes::run),
    ("tuning", tuning::run),
    ("model-tuning", model_tuning::run),
];

fn main() -> ExitCode {
    let options = Options::parse();
    let mut board = Scoreboard::default();
    for (name, run) in BENCHMARKS {
        if options.names.is_empty() || options.names.iter().any(|wanted| wanted == name) {
            println!("\n{name}");
            run(&options, &mut board);
        }
    }
    if options.rrperf.is_none() {
        println!("\nNot run: the comparisons with rrperf, which need --rrperf CHECKOUT");
    }
    board.exit_code()
}
