//! What perfctl and its built-in client say to each other: a line of JSON for each order, and one for
//! its reply. A reply is a `Result` of the type that the order names and a `Refusal`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::clients::Version;
use crate::problem::Spec;
use crate::problem::matmul::SolutionIndex;
use crate::problem::region::Sizes;

/// A process keeps a GEMM open in each of two slots, so that two solutions can take turns on one set
/// of matrices.
#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    /// Describes a GEMM to the library, which launches nothing. Gives its `Pick`.
    Open { slot: usize, gemm: Spec },
    /// Gives an open GEMM another solution, and gives that `Pick`.
    Choose { slot: usize, index: SolutionIndex },
    /// Gives the indices of the solutions that fit: all, or the library's best few.
    List { slot: usize, best: Option<usize> },
    /// Gives whether the library's pick seems to come from no table.
    IsByChance { slot: usize },
    /// Gives a `Digest` of the solution's settings and machine code, or null if they cannot be read.
    Identify { slot: usize },
    /// Makes one call, and gives a `Checked`. A brief one reads only the end of D and a few elements.
    Check {
        slot: usize,
        #[serde(default)]
        is_brief: bool,
    },
    /// Gives the nanoseconds of one call.
    Turn { slot: usize, warm_up: u32, calls: u32 },
    /// Makes one call, and gives its nanoseconds less the host's, which may have had to load the kernel.
    FirstCall { slot: usize },
    /// Gives the `Answers` for a GEMM at each of these sizes.
    Ask { gemm: Spec, sizes: Vec<Sizes> },
    /// Keeps the process to one of its cores, counted from the last.
    Pin { core: usize },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    pub index: Option<SolutionIndex>,
    /// ROCm 6.0 has no names.
    pub solution: Option<String>,
    pub kernel: Option<String>,
    /// The bytes that it needs.
    pub workspace: u64,
    /// The time that the library took to choose, if it was left to.
    pub lookup_ns: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Checked {
    Right,
    Wrong(String),
    /// The GEMM has no one answer, because its batches overwrite each other.
    Undefined,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answers {
    /// Each solution that was picked, once.
    pub picks: Vec<Pick>,
    /// For each size, the place of its pick if it has one, and the nanoseconds of its look-up.
    pub sizes: Vec<(Option<usize>, u64)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Refusal {
    /// This version of the library lacks something that the GEMM needs.
    Unsupported(String),
    NoSolution(String),
    OutOfMemory(String),
    /// A call failed, and the process may be of no more use.
    Failed(String),
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Self::Unsupported(why)
        | Self::NoSolution(why)
        | Self::OutOfMemory(why)
        | Self::Failed(why)) = self;
        f.write_str(why)
    }
}

impl std::error::Error for Refusal {}

/// What the client prints for `--describe`, which needs no GPU.
#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    pub library: PathBuf,
    pub version: Version,
    /// Only in an image, whose files perfctl cannot read itself.
    pub fingerprint: Option<String>,
}
