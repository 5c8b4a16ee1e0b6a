//! What the user asks of `tune run`.

use std::path::PathBuf;

use crate::stats::Rule;

pub struct TuningRequest {
    pub configs: Vec<PathBuf>,
    /// Refuse a config in which `tune check` finds an error.
    pub checks: bool,
    pub per_gpu: Option<usize>,
    /// This and `output` are absolute.
    pub merge_into: Option<PathBuf>,
    pub output: Option<PathBuf>,
    /// Without a proof, new entries may still replace shipped ones.
    pub replaces_unproven: bool,
    /// Go on to a proof, with this rule.
    pub proof: Option<Rule>,
}
