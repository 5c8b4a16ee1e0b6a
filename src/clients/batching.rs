//! Many problems in one process, for the clients that can do that.

use std::collections::BTreeSet;
use std::path::Path;

use super::Request;
use crate::problem::Spec;
use crate::process::{Process, Stream};

/// The process reads a file with a line for each problem. Its stdout is cut into what a process
/// of each problem's own would have printed, so one reader serves both forms.
pub trait Batching {
    /// Launches of one program share a process only if this is equal.
    fn group(&self, _request: &Request) -> String {
        String::new()
    }

    /// The problem's line at this place in the file. `None` if the file cannot express it.
    fn entry(&self, request: &Request, place: usize) -> Option<String>;

    fn process(&self, request: &Request, file: &Path) -> Process;

    fn splitter(&self) -> Box<dyn Splitter>;

    /// Whether the output says that it is about this problem.
    fn is_own_output(&self, request: &Request, place: usize, output: &str) -> bool;

    /// Whether this problem's output might pass for that of the other. It need only be quick, and
    /// never wrongly false.
    fn may_look_like(&self, _other: &Spec) -> bool {
        false
    }

    /// Whether the line could change the outcome of a problem that printed it in its own process.
    fn affects_outcome(&self, stream: Stream, line: &str) -> bool;

    /// The part of `Client::overhead_seconds` that a process pays once.
    fn start_seconds(&self) -> f64;
}

pub trait Splitter {
    /// Takes the next line, and returns a problem's whole output if the line ends it.
    fn take(&mut self, line: &str) -> Option<String>;

    /// What the unfinished problem has printed.
    fn rest(&mut self) -> String;
}

/// What an installation must pass to have `BatchSupport::Knows`.
pub struct BatchRequirements {
    pub check: Process,
    pub words: BTreeSet<String>,
}

/// Some clients hand a path to a shell without quoting it.
pub fn is_shell_safe(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"/._-+@,:".contains(byte))
}
