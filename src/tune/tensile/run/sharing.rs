//! How many configs run on each GPU. Tensile spends most of its time building kernels, and with
//! its client lock another config can be timed meanwhile.

use anyhow::{Result, ensure};

use crate::clients::tensile::benchmark::LOCK_OPTION;
use crate::engine::Setup;
use crate::process::Process;

const USUAL_PER_GPU: usize = 4;
/// With fewer, the builds only slow each other.
const CORES_PER_CONFIG: usize = 4;

pub fn per_gpu(given: Option<usize>, configs: usize, setup: &Setup) -> Result<usize> {
    let has_own_lock = setup.client_args.iter().any(|arg| arg.starts_with(LOCK_OPTION));
    // This machine says nothing of a cluster's nodes.
    let is_elsewhere = setup.options.slurm.is_some() || setup.dry_run;
    let count = match given {
        Some(count) => count,
        None if has_own_lock || is_elsewhere => 1,
        None => usual(configs, setup),
    };
    if count == 1 {
        return Ok(1);
    }
    ensure!(!has_own_lock, "--per-gpu gives each GPU a lock of its own; leave out {LOCK_OPTION}");
    if is_elsewhere || has_filelock(setup) {
        return Ok(count);
    }
    let lack = "Tensile's lock needs a Python package; `pip install filelock`";
    ensure!(given.is_none(), "{lack}, or leave out --per-gpu");
    tracing::warn!("running one config on each GPU, which is idle while kernels are built: {lack}");
    Ok(1)
}

fn usual(configs: usize, setup: &Setup) -> usize {
    let gpus = setup.survey().choose(setup.options.devices.as_ref(), setup.arch.as_ref());
    let gpus = gpus.map_or(1, |gpus| gpus.len());
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    (cores / gpus / CORES_PER_CONFIG).min(configs.div_ceil(gpus)).clamp(1, USUAL_PER_GPU)
}

/// Tensile imports it only once its first kernels are built.
fn has_filelock(setup: &Setup) -> bool {
    let mut python = Process::new("python3").args(["-c", "import filelock"]);
    for (name, value) in &setup.build.env {
        python = python.env(name, value);
    }
    python.stdout().is_ok()
}
