//! What a file comes to.

use std::collections::BTreeSet;

use super::left_out::LeftOut;
use crate::problem::{Layer, Sweep};

#[derive(Default)]
pub struct Workload {
    pub sweeps: Vec<Sweep>,
    /// A model's GEMMs, which have no sweeps until their token counts are spelt out.
    pub layers: Vec<Layer>,
    pub left_out: Vec<LeftOut>,
    /// The types and layouts that were guessed, for a report to state.
    pub assumed: Vec<String>,
    /// What was assumed and left out.
    pub warnings: Vec<String>,
    /// Of the GPUs that its rows say they were tuned on.
    pub compute_units: BTreeSet<u32>,
}

pub enum Loaded {
    Workload(Workload),
    /// What the user should give instead.
    Nothing(&'static str),
}

impl Loaded {
    pub(super) fn suite(sweeps: Vec<Sweep>) -> Self {
        Self::Workload(Workload { sweeps, ..Workload::default() })
    }
}
