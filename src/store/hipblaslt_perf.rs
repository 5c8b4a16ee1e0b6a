//! hipblaslt-perf's CSV files, as results.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;

use super::client_output::{Assumptions, unrecorded};
use super::{Measured, Origin, Results};
use crate::clients::reading::{Rules, problem_of_row};
use crate::clients::{Facts, Measurement, Part};
use crate::problem::Problem;
use crate::text;

pub const FOLDER: &str = "hipBLASLt_PTS_Benchmarks_";
pub const COMMIT_FILE: &str = "hipBLASLt-commit-hash.txt";
pub const SPECS_FILE: &str = "specs.txt";

fn matching(dir: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(&dir.to_string_lossy()));
    glob::glob(&pattern).into_iter().flatten().flatten().collect()
}

/// The results in a tag's folder, or in a workspace with one tag. `None` if it is neither.
pub fn read_dir(dir: &Path) -> Option<Result<Results>> {
    let patterns = ["", &format!("{FOLDER}*/"), &format!("{FOLDER}*/*/")]
        .map(|folder| format!("{folder}*_benchmark.csv"));
    let files =
        patterns.iter().map(|pattern| matching(dir, pattern)).find(|files| !files.is_empty())?;
    let folders = files.iter().filter_map(|file| file.parent()?.file_name()?.to_str());
    let tags: indexmap::IndexSet<_> = folders.filter(|name| !name.starts_with(FOLDER)).collect();
    let read = || {
        ensure!(
            tags.len() <= 1,
            "{} has the tags {}; name the folder of one",
            dir.display(),
            Vec::from_iter(tags).join(", ")
        );
        let mut all = Results {
            origin: Origin { path: dir.to_owned(), ..origin(&files[0]) },
            ..Results::default()
        };
        for file in &files {
            let results = read_file(file, &text::read(file)?)
                .with_context(|| format!("{} has no header", file.display()))??;
            all.rows.extend(results.rows);
            all.origin.assumed.extend(results.origin.assumed);
            all.unrecorded.extend(results.unrecorded);
        }
        Ok(all)
    };
    Some(read())
}

/// `None` if the text does not start with one of its headers.
pub fn read_file(path: &Path, text: &str) -> Option<Result<Results>> {
    let first = text.lines().next()?;
    let is_header =
        first.starts_with("function,") && !first.contains("hipblaslt-") && !text.contains("\n--")
            || first.starts_with("transA,") && first.contains(",gflops,");
    is_header.then(|| table(path, text))
}

fn table(path: &Path, text: &str) -> Result<Results> {
    let mut reader =
        csv::ReaderBuilder::new().flexible(true).trim(csv::Trim::All).from_reader(text.as_bytes());
    let names = reader.headers()?.clone();
    let mut launches: IndexMap<Problem, Vec<Measurement>> = IndexMap::new();
    let mut results = Results { origin: origin(path), ..Results::default() };
    let mut assumptions = Assumptions::default();
    for record in reader.records() {
        let record = record?;
        let place =
            || format!("{}:{}", path.display(), record.position().map_or(0, csv::Position::line));
        let (names, cells): (Vec<_>, Vec<_>) = (names.iter().collect(), record.iter().collect());
        let columns: Vec<_> = names.iter().copied().zip(cells.iter().copied()).collect();
        let column =
            |wanted| columns.iter().find(|(name, _)| *name == wanted).map(|(_, cell)| *cell);
        let problem =
            assumptions.of(problem_of_row(&columns, &Rules::for_results()).with_context(place)?);
        if problem.kind() == "matmul" {
            results.unrecorded = unrecorded(&columns);
        }
        let outcomes = launches.entry(problem).or_default();
        for us in times(&names, &cells).with_context(place)? {
            let facts = Facts {
                solution_name: column("solution-name").map(str::to_owned),
                ..Facts::default()
            };
            outcomes.push(Measurement::measured(vec![Part::new(
                column("api_name"),
                [us * 1e3],
                facts,
            )]));
        }
    }
    assumptions.state_in(&mut results.origin);
    for (problem, outcomes) in &launches {
        results.rows.extend(Measured::of_launches(problem, outcomes));
    }
    Ok(results)
}

/// The microseconds of each sample. After the means and medians, each column holds all its samples.
fn times(names: &[&str], cells: &[&str]) -> Result<Vec<f64>> {
    let time = names
        .iter()
        .position(|name| ["us", "us/iter"].contains(name))
        .context("there is no column `us`")?;
    let (samples, first_wide) = match names.iter().position(|name| *name == "sample_num") {
        None => (1, time),
        Some(at) => {
            let samples: u16 = cells
                .get(at)
                .and_then(|cell| cell.parse().ok())
                .context("sample_num is not a count")?;
            (
                samples.into(),
                names.iter().rposition(|name| name.starts_with("median_")).unwrap_or(at) + 1,
            )
        }
    };
    if time < first_wide || cells.len() != first_wide + (names.len() - first_wide) * samples {
        bail!("the row has {} cells, which does not fit its header", cells.len());
    }
    let cells = &cells[first_wide + (time - first_wide) * samples..][..samples];
    Ok(cells.iter().map(|cell| cell.parse().unwrap_or(f64::NAN)).collect())
}

/// What `--pts` wrote beside a CSV.
fn origin(csv: &Path) -> Origin {
    let fact = |file: &str, key: &str| {
        let text = text::read(&csv.with_file_name(file)).ok()?;
        let (_, value) = text
            .lines()
            .filter_map(|line| line.split_once(':'))
            .find(|(name, _)| name.trim() == key)?;
        Some(value.trim().to_owned()).filter(|value| !["", "None"].contains(&value.as_str()))
    };
    Origin {
        path: csv.to_owned(),
        commit: fact(COMMIT_FILE, "Git Hash"),
        device_name: fact(SPECS_FILE, "device"),
        cpu: fact(SPECS_FILE, "cpu_info"),
        ..Origin::default()
    }
}
