//! Turns hipBLASLt solution indices, which hold for one build only, into Equality logic, which
//! becomes part of every later build.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;

use crate::clients::tensile::Size;
use crate::clients::tensile::logic::library::{self, Named};
use crate::clients::tensile::logic::match_table::{self, Source};
use crate::clients::tensile::logic::{self, Logic};
use crate::outcome::{Conclusion, Outcome};
use crate::problem::matmul::{Activation, Matmul, SolutionIndex};
use crate::problem::{Kind, Spec};
use crate::process::shell_quote;
use crate::report::{Cell, Columns, List, NextCommand, Report};
use crate::suite::Plan;
use crate::text::counted;

pub struct TuneLogic {
    pub match_table: PathBuf,
    /// Where the library's logic is now, if not where it was when the library was built.
    pub shipped_logic: Option<PathBuf>,
    pub output: PathBuf,
    /// Of the GPUs that the winners were tuned on, where their files say.
    pub compute_units: BTreeSet<u32>,
}

#[derive(Serialize)]
struct Winner {
    gemm: String,
    solution_index: SolutionIndex,
    /// The logic file that its solution was copied from.
    source: Option<String>,
    /// Why it is in no new file.
    reason: Option<String>,
}

impl TuneLogic {
    pub fn convert(&self, plan: &Plan) -> Result<Report<'static>> {
        if let [one, other, ..] = Vec::from_iter(&self.compute_units)[..] {
            bail!(
                "the winners were tuned on GPUs with {one} and {other} compute units, which need logic of their own; give one GPU's winners at a time"
            );
        }
        let mut gemms: Vec<(&Matmul, SolutionIndex)> = Vec::new();
        for problem in plan.problems() {
            if let Spec::Matmul(matmul) = &problem.spec {
                gemms.extend(matmul.solution_index.map(|index| (&**matmul, index)));
            }
        }
        ensure!(
            !gemms.is_empty(),
            "no GEMM has a solution index; give the file that `perfctl tune hipblaslt` wrote"
        );
        let wanted: HashSet<u64> =
            gemms.iter().flat_map(|(_, index)| u64::try_from(*index)).collect();
        let table = match_table::find(&self.match_table)?;
        let sources = match_table::read(&table, |index| wanted.contains(&index))?;

        let mut winners = Vec::new();
        let mut by_file: IndexMap<&Path, Vec<(usize, &Source)>> = IndexMap::new();
        for (position, (matmul, index)) in gemms.iter().enumerate() {
            let source = u64::try_from(*index).ok().and_then(|index| sources.get(&index));
            let source = if matmul.group.is_none() { source } else { None };
            if let Some(source) = source {
                by_file.entry(&source.file).or_default().push((position, source));
            }
            let missing = match matmul.group {
                Some(_) => "library logic cannot hold a grouped GEMM",
                None => {
                    "its index is not in MatchTable.yaml, so it is rocRoller's or from another build"
                }
            };
            winners.push(Winner {
                gemm: matmul.title(),
                solution_index: *index,
                source: source.map(|source| source.file.display().to_string()),
                reason: source.is_none().then(|| missing.to_owned()),
            });
        }
        // One file at a time, since each may take a gigabyte of memory.
        let mut increments = Vec::new();
        let mut taken = HashMap::new();
        for (path, own) in by_file {
            let path = self.locate(path)?;
            for input in self.shipped_logic.iter().chain([&path]) {
                library::ensure_outside(&self.output, input)?;
            }
            let shipped = Named::read(&path)?;
            let mut new = Named { name: shipped.name, logic: shipped.logic.empty_equality() };
            for (position, source) in own {
                let matmul = gemms[position].0;
                // Files of one name are joined, whichever folder they come from.
                let entry = (new.name.clone(), Size::of(matmul).key());
                let earlier = *taken.entry(entry).or_insert(position);
                winners[position].reason = if earlier == position {
                    add(&mut new.logic, &shipped.logic, source.index, matmul)?;
                    None
                } else {
                    let repeats = gemms[earlier].1 == gemms[position].1;
                    (!repeats).then(|| {
                        "logic has one entry for a size, and an earlier GEMM took it".to_owned()
                    })
                };
            }
            increments.push(new);
        }
        // Only the GPU that a file is for is offered its solutions.
        let of_source =
            increments.iter().find_map(|new| new.logic.compute_units()?.try_into().ok());
        let mut files = Vec::new();
        for mut new in increments {
            if let Some(units) = self.compute_units.first().copied().or(of_source) {
                new.logic.note_tuned_on(units);
            }
            new.join(&mut files);
        }
        library::write(&files, &self.output)?;
        let files = files.iter().map(|file| self.output.join(&file.name).display().to_string());
        Ok(self.report(winners, &Vec::from_iter(files)))
    }

    fn report(&self, winners: Vec<Winner>, files: &[String]) -> Report<'static> {
        let written = winners.iter().filter(|winner| winner.reason.is_none()).count();
        let outcome = if written < winners.len() { Outcome::Failed } else { Outcome::Pass };
        let headline = format!(
            "wrote {written} of {} to {}",
            counted(winners.len(), "winner"),
            counted(files.len(), "logic file")
        );
        let mut report = Report::from(Conclusion::new(outcome, true, headline));
        report.values = json!({"files": files});
        if !files.is_empty() {
            let logic = shell_quote(&self.output.to_string_lossy());
            let line = format!("perfctl tune prove {logic} --tensile CHECKOUT --build-dir BUILD");
            let purpose = "To build this logic's kernels and time them";
            report.commands.push(NextCommand::new(purpose, line));
        }
        report.with(List::new(winners, columns()).in_json("winners"))
    }

    /// A build's logic may have been copied from another machine, or a container.
    fn locate(&self, source: &Path) -> Result<PathBuf> {
        let Some(dir) = &self.shipped_logic else {
            ensure!(
                source.is_file(),
                "the library was built from {}, which is not here; give its logic with --shipped-logic",
                source.display()
            );
            return Ok(source.to_owned());
        };
        let parts: Vec<_> = source.iter().filter(|part| *part != "/").collect();
        let longest = (0..parts.len()).map(|first| dir.join(PathBuf::from_iter(&parts[first..])));
        longest
            .into_iter()
            .find(|path| logic::is_logic(path))
            .with_context(|| format!("{} has no file like {}", dir.display(), source.display()))
    }
}

fn add(new: &mut Logic, shipped: &Logic, index: u64, matmul: &Matmul) -> Result<()> {
    let other_build = || {
        format!(
            "solution {} cannot run {}; the tuning file, MatchTable.yaml and the logic must come from the same build",
            matmul.solution_index.unwrap_or_default(),
            matmul.title()
        )
    };
    ensure!(serves(&shipped.problem_type().matmul()?, matmul), other_build());
    let mut solution = shipped.solution(shipped.position_of(index).with_context(other_build)?);
    // A copy must not have the original's. TensileLite draws a new one.
    solution.0.shift_remove("SolutionUID");
    for (name, value) in [("GlobalSplitU", matmul.split_k), ("WorkGroupMapping", matmul.wgm)] {
        if value > 0 {
            solution.0.insert(name.to_owned(), value.into());
        }
    }
    new.insert(Size::of(matmul).without_leading_dimensions(), solution, 0.0);
    Ok(())
}

fn serves(kind: &Matmul, matmul: &Matmul) -> bool {
    let core = |gemm: &Matmul| {
        let types = [gemm.a_type, gemm.b_type, gemm.d_type];
        (gemm.trans_a, gemm.trans_b, types.map(|data| data.word().replace("_fnuz", "")))
    };
    let has_activation = |gemm: &Matmul| gemm.activation != Activation::None;
    core(kind) == core(matmul)
        && (kind.bias || !matmul.bias)
        && (has_activation(kind) || !has_activation(matmul))
}

fn columns() -> Columns<'static, Winner> {
    let mut columns = Columns::<Winner>::of_fields();
    columns.view("GEMM", |winner| winner.gemm.clone());
    columns.view("solution", |winner| Cell::exact(Some(winner.solution_index as f64)));
    columns.view("copied from", |winner| {
        let parts: Vec<_> = winner.source.as_deref()?.split('/').collect();
        Some(parts[parts.len().saturating_sub(2)..].join("/"))
    });
    columns.view("left out because", |winner| winner.reason.clone());
    columns
}
