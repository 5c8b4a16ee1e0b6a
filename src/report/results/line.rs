//! As much of a result as the tables show. Samples and facts would be most of a large run's memory.

use crate::report::subject::share_of_peak;
use crate::stats;
use crate::store::{Measured, Origin};

pub struct Line {
    pub subject: Measured,
    /// Whether its timings can be trusted.
    pub is_measured: bool,
    pub launch_medians: Box<[f64]>,
    pub gflops: Option<f64>,
    pub share_of_peak: Option<f64>,
    /// Tensile's fastest solution, from its tile on.
    pub winner: Option<Box<str>>,
}

impl Line {
    pub fn of(row: Measured, origin: &Origin) -> Self {
        let winner = row.facts().filter(|_| row.problem.kind() == "tensile");
        let winner = winner.and_then(|facts| facts.solution_name.as_deref());
        let gflops = row.gflops();
        let trusted = gflops.filter(|_| row.is_measured());
        Self {
            is_measured: row.is_measured(),
            launch_medians: row.launch_medians().into(),
            gflops,
            share_of_peak: trusted.and_then(|gflops| share_of_peak(&row.problem, gflops, origin)),
            winner: winner.map(|name| name.find("MT").map_or(name, |tile| &name[tile..]).into()),
            subject: row.into_subject(),
        }
    }

    pub fn median_ns(&self) -> Option<f64> {
        (!self.launch_medians.is_empty()).then(|| stats::median(&self.launch_medians))
    }

    pub fn spread(&self) -> Option<f64> {
        stats::spread(&self.launch_medians)
    }

    /// The time that an application spends on it, when its calls are known.
    pub fn weight(&self) -> Option<f64> {
        Some(self.subject.calls? as f64 * self.median_ns().filter(|_| self.is_measured)?)
    }
}
