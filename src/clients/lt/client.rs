//! The built-in client as a `Client`. The engine talks to it on a pipe, so the command here is only for
//! people and for profilers.

use super::express::obstacle;
use super::interface::Interface;
use super::opening::Opening;
use crate::clients::{Client, Measurement, Program, Request, Unsupported, command, cpu};
use crate::problem::Spec;
use crate::process::{Finished, Process};

/// A guess at what it takes to open the GPU and load the solution tables.
pub const START_SECONDS: f64 = 1.0;

pub struct Builtin {
    /// Stands for the library in a build's programs.
    pub library: Program,
    pub interface: &'static Interface,
}

impl Client for Builtin {
    fn program(&self) -> &'static Program {
        let builtin = self.library.family.about().builtin;
        &builtin.expect("a built-in client is in its family's `ABOUT`").library
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        if let Spec::Matmul(matmul) = request.spec
            && let Some(obstacle) = obstacle(matmul, request.args)
        {
            return Err(Unsupported(obstacle));
        }
        let family = self.library.family;
        let assumed = Opening { library: self.library.name.into(), ..Opening::default() };
        let opening = request.build.opening(family).unwrap_or(&assumed);
        let process = opening.process(family, request.build, request.arch, None);
        Ok(process.args(cpu::as_arguments(request.spec.changed(&|_| true))))
    }

    fn read(&self, _request: &Request, finished: &Finished) -> Measurement {
        command::outcome(finished)
    }

    fn overhead_seconds(&self, _request: &Request) -> f64 {
        START_SECONDS
    }

    fn is_builtin(&self) -> bool {
        true
    }
}
