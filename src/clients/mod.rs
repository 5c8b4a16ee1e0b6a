//! A file per benchmark program: problem to command line, output to measurement. Starts nothing.

mod batching;
mod build;
pub mod command;
pub mod cpu;
mod family;
mod help;
pub mod hipblaslt;
mod library;
mod measurement;
pub mod override_stamp;
pub mod rocblas;
pub mod rocroller;
pub mod tensile;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use batching::{BatchRequirements, BatchSupport, Batching, Splitter, is_shell_safe};
pub use build::{Build, Installed, Loaded, Program};
pub use family::{About, InAll, Search, SharedLibrary};
pub use help::Help;
pub use library::Library;
pub use measurement::{
    Facts, Measurement, Part, Per, Resources, Status, Version, is_same_solution,
};

use crate::problem::{Arch, Spec};
use crate::process::{Finished, Process};

// The one list of clients. All else that is known of a family is in its own folder.
family::families! {
    RocRoller: rocroller::ABOUT,
    HipBlasLt: hipblaslt::ABOUT,
    RocBlas: rocblas::ABOUT,
    Tensile: tensile::ABOUT,
    /// perfctl itself.
    Host: About::PLAIN,
    /// A program that a suite names.
    User: About::PLAIN,
}

/// The programs that `doctor` looks for.
pub static PROGRAMS: LazyLock<Vec<&Program>> = LazyLock::new(|| {
    Family::ALL.iter().flat_map(|family| family.about().programs).copied().collect()
});

/// The usual client of a problem's kind, for what no choice of library changes, such as whether it
/// needs a GPU. `Build::client` gives the one that runs it.
pub fn of(spec: &Spec) -> &dyn Client {
    match spec {
        Spec::Gemm(problem) => &**problem,
        Spec::Codegen(problem) => &**problem,
        Spec::Tensile(problem) => &**problem,
        Spec::Matmul(problem) => &**problem,
        Spec::Amax(problem) => &**problem,
        Spec::ApiOverhead(problem) => &**problem,
        Spec::Cpu(problem) => &**problem,
        Spec::Command(problem) => &**problem,
        Spec::LibraryBuild(problem) => &**problem,
    }
}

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

/// Everything about a launch but the problem's fields.
pub struct Request<'a> {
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
    fn field(name: &str, value: &str) -> Self {
        Self(format!("this version of the client cannot express {name}={value}"))
    }
}

/// A timer that is read once around all the timed calls.
pub struct Timer {
    /// The field that counts those calls.
    pub count: &'static str,
    pub resolution_seconds: f64,
}

#[derive(Clone, Copy)]
pub enum Solution {
    Index(i32),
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

    /// Whether a launch can say which kernel it ran.
    fn names_kernel(&self) -> bool {
        false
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

    fn can_generate_only(&self) -> bool {
        false
    }

    fn needs_gpu(&self) -> bool {
        !matches!(self.program().family, Family::Host | Family::User)
    }
}
