//! `perfctl profile build`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::cli::output::{Output, RunDir};
use crate::cli::{Exit, launch, setup};
use crate::clients::tensile::checkout::Checkout;
use crate::clients::tensile::create_library::{SCRIPT, package_in};
use crate::goals::bisect::Builder;
use crate::goals::profile_build::container::Engine;
use crate::goals::profile_build::{ProfileBuild, inputs};
use crate::machine::git;
use crate::problem::Sweep;
use crate::problem::library_build::LibraryBuild;
use crate::suite::{Filter, Plan};

/// Time TensileCreateLibrary across images and job counts
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl profile build --tensile ~/Tensile --logic logic --arch gfx90a \\
      --jobs 8,16,32 --memory 64G
  REGISTRY_IMAGE=rocm/dev-ubuntu-22.04 perfctl profile build --tags 6.3,6.4 \\
      --branch develop")]
pub struct Args {
    /// The tags of the image to build in [default: build on the host]
    #[arg(long, value_name = "TAG,...", value_delimiter = ',')]
    tags: Vec<String>,
    /// The image, without a tag
    #[arg(long, value_name = "NAME", env = "REGISTRY_IMAGE")]
    image: Option<String>,
    /// The job counts to try
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "16,32", value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Vec<u32>,
    /// The architectures to build for, joined with ; or ,
    #[arg(long, value_name = "GFX", default_value = "gfx900")]
    arch: String,
    /// The HIP compiler
    #[arg(long, value_name = "NAME", default_value = "amdclang++")]
    compiler: String,
    /// Build this branch or commit, from a separate worktree [default: the checkout as it stands]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// A Tensile or TensileLite checkout [default: the one near the working directory]
    #[arg(long, value_name = "DIR")]
    tensile: Option<PathBuf>,
    /// The folder of logic files [default: the Logic/asm_full near the working directory]
    #[arg(long, value_name = "DIR")]
    logic: Option<PathBuf>,
    /// How many times to build each combination of tag and job count
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    launches: u32,
    /// Recommend the job count that fits in this much, such as 64G [default: --memory-limit, or this machine's memory]
    #[arg(long, value_name = "SIZE", value_parser = crate::quantity::bytes)]
    memory: Option<u64>,
    /// Give each container at most this much memory
    #[arg(long, value_name = "SIZE", value_parser = crate::quantity::bytes, requires = "tags")]
    memory_limit: Option<u64>,
    /// The container engine, with Docker's command line
    #[arg(long, value_name = "PROGRAM", default_value = "docker")]
    engine: String,
    /// Pass the GPU devices to the containers, which a build does not need
    #[arg(long, requires = "tags", hide_short_help = true)]
    with_gpu: bool,
    /// Turn the containers' seccomp filter off
    #[arg(long, requires = "tags", hide_short_help = true)]
    unconfined: bool,
    /// Set a variable for the build
    #[arg(long, value_name = "K=V", value_parser = setup::variable)]
    env: Vec<(String, String)>,
    /// The limit for one build [default: 10 h]
    #[arg(long, value_name = "TIME", value_parser = setup::duration)]
    timeout: Option<Duration>,
    /// Name the run; commands that take a RUN then accept this name
    #[arg(long, value_name = "TEXT", value_parser = crate::store::check_label)]
    label: Option<String>,
    /// Print the builds as command lines, and start none
    #[arg(long)]
    dry_run: bool,
    /// Passed on to TensileCreateLibrary
    #[arg(last = true, value_name = "ARGS")]
    client_args: Vec<String>,
    #[command(flatten)]
    runs: RunDir,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Exit> {
    args.output.check()?;
    let mut tensile = inputs::tensile(args.tensile.as_deref(), &args.runs.rundir)?;
    let mut logic = inputs::logic(args.logic.as_deref(), &args.runs.rundir)?;
    let engine =
        (!args.tags.is_empty() && !args.dry_run).then(|| Engine(args.engine.clone().into()));
    let image =
        if args.tags.is_empty() { String::new() } else { args.image.clone().unwrap_or_default() };
    ensure!(
        args.tags.is_empty() || !image.is_empty(),
        "--tags needs an image; give --image, or set REGISTRY_IMAGE"
    );
    ensure!(args.tags.iter().all(|tag| !tag.trim().is_empty()), "--tags has an empty tag");
    let tags: Vec<_> = args.tags.iter().map(|tag| tag.trim().to_owned()).collect();
    engine.iter().try_for_each(|engine| {
        engine.ensure_images(&tags.iter().map(|tag| format!("{image}:{tag}")).collect::<Vec<_>>())
    })?;
    if let Some(branch) = &args.branch {
        (tensile, logic) = at_branch(branch, &tensile, &logic, &args.runs.rundir)?;
    }

    let package = tensile.join(package_in(&tensile).unwrap_or("Tensile"));
    let cell = LibraryBuild {
        image,
        arch: args.arch.replace(',', ";"),
        compiler: args.compiler,
        logic_name: logic.file_name().unwrap_or_default().display().to_string(),
        memory_limit: args.memory_limit,
        generator: Checkout::of_package(&package).dialect.name().parse()?,
        tensile: tensile.display().to_string(),
        logic: logic.display().to_string(),
        engine: args.engine,
        with_gpu: args.with_gpu,
        unconfined: args.unconfined,
        ..LibraryBuild::default()
    };
    let tags = if tags.is_empty() { vec![String::new()] } else { tags };
    let cells = tags.iter().flat_map(|tag| {
        args.jobs.iter().map(|jobs| LibraryBuild { tag: tag.clone(), jobs: *jobs, ..cell.clone() })
    });
    let sweeps: Vec<_> = cells
        .map(|cell| Sweep {
            args: args.client_args.clone(),
            ..Sweep::single(cell.into(), "the grid")
        })
        .collect();

    let mut setup = setup::Args {
        env: args.env,
        label: args.label,
        timeout: args.timeout,
        dry_run: args.dry_run,
        runs: args.runs,
        ..Default::default()
    }
    .setup()?;
    setup.build.commit = git::commit(&tensile);
    let installed = rustix::system::sysinfo();
    let memory = args
        .memory
        .or(args.memory_limit)
        .unwrap_or(installed.totalram * u64::from(installed.mem_unit));
    let goal = ProfileBuild { launches: args.launches as usize, memory };
    engine.iter().for_each(Engine::remove_leftovers);
    let exit = launch::start(setup, Plan::expand(&sweeps, &Filter::default())?, goal, &args.output);
    // A watcher that was stopped in a hurry may not have finished cleaning up.
    engine.iter().for_each(Engine::remove_leftovers);
    exit
}

/// Both folders as they are in a kept worktree of the branch. Logic from outside the repository stays.
fn at_branch(
    branch: &str,
    tensile: &Path,
    logic: &Path,
    runs: &Path,
) -> Result<(PathBuf, PathBuf)> {
    let top = git::top(tensile).with_context(|| {
        format!("--branch needs {} to be in a git repository", tensile.display())
    })?;
    let builder = Builder {
        repository: top.clone(),
        command: "true".to_owned(),
        timeout: Duration::MAX,
        dir: runs.join("builds"),
        budget: Default::default(),
    };
    let tree = builder
        .build(&builder.commit(branch)?)?
        .with_context(|| format!("cannot check out {branch}"))?;
    let moved = |dir: &Path| {
        dir.strip_prefix(&top).ok().map(|inner| tree.join(inner)).filter(|dir| dir.is_dir())
    };
    let tensile = moved(tensile)
        .filter(|dir| package_in(dir).is_some())
        .with_context(|| format!("{branch} has no {SCRIPT} in that place"))?;
    Ok((tensile, moved(logic).unwrap_or(logic.to_owned())))
}
