//! The proof that follows tuning. It is a run of its own, which the tuning run names.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::request::TuningRequest;
use crate::clients::tensile::create_library::compiler_args;
use crate::clients::{Build, Family};
use crate::drive::{Chain, GoalRun};
use crate::engine::{Budget, Setup};
use crate::outcome::Conclusion;
use crate::stats::Rule;
use crate::store::{Manifest, Recorded, Run, RunOptions};
use crate::tune::tensile::prove::{self, TuneProve};

pub fn settings(tuning: &TuningRequest, rule: Rule, setup: &Setup) -> Result<prove::ProofSettings> {
    let family = prove::check_programs(setup)?;
    ensure!(
        family != Family::RocBlas || tuning.merge_into.is_some(),
        "rocBLAS also uses an entry for the sizes near it, and only the shipped logic says which; give --prove together with --merge-into"
    );
    Ok(prove::ProofSettings {
        shipped_logic: tuning.merge_into.clone(),
        merges: tuning.merge_into.is_some(),
        output: tuning.output.clone(),
        rule,
        build_args: compiler_args(&setup.client_args),
    })
}

pub fn of(
    run: &Run,
    recorded: &Recorded,
    settings: &prove::ProofSettings,
    logic: &Path,
    tuning: Option<Conclusion>,
    budget: &Budget,
) -> Result<GoalRun> {
    let mut last_launch = 0;
    for record in recorded.records() {
        last_launch = record?.at.max(last_launch);
    }
    // A later launch has made new logic, which an earlier proof says nothing of.
    let is_current = |proof: &Manifest| proof.started.timestamp_micros() as u64 >= last_launch;
    let proof = Chain::beside(run)?
        .next::<TuneProve>(is_current, || plan(run, settings, logic, tuning, budget));
    let mut proof = proof.with_context(|| {
        format!("the tuning is saved, and `{}` tries its proof again", run.resume_command())
    })?;
    proof.run.manifest.options.devices.clone_from(&run.manifest.options.devices);
    Ok(proof)
}

fn plan(
    run: &Run,
    settings: &prove::ProofSettings,
    logic: &Path,
    tuning: Option<Conclusion>,
    budget: &Budget,
) -> Result<GoalRun> {
    if let Some(tuning) = &tuning {
        tracing::info!("tuning came to {}", tuning.verdict_line());
    }
    let Build { dirs, tensile, env, .. } = run.manifest.build.clone();
    let rundir = run.dir.parent().unwrap_or(&run.dir);
    let mut setup = Setup {
        build: Build { dirs, tensile, env, ..Build::default() },
        // A limit for one config is far too long for one GEMM.
        options: RunOptions { per_gpu: None, timeout_s: None, ..run.manifest.options.clone() },
        rundir: rundir.to_owned(),
        budget: budget.clone(),
        ..Setup::default()
    };
    let (plan, mut proof) = TuneProve::plan(settings.clone(), &[logic.to_owned()], &mut setup)?;
    proof.tuning = tuning;
    GoalRun::plan(setup, plan, proof)
}
