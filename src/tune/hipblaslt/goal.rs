//! The tuner's settings, and the files that it delivers.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::notes;
use super::override_file::{self, EarlierFile};
use super::solutions::{Solutions, is_only_reported, version};
use super::tunable_op::ResultsFile;
use crate::clients::Family;
use crate::drive::Goal;
use crate::engine::{Allowance, Strategy};
use crate::files;
use crate::report::Report;
use crate::store::migrate::first_tuner;
use crate::store::{Manifest, Recorded, Run};
use crate::suite::Job;
use crate::tune::selection::{Choice, Choices, Decision, Memory, Tuner, TunerSettings};

#[derive(Serialize, Deserialize)]
pub struct TuneHipblaslt {
    #[serde(flatten)]
    pub settings: TunerSettings,
    /// The tuning files among the inputs, and their builds.
    pub earlier: Vec<(String, String)>,
    pub pytorch: Option<ResultsFile>,
    /// Nothing that a file remembers is used.
    #[serde(default)]
    pub retunes: bool,
}

impl TuneHipblaslt {
    fn tuner<'a>(&'a self, run: &'a Run) -> Tuner<'a> {
        let solutions = Solutions { settings: &self.settings, pytorch: self.pytorch.as_ref(), run };
        Tuner::new(&self.settings, run, solutions)
    }

    /// What the output file and the tuning files among the inputs remember. It also gives the GEMMs of
    /// the latter their calls back.
    fn recall(&mut self, manifest: &Manifest) -> Result<Memory> {
        let output = self.settings.file.clone();
        let inputs = Vec::from_iter(self.earlier.iter().map(|(file, _)| PathBuf::from(file)));
        let is_input = inputs.iter().any(|input| files::is_same_file(input, &output));
        let mut sources = Vec::from_iter(inputs.into_iter().map(|input| (input, true)));
        if !is_input && override_file::build_of(&output.to_string_lossy()).is_some() {
            sources.insert(0, (output.clone(), false));
        }
        // Only a launch tells a client's version, which PyTorch's file is checked against.
        let may_skip =
            self.pytorch.is_none() || manifest.build.opening(Family::HipBlasLt).is_some();
        let mut memory = Memory::default();
        for (path, is_workload) in sources {
            let notes = EarlierFile::read(&path)?.notes;
            if is_workload {
                notes.restore(&mut self.settings.groups);
            }
            if !self.retunes {
                let may_stand = may_skip && files::is_same_file(&path, &output);
                notes.recall(
                    &mut memory,
                    &self.settings,
                    &notes::build_of(manifest),
                    may_stand,
                    is_workload,
                );
            }
        }
        Ok(memory)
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
        self.settings.fit_to(budget);
        self.settings.memory = self.recall(manifest)?;
        match (&self.pytorch, &manifest.arch) {
            (Some(pytorch), Some(arch)) => pytorch.check_arch(arch),
            _ => Ok(()),
        }
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(self.tuner(run)))
    }

    fn deliver(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        let version = version(run, recorded)?.filter(|_| !is_only_reported(run));
        let Some(version) = version else { return Ok(()) };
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
            self.settings.write(&override_file::merged(
                run,
                git,
                &self.settings,
                &choices.of_groups,
            )?)?;
        }
        match &self.pytorch {
            Some(pytorch) if has_news => {
                pytorch.write(&self.settings.groups, &choices.of_groups, false)
            }
            _ => Ok(()),
        }
    }

    fn restore(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        let Some(version) = version(run, recorded)? else { return Ok(()) };
        let choices = self.tuner(run).choices(recorded)?;
        if let Some(git) = &version.git
            && !self.settings.file.exists()
        {
            self.settings.write(&override_file::merged(
                run,
                git,
                &self.settings,
                &choices.of_groups,
            )?)?;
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
        match version(run, recorded)?.and_then(|version| version.git) {
            _ if is_only_reported(run) => {}
            Some(git) => tuning.warnings.extend(override_file::warnings(run, &git, &self.earlier)),
            None if has_news && recorded.launches() > 0 => {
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
