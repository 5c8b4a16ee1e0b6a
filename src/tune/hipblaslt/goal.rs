//! The tuner's settings, and the files that it delivers.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::override_file;
use super::solutions::{Solutions, version};
use super::tunable_op::ResultsFile;
use crate::drive::Goal;
use crate::engine::{Allowance, Strategy};
use crate::report::Report;
use crate::store::migrate::first_tuner;
use crate::store::{Manifest, Recorded, Run};
use crate::suite::Job;
use crate::tune::selection::{Choice, Choices, Decision, Tuner, TunerSettings};

#[derive(Serialize, Deserialize)]
pub struct TuneHipblaslt {
    #[serde(flatten)]
    pub settings: TunerSettings,
    /// The tuning files among the inputs, and their builds.
    pub earlier: Vec<(String, String)>,
    pub pytorch: Option<ResultsFile>,
}

impl TuneHipblaslt {
    fn tuner<'a>(&'a self, run: &'a Run) -> Tuner<'a> {
        Tuner::new(&self.settings, run, self.solutions(run))
    }

    fn solutions<'a>(&'a self, run: &'a Run) -> Solutions<'a> {
        Solutions { settings: &self.settings, pytorch: self.pytorch.as_ref(), run }
    }

    /// The first release wrote its file when it finished, and left no mark that it had.
    fn was_delivered_by_release(&self, recorded: &Recorded, choices: &Choices) -> Result<bool> {
        for job in 0..self.settings.groups.len() {
            if !first_tuner::split(&recorded.of(job)?).1.is_empty() {
                return Ok(false);
            }
        }
        let is_unfinished = |choice: &Choice| matches!(choice.decision, Decision::Unfinished);
        Ok(self.settings.file.exists() && !choices.of_groups.iter().flatten().any(is_unfinished))
    }
}

impl Goal for TuneHipblaslt {
    fn name() -> &'static str {
        "tune-hipblaslt"
    }

    fn prepare(&mut self, manifest: &Manifest, budget: Allowance) -> Result<()> {
        self.settings.replays_each_entry = budget.is_limited();
        match (&self.pytorch, &manifest.arch) {
            (Some(pytorch), Some(arch)) => pytorch.check_arch(arch),
            _ => Ok(()),
        }
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(self.tuner(run)))
    }

    fn deliver(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        let Some(version) = version(recorded)? else { return Ok(()) };
        if let Some(pytorch) = &self.pytorch {
            pytorch.check_version(&version)?;
        }
        let choices = self.tuner(run).choices(recorded)?;
        if self.was_delivered_by_release(recorded, &choices)? {
            return Ok(());
        }
        let has_news = choices.has_news();
        if !has_news && self.settings.file.exists() {
            tracing::info!(
                "no GEMM was decided, so {} is left as it was",
                self.settings.file.display()
            );
        } else if let Some(git) = &version.git {
            self.settings.write(&self.solutions(run).merged(git, &choices.of_groups)?)?;
        }
        match &self.pytorch {
            Some(pytorch) if has_news => {
                pytorch.write(&self.settings.groups, &choices.of_groups, false)
            }
            _ => Ok(()),
        }
    }

    fn restore(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        let Some(version) = version(recorded)? else { return Ok(()) };
        let choices = self.tuner(run).choices(recorded)?;
        if let Some(git) = &version.git
            && !self.settings.file.exists()
        {
            self.settings.write(&self.solutions(run).merged(git, &choices.of_groups)?)?;
        }
        if let Some(pytorch) = &self.pytorch
            && pytorch.is_missing()
            && choices.has_news()
        {
            pytorch.write(&self.settings.groups, &choices.of_groups, true)?;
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
        match version(recorded)?.and_then(|version| version.git) {
            Some(git) => tuning.warnings.extend(override_file::warnings(run, &git, &self.earlier)),
            None if has_news => {
                let why = "The client did not print its version, so no file could be written.";
                tuning.doubt = Some(why.to_owned());
            }
            None => {}
        }
        if has_news && let Some(pytorch) = &self.pytorch {
            tuning.warnings.extend(pytorch.warning());
            tuning.notes.push(format!("To use it in PyTorch: export {}", pytorch.variables()));
        }
        Ok(tuning.into_report())
    }
}
