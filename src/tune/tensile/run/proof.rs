//! The proof that follows tuning. It is a run of its own, which the tuning run names.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::Settings;
use crate::clients::{Build, Family};
use crate::engine::{Setup, Start};
use crate::goals::AnyGoal;
use crate::goals::drive::{GoalRun, Sequel};
use crate::outcome::Conclusion;
use crate::stats::Rule;
use crate::store::{Options, Run};
use crate::tune::tensile::prove::{self, TuneProve};

/// Holds the name of the proof's run directory.
const LINK: &str = "proof.txt";
/// Both Tensile and TensileCreateLibrary take it.
const COMPILER_OPTION: &str = "--cxx-compiler";

pub fn settings(tuning: &Settings, rule: Rule, setup: &Setup) -> Result<prove::Settings> {
    let family = prove::check_programs(setup)?;
    ensure!(
        family != Family::RocBlas || tuning.merge_into.is_some(),
        "rocBLAS also uses an entry for the sizes near it, and only the shipped logic says which; give --prove together with --merge-into"
    );
    let mut build_args = Vec::new();
    if let Some(at) = setup.client_args.iter().position(|arg| arg.starts_with(COMPILER_OPTION)) {
        let words = if setup.client_args[at] == COMPILER_OPTION { 2 } else { 1 };
        build_args.extend(setup.client_args.iter().skip(at).take(words).cloned());
    }
    Ok(prove::Settings {
        shipped_logic: tuning.merge_into.clone(),
        merges: tuning.merge_into.is_some(),
        output: tuning.output.clone(),
        rule,
        build_args,
    })
}

/// For a run that has new logic, which an earlier proof says nothing of.
pub fn forget(run: &Run) -> Result<()> {
    let link = run.dir.join(LINK);
    if link.exists() {
        fs::remove_file(&link).with_context(|| format!("cannot remove {}", link.display()))?;
    }
    Ok(())
}

pub fn of(
    run: &Run,
    settings: &prove::Settings,
    logic: &Path,
    tuning: Option<Conclusion>,
) -> Result<Sequel> {
    let link = run.dir.join(LINK);
    let earlier = crate::text::read(&link).ok().map(|name| run.dir.with_file_name(name.trim()));
    if let Some(dir) = earlier.filter(|dir| Run::is_at(dir)) {
        let mut proof = GoalRun::open(&dir)?;
        proof.run.manifest.options.devices.clone_from(&run.manifest.options.devices);
        return Ok(Sequel { run: proof, start: Start::Resumed });
    }
    if let Some(tuning) = &tuning {
        tracing::info!("tuning came to {}", tuning.verdict_line());
    }
    let proof = create(run, settings, logic, tuning).with_context(|| {
        format!("the tuning is saved, and `{}` tries its proof again", run.resume_command())
    })?;
    let name = proof.run.dir.file_name().unwrap_or_default().display();
    fs::write(&link, format!("{name}\n"))
        .with_context(|| format!("cannot write {}", link.display()))?;
    Ok(Sequel { run: proof, start: Start::New })
}

fn create(
    run: &Run,
    settings: &prove::Settings,
    logic: &Path,
    tuning: Option<Conclusion>,
) -> Result<GoalRun> {
    let Build { dirs, tensile, env, .. } = run.manifest.build.clone();
    let rundir = run.dir.parent().unwrap_or(&run.dir);
    let mut setup = Setup {
        build: Build { dirs, tensile, env, ..Build::default() },
        // A limit for one config is far too long for one GEMM.
        options: Options { per_gpu: None, timeout_s: None, ..run.manifest.options.clone() },
        rundir: rundir.to_owned(),
        ..Setup::default()
    };
    let (plan, mut proof) = TuneProve::plan(settings.clone(), &[logic.to_owned()], &mut setup)?;
    proof.tuning = tuning;
    GoalRun::plan(setup, plan, AnyGoal::TuneProve(proof))?.create(rundir)
}
