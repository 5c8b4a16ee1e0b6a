//! `perfctl tune config`.

mod args;
mod gemms;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde_json::{Value, json};

pub use args::Args;
use gemms::{LeftOut, Wanted};

use crate::cli::Exit;
use crate::cli::output::{self, Output};
use crate::goals::tune_config::base::Base;
use crate::goals::tune_config::config::{self, Recipe, Scheme};
use crate::goals::tune_config::problem_type::{self, ProblemType};
use crate::goals::tune_config::size::Size;
use crate::goals::tune_config::{Dialect, Target, check};
use crate::machine::Survey;
use crate::problem::{Arch, Generation, Kind};
use crate::report::{self, Cell, Document, Summary, Table};
use crate::text::counted;
use crate::yaml;

/// A file name, the config and its text.
type Draft = (String, Value, String);

pub fn run(args: Args) -> Result<Exit> {
    let base = args.base.as_deref().map(Base::read).transpose()?;
    let target = target(&args, base.as_ref())?.with_units(args.compute_units);
    let dialect = match (args.dialect, &base) {
        (given, Some(base)) => check::check(&base.config, given, None).0,
        (given, None) => dialect_for(&target, given)?,
    };
    let mut left_out = LeftOut::default();
    let wanted = gemms::gather(
        &args,
        &target.arch.parse().unwrap_or_else(|_| Arch::assumed()),
        &mut left_out,
    )?;
    let known = base
        .as_ref()
        .map_or_else(Vec::new, |base| check::check(&base.config, Some(dialect), None).1);
    let drafts = match base {
        Some(base) => {
            edited(&args, base, wanted, dialect, &target, &mut left_out).map(|draft| vec![draft])
        }
        None => designed(&args, wanted, dialect, &target, &mut left_out),
    };
    left_out.lines().iter().for_each(|line| tracing::warn!("{line}"));
    let drafts = drafts?;

    let mut warnings = indexmap::IndexSet::new();
    for (_, config, _) in &drafts {
        for finding in check::check(config, Some(dialect), None)
            .1
            .into_iter()
            .filter(|finding| known.iter().all(|old| old.message != finding.message))
        {
            ensure!(!finding.is_error, "Tensile would refuse the config: {}", finding.message);
            warnings.insert(finding.message);
        }
    }
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    let files = save(&args, drafts)?;
    Output::from(args.format).write(&Written { files, left_out, dialect, target })?;
    Ok(Exit::Success)
}

fn target(args: &Args, base: Option<&Base>) -> Result<Target> {
    if let Some(target) = args
        .arch
        .or_else(|| base?.config["LibraryLogic"]["ArchitectureName"].as_str()?.parse().ok())
    {
        return Ok(target);
    }
    if let Some(gpu) = Survey::take().default_gpu(None) {
        let target: Target = gpu.arch.name().parse()?;
        return Ok(target.with_units(gpu.compute_units));
    }
    if base.is_none() {
        tracing::warn!("no GPU was found, so assuming {}; choose with --arch", Arch::assumed());
    }
    Arch::assumed().name().parse()
}

fn dialect_for(target: &Target, given: Option<Dialect>) -> Result<Dialect> {
    Ok(match (target.generation(), given) {
        (Generation::Cdna4, None | Some(Dialect::Lite5)) => Dialect::Lite5,
        (Generation::Cdna4, Some(other)) => {
            tracing::warn!(
                "{} knows no {} in the version that perfctl follows",
                other.name(),
                target.arch
            );
            other
        }
        (Generation::Rdna4, Some(Dialect::Classic)) => bail!(
            "classic has no matrix instructions for {}; use --dialect lite4 or lite5",
            target.arch
        ),
        (Generation::Other, None) => Dialect::Classic,
        (_, given) => given.unwrap_or(Dialect::Lite4),
    })
}

fn designed(
    args: &Args,
    wanted: Vec<Wanted>,
    dialect: Dialect,
    target: &Target,
    left_out: &mut LeftOut,
) -> Result<Vec<Draft>> {
    let edits = args.edits();
    if !dialect.is_lite()
        && wanted.iter().filter_map(|wanted| wanted.matmul.as_ref()).any(problem_type::has_epilogue)
    {
        tracing::warn!(
            "classic has no bias, activation or scales, so those GEMMs are tuned without them"
        );
    }
    if args.scheme == Scheme::Basic {
        tracing::warn!(
            "the basic header tunes on zeros and checks no answer; --global DataInitTypeAB=3 --global NumElementsToValidate=256 changes that"
        );
    }
    let mut types: IndexMap<String, (ProblemType, Vec<Size>, Vec<String>)> = IndexMap::new();
    for wanted in wanted {
        let matmul = wanted.matmul.clone().unwrap_or_else(|| args.matmul());
        let lacking = target.arch.parse().ok().and_then(|arch| matmul.unsupported_on(&arch));
        match lacking.map_or_else(
            || ProblemType::of(&matmul, dialect, target),
            |reason| Err(anyhow::anyhow!(reason)),
        ) {
            Err(reason) => left_out.add(reason.to_string(), wanted.name()),
            Ok(mut kind) => {
                kind.0.extend(edits.problem_type.iter().cloned());
                let size = wanted.size.clone().shaped(kind.is_on("Batched"))?;
                let (_, sizes, names) =
                    types.entry(kind.name()).or_insert((kind, Vec::new(), Vec::new()));
                // A size that is typed twice is meant twice.
                if wanted.matmul.is_none() || !sizes.contains(&size) {
                    sizes.push(size);
                    names.push(
                        wanted.matmul.as_ref().map_or_else(
                            || format!("{} {}", matmul.a_type, wanted.size),
                            Kind::title,
                        ),
                    );
                }
            }
        }
    }
    let recipe = Recipe {
        dialect,
        target,
        scheme: args.scheme,
        most_candidates: args.max_candidates as usize,
        edits: &edits,
    };
    let mut drafts = Vec::new();
    for (name, (kind, sizes, names)) in types {
        let shards = config::shards(sizes, args.shards as usize);
        match shards.iter().map(|sizes| recipe.config(&kind, sizes)).collect::<Result<Vec<_>>>() {
            Err(reason) => {
                names.into_iter().for_each(|size| left_out.add(format!("{name}: {reason}"), size))
            }
            Ok(configs) => drafts.extend(configs.into_iter().enumerate().map(|(shard, config)| {
                let suffix = if args.shards > 1 { format!("_shard{shard}") } else { String::new() };
                let text = yaml::to_string(&config);
                (format!("{name}{suffix}.yaml"), config, text)
            })),
        }
    }
    ensure!(
        !drafts.is_empty(),
        "there is no size to tune, so no config was written; give a workload, --size or --exact"
    );
    Ok(drafts)
}

fn edited(
    args: &Args,
    mut base: Base,
    wanted: Vec<Wanted>,
    dialect: Dialect,
    target: &Target,
    left_out: &mut LeftOut,
) -> Result<Draft> {
    let path = args.base.as_deref().unwrap_or(Path::new(""));
    let mut edits = args.edits();
    let mut asked = Vec::new();
    if args.names_types() || args.names_transposes() {
        let kind = ProblemType::of(&args.matmul(), dialect, target)?;
        let types = ["DataType", "DestDataType", "ComputeDataType"]
            .into_iter()
            .zip(kind.letters().map(Value::from));
        asked.extend(
            types
                .chain([("HighPrecisionAccumulate", kind.is_on("HighPrecisionAccumulate").into())])
                .filter(|_| args.names_types()),
        );
        asked.extend(kind.0.get("F32XdlMathOp").map(|op| ("F32XdlMathOp", op.clone())));
        asked.extend(
            ["TransposeA", "TransposeB"]
                .map(|key| (key, kind.is_on(key).into()))
                .into_iter()
                .filter(|_| args.names_transposes()),
        );
    }
    edits.problem_type.splice(..0, asked.into_iter().map(|(key, value)| (key.to_owned(), value)));
    base.apply(&edits, args.arch.as_ref()).with_context(|| path.display().to_string())?;
    if args.replace_sizes {
        base.clear_sizes();
    }
    let mut added = wanted.is_empty() && left_out.0.is_empty() && !args.replace_sizes;
    for wanted in wanted {
        match wanted
            .matmul
            .as_ref()
            .map(|matmul| ProblemType::of(matmul, dialect, target))
            .transpose()
        {
            Ok(kind) if base.add_size(kind.as_ref(), &wanted.size, edits.guard_ranges)? => {
                added = true
            }
            Ok(_) => left_out.add("the base has no group of its type", wanted.name()),
            Err(reason) => left_out.add(reason.to_string(), wanted.name()),
        }
    }
    ensure!(added, "no size fits {}, so nothing was written", path.display());
    Ok((
        path.file_name().unwrap_or_default().display().to_string(),
        base.config.clone(),
        base.to_yaml(),
    ))
}

fn save(args: &Args, drafts: Vec<Draft>) -> Result<Vec<(PathBuf, Value)>> {
    let is_file = args.output.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
    if is_file {
        ensure!(
            drafts.len() == 1,
            "this makes {}, one for each problem type and shard; give -o a folder",
            counted(drafts.len(), "config")
        );
    } else {
        std::fs::create_dir_all(&args.output)
            .with_context(|| format!("cannot create {}", args.output.display()))?;
    }
    let inputs: Vec<&Path> =
        args.inputs.iter().map(Path::new).chain(args.base.as_deref()).collect();
    let save = |(name, config, text): Draft| {
        let path = if is_file { args.output.clone() } else { args.output.join(name) };
        output::save(&output::destination(&path, &inputs)?, &text).map(|()| (path, config))
    };
    drafts.into_iter().map(save).collect()
}

struct Written {
    files: Vec<(PathBuf, Value)>,
    left_out: LeftOut,
    dialect: Dialect,
    target: Target,
}

/// A config's groups, candidates, sizes, and candidates × sizes over its groups.
fn counts(config: &Value) -> [u64; 4] {
    let add = |total: [u64; 4], (candidates, sizes): (u64, u64)| {
        let own = [1, candidates, sizes, candidates.saturating_mul(sizes)];
        std::array::from_fn(|at| total[at].saturating_add(own[at]))
    };
    config::workload(config).into_iter().fold([0; 4], add)
}

impl Document for Written {
    fn json(&self, out: &mut dyn Write) -> Result<()> {
        let file = |(path, config): &(PathBuf, Value)| {
            let [groups, candidates, sizes, timings] = counts(config);
            json!({"file": path.to_string_lossy(), "groups": groups, "candidates": candidates, "sizes": sizes, "timings": timings})
        };
        let configs: Value = self.files.iter().map(file).collect();
        report::json::write(
            out,
            json!({"arch": self.target.arch, "dialect": self.dialect, "configs": configs, "left_out": self.left_out.0}),
        )
    }

    fn summary(&self) -> Summary {
        let row = |(path, config): &(PathBuf, Value)| {
            [path.display().to_string().into()]
                .into_iter()
                .chain(counts(config).map(|count| Cell::count(count as usize)))
                .collect()
        };
        let timings =
            self.files.iter().map(|(_, config)| counts(config)[3]).fold(0, u64::saturating_add);
        Summary {
            verdict: format!(
                "{} for {}, with {} to make",
                counted(self.files.len(), "config"),
                self.dialect.name(),
                counted(timings as usize, "timing")
            ),
            tables: vec![Table {
                rows: self.files.iter().map(row).collect(),
                ..Table::new(["config", "groups", "candidates", "sizes", "candidates × sizes"])
            }],
            ..Summary::default()
        }
    }
}
