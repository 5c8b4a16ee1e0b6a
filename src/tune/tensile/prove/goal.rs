//! A proof as a run's goal.

use anyhow::Result;

use super::files;
use super::proof::TuneProve;
use super::report::ProofReport;
use super::strategy::ProofStrategy;
use crate::drive::Goal;
use crate::engine::Strategy;
use crate::report::Report;
use crate::store::{Recorded, Run};

impl Goal for TuneProve {
    fn name() -> &'static str {
        "tune-prove"
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(ProofStrategy::new(self, run)))
    }

    fn deliver(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        let report = ProofReport::of(self, run, recorded)?;
        files::write(self, run, &report.findings, &report.for_reviewers())
    }

    fn restore(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        // The kept entries come from the trial's logic, which is removed in time.
        let is_gone = crate::text::files_under(&self.output_dir(run)).is_empty();
        if is_gone && self.trial.logic.exists() {
            self.deliver(run, recorded)?;
        }
        Ok(())
    }

    fn report<'a>(&'a self, run: &'a Run, recorded: &'a Recorded) -> Result<Report<'a>> {
        Ok(ProofReport::of(self, run, recorded)?.report())
    }
}
