//! `perfctl tune run`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::cli::output::FormatOnly;
use crate::cli::{Exit, launch, setup};
use crate::clients::tensile::benchmark::PROGRAM;
use crate::clients::tensile::checkout::Checkout;
use crate::clients::tensile::config::{self, Config};
use crate::engine::builds;
use crate::goals::AnyGoal;
use crate::goals::tune_check::findings_in;
use crate::goals::tune_run::TuneRun;
use crate::problem::Spec;
use crate::problem::tensile::Tensile;
use crate::suite::{self, Filter, Plan, Sweep};

/// Run Tensile on configs, and collect the logic files
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl tune run configs --tensile ~/hipBLASLt/tensilelite --devices all
  perfctl tune run configs/*.yaml --tensile ~/Tensile --merge-into Logic/aldebaran -o merged -- --prebuilt-client client")]
pub struct Args {
    /// Tuning configs, or folders of them
    #[arg(value_name = "CONFIG", required = true)]
    configs: Vec<PathBuf>,
    /// Write a copy of the logic library in DIR with the new winners merged in; DIR stays as it is
    #[arg(long, value_name = "DIR")]
    merge_into: Option<PathBuf>,
    /// Where the logic files go, or the merged library [default: logic, or merged, in the run directory]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Run configs that `tune check` finds errors in
    #[arg(long)]
    no_check: bool,
    #[command(flatten)]
    setup: setup::Args,
    #[command(flatten)]
    format: FormatOnly,
}

pub fn run(args: Args) -> Result<Exit> {
    let setup = args.setup.setup()?;
    let merge_into = args
        .merge_into
        .as_ref()
        .map(|dir| dir.canonicalize().with_context(|| format!("cannot read {}", dir.display())))
        .transpose()?;
    let output = args.output.as_deref().map(std::path::absolute).transpose()?;
    if let Some((library, output)) = merge_into.as_ref().zip(output.as_ref()) {
        let real = output.ancestors().find_map(|dir| dir.canonicalize().ok()).unwrap_or_default();
        ensure!(
            !real.starts_with(library),
            "-o is within {}, which is to stay as it is; choose another folder",
            library.display()
        );
    }
    let found =
        builds::locate(&PROGRAM, &setup.build).map(|program| Checkout::of_program(&program));
    let (mut sweeps, mut with_logic) = (Vec::new(), Vec::new());
    for path in config::files(&args.configs)? {
        let config = Config::read(&path)?;
        // Another version may know names that the check does not.
        let is_known = found.as_ref().is_some_and(Checkout::is_known);
        for finding in findings_in(&path, &config, found.as_ref().map(|found| found.dialect), None)
        {
            if finding.is_error() && is_known && !args.no_check {
                bail!(
                    "{finding}. `perfctl tune check` lists every finding, and --no-check runs it anyway"
                );
            }
            tracing::warn!("{finding}");
        }
        let mut spec =
            Spec::from(Tensile { config: path.display().to_string(), ..Tensile::default() });
        suite::bind_files(&mut spec, Path::new(""))?;
        match config.value.get("LibraryLogic") {
            Some(_) => with_logic.extend(spec.get("config_sha1")),
            None => {
                tracing::warn!("{} has no LibraryLogic, so it yields no logic file", path.display())
            }
        }
        sweeps.push(Sweep {
            args: setup.client_args.clone(),
            ..Sweep::single(spec, path.display().to_string())
        });
    }
    ensure!(!sweeps.is_empty(), "there is no config to run");
    let plan = Plan::expand(&sweeps, &Filter::default())?;
    let yields_logic = plan
        .problems()
        .map(|problem| {
            problem.spec.get("config_sha1").is_some_and(|sha1| with_logic.contains(&sha1))
        })
        .collect();
    launch::start(
        setup,
        plan,
        AnyGoal::TuneRun(TuneRun { merge_into, output, yields_logic }),
        &args.format.into(),
    )
}
