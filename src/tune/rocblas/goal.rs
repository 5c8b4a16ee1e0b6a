//! The tuner's settings, and the file that it delivers.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::override_file;
use super::solutions::Solutions;
use crate::drive::Goal;
use crate::engine::{Allowance, Strategy};
use crate::report::Report;
use crate::store::{Manifest, Recorded, Run};
use crate::suite::Job;
use crate::tune::selection::{Tuner, TunerSettings};

#[derive(Serialize, Deserialize)]
pub struct TuneRocblas {
    #[serde(flatten)]
    pub settings: TunerSettings,
    /// How many solutions to time beside the one that `rocblas-gemm-tune` names, if the user said.
    pub candidates: Option<usize>,
}

impl TuneRocblas {
    fn tuner<'a>(&'a self, run: &'a Run) -> Tuner<'a> {
        let solutions = Solutions { settings: &self.settings, candidates: self.candidates, run };
        Tuner::new(&self.settings, run, solutions)
    }
}

impl Goal for TuneRocblas {
    fn name() -> &'static str {
        "tune-rocblas"
    }

    fn prepare(&mut self, _manifest: &Manifest, budget: Allowance) -> Result<()> {
        self.settings.fit_to(budget);
        Ok(())
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(self.tuner(run)))
    }

    fn deliver(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        let choices = self.tuner(run).choices(recorded)?;
        if !choices.has_news() {
            let file = self.settings.file.display();
            tracing::info!("no GEMM was decided, so nothing is written to {file}");
            return Ok(());
        }
        override_file::warn_of_unknown_build(&self.settings.file)?;
        self.settings.write(&override_file::merged(&self.settings, run, &choices.of_groups)?)
    }

    fn restore(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        if !self.settings.file.exists() {
            self.deliver(run, recorded)?;
        }
        Ok(())
    }

    fn workload(&self, _run: &Run) -> Result<Vec<Job>> {
        Ok(self.settings.workload())
    }

    fn report<'a>(&'a self, run: &'a Run, recorded: &'a Recorded) -> Result<Report<'a>> {
        let tuner = self.tuner(run);
        let choices = tuner.choices(recorded)?;
        let has_news = choices.has_news();
        let mut tuning = tuner.report(choices);
        if has_news {
            let advice = "Tune again after every upgrade. Another build of rocBLAS accepts this \
                          file too, but its indices mean other solutions there.";
            tuning.notes.push(advice.to_owned());
        }
        Ok(tuning.into_report())
    }
}
