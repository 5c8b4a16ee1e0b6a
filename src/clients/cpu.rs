//! The host client, which is perfctl itself started with a hidden subcommand.

use super::{Client, Family, Measurement, Program, Request, Unsupported, command};
use crate::problem::Kind;
use crate::problem::cpu::Cpu;
use crate::problem::field::scalar_text;
use crate::process::{Finished, Process};

pub const PROGRAM: Program =
    Program { name: "perfctl", family: Family::Host, places: &["perfctl"] };
pub const SUBCOMMAND: &str = "host-gemm";

impl Client for Cpu {
    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        let fields = self
            .fields()
            .into_iter()
            .map(|(name, value)| format!("{name}={}", scalar_text(&value).unwrap_or_default()));
        Ok(Process::new(request.build.path_of(&PROGRAM))
            .args([SUBCOMMAND])
            .args(fields)
            .args(request.args))
    }

    fn read(&self, _request: &Request, finished: &Finished) -> Measurement {
        command::outcome(finished)
    }

    fn overhead_seconds(&self, _request: &Request) -> f64 {
        0.02
    }
}
