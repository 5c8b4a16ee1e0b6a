//! The one path from a plan to a run, and from a run, new or resumed, to its conclusion.

use std::path::Path;

use anyhow::Result;

use super::{AnyGoal, coverage};
use crate::engine::{self, Budget, Session, Setup, Start, Stop};
use crate::outcome::{Conclusion, Outcome};
use crate::report::{self, Document, InContext, Report};
use crate::store::{Concluded, History, Results, ResultsReader, Run};
use crate::suite::Plan;
use crate::text::counted;

/// A run with its goal. It has a directory once it is created.
pub struct GoalRun {
    pub run: Run,
    pub goal: AnyGoal,
}

/// A run that another leads to, as tuning does to its proof.
pub struct Sequel {
    pub run: GoalRun,
    pub start: Start,
}

impl GoalRun {
    /// Checks all that can be checked, and writes nothing.
    pub fn plan(setup: Setup, plan: Plan, mut goal: AnyGoal) -> Result<Self> {
        let (dir, budget) = (setup.rundir.join("RUN"), setup.budget);
        let mut manifest = setup.manifest(plan)?;
        goal.prepare(&manifest, budget)?;
        manifest.goal = serde_json::to_value(&goal)?;
        Ok(Self { run: Run { dir, manifest }, goal })
    }

    /// Gives a planned run its directory.
    pub fn create(self, rundir: &Path) -> Result<Self> {
        Ok(Self { run: Run::create(rundir, self.run.manifest)?, goal: self.goal })
    }

    pub fn open(dir: &Path) -> Result<Self> {
        let run = Run::open(dir)?;
        Ok(Self { goal: AnyGoal::of(&run)?, run })
    }

    /// Makes the launches that are missing, as far as it can.
    pub fn launch(&self, start: Start, budget: Budget) -> Result<Launched<'_>> {
        let mut session = Session::open(&self.run)?;
        crate::files::own_run(&self.run.dir)?;
        let earlier = session.history.launches();
        let stop = session.launch(&mut *self.goal.strategy(&self.run)?, start, budget)?;
        let new_launches = session.history.launches().saturating_sub(earlier);
        Ok(Launched { of: self, session, stop, new_launches })
    }

    /// How many problems still have launches to make.
    pub fn unfinished(&self, history: &History) -> Result<usize> {
        Ok(engine::unfinished(&self.run, history, &mut *self.goal.strategy(&self.run)?)?.len())
    }

    /// A finished run says what it concluded then, whatever this version would conclude.
    pub fn report<'a>(&'a self, history: &'a History) -> Result<Report<'a>> {
        let document = self.goal.document(&self.run, history)?;
        let document =
            Box::new(InContext { document, context: report::Context::of_run(&self.run) });
        if let Some(stored) = history.concluded.as_ref().filter(|_| history.is_concluded()) {
            return Ok(Report { document, conclusion: Some(stored.conclusion.clone()) });
        }
        let mut conclusion = document.conclusion();
        if let Some(conclusion) = &mut conclusion {
            conclusion.warnings.extend(history.notes.iter().cloned());
            let manifest = &self.run.manifest;
            if let AnyGoal::Gate(gate) = &self.goal {
                let day = manifest.started.date_naive();
                coverage::judge_unread(&manifest.options.left_out, &gate.policy, day, conclusion);
            }
            if matches!(self.goal, AnyGoal::Gate(_) | AnyGoal::Measure(_)) {
                coverage::judge_all(&self.run, history, conclusion)?;
            }
            if let Some(loss) = journal_loss(history) {
                conclusion.complete = false;
                conclusion.worsen(Outcome::Undecided, loss);
            }
        }
        Ok(Report { document, conclusion })
    }
}

/// A run whose launching has ended. It still belongs to this process.
pub struct Launched<'a> {
    of: &'a GoalRun,
    session: Session<'a>,
    pub stop: Stop,
    pub new_launches: usize,
}

impl Launched<'_> {
    pub fn history(&self) -> &History {
        &self.session.history
    }

    /// What the run had found when a signal stopped it. There may be little time, so the goal's
    /// files wait for `resume`.
    pub fn interrupted(&self, signal: i32) -> Result<Report<'_>> {
        let mut report = self.of.report(self.history())?;
        let signal = crate::process::signals::name(signal);
        let resume = self.of.run.resume_command();
        let conclusion = report
            .conclusion
            .get_or_insert_with(|| Conclusion::new(Outcome::Undecided, false, "incomplete"));
        conclusion.complete = false;
        conclusion.worsen(
            Outcome::Undecided,
            format!("Interrupted by {signal}. `{resume}` finishes the run and writes its files."),
        );
        Ok(report)
    }

    /// Writes the goal's files and, if the run is finished, stores its conclusion.
    pub fn conclude(&self) -> Result<Report<'_>> {
        let (GoalRun { run, goal }, history) = (self.of, self.history());
        if history.is_concluded() {
            goal.restore(run, history)?;
            return self.of.report(history);
        }
        goal.deliver(run, history)?;
        let mut report = self.of.report(history)?;
        let Some(conclusion) = &mut report.conclusion else { return Ok(report) };
        match self.stop {
            Stop::Finished => run.conclude(&Concluded {
                launches: history.launches(),
                conclusion: conclusion.clone(),
                findings: report.document.findings(),
            })?,
            Stop::NoGpuLeft => conclusion.worsen(Outcome::Failed, "No working GPU was left."),
            Stop::Cancelled => conclusion.worsen(Outcome::Failed, "The Slurm jobs were cancelled."),
            Stop::BudgetSpent | Stop::Interrupted(_) | Stop::Submitted => {}
        }
        Ok(report)
    }
}

/// Says so if a finished run has fewer launches than it concluded from.
pub fn journal_loss(history: &History) -> Option<String> {
    let stored = history.concluded.as_ref().filter(|_| !history.is_concluded())?;
    Some(format!(
        "The run made {}, and its journal now holds {}. Restore its `journal` folder, or resume it.",
        counted(stored.launches, "launch"),
        history.launches()
    ))
}

/// The timings in a run of any tool. For perfctl's own, it also knows how much is left to do.
pub fn read_results(reader: &ResultsReader, path: &Path) -> Result<Results> {
    if !Run::is_at(path) {
        return reader.read(path);
    }
    let opened = GoalRun::open(path)?;
    let history = History::load(&opened.run)?;
    let unfinished = opened.unfinished(&history)?;
    Ok(Results { unfinished, ..Results::of_run(&opened.run, &history)? })
}
