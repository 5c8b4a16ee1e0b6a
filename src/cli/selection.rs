//! From the words on a command line to a plan.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::all;
use crate::clients::Library;
use crate::compare::ResultFilter;
use crate::engine::Setup;
use crate::goals::run_workload::RunWorkload;
use crate::problem::{Arch, Problem, Sweep};
use crate::store::{self, Run};
use crate::suite::{Filter, Loader, Plan, builtin};
use crate::workload::{self, Layers};
use crate::{report, secret};

#[derive(Clone, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Choosing problems")]
pub struct Selection {
    /// Keep only problems with this id prefix, of this kind, or that meet a condition like 'M>=4096'
    #[arg(long, value_name = "FILTER")]
    pub filter: Vec<String>,
    /// Keep only problems with one of these id prefixes
    #[arg(long, value_name = "PREFIX", num_args = 1..)]
    id_filter: Vec<String>,
    #[command(flatten)]
    pub workloads: workload::InputOptions,
    /// Where `latest` and labels are looked up. Without it, only a path names a run.
    #[arg(skip)]
    pub rundir: Option<PathBuf>,
}

/// What reading the inputs showed, beside their problems.
pub struct Findings {
    /// The architecture mattered.
    pub consulted_arch: bool,
    pub unread: Vec<workload::LeftOut>,
    /// Of the GPUs that override files were tuned on.
    pub compute_units: BTreeSet<u32>,
    assumed: Vec<String>,
}

impl Selection {
    /// The run that a word names, if any. A file or a built-in suite outranks a label.
    pub fn run_named(&self, name: &str) -> Result<Option<PathBuf>> {
        let path = Path::new(name);
        if Run::is_at(path) || store::is_rocroller_result(path) {
            return Ok(Some(path.to_owned()));
        }
        match &self.rundir {
            Some(rundir)
                if !path.is_file()
                    && builtin::find(name).is_err()
                    && store::names_run(path, rundir)? =>
            {
                store::resolve(path, rundir).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The models' layers, and beside them the sweeps of other files, suites, folders and runs.
    fn load(&self, names: &[String], arch: &Arch) -> Result<(Layers, Findings)> {
        let mut loader = Loader::new(arch, &self.workloads);
        let mut others = Vec::new();
        for name in names {
            match self.run_named(name)? {
                Some(dir) => {
                    let run = RunWorkload::read(&dir)?;
                    others.extend(run.sweeps(name));
                    loader.unread.extend(run.unread);
                }
                None => {
                    let sweeps = loader.load(name);
                    others.extend(
                        sweeps.map_err(|error| report::blame_report(Path::new(name), error))?,
                    );
                }
            }
        }
        let Loader { consulted_arch, mut unread, layers, compute_units, assumed, .. } = loader;
        ensure!(
            self.workloads.tp.is_none() || !layers.is_empty(),
            "--tp splits a model, and no model's config.json is given"
        );
        for item in &mut unread {
            item.allowed = self.workloads.allow_unread;
            item.reason = secret::hide_assignments(&item.reason).to_string();
        }
        Ok((Layers { layers, others }, Findings { consulted_arch, unread, compute_units, assumed }))
    }

    /// The same for this machine, with `all` decided and the client's arguments added.
    fn load_here(&self, names: &[String], setup: &mut Setup) -> Result<Layers> {
        setup.options.suites.extend_from_slice(names);
        let mut named = Vec::new();
        for name in names {
            named.extend(if name.eq_ignore_ascii_case("all") {
                all::suites(setup)?
            } else {
                vec![name.clone()]
            });
        }
        default_to_logged_library(setup);
        let mut selection = self.clone();
        selection.rundir = Some(setup.rundir.clone());
        selection.workloads.is_for_own_library = keeps_lines_off_usual_library(setup);
        selection.workloads.warm = self.adds_no_rotating_buffers(setup);
        let (mut loaded, findings) = selection.load(&named, &setup.suite_arch())?;
        setup.consulted_arch |= findings.consulted_arch;
        setup.options.left_out.extend(findings.unread);
        setup.options.assumed.extend(findings.assumed);
        for sweep in &mut loaded.others {
            sweep.args.extend_from_slice(&setup.client_args);
        }
        for layer in &mut loaded.layers {
            layer.template = Problem::new(layer.template.spec.clone(), setup.client_args.clone())?;
        }
        Ok(loaded)
    }

    /// With `--tokens`, every GEMM that has a size for them is widened to those counts.
    pub fn spell_out(&self, mut loaded: Layers) -> Result<Vec<Sweep>> {
        if let Some(tokens) = &self.workloads.tokens {
            loaded.find_more(Some(tokens))?;
        }
        loaded.into_sweeps()
    }

    /// The sweeps of suites, files and folders, for one architecture.
    pub fn sweeps_for(&self, names: &[String], arch: &Arch) -> Result<(Vec<Sweep>, Findings)> {
        let (loaded, findings) = self.load(names, arch)?;
        Ok((self.spell_out(loaded)?, findings))
    }

    /// The sweeps for this machine.
    pub fn sweeps(&self, names: &[String], setup: &mut Setup) -> Result<Vec<Sweep>> {
        self.spell_out(self.load_here(names, setup)?)
    }

    /// Any workload as layers, without a problem for each token count. `--filter` is not applied.
    pub fn layers(&self, names: &[String], setup: &mut Setup) -> Result<Layers> {
        let mut loaded = self.load_here(names, setup)?;
        loaded.find_more(self.workloads.tokens.as_ref())?;
        Ok(loaded)
    }

    /// Whether the user asked for a warm cache, or gave the client rotating buffers of their own.
    pub fn adds_no_rotating_buffers(&self, setup: &Setup) -> bool {
        let is_rotating =
            |arg: &String| arg.starts_with("--rotating") || arg.starts_with("--flush_");
        self.workloads.warm || setup.client_args.iter().any(is_rotating)
    }

    pub fn result_filter(&self) -> Result<ResultFilter> {
        ResultFilter::parse(&[&self.filter[..], &self.id_filter].concat())
    }

    pub fn filter(&self) -> Result<Filter> {
        ensure!(
            !self.result_filter()?.tests_results(),
            "only `suite`, `run`, `show` and `compare` can filter by results"
        );
        Filter::parse(&[&self.filter[..], &self.id_filter].concat())
    }

    pub fn expand(&self, sweeps: &[Sweep]) -> Result<Plan> {
        let plan = Plan::expand(sweeps, &self.filter()?)?;
        ensure!(
            !plan.jobs.is_empty(),
            "there is nothing to run: no problem is listed, or none for this architecture (see --arch)"
        );
        Ok(plan)
    }

    pub fn plan(&self, names: &[String], setup: &mut Setup) -> Result<Plan> {
        self.expand(&self.sweeps(names, setup)?)
    }
}

/// Each GEMM runs on the library that logged it. The exception is `--against-library` with another
/// library than the usual one, which asks how those two compare.
fn default_to_logged_library(setup: &mut Setup) {
    let against = setup.baseline.as_ref().and_then(|baseline| baseline.library);
    if against.is_none_or(|library| library == Library::Named(Library::USUAL)) {
        for build in [&mut setup.build].into_iter().chain(&mut setup.baseline) {
            build.library.get_or_insert(Library::Logged);
        }
    }
}

fn keeps_lines_off_usual_library(setup: &Setup) -> bool {
    let mut builds = [&setup.build].into_iter().chain(&setup.baseline);
    builds.all(|build| build.library.is_some_and(|own| own != Library::Named(Library::USUAL)))
}
