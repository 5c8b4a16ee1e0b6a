//! A launch that a strategy asks for, and how launches may be put into processes.

use crate::problem::Problem;
use crate::problem::matmul::SolutionIndex;
use crate::store::{Purpose, Side};
use std::ffi::OsString;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub purpose: Purpose,
    pub side: Side,
    /// Runs in place of the job's own problem.
    pub variant: Option<Problem>,
    /// A file to write for the client: the variable that is to name it, and its text.
    pub input: Option<(&'static str, Arc<str>)>,
    /// A profiler's command line, which the client's is appended to.
    pub profiler: Vec<OsString>,
    /// Has its answer checked: by the built-in client, or else by its own if that is cheap.
    pub checks_answer: bool,
    /// The built-in client also gives a digest of the code that it runs.
    pub identifies_code: bool,
    /// Of the solutions that the client tries, the one whose result is wanted.
    pub wanted_solution: Option<Arc<str>>,
    /// Solutions that the built-in client times too, as its candidates.
    pub rivals: Vec<SolutionIndex>,
    /// If above 0, all that the built-in client times is so many rounds of one brief turn each: of the
    /// library's own pick, and of the problem's solution or else its rivals.
    pub brief_rounds: u8,
    pub turn: Turn,
    pub sustain: Sustain,
    pub retry: Retry,
    /// Among the jobs that wait for one GPU, the highest goes first. Equal ones take turns.
    pub priority: f64,
    /// The run can pass without it, so it leaves the end of a time budget to the steps that it cannot.
    pub is_optional: bool,
}

/// When a step runs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Turn {
    /// By its priority.
    #[default]
    Queued,
    /// Straight after the job's last launch.
    AtOnce,
    /// By its priority, and only if the budget has room for the other half too.
    OpensPair,
    /// Straight after the first half, with the same counts, whatever is left of the budget.
    ClosesPair,
}

/// When the built-in client gives a pair long turns, if its GEMM is limited by compute.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Sustain {
    /// The arms are known to draw the same power.
    Never,
    /// It tries them beside short turns, and keeps to them if they tell another story.
    #[default]
    IfItDiffers,
    Always,
}

/// Whether a launch that crashes or hangs is made again before it counts. A wrong answer never is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Retry {
    /// After a crash in a shared process, which another problem may have caused.
    #[default]
    IfShared,
    Once,
    Never,
}

/// The most that one process may carry.
#[derive(Clone, Copy, Debug)]
pub struct BatchLimit {
    pub problems: usize,
    pub seconds: f64,
    /// For problems past their first launch, under a budget that counts launches and not time.
    pub problems_on_launch_budget: usize,
    /// Jobs are finished so many at a time, by priority, before those of a lower one are begun.
    pub at_a_time: Option<usize>,
}

impl BatchLimit {
    /// For pairs that take turns, which are far shorter than their processes' start.
    pub const TURNS: Self =
        Self { problems: 1000, seconds: 30.0, problems_on_launch_budget: 1000, at_a_time: None };
}

impl Default for BatchLimit {
    /// Long enough that starting the process costs a tenth of its time.
    fn default() -> Self {
        Self { problems: 200, seconds: 20.0, problems_on_launch_budget: 200, at_a_time: None }
    }
}
