//! perfctl benchmarks, gates, tunes and profiles AMD's GEMM libraries. `docs/architecture.md` is the map.
//!
//! The library exists so that tests and fuzzers can reach the code. It is no interface.
#![doc(hidden)]

mod builtin;
mod cli;
mod clients;
mod compare;
mod digest;
mod drive;
mod engine;
mod files;
#[cfg(any(test, feature = "fuzzing"))]
pub mod fuzz;
mod goals;

mod machine;
mod outcome;
mod problem;
mod process;
#[cfg(test)]
mod properties;
mod quantity;
mod report;
mod secret;
mod spelling;
mod stats;
mod store;
mod suite;
mod text;
mod tune;
mod workload;
mod yaml;

use std::process::ExitCode;

use cli::Exit;

pub fn main() -> ExitCode {
    let mut args = std::env::args_os();
    if args.next().is_some_and(|name| name == process::watchdog::NAME) {
        process::watchdog::serve(&args.next().unwrap_or_default().to_string_lossy());
        return ExitCode::SUCCESS;
    }
    let exit = cli::run().unwrap_or_else(|error| {
        tracing::error!("{error:#}");
        Exit::Error
    });
    // A signal may have cut the report short, so it outranks whatever the command concluded.
    process::signals::received().map_or(exit, Exit::Interrupted).code().into()
}
