//! The variables that change what ROCm programs do.

use std::collections::BTreeMap;

use super::{Gpu, mask};
use crate::process::Process;
use crate::secret::{self, HIDDEN};

const PREFIXES: &[&str] = &[
    "ROCM_",
    "ROCR_",
    "ROCROLLER_",
    "ROCBLAS_",
    "HIP_",
    "HIPBLASLT_",
    "HSA_",
    "TENSILE_",
    "AMD_",
    "GPU_",
    "PYTORCH_TUNABLEOP_",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
];

pub type Environment = BTreeMap<String, String>;

/// Runs are shared, so a value that may be a secret is replaced by a placeholder.
pub fn current() -> Environment {
    let mut environment = Environment::new();
    for (name, value) in std::env::vars_os() {
        let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
        if PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || name == mask::CUDA {
            let shown = if secret::may_be_secret(name, value) { HIDDEN } else { value };
            environment.insert(name.to_owned(), shown.to_owned());
        }
    }
    environment
}

/// The changes that bring back a recorded environment, so that a resumed run measures the same
/// thing. Which GPUs are visible is always today's choice.
pub fn restoring(recorded: &Environment) -> Vec<(String, Option<String>)> {
    let now = current();
    let names: std::collections::BTreeSet<_> = now.keys().chain(recorded.keys()).collect();
    let mut changes = Vec::new();
    for name in names {
        let today = now.get(name);
        let then = recorded.get(name);
        let selects_gpus = name.ends_with("_VISIBLE_DEVICES") || name == "GPU_DEVICE_ORDINAL";
        let is_secret = then.or(today).is_some_and(|value| value == HIDDEN);
        if today != then && !selects_gpus && !is_secret {
            changes.push((name.clone(), then.cloned()));
        }
    }
    changes
}

/// Makes `gpu` the process's device 0. The clients' own `--device` options are not dependable.
pub fn confine(process: Process, gpu: &Gpu) -> Process {
    if let Some(uuid) = gpu.uuid.as_ref().filter(|_| gpu.arch.is_nvidia()) {
        return process.env(mask::CUDA, uuid);
    }
    process
        .env(mask::HIP, gpu.runtime_index.to_string())
        .without_env(mask::CUDA)
        .without_env("GPU_DEVICE_ORDINAL")
}
