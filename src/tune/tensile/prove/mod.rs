//! Builds a trial library from new logic, gates it against the shipped library, and keeps the
//! entries that won and harmed nothing.

mod entries;
mod files;
mod old_trials;
mod report;
mod strategy;
mod trial;
mod verdicts;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::clients::{Family, Library};
use crate::compare::BuildComparison;
use crate::drive::Goal;
use crate::engine::{Setup, Strategy, builds};
use crate::outcome::Conclusion;
use crate::report::Report;
use crate::stats::Rule;
use crate::store::{History, Run};
use crate::suite::Plan;
use entries::{Entries, NewLogic};
use report::ProofReport;
use strategy::ProofStrategy;
use trial::Trial;

/// What the user asks for. Its paths are absolute.
#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    /// The logic that the shipped library was built from.
    pub shipped_logic: Option<PathBuf>,
    /// The output is a copy of that logic, with the proven entries merged in.
    pub merges: bool,
    pub output: Option<PathBuf>,
    pub rule: Rule,
    /// For TensileCreateLibrary.
    pub build_args: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct TuneProve {
    settings: Settings,

    entries: Entries,
    trial: Trial,
    /// That of the run which tuned the logic, if this one follows it.
    pub tuning: Option<Conclusion>,
}

/// The library that the checkout's kernels are for. It refuses what would stop a proof, before
/// hours go into tuning for it or building for it.
pub fn check_programs(setup: &Setup) -> Result<Family> {
    let checkout = trial::checkout(&setup.build)?;
    let family = if checkout.dialect.is_lite() { Family::HipBlasLt } else { Family::RocBlas };
    let about = family.about();
    if let Some(Library::Named(asked)) = setup.build.library {
        let (package, asked) = (checkout.package.display(), asked.about().title);
        ensure!(
            asked == about.title,
            "{package} builds kernels for {}, not {asked}; give --tensile the Tensile that {asked} was built with",
            about.title
        );
    }
    let client = about.programs[0];
    if !setup.dry_run && builds::locate(client, &setup.build).is_none() {
        bail!("a proof needs {}; {}", client.name, builds::remedy(client));
    }
    if let Some(variable) = about.shared_library.as_ref().and_then(|it| it.override_variable) {
        let inherited = std::env::var_os(variable).is_some_and(|file| !file.is_empty());
        ensure!(
            !inherited && setup.build.env.iter().all(|(name, _)| name != variable),
            "{variable} would replace the solutions that are to be compared; unset it"
        );
    }
    Ok(family)
}

/// Whether the proof is of rocBLAS's logic, and not of hipBLASLt's.
fn is_on_rocblas(run: &Run) -> bool {
    run.manifest.build.library == Some(Library::Named(Family::RocBlas))
}

impl TuneProve {
    /// Builds the trial library, and makes it the new side of `setup`.
    pub fn plan(settings: Settings, logic: &[PathBuf], setup: &mut Setup) -> Result<(Plan, Self)> {
        let family = check_programs(setup)?;
        setup.build.library = (family != Library::USUAL).then_some(Library::Named(family));
        let mut new = NewLogic::read(logic, family)?;
        new.ensure_fits_gpu(setup)?;
        let (entries, plan) = new.entries(settings.shipped_logic.as_deref())?;
        let trial = Trial::build(&new, setup, &settings.build_args)?;
        if !setup.dry_run {
            old_trials::remove(&setup.rundir);
        }
        setup.baseline = Some(setup.build.clone());
        let variable = family.about().shared_library.as_ref().and_then(|it| it.kernels_variable);
        if let Some(variable) = variable.filter(|_| !setup.dry_run) {
            setup.build.env.retain(|(name, _)| name != variable);
            setup.build.env.push((variable.to_owned(), trial.library.display().to_string()));
        }
        Ok((plan, Self { settings, entries, trial, tuning: None }))
    }

    fn builds<'a>(&self, run: &'a Run) -> BuildComparison<'a> {
        BuildComparison {
            run,
            rule: self.settings.rule,
            strict: false,
            loosens_api_overhead: false,
        }
    }
}

impl Goal for TuneProve {
    fn name() -> &'static str {
        "tune-prove"
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(ProofStrategy::new(self, run)))
    }

    fn deliver(&self, run: &Run, history: &History) -> Result<()> {
        let report = ProofReport::of(self, run, history)?;
        files::write(self, run, &report.findings, &report.for_reviewers())
    }

    fn restore(&self, run: &Run, history: &History) -> Result<()> {
        // The kept entries come from the trial's logic, which is removed in time.
        let is_gone = crate::text::files_under(&files::output_dir(self, run)).is_empty();
        if is_gone && self.trial.logic.exists() {
            self.deliver(run, history)?;
        }
        Ok(())
    }

    fn report<'a>(&'a self, run: &'a Run, history: &'a History) -> Result<Report<'a>> {
        Ok(ProofReport::of(self, run, history)?.report())
    }
}
