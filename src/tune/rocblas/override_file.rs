//! The override file: this run's entries, and those that the user has for other GEMMs.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use crate::clients::Installed;
use crate::clients::override_stamp::BUILD_LABEL;
use crate::clients::rocblas::{bench, override_row};
use crate::problem::Spec;
use crate::store::Run;
use crate::suite::Job;
use crate::tune::selection::{Choice, Merged, TunerSettings};

/// The rows for a choice, which are none if it has no winner.
pub fn entry(group: &[Job], choice: &Choice) -> Vec<String> {
    let index = choice.winner().and_then(|winner| override_row::in_file(winner.index));
    match (index, &group[choice.members[0]].problem.spec) {
        (Some(index), Spec::Matmul(matmul)) => override_row::rows(matmul, index),
        _ => Vec::new(),
    }
}

fn build_name(run: &Run) -> String {
    let client = run.manifest.build.programs.get(bench::PROGRAM.name);
    client.map(Installed::library_fingerprint).unwrap_or_default()
}

pub fn text(run: &Run, lines: &[String]) -> String {
    format!("{BUILD_LABEL}{}\n{}", build_name(run), override_row::in_sections(lines))
}

/// The file that is there already.
#[derive(Default)]
struct EarlierFile {
    build: Option<String>,
    /// Its rows, and whatever else the user wrote.
    lines: Vec<String>,
}

impl EarlierFile {
    fn read(path: &Path) -> Result<Self> {
        let mut old = Self::default();
        if !path.is_file() {
            return Ok(old);
        }
        for line in crate::text::read(path)?.lines() {
            if let Some(build) = line.strip_prefix(BUILD_LABEL) {
                old.build = Some(build.trim().to_owned());
            } else if !line.trim().is_empty() && !override_row::is_header(line) {
                old.lines.push(line.to_owned());
            }
        }
        Ok(old)
    }

    fn has_rows(&self) -> bool {
        self.lines.iter().any(|line| override_row::key(line).is_some())
    }
}

pub fn merged(settings: &TunerSettings, run: &Run, choices: &[Vec<Choice>]) -> Result<Merged> {
    let old = EarlierFile::read(&settings.file)?;
    let is_foreign = match &old.build {
        Some(build) => *build != build_name(run),
        None => !old.lines.is_empty() && !old.has_rows(),
    };
    let replaced: HashSet<_> =
        settings.settled(choices).into_iter().flat_map(override_row::keys_of).collect();
    let old_lines = if is_foreign { Vec::new() } else { old.lines };
    let mut lines = Vec::new();
    let mut kept = HashSet::new();
    for line in old_lines {
        let key = override_row::key(&line);
        if !key.as_ref().is_some_and(|key| replaced.contains(key)) {
            kept.extend(key.map(|key| key.gemm));
            lines.push(line);
        }
    }
    for (group, choices) in settings.groups.iter().zip(choices) {
        lines.extend(choices.iter().flat_map(|choice| entry(group, choice)));
    }
    Ok(Merged { text: text(run, &lines), kept: kept.len(), is_foreign })
}

pub fn warn_of_unknown_build(path: &Path) -> Result<()> {
    let old = EarlierFile::read(path)?;
    if old.build.is_none() && old.has_rows() {
        tracing::warn!(
            "{} does not say which build of rocBLAS it is for; its rows for other GEMMs are kept, but were not checked",
            path.display()
        );
    }
    Ok(())
}
