//! Makes a run's launches, and concludes it.

use anyhow::Result;

use super::goal_run::GoalRun;
use crate::engine::{Budget, Session, Stop};
use crate::outcome::{Conclusion, Outcome};
use crate::report::Report;
use crate::store::{Concluded, Recorded};

/// A run whose launching has ended. It still belongs to this process.
pub struct Launched<'a> {
    of: &'a GoalRun,
    session: Session<'a>,
    pub stop: Stop,
}

impl<'a> Launched<'a> {
    /// Makes the launches that are missing, as far as it can.
    pub fn run(of: &'a GoalRun, budget: &Budget) -> Result<Self> {
        let mut session = Session::open(&of.run)?;
        crate::files::own_run(&of.run.dir)?;
        let stop = session.launch(&mut *of.goal.strategy(&of.run)?, of.start, budget)?;
        Ok(Self { of, session, stop })
    }
    pub fn recorded(&self) -> &Recorded {
        &self.session.recorded
    }

    /// What the run had found when a signal stopped it. There may be little time, so the goal's
    /// files wait for `resume`.
    pub fn interrupted(&self, signal: i32) -> Result<Report<'_>> {
        let mut report = self.of.report(self.recorded())?;
        let signal = crate::process::signals::name(signal);
        let resume = self.of.run.resume_command();
        let conclusion = report
            .conclusion
            .get_or_insert_with(|| Conclusion::new(Outcome::Undecided, false, "incomplete"));
        conclusion.mark_incomplete(format!(
            "Interrupted by {signal}. `{resume}` finishes the run and writes its files."
        ));
        Ok(report)
    }

    /// Writes the goal's files and, if the run is finished, stores its conclusion.
    pub fn conclude(&self) -> Result<Report<'_>> {
        let GoalRun { run, goal, .. } = self.of;
        let recorded = self.recorded();
        if recorded.is_concluded() {
            goal.restore(run, recorded)?;
            return self.of.report(recorded);
        }
        goal.deliver(run, recorded)?;
        let mut report = self.of.report(recorded)?;
        let Some(conclusion) = &mut report.conclusion else { return Ok(report) };
        match self.stop {
            Stop::Finished => run.conclude(&Concluded {
                launches: recorded.launches(),
                conclusion: conclusion.clone(),
                findings: std::mem::take(&mut report.stored),
            })?,
            Stop::NoGpuLeft => conclusion.worsen(Outcome::Failed, "No working GPU was left."),
            Stop::Cancelled => conclusion.worsen(Outcome::Failed, "The Slurm jobs were cancelled."),
            Stop::BudgetSpent | Stop::Interrupted(_) | Stop::Submitted => {}
        }
        Ok(report)
    }
}
