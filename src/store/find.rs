//! Finds runs: all those in a folder, or the one that a name means.

use super::label::label_of;
use super::{Run, rrperf_headers};
use anyhow::{Context, Result, bail};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// The run directories in `parent`, perfctl's and rrperf's, oldest first. A run is there
/// once, however many links lead to it.
pub fn runs_in(parent: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(parent)
        .with_context(|| format!("cannot list the runs in {}", parent.display()))?;
    let mut dirs = Vec::new();
    for entry in entries {
        dirs.push(entry?.path());
    }
    // A run's own name comes before that of a link to it.
    dirs.sort_by_cached_key(|dir| (dir.is_symlink(), dir.clone()));
    let mut seen = HashSet::new();
    let mut runs = Vec::new();
    for dir in dirs {
        if let Some(started) = started(&dir)?
            && seen.insert(dir.canonicalize()?)
        {
            runs.push((started, dir));
        }
    }
    runs.sort();
    Ok(runs.into_iter().map(|(_, dir)| dir).collect())
}

/// `None` if this is no run. One that cannot be read is an error, since `latest` would skip it.
pub fn started(dir: &Path) -> Result<Option<chrono::DateTime<chrono::Utc>>> {
    if let Some(started) = rrperf_headers::started(dir) {
        return Ok(Some(started));
    }
    let unreadable = || {
        format!("cannot read the run {}; repair it, or move it out of the folder", dir.display())
    };
    if Run::is_at(dir) {
        return Run::started(dir).map(Some).with_context(unreadable);
    }
    // Runs are named by their date, unlike folders such as lost+found.
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    if dir.is_dir() && name.starts_with(|c: char| c.is_ascii_digit()) {
        std::fs::read_dir(dir).with_context(unreadable)?;
    }
    Ok(None)
}

/// Whether this is a run directory of perfctl or rrperf.
fn is_run(dir: &Path) -> bool {
    Run::is_at(dir) || rrperf_headers::started(dir).is_some()
}

/// For an argument that may also name a suite. A file or folder outranks a label there.
pub fn names_run(name: &Path, parent: &Path) -> Result<bool> {
    let is_word = matches!(name.to_str(), Some("latest" | "previous"));
    Ok(is_word || is_run(name) || !name.exists() && labelled(name, parent)?.is_some())
}

/// What RUN means on a command line: a path, a label, `latest` or `previous`.
pub fn resolve(name: &Path, parent: &Path) -> Result<PathBuf> {
    let back = match name.to_str() {
        Some("latest") => 0,
        Some("previous") => 1,
        _ if name.is_file() || is_run(name) => return Ok(name.to_owned()),
        // A run's label is often the name of its build's folder too.
        _ => match labelled(name, parent)? {
            Some(run) => return Ok(run),
            None if name.exists() => return Ok(name.to_owned()),
            None if parent.join(name).exists() => return Ok(parent.join(name)),
            None => bail!(
                "{} does not exist; give a run directory, a result file, a label, `latest` or `previous`. `perfctl runs` lists the runs",
                name.display()
            ),
        },
    };
    let runs = runs_in(parent)
        .map_err(|error| anyhow::anyhow!("{error:#}; give --rundir if the runs are elsewhere"))?;
    let count = crate::text::counted(runs.len(), "run");
    let found = runs.into_iter().nth_back(back);
    found.with_context(|| {
        format!("there is no {} run: {} holds {count}", name.display(), parent.display())
    })
}

/// The newest run in `parent` with this label.
fn labelled(label: &Path, parent: &Path) -> Result<Option<PathBuf>> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(parent).into_iter().flatten().flatten() {
        let dir = entry.path();
        if label_of(&dir).is_some_and(|own| label.as_os_str() == own.as_str()) {
            found.push((started(&dir)?, dir));
        }
    }
    Ok(found.into_iter().max().map(|(_, dir)| dir))
}
