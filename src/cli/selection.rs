//! From the words on a command line to a plan.

use anyhow::{Result, ensure};

use super::all;
use crate::clients::Library;
use crate::compare::ResultFilter;
use crate::engine::Setup;
use crate::problem::{Arch, Sweep};
use crate::suite::{Filter, Loader, Plan, builtin};
use crate::workload;

#[derive(Clone, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Choosing problems")]
pub struct Selection {
    /// Keep only problems with this id prefix, of this kind, or that meet a condition like 'M>=4096'
    #[arg(long, value_name = "FILTER")]
    pub filter: Vec<String>,
    /// Keep only problems with one of these id prefixes
    #[arg(long, value_name = "PREFIX", num_args = 1.., hide_short_help = true)]
    id_filter: Vec<String>,
    #[command(flatten)]
    pub workloads: workload::Options,
}

impl Selection {
    /// The sweeps of suites, files and folders, for one architecture. The flag says whether it mattered.
    pub fn sweeps_for(&self, names: &[String], arch: &Arch) -> Result<(Vec<Sweep>, bool)> {
        let mut loader = Loader::new(arch, &self.workloads);
        let mut sweeps = Vec::new();
        for name in names {
            sweeps.extend(loader.load(name)?);
        }
        Ok((sweeps, loader.consulted_arch))
    }

    /// The sweeps for this machine, with `all` decided and the client's arguments added.
    pub fn sweeps(&self, names: &[String], setup: &mut Setup) -> Result<Vec<Sweep>> {
        setup.options.suites.extend_from_slice(names);
        let mut named = Vec::new();
        for name in names {
            named.extend(if name.eq_ignore_ascii_case("all") {
                all::suites(setup)?
            } else {
                vec![name.clone()]
            });
        }
        if named.iter().any(|name| is_suite_of_another_library(name)) {
            for build in [&mut setup.build].into_iter().chain(&mut setup.baseline) {
                build.library.get_or_insert(Library::Logged);
            }
        }
        let mut selection = self.clone();
        selection.workloads.is_for_own_library = keeps_lines_off_usual_library(setup);
        let (mut sweeps, consulted_arch) = selection.sweeps_for(&named, &setup.suite_arch())?;
        setup.consulted_arch |= consulted_arch;
        sweeps.iter_mut().for_each(|sweep| sweep.args.extend_from_slice(&setup.client_args));
        Ok(sweeps)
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

/// A library's own built-in suite runs on that library, unless `--library` says otherwise.
fn is_suite_of_another_library(name: &str) -> bool {
    let family = builtin::exact(name).and_then(|suite| Library::family_named(suite.family()).ok());
    family.is_some_and(|family| family != Library::USUAL)
}

fn keeps_lines_off_usual_library(setup: &Setup) -> bool {
    let mut builds = [&setup.build].into_iter().chain(&setup.baseline);
    builds.all(|build| build.library.is_some_and(|own| own != Library::Named(Library::USUAL)))
}
