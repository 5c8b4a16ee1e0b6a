//! From the user's logic to a trial library and the sizes to time on it.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::entries::NewLogic;
use super::old_trials;
use super::proof::{ProofSettings, TuneProve};
use super::trial::{self, TrialLibrary};
use crate::clients::{Family, Library};
use crate::engine::{Setup, builds};
use crate::suite::Plan;

/// The library that the checkout's kernels are for. It refuses what would stop a proof, before
/// hours go into tuning for it or building for it.
pub fn check_programs(setup: &Setup) -> Result<Family> {
    let checkout = trial::checkout(&setup.build)?;
    let family = if checkout.dialect.is_lite() { Family::HipBlasLt } else { Family::RocBlas };
    let about = family.about();
    if let Some(Library::Named(asked)) = setup.build.library {
        let package = checkout.package.display();
        let asked = asked.about().title;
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

impl TuneProve {
    /// Builds the trial library, and makes it the new side of `setup`.
    pub fn plan(
        settings: ProofSettings,
        logic: &[PathBuf],
        setup: &mut Setup,
    ) -> Result<(Plan, Self)> {
        let family = check_programs(setup)?;
        setup.build.library = (family != Library::USUAL).then_some(Library::Named(family));
        let mut new = NewLogic::read(logic, family)?;
        new.ensure_fits_gpu(setup)?;
        let (entries, plan) = new.entries(settings.shipped_logic.as_deref())?;
        let trial = TrialLibrary::build(&new, setup, &settings.build_args)?;
        if !setup.dry_run {
            old_trials::remove(&setup.rundir);
        }
        setup.baseline = Some(setup.build.clone());
        let variable = family.about().shared_library.as_ref().and_then(|it| it.kernels_variable);
        if !setup.dry_run
            && let Some(variable) = variable
        {
            setup.build.env.retain(|(name, _)| name != variable);
            setup.build.env.push((variable.to_owned(), trial.library.display().to_string()));
        }
        Ok((plan, Self { settings, entries, trial, tuning: None }))
    }
}
