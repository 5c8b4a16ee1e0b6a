//! From config files to a plan. Each is checked first, since a fault may show only after hours.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::request::TuningRequest;
use crate::clients::tensile::benchmark::PROGRAM;
use crate::clients::tensile::checkout::{Checkout, PYTHON_PATH};
use crate::clients::tensile::config::{self, Config};
use crate::clients::tensile::logic::{EQUALITY, GRID_BASED};
use crate::engine::{Setup, builds};
use crate::problem::tensile::Tensile;
use crate::problem::{Spec, Sweep};
use crate::suite::{self, Filter, Plan};
use crate::tune::tensile::check::findings_in;

/// With the plan comes, for each job, whether its config yields logic.
pub fn plan(request: &TuningRequest, setup: &mut Setup) -> Result<(Plan, Vec<bool>)> {
    let checkout = builds::locate(&PROGRAM, &setup.build).map(|it| Checkout::of_program(&it));
    if let Some(imports) = checkout.as_ref().map(|checkout| checkout.python_path(&setup.build)) {
        // What `--env` gives replaces what the client sets.
        for (_, given) in setup.build.env.iter_mut().filter(|(name, _)| name == PYTHON_PATH) {
            given.clone_from(&imports);
        }
    }
    let mut sweeps = Vec::new();
    let mut with_logic = Vec::new();
    for path in config::files(&request.configs)? {
        let config = Config::read(&path)?;
        let name = path.display().to_string();
        check(&path, &config, checkout.as_ref(), request.checks)?;
        if request.proof.is_some() {
            ensure_provable(&name, &config, request)?;
        }
        let mut spec = Spec::from(Tensile { config: name.clone(), ..Tensile::default() });
        suite::bind_files(&mut spec, Path::new(""))?;
        match config.value.get("LibraryLogic") {
            Some(_) => with_logic.extend(spec.get("config_sha1")),
            None => tracing::warn!("{name} has no LibraryLogic, so it yields no logic file"),
        }
        sweeps.push(Sweep { args: setup.client_args.clone(), ..Sweep::single(spec, name) });
    }
    ensure!(!sweeps.is_empty(), "there is no config to run");
    let plan = Plan::expand(&sweeps, &Filter::default())?;
    let mut yields_logic = Vec::new();
    for problem in plan.problems() {
        let sha1 = problem.spec.get("config_sha1");
        yields_logic.push(sha1.is_some_and(|sha1| with_logic.contains(&sha1)));
    }
    Ok((plan, yields_logic))
}

fn check(path: &Path, config: &Config, checkout: Option<&Checkout>, refuses: bool) -> Result<()> {
    // Another version may know names that the check does not.
    let refuses = refuses && checkout.is_some_and(Checkout::is_known);
    for finding in findings_in(path, config, checkout.map(|checkout| checkout.dialect), None) {
        if finding.is_error() && refuses {
            bail!(
                "{finding}. `perfctl tune check` lists every finding, and --no-check runs it anyway"
            );
        }
        tracing::warn!("{finding}");
    }
    Ok(())
}

fn ensure_provable(name: &str, config: &Config, request: &TuningRequest) -> Result<()> {
    let Some(logic) = config.value.get("LibraryLogic") else {
        bail!("{name} has no LibraryLogic, so it yields nothing to prove");
    };
    match logic["LibraryType"].as_str().unwrap_or(GRID_BASED) {
        EQUALITY => {}
        GRID_BASED => ensure!(
            request.merge_into.is_some(),
            "{name} yields {GRID_BASED} logic, whose proof needs the shipped logic; give --merge-into, or set LibraryType: {EQUALITY}"
        ),
        other => {
            bail!("{name} yields {other} logic; only {EQUALITY} and {GRID_BASED} can be proven")
        }
    }
    Ok(())
}
