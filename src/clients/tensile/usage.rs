//! What a build of a library cost.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub wall_s: f64,
    pub cpu_s: Option<f64>,
    /// Of the whole process tree at one moment.
    pub peak_bytes: Option<u64>,
    pub library_bytes: u64,
    pub kernels: Option<u64>,
    pub logic_files: Option<u64>,
    /// Seconds, under Tensile's own names.
    pub phases: IndexMap<String, f64>,
    /// Why the build failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}
