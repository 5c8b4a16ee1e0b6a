//! Reads rrperf's run directories and result files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::logged_tokens::LoggedTokens;
use super::rrperf_headers::{COMMIT, NO_COMMIT, SPECS, started};
use super::{Measured, Origin, Results};
use crate::clients::rocroller::result;
use crate::clients::{Measurement, Status};
use crate::problem::Problem;
use crate::text;
use crate::yaml::{self, Reading};

/// One bad file is one failed problem, not the end of the directory.
pub fn read_dir(dir: &Path, tokens: &LoggedTokens) -> Result<Results> {
    let entries = fs::read_dir(dir).with_context(|| format!("cannot read {}", dir.display()))?;
    let is_launch_file =
        |path: &PathBuf| path.extension().is_some_and(|ending| ending == "yaml" || ending == "log");
    let launch_files = entries.flatten().map(|entry| entry.path()).filter(is_launch_file);
    // Text sorts much faster than paths do.
    let logs: BTreeSet<_> =
        launch_files.map(|path| path.with_extension("log").into_os_string()).collect();
    let logs: Vec<_> = logs.into_iter().map(PathBuf::from).collect();
    let mut results = Results { origin: origin(dir), ..Results::default() };
    for (log, requested) in logs.iter().zip(tokens.requested(&logs)) {
        let path = log.with_extension("yaml");
        let before = results.rows.len();
        let read = text::read(&path).and_then(|text| add(&mut results, &text, requested.as_ref()));
        let outcome = match read {
            Ok(()) if results.rows.len() > before => continue,
            Err(error) if path.exists() => {
                Measurement::failed(format!("bad result file: {error:#}"))
            }
            _ if says_unsupported(log) => Measurement::because(
                Status::Skipped,
                "the client does not support it on this architecture",
            ),
            _ => Measurement::failed("the client wrote no result"),
        };
        match requested {
            Some(problem) => {
                let rows = Measured::of_launches(&problem, [&outcome]);
                results.rows.extend(
                    rows.into_iter().map(|row| Measured { log: Some(log.as_path().into()), ..row }),
                );
            }
            None if path.exists() => tracing::warn!(
                "left out {}: {}",
                path.display(),
                outcome.reason.unwrap_or_default()
            ),
            None => {}
        }
    }
    Ok(results)
}

/// The last two are ROCm 7.0's.
fn names_result_type(line: &str) -> bool {
    let starts = ["resultType:", "client: GEMMv00", "client: CodeGenv00"];
    starts.iter().any(|start| line.trim_start().starts_with(start))
}

pub fn is_rocroller_result(path: &Path) -> bool {
    let is_small = path.metadata().is_ok_and(|file| file.is_file() && file.len() < 1 << 20);
    let names_type = |text: String| text.lines().take(3).any(names_result_type);
    is_small && text::read(path).is_ok_and(names_type)
}

pub fn read_file(path: &Path, text: &str, tokens: &LoggedTokens) -> Result<Results> {
    ensure!(
        text.lines().any(names_result_type),
        "{} holds no results; give a run's folder, a client's output, a trace, or the results of TunableOp, Tensile or rocRoller",
        path.display()
    );
    let mut results = Results {
        origin: Origin { path: path.to_owned(), ..Origin::default() },
        ..Results::default()
    };
    let requested = tokens.requested(&[path.with_extension("log")]).pop().flatten();
    add(&mut results, text, requested.as_ref())
        .with_context(|| format!("{} is not a whole rocRoller result", path.display()))?;
    Ok(results)
}

fn add(results: &mut Results, text: &str, requested: Option<&Problem>) -> Result<()> {
    let documents = result::parse(text)?;
    for written in &documents {
        results.origin.arch = results.origin.arch.take().or_else(|| written.arch());
        let problem = match requested {
            Some(problem) if documents.len() == 1 => problem.clone(),
            _ => Problem::new(written.echoed()?, Vec::new())?,
        };
        results.rows.extend(Measured::of_launches(&problem, [&written.outcome]));
    }
    Ok(())
}

/// rrperf records no exit code, so a skip shows only in what the client printed.
fn says_unsupported(log: &Path) -> bool {
    text::read(log).is_ok_and(|log| log.contains("Not running StreamK"))
}

fn origin(dir: &Path) -> Origin {
    let specs = text::read(&dir.join(SPECS))
        .and_then(|text| yaml::document(&text, Reading::Lenient))
        .unwrap_or_default();
    let spec = |name: &str| {
        specs
            .get(name)?
            .as_str()
            .filter(|text| !["", "no rocm-smi"].contains(text))
            .map(str::to_owned)
    };
    Origin {
        path: dir.to_owned(),
        started: started(dir),
        commit: text::read(&dir.join(COMMIT))
            .ok()
            .map(|commit| commit.trim().to_owned())
            .filter(|commit| commit != NO_COMMIT),
        device_name: spec("deviceinfo"),
        cpu: spec("cpu"),
        ..Origin::default()
    }
}
