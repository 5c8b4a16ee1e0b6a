//! Removes the trial libraries that nothing needs, so that their folder does not grow for ever.

use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;

use super::proof::TuneProve;
use super::trial::{FOLDER, LOCK};
use crate::drive::goal_of;
use crate::store::{self, Run};

/// The ones that were used last stay, since the same logic is often proven again.
const KEPT: usize = 3;

/// A proof does not depend on this, so a failure is only a warning.
pub fn remove(rundir: &Path) {
    if let Err(error) = remove_unused(rundir) {
        tracing::warn!("cannot remove old trial libraries: {error:#}");
    }
}

fn remove_unused(rundir: &Path) -> Result<()> {
    let mut trials = Vec::new();
    for entry in fs::read_dir(rundir.join(FOLDER))? {
        let dir = entry?.path();
        // Whatever has no lock is not ours.
        if let Ok(lock) = dir.join(LOCK).metadata() {
            trials.push((lock.modified().unwrap_or(SystemTime::UNIX_EPOCH), dir));
        }
    }
    if trials.len() <= KEPT {
        return Ok(());
    }
    trials.sort();
    trials.truncate(trials.len() - KEPT);
    for dir in store::runs_in(rundir)? {
        if !Run::is_at(&dir) || Run::has_concluded(&dir) {
            continue;
        }
        if let Some(proof) = goal_of::<TuneProve>(&Run::open(&dir)?)? {
            // By name, since the runs may have been moved.
            let needed = proof.trial.logic.parent().and_then(Path::file_name);
            trials.retain(|(_, trial)| trial.file_name() != needed);
        }
    }
    for (_, dir) in trials {
        // Another perfctl may be building it.
        let lock = File::open(dir.join(LOCK))?;
        if lock.try_lock().is_ok() {
            fs::remove_dir_all(&dir)?;
            tracing::info!("removed the old trial library {}", dir.display());
        }
    }
    Ok(())
}
