//! The tuner's settings, and the file that it delivers.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::override_file::{self, VARIABLE};
use super::report::Tuning;
use super::{Group, Tuner};
use crate::engine::Strategy;
use crate::goals::Goal;
use crate::process::shell_quote;
use crate::report::Document;
use crate::stats::Rule;
use crate::store::{History, Record, Run};

#[derive(Serialize, Deserialize)]
pub struct TuneHipblaslt {
    pub groups: Vec<Group>,
    pub rule: Rule,
    pub file: PathBuf,
    /// The tuning files among the inputs, and their builds.
    pub earlier: Vec<(String, String)>,
}

impl TuneHipblaslt {
    fn tuner<'a>(&'a self, run: &'a Run) -> Tuner<'a> {
        Tuner { run, groups: &self.groups, rule: self.rule }
    }
}

fn git_version(history: &History) -> Result<Option<String>> {
    let version = |record: Record| {
        record.measurement.parts.iter().find_map(|part| part.facts.version.as_ref()?.git.clone())
    };
    history.records().find_map(|record| record.map(version).transpose()).transpose()
}

impl Goal for TuneHipblaslt {
    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(self.tuner(run)))
    }

    fn deliver(&self, run: &Run, history: &History) -> Result<()> {
        let Some(version) = git_version(history)? else { return Ok(()) };
        let backup = run.dir.join("replaced-tuning.txt");
        if self.file.is_file() && !backup.exists() {
            std::fs::copy(&self.file, &backup)
                .with_context(|| format!("cannot keep a copy of {}", self.file.display()))?;
            tracing::info!("kept the earlier {} as {}", self.file.display(), backup.display());
        }
        crate::files::save(
            &self.file,
            &override_file::text(run, &version, Tuning::of(&self.tuner(run), history)?.entries()),
        )
    }

    fn document<'a>(
        &'a self,
        run: &'a Run,
        history: &'a History,
    ) -> Result<Box<dyn Document + 'a>> {
        let mut tuning = Tuning::of(&self.tuner(run), history)?;
        let version = git_version(history)?;
        if let Some(version) = &version {
            tuning.warnings.extend(override_file::warnings(run, version, &self.earlier));
        }
        if tuning.entries().next().is_some() {
            tuning.notes.push(format!(
                "To use it: export {VARIABLE}={}",
                shell_quote(&self.file.to_string_lossy())
            ));
        }
        tuning.has_version = version.is_some();
        Ok(Box::new(tuning))
    }
}
