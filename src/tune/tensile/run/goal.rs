//! A tuning run: what it stores, the logic that it delivers, and its report.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::request::TuningRequest;
use super::{configs, proof, sharing};
use crate::clients::Status;
use crate::clients::tensile::benchmark::OUTPUT;
use crate::clients::tensile::logic::{Replace, library};
use crate::drive::{Goal, GoalRun};
use crate::engine::{self, Budget, Repeat, Setup, Strategy};
use crate::outcome::Outcome;
use crate::report::{Report, results};
use crate::store::{Recorded, Run};
use crate::suite::Plan;
use crate::text::{as_typed, counted, files_under};
use crate::tune::tensile::prove;

#[derive(Serialize, Deserialize)]
pub struct TuneRun {
    merge_into: Option<PathBuf>,
    output: Option<PathBuf>,
    replaces_unproven: bool,
    /// For each job, whether its config has a `LibraryLogic`.
    yields_logic: Vec<bool>,
    /// With it, the merging and the output are the proof's.
    proof: Option<prove::ProofSettings>,
}

impl TuneRun {
    pub fn plan(request: TuningRequest, setup: &mut Setup) -> Result<(Plan, Self)> {
        let proof = request.proof.map(|rule| proof::settings(&request, rule, setup)).transpose()?;
        let (plan, yields_logic) = configs::plan(&request, setup)?;
        setup.options.per_gpu = Some(sharing::per_gpu(request.per_gpu, plan.jobs.len(), setup)?);
        let (merge_into, output) = match proof {
            Some(_) => (None, None),
            None => (request.merge_into, request.output),
        };
        let replaces_unproven = request.replaces_unproven;
        Ok((plan, Self { merge_into, output, replaces_unproven, yields_logic, proof }))
    }

    fn logic_dir(&self, run: &Run) -> PathBuf {
        match &self.output {
            Some(output) if self.merge_into.is_none() => output.clone(),
            _ => run.dir.join("logic"),
        }
    }
}

/// The logic files of each job that succeeded.
fn logic_of(run: &Run, recorded: &Recorded) -> Result<Vec<(usize, Vec<PathBuf>)>> {
    let mut logic = Vec::new();
    for record in recorded.records() {
        let record = record?;
        if record.status() == Status::Ok {
            let output =
                run.stem(record.writer, record.job, record.number).with_added_extension(OUTPUT);
            logic.push((record.job, files_under(&output.join("3_LibraryLogic"))));
        }
    }
    Ok(logic)
}

fn logic_files(run: &Run, recorded: &Recorded) -> Result<Vec<PathBuf>> {
    Ok(logic_of(run, recorded)?.into_iter().flat_map(|(_, files)| files).collect())
}

impl Goal for TuneRun {
    fn name() -> &'static str {
        "tune-run"
    }

    fn strategy<'a>(&'a self, _run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Repeat(1)))
    }

    fn deliver(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        let files = logic_files(run, recorded)?;
        if files.is_empty() {
            return Ok(());
        }
        let dir = self.logic_dir(run);
        let collected =
            library::deliver(&files, run.gpu().and_then(|gpu| gpu.compute_units), &dir)?;
        let count = counted(collected.len(), "logic file");
        tracing::info!("wrote {count} to {}", as_typed(&dir).display());
        if let Some(shipped) = &self.merge_into {
            let merged = self.output.clone().unwrap_or(run.dir.join("merged"));
            let replace =
                if self.replaces_unproven { Replace::UnlessSlower } else { Replace::Never };
            library::merge_into(shipped, &collected, replace, &merged)?;
            tracing::info!("wrote the merged library to {}", as_typed(&merged).display());
        }
        Ok(())
    }

    fn sequel(&self, run: &Run, recorded: &Recorded, budget: &Budget) -> Result<Option<GoalRun>> {
        let Some(settings) = &self.proof else { return Ok(None) };
        if logic_files(run, recorded)?.is_empty() {
            return Ok(None);
        }
        let tuning = self.report(run, recorded)?.conclusion;
        proof::of(run, recorded, settings, &self.logic_dir(run), tuning, budget).map(Some)
    }

    fn restore(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        let is_gone = |dir: &PathBuf| files_under(dir).is_empty();
        if is_gone(&self.logic_dir(run)) || self.output.as_ref().is_some_and(is_gone) {
            self.deliver(run, recorded)?;
        }
        Ok(())
    }

    fn report<'a>(&'a self, run: &'a Run, recorded: &'a Recorded) -> Result<Report<'a>> {
        let unfinished = engine::unfinished(run, recorded, &mut Repeat(1))?;
        let mut report = results::of_run(run, recorded, unfinished.len())?;
        let Some(conclusion) = &mut report.conclusion else { return Ok(report) };
        let mut has_logic = false;
        for (job, files) in logic_of(run, recorded)? {
            has_logic |= !files.is_empty();
            if files.is_empty() && self.yields_logic[job] {
                let title = run.problem(job).title();
                let fault = format!("{title}: Tensile exited with 0 but wrote no logic file.");
                conclusion.worsen(Outcome::Failed, fault);
            }
        }
        if has_logic && self.merge_into.is_some() {
            let replaced =
                if self.replaces_unproven { "" } else { "no shipped entry was replaced, and " };
            conclusion.warnings.push(format!(
                "The shipped kernels were not timed, so {replaced}the merged library may be slower at the sizes that were merged. `perfctl tune prove` on {} times both, and merges only what wins.",
                as_typed(&self.logic_dir(run)).display()
            ));
        }
        Ok(report)
    }
}
