//! Runs Tensile on tuning configs, and collects the logic files.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Goal, measure};
use crate::clients::Status;
use crate::clients::tensile::benchmark::OUTPUT;
use crate::clients::tensile::logic::{Replace, library};
use crate::engine::{Repeat, Strategy};
use crate::report::Document;
use crate::store::{History, Run};
use crate::text::files_under;

#[derive(Serialize, Deserialize)]
pub struct TuneRun {
    pub merge_into: Option<PathBuf>,
    pub output: Option<PathBuf>,
    /// For each job, whether its config has a `LibraryLogic`.
    pub yields_logic: Vec<bool>,
}

/// The logic files of each job that succeeded.
fn logic_of(run: &Run, history: &History) -> Result<Vec<(usize, Vec<PathBuf>)>> {
    let mut logic = Vec::new();
    for record in history.records() {
        let record = record?;
        if record.status() == Status::Ok {
            let output =
                run.stem(record.writer, record.job, record.number).with_added_extension(OUTPUT);
            logic.push((record.job, files_under(&output.join("3_LibraryLogic"))));
        }
    }
    Ok(logic)
}

impl Goal for TuneRun {
    fn strategy<'a>(&'a self, _run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Repeat(1)))
    }

    fn deliver(&self, run: &Run, history: &History) -> Result<()> {
        let files: Vec<_> =
            logic_of(run, history)?.into_iter().flat_map(|(_, files)| files).collect();
        if files.is_empty() {
            return Ok(());
        }
        let dir = self
            .output
            .clone()
            .filter(|_| self.merge_into.is_none())
            .unwrap_or(run.dir.join("logic"));
        let collected = library::deliver(&files, &dir)?;
        tracing::info!(
            "wrote {} to {}",
            crate::text::counted(collected.len(), "logic file"),
            dir.display()
        );
        if let Some(shipped) = &self.merge_into {
            let merged = self.output.clone().unwrap_or(run.dir.join("merged"));
            for placed in library::merge_into(shipped, &collected, Replace::UnlessSlower, &merged)?
            {
                tracing::warn!("{placed}");
            }
            tracing::info!("wrote the merged library to {}", merged.display());
        }
        Ok(())
    }

    fn document<'a>(
        &'a self,
        run: &'a Run,
        history: &'a History,
    ) -> Result<Box<dyn Document + 'a>> {
        let mut report = measure::results(run, history, 1)?;
        for (job, files) in logic_of(run, history)? {
            if files.is_empty() && self.yields_logic[job] {
                let title = run.problem(job).title();
                report
                    .faults
                    .push(format!("{title}: Tensile exited with 0 but wrote no logic file."));
            }
        }
        Ok(Box::new(report))
    }
}
