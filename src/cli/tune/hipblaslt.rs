//! `perfctl tune hipblaslt`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::solutions;
use crate::cli::output::FormatOnly;
use crate::cli::selection::Selection;
use crate::cli::{Exit, launch, setup};
use crate::clients::hipblaslt::OVERRIDE_VARIABLE;
use crate::clients::hipblaslt::override_row::Form;
use crate::clients::tunable_op::Contents;
use crate::clients::{Build, Family, Library, rocblas};
use crate::engine::{Setup, builds};
use crate::files::{self, Old};
use crate::process::Process;
use crate::quantity;
use crate::suite::Plan;
use crate::tune::hipblaslt::TuneHipblaslt;
use crate::tune::hipblaslt::override_file::build_of;
use crate::tune::hipblaslt::tunable_op::{ResultsFile, WORKSPACE_VARIABLE};
use crate::tune::selection;

/// The GPUs of a node that cannot be seen from here.
const USUAL_GPUS: usize = 8;
/// The ending of the override file that remembers what a TunableOp file cannot.
const MEMORY: &str = "memory.txt";
const LIBRARY_HELP: &str =
    "With `cublaslt`, report what tuning would gain on an NVIDIA GPU, and write no file";

/// Find hipBLASLt's fastest solution for each GEMM, and write an override file
#[derive(clap::Args)]
#[command(mut_arg("library", |arg| arg.help(LIBRARY_HELP).hide_possible_values(true)))]
#[command(after_help = "\
Examples:
  perfctl tune hipblaslt config.json --tp 8 --tokens 1..8192 -o tuning.txt

  HIPBLASLT_LOG_MASK=32 HIPBLASLT_LOG_FILE=app.log ./my-app
  perfctl tune hipblaslt app.log -o tuning.txt --devices all --time-budget 1h
  HIPBLASLT_TUNING_OVERRIDE_FILE=tuning.txt ./my-app

  perfctl tune hipblaslt tunableop_untuned0.csv --tunableop tuned.csv \\
      --validators tunableop_results0.csv")]
pub struct Args {
    /// The GEMMs to tune: a model's config.json, logs, scripts, size lists, suites, a scan's run, or the override file of another build
    #[arg(value_name = "WORKLOAD", required = true)]
    names: Vec<String>,
    /// The file to write, for HIPBLASLT_TUNING_OVERRIDE_FILE; what it has already settled is kept
    #[arg(short, long, value_name = "FILE", required_unless_present_any = ["tunableop", "library"])]
    output: Option<PathBuf>,
    /// Search again for the GEMMs that the output file has already settled
    #[arg(long)]
    retune: bool,
    /// The workspace that the application gives hipBLASLt, such as 32M [default: PyTorch's for TunableOp, else 128M]
    #[arg(long, value_name = "SIZE", value_parser = quantity::bytes)]
    workspace: Option<u64>,
    /// Write a TunableOp results file for PyTorch, for PYTORCH_TUNABLEOP_FILENAME
    #[arg(long, value_name = "FILE")]
    tunableop: Option<PathBuf>,
    /// Copy the validators from this results file, which your PyTorch wrote [default: the one at --tunableop, or in the workload]
    #[arg(long, value_name = "FILE", requires = "tunableop")]
    validators: Option<PathBuf>,
    #[command(flatten)]
    options: solutions::SolutionOptions,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    setup: setup::Args,
    #[command(flatten)]
    format: FormatOnly,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut earlier = Vec::new();
    let mut old_output = Old::MaybeEdited;
    for name in &args.names {
        let Some(build) = build_of(name) else { continue };
        earlier.push((name.clone(), build));
        // An override file may be tuned again in place.
        if args.output.as_ref().is_some_and(|output| files::is_same_file(name.as_ref(), output)) {
            old_output = Old::Merged;
        }
    }
    let mut setup = args.setup.setup()?;
    let is_nvidia = setup.build.library == Some(Library::Named(Family::CuBlasLt));
    let wants_file = args.output.is_some() || args.tunableop.is_some();
    ensure!(
        !is_nvidia || !wants_file,
        "cuBLASLt reads no file of tuned solutions, so it gets only a report; leave out -o and --tunableop"
    );
    ensure!(is_nvidia || wants_file, "give the file to write, with -o or --tunableop");
    let family = if is_nvidia { Family::CuBlasLt } else { Family::HipBlasLt };
    solutions::use_defaults_of(family, OVERRIDE_VARIABLE, &mut setup);
    let mut plan = solutions::gemms(&args.selection, &args.names, &mut setup)?;
    let form = is_nvidia
        .then_some(Form::Headed)
        .or_else(|| Form::of_build(&setup.build))
        .context("this hipBLASLt reads no override file; use that of ROCm 6.4 or later")?;

    let recorded = Contents::among(&args.names);
    let pytorch = args.results_file(&recorded, &setup)?;
    let of_pytorch = pytorch.as_ref().map(|file| &file.own).or(recorded.first());
    let workspace = args.workspace(of_pytorch, &setup)?;
    if let Some(pytorch) = &pytorch {
        match add_rocblas(pytorch, &mut setup.build) {
            Ok(true) => choose_library_by_step(&mut plan, &mut setup.build)?,
            Ok(false) => {}
            Err(error) => tracing::warn!("rocBLAS is not tried: {error:#}"),
        }
    }
    let file = match (&args.output, &args.tunableop) {
        (Some(output), _) => files::destination(output, old_output)?,
        (None, Some(results)) => files::destination(&results.with_extension(MEMORY), Old::Merged)?,
        (None, None) => PathBuf::new(),
    };
    let groups = selection::groups(plan, |matmul| form.key(matmul))?;
    let mut settings = args.options.settings(groups, file, workspace, &args.selection, &setup);
    settings.file_only_remembers = args.output.is_none();
    let plan = settings.plan();
    let goal = TuneHipblaslt { settings, earlier, pytorch, retunes: args.retune };
    launch::start(setup, plan, goal, &args.format.into())
}

/// Returns whether the build has rocBLAS's clients.
fn add_rocblas(pytorch: &ResultsFile, build: &mut Build) -> Result<bool> {
    let program = &rocblas::bench::PROGRAM;
    let Some(path) = builds::locate(program, build) else { return Ok(false) };
    let printed = build.with_variables(Process::new(&path).args(["--version"])).stdout()?;
    let release = rocblas::release_in(&printed).context("its client prints no version")?;
    pytorch.check_rocblas(release)?;
    let mut with_rocblas = build.clone();
    with_rocblas.programs.insert(program.name.to_owned(), builds::inspect(program, path, build)?);
    super::rocblas::add_tuner(&mut with_rocblas)?;
    *build = with_rocblas;
    Ok(true)
}

/// A GEMM then runs on hipBLASLt, whatever logged it, unless a step asks for rocBLAS.
fn choose_library_by_step(plan: &mut Plan, build: &mut Build) -> Result<()> {
    build.library = Some(Library::Logged);
    for job in &mut plan.jobs {
        job.problem = job.problem.edited(|spec| spec.set("logged_by", &serde_json::Value::Null))?;
    }
    Ok(())
}

impl Args {
    fn results_file(&self, recorded: &[Contents], setup: &Setup) -> Result<Option<ResultsFile>> {
        let Some(path) = &self.tunableop else { return Ok(None) };
        let seen = setup.survey().gpus.len();
        let gpus = if seen == 0 || setup.options.slurm.is_some() { USUAL_GPUS } else { seen };
        ResultsFile::new(path, self.validators.as_deref(), recorded, gpus).map(Some)
    }

    /// The most that a solution may need, where that is known.
    fn workspace(&self, pytorch: Option<&Contents>, setup: &Setup) -> Result<Option<u64>> {
        let is_passed_on = setup.client_args.iter().any(|arg| arg.starts_with("--workspace"));
        ensure!(!is_passed_on, "give --workspace to perfctl, before the `--`");
        let Some(pytorch) = pytorch else { return Ok(self.workspace) };
        let given = setup.build.env.iter().rfind(|(name, _)| name == WORKSPACE_VARIABLE);
        let variable = given.map(|(_, kib)| kib.clone()).or(std::env::var(WORKSPACE_VARIABLE).ok());
        let size = match (self.workspace, variable) {
            (Some(size), _) => size,
            (None, Some(kib)) => {
                let kib = kib.trim().parse::<u64>();
                let kib =
                    kib.with_context(|| format!("{WORKSPACE_VARIABLE} must be a number of KiB"))?;
                kib.saturating_mul(1024)
            }
            (None, None) => pytorch.usual_workspace(),
        };
        // PyTorch refuses a solution that needs exactly as much as it has.
        ensure!(size > 0, "PyTorch runs no chosen solution without a workspace; give its size");
        Ok(Some(size - 1))
    }
}
