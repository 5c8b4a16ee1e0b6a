//! The three files by which rrperf knows a run directory. perfctl's runs have them too.

use super::Manifest;
use crate::text;
use crate::yaml::{self};
use anyhow::Result;
use chrono::{DateTime, Utc};
use std::fs;
use std::path::Path;

pub const NO_COMMIT: &str = "NO_COMMIT";
pub const COMMIT: &str = "git-commit.txt";
pub const SPECS: &str = "machine-specs.txt";
const TIMESTAMP: &str = "timestamp.txt";

pub fn write_headers(dir: &Path, manifest: &Manifest) -> Result<()> {
    fs::write(dir.join(COMMIT), format!("{}\n", manifest.commit.as_deref().unwrap_or(NO_COMMIT)))?;
    let specs = yaml::to_string(&serde_json::to_value(&manifest.specs)?);
    fs::write(dir.join(SPECS), format!("!rrperfMachineSpecs\n{specs}"))?;
    // Last, because this file is what makes a directory count as a run.
    let seconds = manifest.started.timestamp_micros() as f64 / 1e6;
    Ok(fs::write(dir.join(TIMESTAMP), format!("{seconds:.6}\n"))?)
}

pub fn started(dir: &Path) -> Option<DateTime<Utc>> {
    let seconds: f64 = text::read(&dir.join(TIMESTAMP)).ok()?.trim().parse().ok()?;
    DateTime::from_timestamp_micros((seconds * 1e6) as i64)
}
