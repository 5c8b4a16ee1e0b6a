//! What one line, record or row comes to.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::problem::{Problem, Sweep};

/// A problem, and what its line or row says about it.
#[derive(Clone)]
pub struct FoundProblem {
    pub problem: Problem,
    pub calls: Option<u64>,
    /// The user did not write its iteration counts.
    pub by_time: bool,
    /// What had to be assumed to read it.
    pub assumed: Vec<String>,
    /// The types and the layout among that, which a report states.
    pub guesses: Vec<&'static str>,
    pub times: Vec<RecordedTime>,
}

/// What a file says that one call took.
#[derive(Clone)]
pub struct RecordedTime {
    pub ns: f64,
    pub kernel: Option<Arc<str>>,
}

impl RecordedTime {
    pub fn new(ns: f64, kernel: Option<Arc<str>>) -> Option<Self> {
        (ns.is_finite() && ns > 0.0).then_some(Self { ns, kernel })
    }
}

impl FoundProblem {
    /// A problem that is spelt out in full.
    pub fn written(problem: Problem) -> Self {
        Self {
            problem,
            calls: None,
            by_time: false,
            assumed: Vec::new(),
            guesses: Vec::new(),
            times: Vec::new(),
        }
    }

    pub fn into_sweep(self, path: &Path) -> Sweep {
        let sweep = Sweep::of_problem(&self.problem, self.calls, path.display().to_string());
        Sweep { by_time: self.by_time, ..sweep }
    }
}

/// The error for an item that was understood, and asks for no GEMM.
#[derive(Debug)]
pub struct NoGemm(pub String);

impl NoGemm {
    pub fn function(name: &str) -> Self {
        Self(format!("{name} is not a GEMM"))
    }
}

impl fmt::Display for NoGemm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NoGemm {}
