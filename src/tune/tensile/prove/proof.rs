//! What a proof stores with its run.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::entries::NewEntries;
use super::trial::TrialLibrary;
use crate::clients::{Family, Library};
use crate::compare::BuildComparison;
use crate::outcome::Conclusion;
use crate::stats::Rule;
use crate::store::Run;

/// What the user asks for. Its paths are absolute.
#[derive(Clone, Serialize, Deserialize)]
pub struct ProofSettings {
    /// The logic that the shipped library was built from.
    pub shipped_logic: Option<PathBuf>,
    /// The output is a copy of that logic, with the proven entries merged in.
    pub merges: bool,
    pub output: Option<PathBuf>,
    pub rule: Rule,
    /// For TensileCreateLibrary.
    pub build_args: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct TuneProve {
    pub(super) settings: ProofSettings,
    pub(super) entries: NewEntries,
    pub(super) trial: TrialLibrary,
    /// That of the run which tuned the logic, if this one follows it.
    pub tuning: Option<Conclusion>,
}

/// Whether the proof is of rocBLAS's logic, and not of hipBLASLt's.
pub fn is_on_rocblas(run: &Run) -> bool {
    run.manifest.build.library == Some(Library::Named(Family::RocBlas))
}

impl TuneProve {
    pub(super) fn output_dir(&self, run: &Run) -> PathBuf {
        let usual = if self.settings.merges { "merged" } else { "proven" };
        self.settings.output.clone().unwrap_or(run.dir.join(usual))
    }

    pub(super) fn builds<'a>(&self, run: &'a Run) -> BuildComparison<'a> {
        BuildComparison {
            run,
            rule: self.settings.rule,
            strict: false,
            loosens_api_overhead: false,
        }
    }
}
