//! `perfctl tune config`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::cli::Exit;
use crate::cli::output::{FormatOnly, Output, RunDir};
use crate::cli::selection::Selection;
use crate::clients::tensile::checkout::Checkout;
use crate::clients::tensile::{Dialect, Size, Target};
use crate::goals::run_workload;
use crate::problem::Arch;
use crate::problem::matmul::{ComputeType, DataType, Matmul, Transpose};
use crate::suite::Job;
use crate::tune::tensile::config::base::Base;
use crate::tune::tensile::config::gemms::{Sizes, Weighed};
use crate::tune::tensile::config::score::Model;
use crate::tune::tensile::config::{self, Backend, Edits, Scheme, TuneConfig};
use crate::workload::LeftOut;
use crate::yaml::{self, Reading};

/// Write Tensile configs for a workload, or for sizes
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl tune config app.log --arch gfx942 --tensile hipblaslt --top 20 \\
      --shards 8 -o configs
  perfctl tune config --size 4096x1024x512 --type bf16 --transpose TN \\
      --arch gfx90a --dialect classic -o one.yaml
  perfctl tune config app.log --arch gfx950 --backend ductile -o configs
  perfctl tune config --base old.yaml --exact 512,512,8,64 \\
      --fork 'DepthU=[32,64]' -o new.yaml")]
pub struct Args {
    /// Logs, scripts, size lists, suites or runs
    #[arg(value_name = "INPUT")]
    inputs: Vec<String>,
    /// A folder, for a config per problem type; or one FILE.yaml
    #[arg(short, long, value_name = "DIR|FILE")]
    output: PathBuf,
    /// The GPU, as gfx942 or by its schedule, such as vega20, mi25 or hip [default: this machine's]
    #[arg(long, value_name = "GFX")]
    arch: Option<Target>,
    /// The number of compute units to design for [default: that of the most common GPU of --arch]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    compute_units: Option<u32>,
    /// The Tensile to write for [default: that of --tensile or --build-dir, or else lite5; classic for a GPU without hipBLASLt]
    #[arg(long, value_enum, ignore_case = true)]
    dialect: Option<Dialect>,
    /// A checkout of Tensile or hipBLASLt, to take the dialect from
    #[arg(long, value_name = "DIR")]
    tensile: Option<PathBuf>,
    /// A build or an installation of hipBLASLt or rocBLAS, to take the dialect from; repeatable
    #[arg(long, value_name = "DIR")]
    build_dir: Vec<PathBuf>,
    /// Start from this config, and change only what is asked
    #[arg(long, value_name = "FILE", conflicts_with_all = ["scheme", "shards", "max_candidates", "candidates", "backend", "model"])]
    base: Option<PathBuf>,

    /// A size; repeatable
    #[arg(long, value_name = "MxNxK", value_parser = Size::parse_product, help_heading = "Sizes")]
    size: Vec<Size>,
    /// A size in Tensile's own order; repeatable
    #[arg(long, value_name = "M,N,BATCH,K[,LDD,LDC,LDA,LDB]", value_parser = Size::parse_exact, help_heading = "Sizes")]
    exact: Vec<Size>,
    /// The input type, which --size and --exact need
    #[arg(long = "type", value_name = "TYPE", help_heading = "Sizes")]
    input_type: Option<DataType>,
    /// The output type for --size and --exact [default: the input's; i32 for i8]
    #[arg(long, value_name = "TYPE", help_heading = "Sizes")]
    output_type: Option<DataType>,
    /// The compute type for --size and --exact [default: f32; f64 for f64, i32 for i8]
    #[arg(long, value_name = "TYPE", help_heading = "Sizes")]
    compute_type: Option<ComputeType>,
    /// The transposes, which --size and --exact need
    #[arg(long, value_name = "AB", value_parser = ["NN", "NT", "TN", "TT"], ignore_case = true, help_heading = "Sizes")]
    transpose: Option<String>,
    /// Keep only the N GEMMs that take the most time in total: as measured, or else by the GPU's roofline
    #[arg(long, value_name = "N", help_heading = "Sizes")]
    top: Option<usize>,
    /// Split each problem type into N configs of about equal work
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..), help_heading = "Sizes")]
    shards: u32,
    /// Keep only sizes whose M and K are multiples of 64, N of 128, and K at least 128
    #[arg(long, help_heading = "Sizes")]
    aligned_only: bool,
    /// Instead of each aligned size, tune the sizes that are one smaller and one larger in M, N and K
    #[arg(long, help_heading = "Sizes")]
    guard_ranges: bool,
    /// With --base, drop its own sizes instead of adding to them
    #[arg(long, requires = "base", help_heading = "Sizes")]
    replace_sizes: bool,

    /// Use candidates that are designed for these sizes, or a fixed basic list
    #[arg(long, value_enum, default_value = "designed", help_heading = "Contents")]
    scheme: Scheme,
    /// Time every candidate with Tensile, or use Ductile's genetic search
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        default_value = "tensile",
        help_heading = "Contents"
    )]
    backend: Backend,
    /// The most candidates to time on each size [default: 64; for Ductile, 200 tiles]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Contents")]
    candidates: Option<u32>,
    /// The most candidates to design for one config, over all its groups of sizes
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Contents")]
    max_candidates: Option<u32>,
    /// Rank candidates with the weights that `tune fit` wrote [default: those fitted to hipBLASLt's own logic]
    #[arg(long, value_name = "FILE", help_heading = "Contents")]
    model: Option<PathBuf>,
    /// Set a key of GlobalParameters
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting, help_heading = "Contents")]
    global: Vec<(String, Value)>,
    /// Set a key of the problem type
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting, help_heading = "Contents")]
    problem_type: Vec<(String, Value)>,
    /// Set a solution parameter's candidates, as DepthU=32,64 or 'ThreadTile=[[4,4],[8,8]]'
    #[arg(long, value_name = "KEY=VALUES", value_parser = setting, help_heading = "Contents")]
    fork: Vec<(String, Value)>,
    /// A candidate for MatrixInstruction, such as 16,16,16,1,1,2,2,2,2; repeatable
    #[arg(long, value_name = "NUMBERS", value_parser = value, help_heading = "Contents")]
    matrix_instruction: Vec<Value>,
    /// A candidate for ThreadTile, such as 4,4; repeatable
    #[arg(long, value_name = "NUMBERS", value_parser = value, help_heading = "Contents")]
    thread_tile: Vec<Value>,
    /// A candidate for WorkGroup, such as 16,16,1; repeatable
    #[arg(long, value_name = "NUMBERS", value_parser = value, help_heading = "Contents")]
    work_group: Vec<Value>,
    /// Set TileAwareSelection; classic Tensile then runs none of the sizes
    #[arg(long, help_heading = "Contents")]
    tile_aware: bool,
    /// Add LibraryClient, which builds and runs the winners again
    #[arg(long, help_heading = "Contents")]
    library_client: bool,

    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    runs: RunDir,
    #[command(flatten)]
    format: FormatOnly,
}

pub fn run(mut args: Args) -> Result<Exit> {
    args.selection.workloads.is_for_tuner = true;
    args.selection.rundir = Some(args.runs.rundir.clone());
    args.ensure_typed_sizes_are_described()?;
    let base = args.base.as_deref().map(Base::read).transpose()?;
    let target = config::target(args.arch, base.as_ref())?.with_units(args.compute_units);
    let dialect = match (args.dialect, &args.tensile) {
        (Some(dialect), _) => Some(dialect),
        (None, Some(dir)) => Some(Checkout::find(dir)?.dialect),
        (None, None) => config::dialect_of_build(&args.build_dir, &target)?,
    };
    let arch = target.arch.parse().unwrap_or_else(|_| Arch::assumed());
    let mut problems = Vec::new();
    let mut unread = Vec::new();
    for name in &args.inputs {
        problems.extend(args.problems_of(name, &arch, &mut unread)?);
    }
    let goal = TuneConfig {
        dialect: config::dialect(dialect, &target, args.backend, base.as_ref())?,
        target,
        names_target: args.arch.is_some(),
        sizes: Sizes {
            problems,
            unread,
            typed: [&args.size[..], &args.exact].concat(),
            top: args.top,
            aligned_only: args.aligned_only || args.guard_ranges,
        },
        typed_kind: args.matmul(),
        names_types: args.input_type.is_some()
            || args.output_type.is_some()
            || args.compute_type.is_some(),
        names_transposes: args.transpose.is_some(),
        replace_sizes: args.replace_sizes,
        scheme: args.scheme,
        backend: args.backend,
        model: args.model.as_deref().map(Model::read).transpose()?,
        candidates: args.candidates.map(|count| count as usize),
        max_candidates: args.max_candidates.map(|count| count as usize),
        shards: args.shards as usize,
        edits: args.edits(),
        output: args.output,
    };
    Output::from(args.format).write(&goal.write(base)?.into_report())
}

/// YAML, in which a list needs no brackets.
fn value(text: &str) -> Result<Value> {
    let Value::Array(mut items) = yaml::document(&format!("[{text}]"), Reading::PyYaml)? else {
        return Ok(Value::Null);
    };
    Ok(if items.len() > 1 { items.into() } else { items.pop().unwrap_or_default() })
}

fn setting(text: &str) -> Result<(String, Value)> {
    let (key, text) = text.split_once('=').context("expected KEY=VALUE")?;
    Ok((key.trim().to_owned(), value(text)?))
}

impl Args {
    /// A base has its own problem type, and the basic scheme has the old scripts'.
    fn ensure_typed_sizes_are_described(&self) -> Result<()> {
        let has_sizes = !self.size.is_empty() || !self.exact.is_empty();
        if !has_sizes || self.base.is_some() || self.scheme == Scheme::Basic {
            return Ok(());
        }
        let sets = |key: &str| self.problem_type.iter().any(|(name, _)| name == key);
        let mut missing = Vec::new();
        if self.input_type.is_none() && !sets("DataType") {
            missing.push("--type, such as bf16");
        }
        if self.transpose.is_none() && !(sets("TransposeA") && sets("TransposeB")) {
            missing.push("--transpose, such as TN");
        }
        ensure!(
            missing.is_empty(),
            "a kernel serves one type and one layout, and a size says neither; give {}",
            missing.join(", and ")
        );
        Ok(())
    }

    fn edits(&self) -> Edits {
        let mut edits = Edits {
            globals: self.global.clone(),
            guard_ranges: self.guard_ranges,
            library_client: self.library_client,
            ..Edits::default()
        };
        edits
            .problem_type
            .extend(self.tile_aware.then(|| ("TileAwareSelection".to_owned(), true.into())));
        edits.problem_type.extend(self.problem_type.iter().cloned());
        let tiles = [
            ("MatrixInstruction", &self.matrix_instruction),
            ("ThreadTile", &self.thread_tile),
            ("WorkGroup", &self.work_group),
        ];
        for (name, given) in &self.fork {
            // One candidate of these is itself a list.
            let is_one = !given.is_array()
                || tiles.iter().any(|(tile, _)| tile == name) && given[0].is_number();
            edits.forks.entry(name.clone()).or_default().extend(if is_one {
                vec![given.clone()]
            } else {
                given.as_array().cloned().unwrap_or_default()
            });
        }
        for (name, candidates) in tiles.into_iter().filter(|(_, candidates)| !candidates.is_empty())
        {
            edits.forks.entry(name.to_owned()).or_default().extend_from_slice(candidates);
        }
        edits
    }

    /// The problems of a suite, a workload or a run.
    fn problems_of(
        &self,
        name: &str,
        arch: &Arch,
        unread: &mut Vec<LeftOut>,
    ) -> Result<Vec<Weighed>> {
        let run = self.selection.run_named(name)?;
        let times = run.as_deref().map(run_workload::times).transpose()?.unwrap_or_default();
        let names = match name {
            "all" => vec!["rocroller/all".to_owned(), "hipblaslt/all".to_owned()],
            _ => vec![name.to_owned()],
        };
        let (sweeps, findings) = self.selection.sweeps_for(&names, arch)?;
        unread.extend(findings.unread);
        let plan = self.selection.expand(&sweeps)?;
        let weigh = |job: &Job| Weighed::new(job, times.get(&job.problem).copied(), arch);
        Ok(plan.jobs.iter().map(weigh).collect())
    }

    /// The types and transposes of the sizes on the command line. The defaults are the old scripts'.
    fn matmul(&self) -> Matmul {
        let input = self.input_type.unwrap_or(DataType::F32);
        let output =
            self.output_type.unwrap_or(if input == DataType::I8 { DataType::I32 } else { input });
        let letters = self.transpose.as_deref().unwrap_or("NT").to_uppercase();
        let transpose = |is_transposed| if is_transposed { Transpose::T } else { Transpose::N };
        Matmul {
            a_type: input,
            b_type: input,
            c_type: output,
            d_type: output,
            compute_type: self.compute_type,
            trans_a: transpose(letters.starts_with('T')),
            trans_b: transpose(letters.ends_with('T')),
            ..Matmul::default()
        }
    }
}
