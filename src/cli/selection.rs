//! From the words on a command line to a plan.

use anyhow::{Result, bail, ensure};

use crate::clients::{self, Family};
use crate::compare::ResultFilter;
use crate::engine::{Setup, builds};
use crate::problem::Arch;
use crate::suite::{Filter, Loader, Plan, Sweep, workload};

/// The built-in suite that `all` takes from each GPU family.
const FAMILIES: [(Family, &str); 2] =
    [(Family::RocRoller, "rocroller/all"), (Family::HipBlasLt, "hipblaslt/all")];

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
        let mut named = Vec::new();
        for name in names {
            named.extend(if name.eq_ignore_ascii_case("all") {
                all(setup)?
            } else {
                vec![name.clone()]
            });
        }
        let (mut sweeps, consulted_arch) = self.sweeps_for(&named, &setup.suite_arch())?;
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

/// The suites that `all` stands for here. A machine that should have a GPU never falls back to
/// the host, or a broken CI host would turn green.
fn all(setup: &mut Setup) -> Result<Vec<String>> {
    let programs =
        |family| clients::PROGRAMS.iter().filter(move |program| program.family == family);
    let builds: Vec<_> = [&setup.build].into_iter().chain(&setup.baseline).collect();
    let is_found = |family| {
        programs(family)
            .any(|program| builds.iter().any(|build| builds::locate(program, build).is_some()))
    };
    let (mut found, left_out): (Vec<_>, Vec<_>) =
        FAMILIES.into_iter().partition(|(family, _)| is_found(*family));
    if found.is_empty() {
        if !setup.asks_for_gpu() && !setup.survey().rocm_sees_gpu() {
            tracing::warn!(
                "no AMD GPU or GPU client was found, so `all` is cpu/all: real GEMMs on the host CPU (see `perfctl doctor`)"
            );
            return Ok(vec!["cpu/all".to_owned()]);
        }
        if !setup.dry_run {
            let remedies = left_out.iter().filter_map(|(family, _)| programs(*family).next());
            let remedies: Vec<_> = remedies
                .map(|program| format!("\n  {}: {}", program.name, builds::remedy(program)))
                .collect();
            let fault = setup
                .survey()
                .fault
                .iter()
                .map(|fault| format!("\nThere is no usable GPU either: {fault}"))
                .collect::<String>();
            bail!(
                "no GPU client was found.{}{fault}\nTo measure the host instead, run `perfctl suite cpu/all`",
                remedies.concat()
            );
        }
        found = left_out;
    } else {
        for (family, suite) in left_out {
            let program = programs(family).next().map_or("its client", |program| program.name);
            tracing::warn!("leaving out {suite}: {program} was not found");
        }
    }
    setup.skips_missing_clients = true;
    Ok(found.into_iter().map(|(_, suite)| suite.to_owned()).collect())
}
