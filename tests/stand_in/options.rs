//! The clients' option parsers.

use std::process::ExitCode;

use crate::Invocation;

/// The exit code, if the real client would stop at its command line: for `--help`, or to refuse it.
pub fn answer(invocation: &Invocation) -> Option<ExitCode> {
    invocation.has("--help").then_some(ExitCode::SUCCESS)
}
