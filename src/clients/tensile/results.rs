//! The benchmark data that Tensile's GPU client writes: each size's speed under each solution.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::config::items;
use crate::clients::{Facts, Measurement, Part};
use crate::yaml::{self, Reading};

const NO_DATA: &str = "Tensile exited with 0 but wrote no benchmark data";

pub(super) struct ResultRow {
    /// M, N, batch and K.
    pub size: Vec<u64>,
    /// Of D, C, A and B.
    pub leading: Vec<u64>,
    pub flops: f64,
    /// Absent when every solution failed validation.
    pub winner: Option<Winner>,
}

pub(super) struct Winner {
    pub name: String,
    /// Among the solutions of its group.
    position: usize,
    pub speed: f64,
}

/// What decides how many compute units a solution keeps busy.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Solution {
    macro_tile0: u64,
    macro_tile1: u64,
    global_split_u: i64,
    work_group: [u64; 3],
}

/// A part for each size, with the time of its winner. `log` is what Tensile printed.
pub fn read(output: &Path, log: &str) -> Result<Measurement> {
    let entries = std::fs::read_dir(output.join("2_BenchmarkData")).ok().context(NO_DATA)?;
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|path| path.extension().is_some_and(|ending| ending == "csv"));
    files.sort();
    let mut parts: Vec<Part> = Vec::new();
    let mut wrong = None;
    let mut has_untimed = false;
    for file in files {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let group = stem.trim_end_matches("_CSVWinner");
        let text = crate::text::read(&file)?;
        ensure!(text.is_empty() || text.ends_with('\n'), "{} is truncated", file.display());
        // Under `PerformanceMetric: CUEfficiency` a speed is that of one busy compute unit.
        let is_per_unit = text.starts_with("GFlopsPerCU");
        let solutions = if is_per_unit { solutions_beside(&file)? } else { Vec::new() };
        for row in rows(&text).with_context(|| file.display().to_string())? {
            let size: Vec<_> = row.size.iter().map(u64::to_string).collect();
            let name = format!("{group} {}", size.join("x"));
            if parts.iter().any(|part| part.name.as_deref() == Some(&name)) {
                continue;
            }
            let Some(winner) = row.winner else {
                wrong = wrong.or(Some(name));
                continue;
            };
            let mut gflops = winner.speed;
            if is_per_unit {
                let solution = solutions.get(winner.position);
                let (Some(solution), Some(units)) = (solution, compute_units(log)) else {
                    has_untimed = true;
                    continue;
                };
                gflops *= solution.workgroups(&row.size).min(units) as f64;
            }
            let facts = Facts {
                flops: Some(row.flops),
                solution_name: Some(winner.name),
                ..Facts::default()
            };
            parts.push(Part::new(Some(&name), [row.flops / gflops], facts));
        }
    }
    if has_untimed {
        tracing::warn!(
            "{}: the speeds are for one compute unit, and the log does not say how many the GPU has, so no time is reported",
            output.display()
        );
    }
    ensure!(!parts.is_empty() || wrong.is_some() || has_untimed, NO_DATA);
    let outcome = if has_untimed { Measurement::untimed() } else { Measurement::measured(parts) };
    Ok(match wrong {
        Some(size) => outcome.into_wrong(format!("no solution gave a right answer for {size}")),
        None => outcome,
    })
}

pub(super) fn rows(text: &str) -> Result<Vec<ResultRow>> {
    // A spreadsheet may have saved it with another separator.
    let separator = text.bytes().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let names = reader.headers()?.clone();
    let mut rows = Vec::new();
    for values in reader.records() {
        let mut indices = BTreeMap::new();
        let mut flops = None;
        let mut position = 0;
        let mut winner: Option<Winner> = None;
        for (name, cell) in names.iter().zip(&values?) {
            if name.starts_with("Size") || name.starts_with("LD") {
                let number: u64 =
                    cell.parse().with_context(|| format!("{name} is not a number"))?;
                indices.insert(name, number);
            } else if name == "TotalFlops" {
                flops = cell.parse().ok();
            } else if name.contains('_') {
                // A speed of -1 marks a solution that failed validation.
                let speed = cell.parse().unwrap_or(-1.0);
                if speed > winner.as_ref().map_or(0.0, |winner| winner.speed) {
                    winner = Some(Winner { name: name.to_owned(), position, speed });
                }
                position += 1;
            }
        }
        let leading = Vec::from_iter(
            ["LDD", "LDC", "LDA", "LDB"].iter().filter_map(|name| indices.remove(name)),
        );
        let size = indices.into_values().collect();
        rows.push(ResultRow {
            size,
            leading,
            flops: flops.context("it has no TotalFlops column")?,
            winner,
        });
    }
    Ok(rows)
}

/// The solutions of a group, in the order of its columns.
fn solutions_beside(csv: &Path) -> Result<Vec<Solution>> {
    let path = csv.with_extension("yaml");
    let document = yaml::large_document(&path, Reading::PyYaml)?;
    let solutions = items(&document).iter().filter(|item| item.get("MacroTile0").is_some());
    let solutions: Result<_, _> = solutions.map(Solution::deserialize).collect();
    solutions.with_context(|| path.display().to_string())
}

impl Solution {
    /// As the client counts them.
    fn workgroups(&self, size: &[u64]) -> u64 {
        let (m, n, batch) = match *size {
            [m, n, batch, _] => (m, n, batch),
            [m, n, _] => (m, n, 1),
            _ => return u64::MAX,
        };
        let tiles = [m.div_ceil(self.macro_tile0.max(1)), n.div_ceil(self.macro_tile1.max(1))];
        let splits = [self.global_split_u.max(1) as u64, self.work_group[2]];
        tiles.into_iter().chain(splits).fold(batch, u64::saturating_mul)
    }
}

/// From the table that the client prints.
fn compute_units(log: &str) -> Option<u64> {
    let start = log.find("run,problem-progress,")?;
    let mut table = csv::ReaderBuilder::new().flexible(true).from_reader(&log.as_bytes()[start..]);
    let names = table.headers().ok()?.clone();
    let column = names.iter().position(|name| name == "num-cus")?;
    let mut whole_rows = table.into_records().flatten().filter(|row| row.len() == names.len());
    whole_rows.find_map(|row| row[column].parse().ok())
}
