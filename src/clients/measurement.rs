//! What one launch came to.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::problem::matmul::SolutionIndex;
use crate::process::{End, Finished};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Skipped,
    NoSolution,
    Wrong,
    Failed,
    Timeout,
}

impl Status {
    pub fn fails_run(self) -> bool {
        !matches!(self, Self::Ok | Self::Skipped)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Skipped => "skipped",
            Self::NoSolution => "no_solution",
            Self::Wrong => "wrong",
            Self::Failed => "failed",
            Self::Timeout => "timeout",
        }
    }
}

/// What one sample is the time of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Per {
    Call,
    Instruction,
}

/// What a client says beside its timings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    /// The client compared its answer with a reference.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub checked: bool,
    /// The work in one call, where the problem's fields do not give it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flops: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gb_per_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    /// Host time to generate the kernel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generate_ns: Option<f64>,
    /// The fastest single call, for a client that reports it beside a mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_ns: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solution_index: Option<SolutionIndex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solution_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel_name: Option<String>,
    /// A digest of the solution's machine code and launch settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Digest>,
    /// Host time for the library to choose the solution.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lookup_ns: Option<f64>,
    /// The bytes that the solution needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<u64>,
    /// It took turns with the other half of its pair, and each sample is one turn.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub took_turns: bool,
    /// Those turns were long enough for the GPU's clock to follow its power.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sustained: bool,
    /// No table gave the library its pick. Only a launch that asks has this.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub picked_by_chance: bool,
    /// The solution's `SolutionIndex` in the logic file that it was built from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logic_index: Option<u32>,
    /// Each solution's index and nanoseconds, when the client tried several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<(SolutionIndex, f64)>,
    /// A digest of each solution's identity, with its index, when the client was asked to name them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub identities: Vec<(Digest, SolutionIndex)>,
    /// The solutions that it said it would try, and printed nothing for.
    #[serde(skip_serializing_if = "is_zero")]
    pub unlisted_candidates: usize,
    /// The version of the library or client, as it printed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Box<Version>>,
    /// The device, as the client named it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device_name: Option<String>,
    /// What a library build used and made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<Box<super::tensile::usage::Usage>>,
}

impl Facts {
    /// The name of the solution, or else of its kernel.
    pub fn solution(&self) -> Option<Arc<str>> {
        let name = self.solution_name.as_ref().or(self.kernel_name.as_ref());
        name.map(|name| super::solution_name::shared(name))
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resources {
    pub sgpr: u32,
    pub vgpr: u32,
    pub agpr: u32,
    pub lds_bytes: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// hipBLASLt's: 100100 is ROCm 7.1.
    pub number: Option<u32>,
    pub git: Option<String>,
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let number = self.number.unwrap_or_default();
        // Only hipBLASLt has a git version, and it gives its minor version a digit more.
        let major = if self.git.is_some() { 100_000 } else { 10_000 };
        write!(f, "{}.{}.{}", number / major, number % major / 100, number % 100)?;
        match self.git.as_deref() {
            None | Some("") => Ok(()),
            Some(git) => write!(f, "-{git}"),
        }
    }
}

/// One of the things that a launch timed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    /// Absent when the client times only one thing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Arc<str>>,
    pub ns: Arc<[f64]>,
    #[serde(default)]
    pub facts: Arc<Facts>,
}

impl Part {
    pub fn new(name: Option<&str>, ns: impl Into<Arc<[f64]>>, facts: Facts) -> Self {
        Self { name: name.map(Arc::from), ns: ns.into(), facts: Arc::new(facts) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Arc<str>>,
    /// A wrong answer keeps its timings, which nothing is judged on.
    #[serde(default)]
    pub parts: Box<[Part]>,
    /// A digest of the kernel and its settings, from a launch that only generated it or looked it up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generated_code: Option<Digest>,
    /// The indices that a launch named without a time.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub solutions: Box<[SolutionIndex]>,
}

impl Measurement {
    /// Counts only if something was timed and every time is finite and above zero.
    pub fn measured(parts: Vec<Part>) -> Self {
        if parts.is_empty() || parts.iter().any(|part| part.ns.is_empty()) {
            return Self::failed("the client reported no timing");
        }
        match parts.iter().flat_map(|part| &*part.ns).find(|ns| !(ns.is_finite() && **ns > 0.0)) {
            Some(ns) => Self::failed(format!("the client reported a time of {ns}")),
            None => Self { parts: parts.into(), ..Self::untimed() },
        }
    }

    /// Success with nothing to time, as when a kernel is only generated.
    pub fn untimed() -> Self {
        Self {
            status: Status::Ok,
            reason: None,
            parts: Box::default(),
            generated_code: None,
            solutions: Box::default(),
        }
    }

    pub fn because(status: Status, reason: impl AsRef<str>) -> Self {
        Self { status, reason: Some(reason.as_ref().into()), ..Self::untimed() }
    }

    pub fn failed(reason: impl AsRef<str>) -> Self {
        Self::because(Status::Failed, reason)
    }

    pub fn into_wrong(self, reason: impl AsRef<str>) -> Self {
        Self { parts: self.parts, ..Self::because(Status::Wrong, reason) }
    }

    /// The outcome of a process that did not exit with 0.
    pub fn of_bad_end(finished: &Finished) -> Option<Self> {
        let reason = || format!("the client {}", finished.complaint());
        match finished.end {
            End::Exited(0) => None,
            End::TimedOut => Some(Self::because(Status::Timeout, reason())),
            _ => Some(Self::failed(reason())),
        }
    }
}
