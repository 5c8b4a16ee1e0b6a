//! From a plan to a manifest: everything that can be checked before a launch is checked here.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::builds::{self, IfMissing};
use super::{Budget, ClientWish, ShardNumber, content, gemm_library, libraries, loaded, overrides};
use crate::clients::{self, Build, ClientKind, Family, Library};
use crate::digest::Digest;
use crate::machine::specs::Specs;
use crate::machine::{Gpu, Survey, environment, git};
use crate::problem::Arch;
use crate::store::{FORMAT_VERSION, Manifest, RunOptions};
use crate::suite::Plan;

/// A run in the making.
#[derive(Default)]
pub struct Setup {
    pub build: Build,
    pub baseline: Option<Build>,
    pub options: RunOptions,
    pub client: ClientWish,
    pub client_args: Vec<String>,
    pub dry_run: bool,
    pub rundir: PathBuf,
    pub budget: Budget,
    pub shard: Option<ShardNumber>,
    /// The ids of problems that were planned for this shard alone.
    pub already_shared_out: HashSet<Digest>,
    pub if_missing: IfMissing,
    /// A suite chose problems by architecture.
    pub consulted_arch: bool,
    /// The architecture that the user named.
    pub arch: Option<Arch>,
    pub survey: OnceCell<Survey>,
}

impl Setup {
    pub fn survey(&self) -> &Survey {
        let is_nvidia = self.build.library == Some(Library::Named(Family::CuBlasLt));
        self.survey.get_or_init(|| Survey::of_maker(is_nvidia))
    }

    /// Whether anything that the user said is meant for a GPU.
    pub fn asks_for_gpu(&self) -> bool {
        let RunOptions { devices, clocks, slurm, generate_only, .. } = &self.options;
        let names_build = |build: &Build| !build.dirs.is_empty();
        names_build(&self.build)
            || self.baseline.as_ref().is_some_and(names_build)
            || self.arch.is_some()
            || self.build.library.is_some()
            || Family::ALL.iter().any(|family| family.about().build_dir().is_some())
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
            return Ok((Vec::new(), if self.dry_run { self.arch.clone() } else { None }));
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

    /// Finds and fingerprints the programs of each build.
    pub fn equip_builds(&mut self, plan: &Plan) -> Result<()> {
        let if_missing = if self.dry_run { IfMissing::Assume } else { self.if_missing };
        let generate_only = self.options.generate_only;
        let launched = plan
            .problems()
            .filter(|problem| !generate_only || clients::of(&problem.spec).can_generate_only());
        let prefers_builtin = self.client.prefers_builtin || self.baseline.is_some();
        let mut sides = Vec::from_iter([&mut self.build].into_iter().chain(&mut self.baseline));
        sides.iter().try_for_each(|build| loaded::ensure_named_files_exist(build))?;
        gemm_library::equip(
            &mut sides,
            launched.clone(),
            ClientWish { prefers_builtin, ..self.client },
        )?;
        for build in sides {
            builds::equip(build, launched.clone(), if_missing)?;
            overrides::ensure_own(build)?;
            if let Some(commit) = checkout_of(build).and_then(|top| git::commit(&top)) {
                build.commit = Some(commit);
            }
        }
        let Some(baseline) = &mut self.baseline else { return Ok(()) };
        // Two builds in one checkout cannot both be of its commit.
        let checkout = checkout_of(baseline);
        if checkout.is_some()
            && checkout == checkout_of(&self.build)
            && baseline.dirs != self.build.dirs
        {
            baseline.commit = None;
        }
        // A wheel or an image has none of the programs, and that is no fault of either side.
        let is_only_library =
            |build: &Build| build.programs.values().all(|own| own.opening.is_some());
        if self.build.client == ClientKind::Builtin
            && (is_only_library(baseline) || is_only_library(&self.build))
        {
            let absent: BTreeSet<_> =
                self.build.absent.iter().chain(&baseline.absent).cloned().collect();
            self.build.absent = absent.into_iter().collect();
            baseline.absent = self.build.absent.clone();
        }
        match baseline.absent.iter().find(|name| !self.build.absent.contains(name)) {
            Some(name) => bail!(
                "the baseline has no {name}, so its problems cannot be compared; build it there, or leave them out with --filter"
            ),
            None => Ok(()),
        }
    }

    /// The goal is left for the caller to fill in.
    pub fn manifest(mut self, mut plan: Plan) -> Result<Manifest> {
        let warnings: indexmap::IndexSet<_> =
            plan.problems().flat_map(|problem| problem.spec.warnings()).collect();
        for warning in warnings {
            tracing::warn!("{warning}");
        }
        libraries::check(&plan, &self.build, self.baseline.as_ref())?;
        self.equip_builds(&plan)?;
        let (gpus, arch) = self.hardware(&plan)?;
        // Last, so that every shard describes all the programs, whichever it runs.
        if let Some(part) = self.shard {
            self.options.shard = Some(part.cut(&mut plan, &self.already_shared_out)?);
            for build in [&mut self.build].into_iter().chain(&mut self.baseline) {
                content::record(build, arch.as_ref())?;
            }
        }
        ensure!(
            self.options.slurm.is_none() || self.dry_run || which::which("sbatch").is_ok(),
            "sbatch was not found; submit from a host with Slurm's commands, or leave out --slurm"
        );
        let commit = self.build.commit.clone();
        let mut manifest = Manifest {
            format_version: FORMAT_VERSION,
            perfctl_version: env!("CARGO_PKG_VERSION").to_owned(),
            started: chrono::Utc::now(),
            command: std::env::args_os()
                .skip(1)
                .map(|word| word.to_string_lossy().into_owned())
                .collect(),
            cwd: std::env::current_dir().ok().filter(|dir| dir.to_str().is_some()),
            commit: commit
                .or_else(|| [&self.rundir, Path::new(".")].into_iter().find_map(git::commit)),
            arch,
            specs: Specs::read(gpus.first()),
            gpus,
            environment: environment::current(),
            build: self.build,
            baseline: self.baseline,
            options: self.options,
            goal: serde_json::Value::Null,
            plan,
        };
        manifest.hide_secrets();
        manifest.ensure_no_secret_is_stored()?;
        if !self.dry_run {
            manifest.ensure_secrets_are_known()?;
        }
        Ok(manifest)
    }
}

fn checkout_of(build: &Build) -> Option<PathBuf> {
    let mut places: Vec<&Path> = build.dirs.iter().map(PathBuf::as_path).collect();
    for (name, installed) in &build.programs {
        // perfctl's own folder says nothing of the code under test.
        if clients::PROGRAMS.iter().any(|program| program.name == name) {
            places.push(&installed.path);
        }
    }
    places.into_iter().find_map(git::top)
}
