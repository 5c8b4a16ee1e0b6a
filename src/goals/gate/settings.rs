//! What a gate stores with its run.

use super::sameness::Sameness;
use crate::compare::Policy;
use crate::compare::changes::Changes;
use crate::stats::Rule;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Gate {
    pub rule: Rule,
    /// An inconclusive problem fails the gate too.
    pub strict: bool,
    pub policy: Policy,
    /// Leave out what is shown to be the same.
    pub changed_only: bool,
    /// The gate begins by asking both sides which code each problem runs.
    #[serde(default)]
    pub(super) probes: bool,
    /// What the suite `changes` found, if the gate has it.
    #[serde(default)]
    pub changes: Option<Changes>,
    /// Otherwise, a sentence on how the libraries differ.
    #[serde(default)]
    pub(super) outside: Option<String>,
    /// Absent until the gate is prepared.
    pub(super) sameness: Option<Sameness>,
    /// Look for a slower problem's old solution in the new build.
    pub(super) explains: bool,
    /// It has other problems beside `api-overhead`, which then gets a wider rule.
    #[serde(default)]
    pub(super) loosens_api_overhead: bool,
}

impl Gate {
    pub fn new(rule: Rule, strict: bool) -> Self {
        let policy = Policy::default();
        Self {
            rule,
            strict,
            policy,
            changed_only: false,
            probes: false,
            changes: None,
            outside: None,
            sameness: None,
            explains: true,
            loosens_api_overhead: false,
        }
    }

    pub(super) fn has_nothing_to_compare(&self) -> bool {
        self.sameness.as_ref().is_some_and(|sameness| sameness.is_total)
    }
}
