//! What differs between a gate's two libraries, and which problems stand for each difference.

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::problem::region::Region;

/// In the order in which they are given time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    LostSolution,
    SlowLookup,
    /// The library picks another solution in a region.
    Pick,
    /// It does so at one size, which has an entry of its own.
    Entry,
    /// It picks the same solution, whose machine code or launch settings differ.
    Kernel,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    /// Such as `bf16 TN +bias`.
    pub class: String,
    pub region: Region,
    /// Such as `MT128x96x32 became MT64x16x32`.
    pub what: String,
    /// The ids of the problems that are always timed, and of those that are timed only once harm is
    /// found: in this change or, if it has no others, in its class.
    pub sample: Vec<Digest>,
    pub follow_ups: Vec<Digest>,
}

/// How many changes of one kind were found in one class of GEMMs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tally {
    pub class: String,
    pub kind: ChangeKind,
    pub count: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    /// Those that have problems. A shard has only its own.
    pub planned: Vec<Change>,
    pub found: Vec<Tally>,
    /// The problem that stands for the host's work, and is timed only if that may differ.
    #[serde(default)]
    pub control: Option<Digest>,
    pub notes: Vec<String>,
    /// What could not be looked at, so that the gate cannot pass.
    pub gaps: Vec<String>,
}

impl ChangeKind {
    /// What one of them is called.
    pub fn noun(self) -> &'static str {
        match self {
            Self::LostSolution => "lost region",
            Self::SlowLookup => "slow region",
            Self::Pick => "changed region",
            Self::Entry => "changed exact size",
            Self::Kernel => "changed kernel",
        }
    }
}
