//! What a user wants from a run. Each goal has its settings, its strategy and its conclusion.

pub mod profile_build;
pub mod profile_kernel;
mod replay;
pub mod tune_check;
pub mod tune_config;
pub mod tune_hipblaslt;
pub mod tune_logic;
pub mod tune_search;
