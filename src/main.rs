//! perfctl benchmarks, gates, tunes and profiles AMD's GEMM libraries. `docs/architecture.md` is the map.

mod cli;
mod client;
mod compare;
mod digest;
#[cfg(test)]
mod fuzz;
mod host_gemm;
mod machine;
mod problem;
mod process;
mod profile;
#[cfg(test)]
mod properties;
mod report;
mod runner;
mod spelling;
mod stats;
mod store;
mod suite;
mod text;
mod timeline;
mod tune;
mod yaml;

use std::process::ExitCode;

use cli::Exit;

fn main() -> ExitCode {
    let mut args = std::env::args_os();
    if args.next().is_some_and(|name| name == process::warden::NAME) {
        process::warden::serve(&args.next().unwrap_or_default().to_string_lossy());
        return ExitCode::SUCCESS;
    }
    let exit = cli::run().unwrap_or_else(|error| {
        tracing::error!("{error:#}");
        process::signals::received().map_or(Exit::Unusable, Exit::Interrupted)
    });
    exit.code().into()
}
