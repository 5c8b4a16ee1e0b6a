//! The one path from a plan to a run, and from a run, new or resumed, to its conclusion.

mod chain;
mod goal_run;
mod launched;

pub use chain::{Chain, STEPS};
pub use goal_run::{Goal, GoalRun, gaps, goal_of};
pub use launched::Launched;
