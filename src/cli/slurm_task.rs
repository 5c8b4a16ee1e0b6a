//! The hidden command that each task of a Slurm job array runs.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Exit;
use crate::clients;
use crate::drive::GoalRun;
use crate::engine::slurm::Submission;
use crate::engine::{Budget, Session, Stop, builds};
use crate::goals;
use crate::machine::{Devices, Gpu, Survey, mask, specs};
use crate::problem::Arch;
use crate::store::Run;

/// One task of a Slurm job array
#[derive(clap::Args)]
pub struct Args {
    run: PathBuf,
    submission: PathBuf,
    #[arg(long, env = "SLURM_ARRAY_TASK_ID", default_value_t = 0)]
    task: usize,
}

pub fn run(args: Args) -> Result<Exit> {
    let submission = Submission::read(&args.submission)?;
    let GoalRun { mut run, goal, .. } = goals::open(&args.run)?;
    let is_nvidia = run.manifest.arch.as_ref().is_some_and(Arch::is_nvidia);
    let survey = if is_nvidia { Survey::of_maker(true) } else { survey_allocation() };
    run.manifest.options = submission.options.clone();
    run.manifest.ensure_secrets_are_known()?;
    run.manifest.builds().try_for_each(builds::ensure_unchanged)?;
    let gpus = gpus(&run, &survey)?;

    let share = submission.shares.get(args.task).context("this task has no share")?;
    let host = std::env::var("SLURMD_NODENAME").unwrap_or_else(|_| specs::hostname());
    let mut strategy = goal.strategy(&run)?;
    let budget = Budget::start(submission.budget_of(args.task));
    // A requeued task finds its earlier launches in the journal, and goes on from them.
    let mut session = Session::join(&run)?;
    Ok(match session.launch_here(share, &gpus, Some(host.into()), &mut *strategy, &budget)? {
        Stop::Interrupted(signal) => Exit::Interrupted(signal),
        Stop::NoGpuLeft => Exit::Error,
        _ => Exit::Success,
    })
}

/// Slurm lets the submitter's HIP mask through, and gives one index to both the runtime's mask and
/// CUDA's. HIP applies one after the other, so any index but 0 would leave no GPU.
fn survey_allocation() -> Survey {
    let cuda = std::env::var_os(mask::CUDA);
    // SAFETY: no other thread has been started yet.
    unsafe {
        std::env::remove_var(mask::HIP);
        if std::env::var_os(mask::RUNTIME).is_some() {
            std::env::remove_var(mask::CUDA);
        }
    }
    let survey = Survey::take();
    if survey.gpus.is_empty()
        && let Some(cuda) = cuda
    {
        // SAFETY: as above. With no AMD GPU, a user's own client needs the mask.
        unsafe { std::env::set_var(mask::CUDA, cuda) };
    }
    survey
}

fn gpus(run: &Run, survey: &Survey) -> Result<Vec<Gpu>> {
    let manifest = &run.manifest;
    let needs_gpu = manifest.plan.problems().any(|problem| clients::of(&problem.spec).needs_gpu());
    let was_given_gpus = std::env::var_os(mask::RUNTIME).is_some();
    if manifest.options.generate_only || !needs_gpu && (survey.gpus.is_empty() || !was_given_gpus) {
        return Ok(Vec::new());
    }
    let devices = manifest.options.devices.as_ref().or(was_given_gpus.then_some(&Devices::All));
    let gpus = survey.choose(devices, manifest.arch.as_ref())?;
    let advice = "choose the nodes with --partition or --sbatch=--constraint=NAME";
    if let Some(arch) = &manifest.arch {
        ensure!(
            gpus[0].arch == *arch,
            "the run is for {arch} and this node has {}; {advice}",
            gpus[0].model()
        );
    }
    let first = run.claim_gpu(&gpus[0])?;
    ensure!(
        gpus[0].is_same_model(&first),
        "the run began on {} and this node has {}; {advice}",
        first.model(),
        gpus[0].model()
    );
    Ok(gpus)
}
