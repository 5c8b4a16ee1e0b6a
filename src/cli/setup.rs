//! The options of every command that launches, and the steps from a plan to a run directory.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::goal::AnyGoal;
use super::output::{Output, RunDir};
use super::{Exit, drive};
use crate::clients::{self, Build, Family};
use crate::engine::builds::{self, IfMissing};
use crate::engine::slurm;
use crate::machine::specs::Specs;
use crate::machine::{Devices, Gpu, Survey, clocks, environment, git};
use crate::problem::Arch;
pub use crate::quantity::duration;
use crate::report::plan::PlanReport;
use crate::store::{FORMAT_VERSION, Manifest, Options, Run};
use crate::suite::Plan;

#[derive(Clone, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Running")]
pub struct Args {
    #[command(flatten)]
    pub clients: Clients,
    /// Set a variable for the client
    #[arg(long, value_name = "K=V", value_parser = variable)]
    pub env: Vec<(String, String)>,
    /// Choose suites for this architecture [default: the GPU's]
    #[arg(long, alias = "targetArch", value_name = "GFX")]
    pub arch: Option<Arch>,
    /// The GPUs to use, by HIP's index [default: the first discrete GPU]
    #[arg(long, value_name = "all|0,1")]
    pub devices: Option<Devices>,
    #[command(flatten)]
    pub clocks: clocks::Options,
    /// The limit for one launch [default: 10 min, plus 10 times the estimate]
    #[arg(long, value_name = "SECONDS", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Start no launch that would end after this long, such as 90s, 20m or 2h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub time_budget: Option<Duration>,
    /// Makes every random choice repeatable [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub runs: RunDir,
    /// Print the plan as command lines, and launch nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub slurm: slurm::Options,
    /// Passed on to the client
    #[arg(last = true, value_name = "ARGS", help_heading = "Running")]
    pub client_args: Vec<String>,
}

#[derive(Clone, Default, clap::Args)]
#[group(skip)]
pub struct Clients {
    /// Where the clients are: a build tree, or the folder that holds them; repeatable
    #[arg(long, alias = "execFolder", short_alias = 'e', value_name = "DIR")]
    pub build_dir: Vec<PathBuf>,
    /// A Tensile or TensileLite checkout
    #[arg(long, value_name = "DIR")]
    pub tensile: Option<PathBuf>,
}

impl Clients {
    pub fn build(&self) -> Result<Build> {
        Ok(Build {
            dirs: folders(&self.build_dir)?,
            tensile: folders(self.tensile.as_slice())?.pop(),
            ..Build::default()
        })
    }
}

pub fn variable(text: &str) -> Result<(String, String)> {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let (name, value) =
        text.split_once('=').filter(|(name, _)| is_name(name)).context("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn folders(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let folder = |path: &PathBuf| {
        ensure!(path.is_dir(), "{} is not a folder", path.display());
        Ok(std::path::absolute(path)?)
    };
    paths.iter().map(folder).collect()
}

/// A run in the making.
pub struct Setup {
    pub build: Build,
    pub baseline: Option<Build>,
    pub options: Options,
    pub client_args: Vec<String>,
    pub dry_run: bool,
    pub rundir: PathBuf,
    pub time_budget: Option<Duration>,
    /// The plan came from `all`, which does without a client that is not installed.
    pub skips_missing_clients: bool,
    /// A suite chose problems by architecture.
    pub consulted_arch: bool,
    arch: Option<Arch>,
    survey: OnceCell<Survey>,
}

impl Setup {
    pub fn new(args: &Args) -> Result<Self> {
        Ok(Self {
            build: Build { env: args.env.clone(), ..args.clients.build()? },
            baseline: None,
            options: Options {
                devices: args.devices.clone(),
                clocks: args.clocks.clone(),
                timeout_s: args.timeout.map(|timeout| timeout.as_secs_f64()),
                // Small enough for every JSON reader to keep exactly.
                seed: args.seed.unwrap_or_else(|| fastrand::u32(..).into()),
                slurm: args.slurm.slurm.then(|| serde_json::to_value(&args.slurm)).transpose()?,
                ..Options::default()
            },
            client_args: args.client_args.clone(),
            dry_run: args.dry_run,
            rundir: args.runs.rundir.clone(),
            time_budget: args.time_budget,
            skips_missing_clients: false,
            consulted_arch: false,
            arch: args.arch.clone(),
            survey: OnceCell::new(),
        })
    }

    pub fn survey(&self) -> &Survey {
        self.survey.get_or_init(Survey::take)
    }

    /// Whether anything that the user said is meant for a GPU.
    pub fn asks_for_gpu(&self) -> bool {
        let Options { devices, clocks, slurm, generate_only, .. } = &self.options;
        let names_build = |build: &Build| !build.dirs.is_empty();
        names_build(&self.build)
            || self.baseline.as_ref().is_some_and(names_build)
            || self.arch.is_some()
            || builds::rocroller_build_dir().is_some()
            || devices.is_some()
            || clocks.pin_clocks
            || slurm.is_some()
            || *generate_only
    }

    /// Given, or else that of the GPU that would be used.
    fn known_arch(&self) -> Option<Arch> {
        let detected =
            || Some(self.survey().first_choice(self.options.devices.as_ref())?.arch.clone());
        self.arch.clone().or_else(detected)
    }

    pub fn suite_arch(&self) -> Arch {
        self.known_arch().unwrap_or_else(Arch::assumed)
    }

    /// The GPUs to measure on here, and the architecture that the problems will meet.
    fn hardware(&self, plan: &Plan) -> Result<(Vec<Gpu>, Option<Arch>)> {
        let clients = || plan.problems().map(|problem| clients::of(&problem.spec));
        let needs_gpu = clients().any(clients::Client::needs_gpu);
        let may_use_gpu = clients().any(|client| client.program().family == Family::User);
        if !needs_gpu && !may_use_gpu {
            ensure!(
                !self.options.clocks.pin_clocks,
                "--pin-clocks is for GPUs, and these problems run on the host"
            );
            return Ok((Vec::new(), self.arch.clone().filter(|_| self.dry_run)));
        }
        if self.dry_run || self.options.generate_only || self.options.slurm.is_some() {
            return match self.known_arch() {
                None if !needs_gpu && !self.consulted_arch => Ok((Vec::new(), None)),
                None if !self.dry_run => bail!(
                    "there is no GPU here to take the architecture from; give --arch, such as --arch gfx942"
                ),
                None => {
                    tracing::warn!(
                        "no GPU was found, so assuming {}; choose with --arch",
                        Arch::assumed()
                    );
                    Ok((Vec::new(), Some(Arch::assumed())))
                }
                known => Ok((Vec::new(), known)),
            };
        }
        if !needs_gpu
            && self.survey().gpus.is_empty()
            && self.options.devices.is_none()
            && !self.options.clocks.pin_clocks
        {
            return Ok((Vec::new(), None));
        }
        let gpus = self.survey().choose(self.options.devices.as_ref(), self.arch.as_ref())?;
        let arch = gpus[0].arch.clone();
        if let Some(asked) = self.arch.as_ref().filter(|asked| **asked != arch) {
            tracing::warn!("running the suites of {asked} on a {arch}");
        }
        Ok((gpus, Some(arch)))
    }

    /// Checks everything that can be checked before a launch.
    pub fn manifest(mut self, plan: Plan, goal: &AnyGoal) -> Result<Manifest> {
        let warnings: indexmap::IndexSet<_> =
            plan.problems().flat_map(|problem| problem.spec.warnings()).collect();
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        let if_missing = match (self.dry_run, self.skips_missing_clients) {
            (true, _) => IfMissing::Assume,
            (_, true) => IfMissing::Skip,
            _ => IfMissing::Refuse,
        };
        let is_launched = |problem: &&crate::problem::Problem| {
            !self.options.generate_only || clients::of(&problem.spec).can_generate_only()
        };
        for build in [&mut self.build].into_iter().chain(&mut self.baseline) {
            builds::equip(build, plan.problems().filter(is_launched), if_missing)?;
            // perfctl's own folder says nothing of the code under test.
            let programs = build
                .programs
                .iter()
                .filter(|(name, _)| clients::PROGRAMS.iter().any(|program| program.name == *name));
            let mut places = build
                .dirs
                .iter()
                .map(PathBuf::as_path)
                .chain(programs.map(|(_, program)| program.path.as_path()));
            build.commit = places.find_map(git::commit).or(build.commit.take());
        }
        let (gpus, arch) = self.hardware(&plan)?;
        let lacks_slurm =
            self.options.slurm.is_some() && !self.dry_run && which::which("sbatch").is_err();
        ensure!(
            !lacks_slurm,
            "sbatch was not found; submit from a host with Slurm's commands, or leave out --slurm"
        );
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            perfctl_version: env!("CARGO_PKG_VERSION").to_owned(),
            started: chrono::Utc::now(),
            command: std::env::args_os()
                .skip(1)
                .map(|word| word.to_string_lossy().into_owned())
                .collect(),
            commit: self
                .build
                .commit
                .clone()
                .or_else(|| [&self.rundir, Path::new(".")].into_iter().find_map(git::commit)),
            arch,
            specs: Specs::read(gpus.first()),
            gpus,
            environment: environment::current(),
            build: self.build,
            baseline: self.baseline,
            options: self.options,
            goal: serde_json::to_value(goal)?,
            plan,
        };
        if manifest.baseline.is_some() {
            crate::compare::sameness_warnings(&manifest)
                .iter()
                .for_each(|warning| tracing::warn!("{warning}"));
        }
        Ok(manifest)
    }

    /// Prints the plan for a dry run; otherwise makes the run directory and launches.
    pub fn start(self, plan: Plan, goal: &AnyGoal, output: &Output) -> Result<Exit> {
        let (dry_run, rundir, time_budget) = (self.dry_run, self.rundir.clone(), self.time_budget);
        let manifest = self.manifest(plan, goal)?;
        if dry_run {
            output.write(&PlanReport { manifest: &manifest, as_commands: true })?;
            return Ok(Exit::Success);
        }
        drive::start(&Run::create(&rundir, manifest)?, goal, time_budget, output)
    }
}
