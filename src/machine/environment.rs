//! The variables that change what ROCm programs do.

use std::collections::BTreeMap;

use super::{Gpu, mask};
use crate::process::Process;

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
/// Runs are shared, so a variable with one of these words is passed on but never written down.
const SECRET_WORDS: &[&str] = &["TOKEN", "SECRET", "PASSWORD", "KEY", "CREDENTIAL"];

pub type Environment = BTreeMap<String, String>;

pub fn current() -> Environment {
    let text = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    text.filter(|(name, _)| {
        (PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || name == mask::CUDA)
            && !SECRET_WORDS.iter().any(|word| name.contains(word))
    })
    .collect()
}

/// The changes that bring back a recorded environment, so that a resumed run measures the same
/// thing. Which GPUs are visible is always today's choice.
pub fn restoring(recorded: &Environment) -> Vec<(String, Option<String>)> {
    let now = current();
    let names: std::collections::BTreeSet<_> = now.keys().chain(recorded.keys()).collect();
    let selects_gpus =
        |name: &str| name.ends_with("_VISIBLE_DEVICES") || name == "GPU_DEVICE_ORDINAL";
    let changed = names
        .into_iter()
        .filter(|name| !selects_gpus(name) && now.get(*name) != recorded.get(*name));
    changed.map(|name| (name.clone(), recorded.get(name).cloned())).collect()
}

/// Makes `gpu` the process's device 0. The clients' own `--device` options are not dependable.
pub fn confine(process: Process, gpu: &Gpu) -> Process {
    process
        .env(mask::HIP, gpu.runtime_index.to_string())
        .without_env(mask::CUDA)
        .without_env("GPU_DEVICE_ORDINAL")
}
