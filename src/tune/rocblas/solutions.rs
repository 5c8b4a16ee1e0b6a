//! Finds the candidates with `rocblas-gemm-tune`, and times them with `rocblas-bench`.

use anyhow::Result;
use indexmap::IndexSet;

use super::override_file;
use crate::clients::Status;
use crate::clients::rocblas::{OVERRIDE_VARIABLE, gemm_tune};
use crate::engine::{Pending, Replay};
use crate::problem::matmul::SolutionIndex;
use crate::problem::{Length, Spec};
use crate::store::{Purpose, Record, Recorded, Run};
use crate::suite::Job;
use crate::text::counted;
use crate::tune::selection::{
    Choice, Decision, Gemm, Survey, Surveyed, TunedLibrary, TunerSettings,
};

/// About how many solutions rocBLAS has for a 16-bit GEMM.
const USUAL_SOLUTIONS: usize = 250;
/// How many are timed if `rocblas-gemm-tune` names no winner. Each takes a process.
const USUAL_CANDIDATES: usize = 200;
const NOT_TENSILE: &str = "rocBLAS does not run it with a Tensile kernel, so an override file has \
    no effect; if rocBLAS hands it to hipBLASLt, use `tune hipblaslt` or set ROCBLAS_USE_HIPBLASLT=0";

const OF_POINTERS: &str = "rocBLAS applies no override file to a batch of pointers";

pub struct Solutions<'a> {
    pub settings: &'a TunerSettings,
    /// How many to time beside the one that `rocblas-gemm-tune` names, if the user said.
    pub candidates: Option<usize>,
    pub run: &'a Run,
}

struct Candidates {
    indices: Vec<SolutionIndex>,
    remarks: Vec<String>,
}

impl Solutions<'_> {
    fn candidates(
        &self,
        replay: &mut Replay,
        gemm: &Gemm,
    ) -> Pending<Result<Candidates, Decision>> {
        if matches!(&gemm.problem.spec, Spec::Matmul(matmul) if matmul.pointer_batch) {
            return Ok(Err(Decision::Skipped(OF_POINTERS.to_owned())));
        }
        let probe = replay.launch(gemm.step(Purpose::Probe, None, Length::ONCE))?;
        if probe.status() != Status::Ok {
            return Ok(Err(Decision::of_failure(probe)));
        }
        if probe.facts().is_none_or(|facts| facts.solution_name.is_none()) {
            return Ok(Err(Decision::Skipped(NOT_TENSILE.to_owned())));
        }
        let nomination = replay.launch(gemm.step(Purpose::Nominate, None, Length::SHORT))?;
        if nomination.status() != Status::Ok {
            return Ok(Err(tuner_failed(nomination)));
        }
        let mut indices = nomination.measurement.solutions.to_vec();
        let usual = if indices.is_empty() { USUAL_CANDIDATES } else { 0 };
        let wanted = self.candidates.unwrap_or(usual);
        if wanted == 0 {
            return Ok(Ok(Candidates { indices, remarks: Vec::new() }));
        }
        let listing = replay.launch(gemm.step(Purpose::ListSolutions, None, Length::ONCE))?;
        let mut others = listing.measurement.solutions.to_vec();
        if others.is_empty() {
            return Ok(Err(tuner_failed(listing)));
        }
        let listed = others.len();
        others.retain(|index| !indices.contains(index));
        // The library lists them in no fixed order, and neighbours would be a poor sample.
        others.sort_unstable();
        fastrand::Rng::with_seed(self.run.manifest.options.seed).shuffle(&mut others);
        let mut remarks = Vec::new();
        if indices.is_empty() && others.len() > wanted {
            remarks.push(format!(
                "rocblas-gemm-tune named no winner, so {wanted} of the {listed} solutions were tried; --candidates tries more"
            ));
        }
        indices.extend(others.into_iter().take(wanted));
        Ok(Ok(Candidates { indices, remarks }))
    }
}

fn tuner_failed(record: &Record) -> Decision {
    let reason = record.measurement.reason.as_deref().unwrap_or("it named no solution");
    Decision::Failed(format!("{} failed: {reason}", gemm_tune::PROGRAM.name))
}

fn survey_of(
    replay: &mut Replay,
    gemm: &Gemm,
    indices: &[SolutionIndex],
    remarks: Vec<String>,
) -> Pending<Surveyed> {
    // A process takes far longer to start than this launch runs.
    let times = gemm.time_each(replay, indices, Length::SHORT)?;
    if times.is_empty() {
        return Ok(Err(Decision::Failed("no candidate ran in rocblas-bench".to_owned())));
    }
    let mut survey = Survey { times, is_repeatable: false, is_partial: false, remarks };
    let failed = indices.len() - survey.times.len();
    if failed > 0 {
        survey.remarks.push(format!("{} failed to run", counted(failed, "solution")));
    }
    Ok(Ok(survey))
}

impl TunedLibrary for Solutions<'_> {
    fn survey(&self, replay: &mut Replay, gemms: &[Gemm]) -> Pending<Vec<Surveyed>> {
        let mut found = Vec::new();
        for gemm in gemms {
            found.push(self.candidates(replay, gemm)?);
        }
        // The GEMMs share an entry, so each must be timed with the others' candidates too.
        let all: IndexSet<SolutionIndex> =
            found.iter().flatten().flat_map(|own| own.indices.clone()).collect();
        let all = Vec::from_iter(all);
        let mut surveys = Vec::new();
        for (gemm, own) in gemms.iter().zip(found) {
            surveys.push(match own {
                Ok(own) => survey_of(replay, gemm, &all, own.remarks)?,
                Err(decision) => Err(decision),
            });
        }
        Ok(surveys)
    }

    fn usual_solutions(&self) -> usize {
        USUAL_SOLUTIONS
    }

    fn surveyed_alone(&self) -> usize {
        self.candidates.unwrap_or(0).min(USUAL_SOLUTIONS)
    }

    fn variable(&self) -> Option<&'static str> {
        Some(OVERRIDE_VARIABLE)
    }

    fn file_of_entry(&self, group: &[Job], choice: &Choice) -> Result<String, String> {
        Ok(override_file::text(self.run, &override_file::entry(group, choice)))
    }

    fn whole_file(&self, _recorded: &Recorded, choices: &[Vec<Choice>]) -> Result<Option<String>> {
        Ok(Some(override_file::merged(self.settings, self.run, choices)?.text))
    }
}
