//! Times all of hipBLASLt's solutions for a GEMM, even if some of them end the client.

use anyhow::Result;

use super::override_file::{self, OverrideEntry};
use super::rocblas;
use super::tunable_op::ResultsFile;
use crate::clients::hipblaslt::OVERRIDE_VARIABLE;
use crate::clients::{Family, Library, Version};
use crate::engine::{Pending, Replay, Step};
use crate::problem::Length;
use crate::problem::matmul::{AlgoMethod, SolutionIndex};
use crate::store::{Purpose, Record, Recorded, Run};
use crate::suite::Job;
use crate::text::counted;
use crate::tune::selection::{
    Choice, Decision, Gemm, Survey, Surveyed, TunedLibrary, TunerSettings,
};

/// About how many solutions hipBLASLt has for a 16-bit GEMM.
const USUAL_SOLUTIONS: usize = 2000;
const USUAL_CUBLASLT_SOLUTIONS: usize = 10;
/// None at all, and what PyTorch used to allow.
const SMALL_WORKSPACES: [u64; 2] = [0, (32 << 20) - 1];
/// After a broken pass, the solutions that go into one process. Where each needs a process of its
/// own, only this many are tried.
const AT_A_TIME: usize = 200;

pub struct Solutions<'a> {
    pub settings: &'a TunerSettings,
    pub pytorch: Option<&'a ResultsFile>,
    pub run: &'a Run,
}

/// The library's version, as the first launch that gave one printed it, or else as it was loaded.
pub fn version(run: &Run, recorded: &Recorded) -> Result<Option<Version>> {
    for record in recorded.records() {
        if let Some(version) = record?.facts().and_then(|facts| facts.version.as_deref()) {
            return Ok(Some(version.clone()));
        }
    }
    Ok(run.manifest.build.opening(Family::HipBlasLt).map(|opening| opening.version.clone()))
}

/// cuBLASLt reads no override file.
pub fn is_only_reported(run: &Run) -> bool {
    run.manifest.build.library == Some(Library::Named(Family::CuBlasLt))
}

impl TunedLibrary for Solutions<'_> {
    fn survey(&self, replay: &mut Replay, gemms: &[Gemm]) -> Pending<Vec<Surveyed>> {
        // Found out here, after one short launch, and not after hours of tuning.
        if let (Some(pytorch), Some(gemm)) = (self.pytorch, gemms.first())
            && let Some(version) = &gemm.default.version
            && pytorch.check_version(version).is_err()
        {
            let refusal = || {
                Err(Decision::Failed("PyTorch uses a different version of hipBLASLt".to_owned()))
            };
            return Ok(gemms.iter().map(|_| refusal()).collect());
        }
        let passes = gemms.iter().map(|gemm| over_all(gemm, Purpose::Screen, Length::SURVEY));
        let mut surveys = Vec::new();
        for (gemm, pass) in gemms.iter().zip(replay.launch_all(passes.collect())?) {
            let is_whole = pass.facts().is_some_and(|facts| facts.unlisted_candidates == 0);
            if pass.time_ns().is_some() && is_whole {
                let times = pass.solution_times();
                surveys.push(Ok(Survey {
                    times,
                    is_repeatable: true,
                    is_partial: false,
                    remarks: Vec::new(),
                }));
            } else {
                surveys.push(finish_broken_pass(replay, gemm, pass)?.map_err(Decision::Failed));
            }
        }
        Ok(surveys)
    }

    fn usual_solutions(&self) -> usize {
        if is_only_reported(self.run) { USUAL_CUBLASLT_SOLUTIONS } else { USUAL_SOLUTIONS }
    }

    fn writes_finer_file(&self) -> bool {
        self.pytorch.is_some()
    }

    fn challenge(&self, replay: &mut Replay, gemm: &Gemm, choice: &mut Choice) -> Pending<()> {
        let manifest = &self.run.manifest;
        if manifest.build.library == Some(Library::Logged)
            && self.pytorch.is_some_and(|pytorch| pytorch.can_name_rocblas_for(&gemm.problem))
        {
            rocblas::challenge(replay, gemm, choice, self.settings.rule, manifest.options.seed)?;
        }
        Ok(())
    }

    fn variable(&self) -> Option<&'static str> {
        (!is_only_reported(self.run)).then_some(OVERRIDE_VARIABLE)
    }

    fn file_of_entry(&self, group: &[Job], choice: &Choice) -> Result<String, String> {
        let entry = OverrideEntry::of(self.run, group, choice);
        let entry = entry.ok_or("the client did not print its version and solution")?;
        Ok(override_file::text(self.run, &entry.git_version, &entry.lines))
    }

    fn whole_file(&self, recorded: &Recorded, choices: &[Vec<Choice>]) -> Result<Option<String>> {
        let Some(git) = version(self.run, recorded)?.and_then(|version| version.git) else {
            return Ok(None);
        };
        Ok(Some(override_file::merged(self.run, &git, self.settings, choices)?.text))
    }

    fn small_workspaces(&self) -> &[u64] {
        &SMALL_WORKSPACES
    }
}

fn over_all(gemm: &Gemm, purpose: Purpose, length: Length) -> Step {
    gemm.edited_step(purpose, length, |matmul| matmul.algo_method = AlgoMethod::All)
}

/// The client cannot go on from the middle of a pass, so the solutions that it did not reach are
/// listed and launched by index. One that fails then costs only itself.
fn finish_broken_pass(
    replay: &mut Replay,
    gemm: &Gemm,
    pass: &Record,
) -> Pending<Result<Survey, String>> {
    let listed =
        replay.launch(over_all(gemm, Purpose::ListSolutions, Length::ONCE))?.solution_times();
    if listed.is_empty() {
        let reason = pass.measurement.reason.as_deref().unwrap_or("the client left some out");
        return Ok(Err(format!("trying all solutions failed: {reason}")));
    }
    let mut times = pass.solution_times();
    times.retain(|index, _| listed.contains_key(index));
    let mut rest: Vec<SolutionIndex> = listed.keys().copied().collect();
    rest.retain(|index| !times.contains_key(index));
    // Neighbours share a kernel, and so would fail in a row and be a poor sample.
    fastrand::Rng::with_seed(0).shuffle(&mut rest);
    let mut remarks = Vec::new();
    let is_partial = !gemm.shares_process && rest.len() > AT_A_TIME;
    if is_partial {
        remarks.push(format!(
            "the client stopped before it had timed all solutions, and {} of {} were not tried",
            rest.len() - AT_A_TIME,
            listed.len()
        ));
        rest.truncate(AT_A_TIME);
    }
    let mut failed = 0;
    for indices in rest.chunks(AT_A_TIME) {
        let timed = gemm.time_each(replay, indices, Length::SURVEY)?;
        failed += indices.len() - timed.len();
        times.extend(timed);
    }
    if times.is_empty() {
        return Ok(Err("no solution ran when it was chosen by its index".to_owned()));
    }
    if failed > 0 {
        remarks.push(format!("{} failed to run", counted(failed, "solution")));
    }
    Ok(Ok(Survey { times, is_repeatable: false, is_partial, remarks }))
}
