//! Tensile or TensileLite, run directly on a config. Each size of the config is a part.

use std::path::Path;

use anyhow::{Context, Result};

use crate::clients::{
    Client, Facts, Family, Measurement, Part, Program, Request, Status, Unsupported,
};
use crate::digest::Digest;
use crate::problem::tensile::Tensile;
use crate::process::{Finished, Process};

pub const PROGRAM: Program = Program {
    name: "Tensile",
    family: Family::Tensile,
    places: &["Tensile/bin/Tensile", "tensilelite/Tensile/bin/Tensile", "bin/Tensile"],
};

/// The ending of the folder that a launch of Tensile writes to.
pub const OUTPUT: &str = "out";

impl Client for Tensile {
    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        let process = Process::new(request.build.path_of(&PROGRAM));
        Ok(process.args([Path::new(&self.config), &request.file(OUTPUT)]).args(request.args))
    }

    fn read(&self, request: &Request, finished: &Finished) -> Measurement {
        if let Some(outcome) = Measurement::of_bad_end(finished) {
            // Tensile goes on after its client fails, and then dies of the missing file.
            let cause = finished
                .stdout
                .split_once("Benchmark Process exited with code ")
                .and_then(|(_, rest)| rest.split_whitespace().next());
            return match cause.filter(|_| outcome.status == Status::Failed) {
                Some(code) => Measurement::failed(format!(
                    "Tensile's GPU client exited with {code}; its message is in the log"
                )),
                None => outcome,
            };
        }
        if !Digest::of_file(Path::new(&self.config))
            .is_ok_and(|now| now.to_string() == self.config_sha1)
        {
            return Measurement::failed(format!("{} has changed since the run began", self.config));
        }
        benchmark_data(&request.file(OUTPUT))
            .unwrap_or_else(|error| Measurement::failed(format!("{error:#}")))
    }

    fn overhead_seconds(&self, _request: &Request) -> f64 {
        3600.0
    }
}

fn benchmark_data(output: &Path) -> Result<Measurement> {
    let missing = "Tensile exited with 0 but wrote no benchmark data";
    let entries = std::fs::read_dir(output.join("2_BenchmarkData")).ok().context(missing)?;
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|path| path.extension().is_some_and(|ending| ending == "csv"));
    files.sort();
    let mut parts = Vec::new();
    let mut invalid = Vec::new();
    for file in files {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let group = stem.trim_end_matches("_CSVWinner");
        let text = crate::text::read(&file)?;
        anyhow::ensure!(text.is_empty() || text.ends_with('\n'), "{} is truncated", file.display());
        for (size, winner) in winners(&text).with_context(|| file.display().to_string())? {
            let name = format!("{group} {size}");
            match winner {
                _ if parts.iter().any(|part: &Part| part.name.as_deref() == Some(&name)) => {}
                Some((ns, facts)) => parts.push(Part::new(Some(&name), [ns], facts)),
                None => invalid.push(name),
            }
        }
    }
    anyhow::ensure!(!parts.is_empty() || !invalid.is_empty(), missing);
    let outcome = Measurement::measured(parts);
    Ok(match invalid.first() {
        Some(size) => outcome.into_wrong(format!("no solution gave a right answer for {size}")),
        None => outcome,
    })
}

type Winner = Option<(f64, Facts)>;

/// Each row's size, as M x N x batch x K, and the time and name of its fastest valid solution.
fn winners(text: &str) -> Result<Vec<(String, Winner)>> {
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(text.as_bytes());
    let names = reader.headers()?.clone();
    let row = |values: csv::Result<csv::StringRecord>| {
        let values = values?;
        let cells = || names.iter().zip(&values);
        let size: Vec<_> =
            cells().filter(|(name, _)| name.starts_with("Size")).map(|(_, size)| size).collect();
        let flops = cells()
            .find(|(name, _)| *name == "TotalFlops")
            .and_then(|(_, flops)| flops.parse::<f64>().ok());
        let flops = flops.context("it has no TotalFlops column")?;
        // Solutions follow the fixed columns. A speed of -1 marks one that failed validation.
        let is_solution = |name: &str| name.contains('_');
        let speeds = cells()
            .filter(|(name, _)| is_solution(name))
            .filter_map(|(name, gflops)| Some((name, gflops.parse::<f64>().ok()?)));
        let fastest = speeds.filter(|(_, gflops)| *gflops > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
        let winner = fastest.map(|(name, gflops)| {
            (
                flops / gflops,
                Facts {
                    flops: Some(flops),
                    solution_name: Some(name.to_owned()),
                    ..Facts::default()
                },
            )
        });
        Ok((size.join("x"), winner))
    };
    reader.records().map(row).collect()
}
