//! What a client is asked to do, and why it may refuse.

use std::path::{Path, PathBuf};

use super::Build;
use crate::problem::{Arch, Spec};

/// The ending of the file that a launch may be given to read.
pub const INPUT: &str = "input";

/// What a launch is to find out.
#[derive(Clone, Copy, PartialEq)]
pub enum Asked {
    Time,
    /// Which code the problem runs.
    Code,
    /// Whether an answer or an override file is right. It may print more at the cost of speed.
    Check,
    /// The problem's fastest solution, with no time.
    FastestSolution,
    AllSolutions,
}

/// Everything about a launch.
pub struct Request<'a> {
    pub spec: &'a Spec,
    pub build: &'a Build,
    /// The user's extra arguments.
    pub args: &'a [String],
    /// The launch's files are this path with an ending.
    pub stem: &'a Path,
    pub arch: Option<&'a Arch>,
    pub generate_only: bool,
    /// This build's answer to this problem was checked by an earlier launch.
    pub checked_before: bool,
    pub asked: Asked,
    /// Of the solutions that the client tries, the result is this one's, not the fastest one's.
    pub wanted_solution: Option<&'a str>,
}

impl Request<'_> {
    pub fn file(&self, ending: &str) -> PathBuf {
        self.stem.with_added_extension(ending)
    }
}

/// Why a client cannot run a problem, which is then skipped.
#[derive(Debug)]
pub struct Unsupported(pub String);

impl Unsupported {
    pub(super) fn field(name: &str, value: &str) -> Self {
        Self(format!("this version of the client cannot express {name}={value}"))
    }
}
