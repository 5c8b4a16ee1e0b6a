//! This machine: its GPUs, their masks, clocks and locks, and the facts recorded with a run.

pub mod clocks;
mod enumerator;
pub mod environment;
mod fault;
pub mod git;
mod gpu;
pub mod lock;
pub mod mask;
mod nvidia;
pub mod peak;
pub mod rocminfo;
pub mod roofline;
mod smi;
pub mod specs;
mod survey;
mod topology;
pub mod tree_usage;
pub mod watch;
pub mod worktree;

use std::path::PathBuf;

pub use gpu::Gpu;
pub use survey::{Devices, Survey};

/// A system path such as `/sys/...` or `/opt/rocm`, under `PERFCTL_SYSROOT` if that is set.
pub fn system_path(path: &str) -> PathBuf {
    let root = std::env::var_os("PERFCTL_SYSROOT").unwrap_or_else(|| "/".into());
    PathBuf::from(root).join(path.trim_start_matches('/'))
}

/// Where ROCm may be installed, likeliest first.
pub fn rocm_roots() -> Vec<PathBuf> {
    let named = std::env::var_os("ROCM_PATH").filter(|path| !path.is_empty());
    named.map(PathBuf::from).into_iter().chain([system_path("/opt/rocm")]).collect()
}

/// One of ROCm's programs, from `PATH` or an installation.
pub fn rocm_tool(name: &str) -> Option<PathBuf> {
    let installed =
        || rocm_roots().iter().find_map(|root| which::which(root.join("bin").join(name)).ok());
    which::which(name).ok().or_else(installed)
}

/// Whether ROCm is there, working or not.
pub fn is_rocm_installed() -> bool {
    rocm_roots().iter().any(|root| root.is_dir())
        || ["rocminfo", "rocm_agent_enumerator"].into_iter().any(|tool| rocm_tool(tool).is_some())
}
