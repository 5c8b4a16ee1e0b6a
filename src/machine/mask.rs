//! The visibility variables. Each numbers from 0 what the one before it left.

use super::Gpu;

pub const RUNTIME: &str = "ROCR_VISIBLE_DEVICES";
pub const HIP: &str = "HIP_VISIBLE_DEVICES";
pub const CUDA: &str = "CUDA_VISIBLE_DEVICES";

fn position(gpus: &[Gpu], item: &str) -> Option<usize> {
    if !item.starts_with("GPU-") {
        return item.parse().ok().filter(|index| *index < gpus.len() && !item.starts_with('+'));
    }
    let item = item.to_lowercase();
    let matches =
        |gpu: &Gpu| gpu.uuid.as_ref().is_some_and(|uuid| uuid.to_lowercase().starts_with(&item));
    let first = gpus.iter().position(matches)?;
    (!gpus[first + 1..].iter().any(matches)).then_some(first)
}

/// An invalid or repeated item ends the list.
pub fn apply_runtime(gpus: Vec<Gpu>) -> Vec<Gpu> {
    let Ok(mask) = std::env::var(RUNTIME) else {
        return gpus;
    };
    let mut seen = std::collections::HashSet::new();
    let chosen = mask
        .split(',')
        .map_while(|item| position(&gpus, item.trim()).filter(|at| seen.insert(*at)));
    chosen.map(|at| gpus[at].clone()).collect()
}

/// An invalid item ends the list and a repeated one is skipped. HIP reads an empty variable as a
/// space, which is invalid, so that hides every GPU. CUDA does not read HIP's variable.
pub fn apply_hip_or_cuda(gpus: Vec<Gpu>, is_nvidia: bool) -> Vec<Gpu> {
    let of_hip = std::env::var(HIP).ok().filter(|_| !is_nvidia);
    let Some(mask) = of_hip.or_else(|| std::env::var(CUDA).ok()) else {
        return gpus;
    };
    let chosen: indexmap::IndexSet<_> =
        mask.split(',').map_while(|item| position(&gpus, item)).collect();
    chosen.into_iter().map(|at| gpus[at].clone()).collect()
}

/// The masks in force, as `NAME=value`.
pub fn settings() -> Vec<String> {
    let setting = |name: &&str| Some(format!("{name}={}", std::env::var(name).ok()?));
    [RUNTIME, HIP, CUDA].iter().filter_map(setting).collect()
}
