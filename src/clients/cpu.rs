//! The host client, which is perfctl itself started with a hidden subcommand.

use serde_json::{Map, Value};

use super::{Client, Family, Measurement, Program, Request, Unsupported, command};
use crate::problem::Kind;
use crate::problem::cpu::Cpu;
use crate::problem::field::scalar_text;
use crate::process::{Finished, Process};

pub const PROGRAM: Program =
    Program { name: "perfctl", family: Family::Host, places: &["perfctl"] };
pub const SUBCOMMAND: &str = "host-gemm";

/// As a built-in client takes them.
pub fn as_arguments(fields: Map<String, Value>) -> impl Iterator<Item = String> {
    fields
        .into_iter()
        .map(|(name, value)| format!("{name}={}", scalar_text(&value).unwrap_or_default()))
}

impl Client for Cpu {
    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        let program = Process::new(request.build.path_of(&PROGRAM));
        Ok(program.args([SUBCOMMAND]).args(as_arguments(self.fields())).args(request.args))
    }

    fn read(&self, _request: &Request, finished: &Finished) -> Measurement {
        command::outcome(finished)
    }

    fn overhead_seconds(&self, _request: &Request) -> f64 {
        0.02
    }
}
