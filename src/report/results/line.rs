//! As much of a result as the tables show. Samples and facts would be most of a large run's memory.

use crate::clients::Status;
use crate::machine::roofline::{self, Efficiency};
use crate::report::subject::Subject;
use crate::report::{Case, CaseResult, units};
use crate::stats;
use crate::store::{Measured, Origin};

pub struct Line {
    pub subject: Measured,
    /// Empty until all the lines are known.
    pub label: String,
    /// Whether its timings can be trusted.
    pub is_measured: bool,
    pub launch_medians: Box<[f64]>,
    pub gflops: Option<f64>,
    pub lookup_ns: Option<f64>,
    efficiency: Option<Efficiency>,
}

impl Line {
    pub fn of(row: &Measured, origin: &Origin) -> Self {
        let trusted_ns = if row.is_measured() { row.median_ns() } else { None };
        Self {
            label: String::new(),
            is_measured: row.is_measured(),
            launch_medians: row.launch_medians().into(),
            gflops: row.gflops(),
            lookup_ns: row.lookup_ns(),
            efficiency: trusted_ns
                .and_then(|ns| roofline::efficiency(&row.problem, ns, origin.gpu.as_ref())),
            subject: row.clone().into_subject(),
        }
    }

    pub fn median_ns(&self) -> Option<f64> {
        (!self.launch_medians.is_empty()).then(|| stats::median(&self.launch_medians))
    }

    /// Its look-up, if that takes longer than its kernel.
    pub fn slow_lookup_ns(&self) -> Option<f64> {
        let kernel_ns = self.trusted(self.median_ns())?;
        self.lookup_ns.filter(|ns| roofline::is_slow_lookup(*ns, kernel_ns))
    }

    pub fn spread(&self) -> Option<f64> {
        stats::spread(&self.launch_medians)
    }

    /// The time that an application spends on it, when its calls are known.
    pub fn weight(&self) -> Option<f64> {
        Some(self.subject.calls? as f64 * self.trusted(self.median_ns())?)
    }

    /// The most of that time that a perfect kernel would save.
    pub fn recoverable_ns(&self) -> Option<f64> {
        Some(self.subject.calls? as f64 * self.roofline()?.recoverable_ns)
    }

    /// The value, unless the timings cannot be trusted.
    pub fn trusted(&self, value: Option<f64>) -> Option<f64> {
        if self.is_measured { value } else { None }
    }
}

impl Subject for Line {
    fn subject(&self) -> &Measured {
        &self.subject
    }

    fn label(&self) -> &str {
        &self.label
    }

    fn efficiency(&self) -> Option<Efficiency> {
        self.efficiency
    }
}

/// A result as a test, which passes if the problem ran.
pub fn result_case(row: &impl Subject, median_ns: Option<f64>) -> Case {
    let result = match row.subject().status {
        Status::Ok => CaseResult::Passed,
        Status::Skipped => CaseResult::Skipped,
        _ => CaseResult::Failed,
    };
    let reason = row.subject().reason.as_deref().map(str::to_owned);
    row.case(result, reason.or(median_ns.map(units::time)).unwrap_or_default())
}
