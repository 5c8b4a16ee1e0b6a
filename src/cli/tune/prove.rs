//! `perfctl tune prove`.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::output::{FormatOnly, Output};
use crate::cli::{Exit, gate, launch, setup};
use crate::clients::tensile::logic::library;
use crate::engine::BudgetSpent;
use crate::stats::Rule;
use crate::tune::tensile::prove::{ProofSettings, TuneProve};

/// Compare new library logic with the shipped library, and keep the entries that are faster
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl tune prove logic --tensile hipblaslt \\
      --build-dir hipblaslt/build/release -o proven
  perfctl tune prove logic --tensile hipblaslt \\
      --merge-into Logic/asm_full/gfx950/gfx950 -o merged -- --jobs 32
  perfctl tune prove logic --library rocblas --tensile Tensile \\
      --shipped-logic Logic/asm_full/aquavanjaram942

Arguments after -- go to TensileCreateLibrary. Exits with 1 if a new kernel
fails, and with 2 if an entry is undecided.")]
pub struct Args {
    /// New logic files, or folders of them
    #[arg(value_name = "LOGIC", required = true)]
    logic: Vec<PathBuf>,
    /// The logic that the shipped library was built from; needed for rocBLAS and for GridBased logic
    #[arg(long, value_name = "DIR", conflicts_with = "merge_into")]
    shipped_logic: Option<PathBuf>,
    /// Like --shipped-logic, and also write a copy of DIR with the faster entries merged in
    #[arg(long, value_name = "DIR")]
    merge_into: Option<PathBuf>,
    /// Where the proven logic goes, or the merged library [default: proven, or merged, in the run directory]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    thresholds: Thresholds,
    #[command(flatten)]
    setup: setup::Args,
    #[command(flatten)]
    format: FormatOnly,
}

#[derive(clap::Args)]
#[group(id = "thresholds", multiple = true)]
#[command(next_help_heading = "Proving")]
pub struct Thresholds {
    /// An entry must be at least this much faster to be kept
    #[arg(long, value_name = "PERCENT", default_value = "1%", value_parser = gate::share)]
    min_change: f64,
    /// How much slower a nearby size may get when the library uses the new entry for it
    #[arg(long, value_name = "PERCENT", default_value = "3%", value_parser = gate::share)]
    tolerance: f64,
    /// The most launches of each library for one size
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = clap::value_parser!(u32).range(2..=100_000))]
    launches: u32,
}

impl Thresholds {
    pub fn rule(&self) -> Rule {
        let min_change = self.min_change;
        let max_launches = self.launches as usize;
        Rule {
            min_change,
            tolerance: self.tolerance.max(min_change),
            max_launches,
            ..Rule::default()
        }
    }
}

/// The folder for logic, which must be within none of `inputs`.
pub fn output_dir<'a>(
    given: Option<&PathBuf>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<Option<PathBuf>> {
    let Some(dir) = given else { return Ok(None) };
    for input in inputs {
        library::ensure_outside(dir, input)?;
    }
    crate::files::check_folder(dir)?;
    Ok(Some(std::path::absolute(dir)?))
}

pub fn run(args: Args) -> Result<Exit> {
    let mut setup = args.setup.setup()?;
    let merges = args.merge_into.is_some();
    let shipped_logic = setup::folders(args.merge_into.or(args.shipped_logic).as_slice())?.pop();
    let settings = ProofSettings {
        output: output_dir(args.output.as_ref(), args.logic.iter().chain(&shipped_logic))?,
        shipped_logic,
        merges,
        rule: args.thresholds.rule(),
        build_args: std::mem::take(&mut setup.client_args),
    };
    let output = Output::from(args.format);
    match TuneProve::plan(settings, &args.logic, &mut setup) {
        Ok((plan, proof)) => launch::start(setup, plan, proof, &output),
        Err(error) if error.is::<BudgetSpent>() => output.write(&launch::cut_short(&error).into()),
        Err(error) => Err(error),
    }
}
