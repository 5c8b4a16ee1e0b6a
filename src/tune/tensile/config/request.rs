//! What the user asks of `tune config`, with the GPU and the dialect that go without saying.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::base::Base;
use super::edits::Edits;
use super::gemms::Sizes;
use super::score::Model;
use crate::clients::tensile::{Dialect, Target, check, config};
use crate::machine::Survey;
use crate::problem::matmul::Matmul;
use crate::problem::{Arch, Generation};

pub struct TuneConfig {
    pub target: Target,
    pub dialect: Dialect,
    pub sizes: Sizes,
    /// The types and transposes of the sizes that were typed.
    pub typed_kind: Matmul,
    /// What the user gave, rather than left to a default. Only that changes a base.
    pub names_target: bool,
    pub names_types: bool,
    pub names_transposes: bool,
    pub replace_sizes: bool,
    pub scheme: Scheme,
    pub backend: Backend,
    /// In the place of the built-in weights.
    pub model: Option<Model>,
    /// The most for one size.
    pub candidates: Option<usize>,
    /// The most for one config.
    pub max_candidates: Option<usize>,
    pub shards: usize,
    pub edits: Edits,
    /// A folder, or one file.
    pub output: PathBuf,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Scheme {
    /// Candidates designed for the sizes, on random data, with answers checked
    Designed,
    /// Tensile's old tuning scripts' header and four candidates, on zeros, unchecked
    Basic,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Backend {
    /// Every candidate is timed
    Tensile,
    /// lite5's genetic search, over the best tiles and many more parameters; it takes hours
    Ductile,
}

/// The GPU that was named, or else the base's, or else this machine's.
pub fn target(named: Option<Target>, base: Option<&Base>) -> Result<Target> {
    if let Some(target) = named.or_else(|| config::target_of(&base?.config)) {
        return Ok(target);
    }
    if let Some(gpu) = Survey::take().default_gpu(None) {
        let target: Target = gpu.arch.name().parse()?;
        return Ok(target.with_units(gpu.compute_units));
    }
    ensure!(base.is_some(), "no GPU was found; say which one to tune for, such as --arch gfx942");
    // The base names no GPU, and the edited config will name none either.
    Arch::assumed().name().parse()
}

pub fn dialect(
    given: Option<Dialect>,
    target: &Target,
    backend: Backend,
    base: Option<&Base>,
) -> Result<Dialect> {
    if let Some(base) = base {
        return Ok(check::check(&base.config, given, Some(*target)).0);
    }
    let is_for_hipblaslt = backend == Backend::Ductile || target.oldest_dialect().is_lite();
    let usual = if is_for_hipblaslt { Dialect::Lite5 } else { Dialect::Classic };
    let dialect = given.unwrap_or(usual);
    if backend == Backend::Ductile && dialect != Dialect::Lite5 {
        bail!("{} has no Ductile, which needs the lite5 dialect", dialect.name());
    }
    let is_gfx12 = matches!(target.generation(), Generation::Rdna4 | Generation::Gfx1250);
    if is_gfx12 && dialect == Dialect::Classic {
        bail!(
            "classic has no matrix instructions for {}; use --dialect lite4 or lite5",
            target.arch
        );
    }
    if target.oldest_dialect() == Dialect::Lite5 && dialect != Dialect::Lite5 {
        let name = dialect.name();
        tracing::warn!(
            "{name} may not support {}, going by the version that perfctl follows",
            target.arch
        );
    }
    Ok(dialect)
}
