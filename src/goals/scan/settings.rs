//! What a scan stores with its run: all that the library answered, and the sizes to time.

use serde::{Deserialize, Serialize};

use crate::problem::Problem;
use crate::problem::matmul::SolutionIndex;
use crate::problem::region::Region;

#[derive(Default, Serialize, Deserialize)]
pub struct Scan {
    /// The time that it plans for.
    pub seconds: f64,
    /// Its lines are the layers of a workload.
    pub is_of_workload: bool,
    pub asked: usize,
    pub lines: Vec<Line>,
    /// The short name of each solution that a span names.
    pub picks: Vec<String>,
    /// One for each job, in the order in which they are timed.
    pub suspects: Vec<Suspect>,
    /// What asking alone showed.
    pub unsolved: Vec<Area>,
    pub slow_lookups: Vec<Area>,
    /// What could not be asked.
    pub gaps: Vec<String>,
}

/// One GEMM at many token counts, or values of n.
#[derive(Serialize, Deserialize)]
pub struct Line {
    pub name: String,
    pub class: String,
    /// Lines with one name of a map are drawn together.
    pub map: String,
    pub spans: Vec<Span>,
}

/// The first and the last count of a run of them with one pick, and its place among the picks.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Span(pub u64, pub u64, pub Option<usize>);

#[derive(Serialize, Deserialize)]
pub struct Suspect {
    pub line: usize,
    pub tokens: u64,
    /// What the library picks at the counts around it.
    pub rivals: Vec<SolutionIndex>,
}

/// Some of the sizes of one class, or of one layer.
#[derive(Serialize, Deserialize)]
pub struct Area {
    pub name: String,
    pub region: Region,
    pub sizes: usize,
    pub of: usize,
    pub worst: Problem,
}

impl Scan {
    /// What like findings have in common: their class, and in a workload their layer.
    pub fn scope_of(&self, line: usize) -> String {
        let Line { name, class, .. } = &self.lines[line];
        if self.is_of_workload && !name.starts_with(class) {
            format!("{name}, {class}")
        } else {
            class.clone()
        }
    }
}
