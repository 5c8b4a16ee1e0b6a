//! Builds a trial library from new logic, gates it against the shipped library, and keeps the
//! entries that won and harmed nothing.

mod entries;
mod files;
mod report;
mod strategy;
mod trial;
mod verdicts;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::Goal;
use super::gate::Gate;
use crate::clients::hipblaslt::bench;
use crate::engine::{Setup, Strategy, builds};
use crate::outcome::Conclusion;
use crate::report::Document;
use crate::stats::Rule;
use crate::store::{History, Run};
use crate::suite::Plan;
use entries::{Entries, NewLogic};
use report::ProofReport;
use strategy::Staged;
use trial::Trial;

const LIBRARY_VARIABLE: &str = "HIPBLASLT_TENSILE_LIBPATH";
const OVERRIDE_VARIABLE: &str = "HIPBLASLT_TUNING_OVERRIDE_FILE";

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
    gate: Gate,
    entries: Entries,
    trial: Trial,
    /// That of the run which tuned the logic, if this one follows it.
    pub tuning: Option<Conclusion>,
}

/// Refuses what would stop a proof, before hours go into tuning for it or building for it.
pub fn check_programs(setup: &Setup) -> Result<()> {
    trial::checkout(&setup.build)?;
    if !setup.dry_run && builds::locate(&bench::PROGRAM, &setup.build).is_none() {
        bail!("a proof needs {}; {}", bench::PROGRAM.name, builds::remedy(&bench::PROGRAM));
    }
    let inherited = std::env::var_os(OVERRIDE_VARIABLE).is_some_and(|file| !file.is_empty());
    ensure!(
        !inherited && setup.build.env.iter().all(|(name, _)| name != OVERRIDE_VARIABLE),
        "{OVERRIDE_VARIABLE} would replace the solutions that are to be compared; unset it"
    );
    Ok(())
}

impl TuneProve {
    /// Builds the trial library, and makes it the new side of `setup`.
    pub fn plan(settings: Settings, logic: &[PathBuf], setup: &mut Setup) -> Result<(Plan, Self)> {
        check_programs(setup)?;
        let mut new = NewLogic::read(logic)?;
        new.ensure_fits_gpu(setup)?;
        let (entries, plan) = new.entries(settings.shipped_logic.as_deref())?;
        let trial = Trial::build(&new, setup, &settings.build_args)?;
        setup.baseline = Some(setup.build.clone());
        if !setup.dry_run {
            setup.build.env.retain(|(name, _)| name != LIBRARY_VARIABLE);
            setup
                .build
                .env
                .push((LIBRARY_VARIABLE.to_owned(), trial.library.display().to_string()));
        }
        let gate = Gate::without_explanations(settings.rule);
        Ok((plan, Self { settings, gate, entries, trial, tuning: None }))
    }
}

impl Goal for TuneProve {
    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Staged::new(self, run)?))
    }

    fn deliver(&self, run: &Run, history: &History) -> Result<()> {
        files::write(self, run, &ProofReport::of(self, run, history)?)
    }

    fn document<'a>(
        &'a self,
        run: &'a Run,
        history: &'a History,
    ) -> Result<Box<dyn Document + 'a>> {
        Ok(Box::new(ProofReport::of(self, run, history)?))
    }
}
