//! What perfctl needs of a benchmark program.

use std::path::PathBuf;

use super::{Batching, Build, Family, Measurement, Per, Program, Request, Unsupported};
use crate::problem::Spec;
use crate::problem::matmul::SolutionIndex;
use crate::process::{Finished, Process};

/// A timer that is read once around all the timed calls.
pub struct Timer {
    /// The field that counts those calls.
    pub count: &'static str,
    pub resolution_seconds: f64,
}

#[derive(Clone, Copy)]
pub enum Solution {
    Index(SolutionIndex),
    /// Each that fits, one after another.
    Every,
}

pub trait Client {
    fn program(&self) -> &'static Program;

    /// The program's name in `Build::programs`.
    fn program_name(&self, _build: &Build) -> String {
        self.program().name.to_owned()
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported>;

    /// The text of the file `INPUT`, for a program that takes its problem from a file.
    fn input(&self, _request: &Request) -> Option<String> {
        None
    }

    /// Judges by what was printed or written: exit 0 alone proves nothing.
    fn read(&self, request: &Request, finished: &Finished) -> Measurement;

    /// A rough figure for the seconds that a launch spends on anything but the timed calls.
    fn overhead_seconds(&self, request: &Request) -> f64;

    fn batching(&self) -> Option<&dyn Batching> {
        None
    }

    /// For a client that times for only part of a launch: the option for a file that it locks then.
    fn gpu_lock_option(&self) -> Option<&'static str> {
        None
    }

    /// How the names of the files end from which a launch that was cut short can go on.
    fn checkpoint_ending(&self) -> Option<&'static str> {
        None
    }

    /// For a client whose timer is coarse.
    fn timer(&self) -> Option<Timer> {
        None
    }

    /// Whether a result is the time of one counted call, so that counts can be fitted to it.
    fn result_is_one_call(&self) -> bool {
        true
    }

    /// The switch that makes the client check its answer, if that costs little for this problem.
    fn cheap_check(&self) -> Option<&'static str> {
        None
    }

    /// The same problem with its solution chosen, for a library that lets the caller choose.
    fn with_solution(&self, _choice: Solution) -> Option<Spec> {
        None
    }

    /// The script that the program runs, if it is an interpreter.
    fn script(&self, _build: &Build) -> Option<PathBuf> {
        None
    }

    fn per(&self) -> Per {
        Per::Call
    }

    /// Whether it is perfctl itself, with the library loaded.
    fn is_builtin(&self) -> bool {
        false
    }

    fn can_generate_only(&self) -> bool {
        false
    }

    fn needs_gpu(&self) -> bool {
        !matches!(self.program().family, Family::Host | Family::User)
    }
}
