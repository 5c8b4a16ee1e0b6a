//! The options of every command that launches.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indexmap::IndexMap;

use super::output::RunDir;
use crate::clients::lt::Image;
use crate::clients::{Build, ClientKind, Library, SharedLibrary};
use crate::engine::{Allowance, Budget, ClientWish, Setup, slurm};
use crate::machine::{Devices, clocks};
use crate::problem::Arch;
pub use crate::quantity::duration;
use crate::store::{self, KernelTime, RunOptions};

#[derive(Clone, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Running")]
pub struct Args {
    #[command(flatten)]
    pub clients: Clients,
    /// The library that runs matmul problems; `logged` runs each on the library that its line names [default: hipblaslt]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = library())]
    pub library: Option<Library>,
    /// What runs matmul problems [default: bench for a plain run, and builtin for gates and tuners, where the build has it]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    pub client: Option<ClientKind>,
    /// Set an environment variable for the client
    #[arg(long, value_name = "K=V", value_parser = variable)]
    pub env: Vec<(String, String)>,
    /// Choose suites for this architecture [default: the GPU's]
    #[arg(long, alias = "targetArch", value_name = "GFX")]
    pub arch: Option<Arch>,
    /// The GPUs to use, by HIP's index [default: the first discrete GPU]
    #[arg(long, value_name = "all|0,1")]
    pub devices: Option<Devices>,
    #[command(flatten)]
    pub clocks: clocks::ClockOptions,
    /// Stop a launch that takes longer than this [default: 10 min, plus 10 times the estimate]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub budget: BudgetArgs,
    /// The most kernel time for one launch, warm-up included [default: 200ms for built-in suites and logs]
    #[arg(long, value_name = "TIME", value_parser = kernel_time)]
    pub kernel_time: Option<Duration>,
    /// Use each problem's full iteration counts, with no limit on kernel time
    #[arg(long, conflicts_with = "kernel_time")]
    pub full: bool,
    /// The most problems in one client process; 1 gives each its own process [default: chosen from their estimated time]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub batch_size: Option<u32>,
    /// Makes every random choice repeatable [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub runs: RunDir,
    /// Name the run; commands that take a RUN then accept this name
    #[arg(long, value_name = "TEXT", value_parser = store::check_label)]
    pub label: Option<String>,
    /// Print the plan as command lines, and launch nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub slurm: slurm::SlurmOptions,
    /// Passed on to the client
    #[arg(last = true, value_name = "ARGS", help_heading = "Running")]
    pub client_args: Vec<String>,
}

#[derive(Clone, Default, clap::Args)]
#[group(skip)]
pub struct Clients {
    /// The build to measure: a build tree, a ROCm install, a Python environment, a library's file, or image:NAME; repeatable
    #[arg(long, alias = "execFolder", short_alias = 'e', value_name = "DIR")]
    pub build_dir: Vec<PathBuf>,
    /// A Tensile or TensileLite checkout
    #[arg(long, value_name = "DIR")]
    pub tensile: Option<PathBuf>,
}

impl Clients {
    pub fn build(&self) -> Result<Build> {
        let tensile = folders(self.tensile.as_slice())?.pop();
        Ok(Build { tensile, ..build_in(&self.build_dir)? })
    }
}

pub fn build_in(places: &[PathBuf]) -> Result<Build> {
    let mut build = Build::default();
    for place in places {
        if let Some(name) = Image::name_in(place) {
            ensure!(
                places.len() == 1,
                "{} is a whole build, so give no other place with it",
                place.display()
            );
            build.image = Some(Image::find(name)?);
            build.dirs.push(place.clone());
            continue;
        }
        let is_library =
            place.is_file() && SharedLibrary::all().any(|library| library.is_file(place));
        ensure!(
            place.is_dir() || is_library,
            "{} is not a folder, a GEMM library's file or image:NAME",
            place.display()
        );
        build.dirs.push(std::path::absolute(place)?);
    }
    Ok(build)
}

pub fn library() -> impl TypedValueParser<Value = Library> {
    PossibleValuesParser::new(Library::words()).try_map(Library::try_from)
}

pub fn variable(text: &str) -> Result<(String, String)> {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let (name, value) =
        text.split_once('=').filter(|(name, _)| is_name(name)).context("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// Each variable once, with the last value that it was given.
pub fn last_values(variables: &[(String, String)]) -> Vec<(String, String)> {
    let by_name: IndexMap<String, String> = variables.iter().cloned().collect();
    by_name.into_iter().collect()
}

pub fn folders(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let folder = |path: &PathBuf| {
        ensure!(path.is_dir(), "{} is not a folder", path.display());
        Ok(std::path::absolute(path)?)
    };
    paths.iter().map(folder).collect()
}

impl Args {
    pub fn setup(&self) -> Result<Setup> {
        let options = RunOptions {
            devices: self.devices.clone(),
            clocks: self.clocks.clone(),
            timeout_s: self.timeout.map(|timeout| timeout.as_secs_f64()),
            // Small enough for every JSON reader to keep exactly.
            seed: self.seed.unwrap_or_else(|| fastrand::u32(..).into()),
            slurm: self.slurm.slurm.then(|| serde_json::to_value(&self.slurm)).transpose()?,
            kernel_time: match self.kernel_time {
                _ if self.full => KernelTime::Full,
                Some(time) => KernelTime::Seconds(time.as_secs_f64()),
                None => KernelTime::Usual,
            },
            batch_size: self.batch_size.map(|size| size as usize),
            label: self.label.clone(),
            ..RunOptions::default()
        };
        Ok(Setup {
            build: Build {
                env: last_values(&self.env),
                library: self.library,
                ..self.clients.build()?
            },
            options,
            client: ClientWish { given: self.client, prefers_builtin: false },
            client_args: self.client_args.clone(),
            dry_run: self.dry_run,
            rundir: self.runs.rundir.clone(),
            budget: self.budget.budget(),
            arch: self.arch.clone(),
            ..Setup::default()
        })
    }
}

#[derive(Clone, Default, clap::Args)]
#[group(skip)]
pub struct BudgetArgs {
    /// Stop after about this long, such as 90s, 20m or 2h; `perfctl resume` continues the run
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub time_budget: Option<Duration>,
    /// Stop after this many launches; unlike --time-budget, it always stops at the same point
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub launch_budget: Option<u32>,
}

impl BudgetArgs {
    pub fn budget(&self) -> Budget {
        let launches = self.launch_budget.map(|count| count as usize);
        Budget::start(Allowance { time: self.time_budget, launches })
    }
}

/// Elsewhere a bare number is seconds, but here a user is as likely to mean milliseconds.
fn kernel_time(text: &str) -> Result<Duration> {
    ensure!(text.trim().parse::<f64>().is_err(), "give the unit too, as in 200ms or 2s");
    duration(text)
}
