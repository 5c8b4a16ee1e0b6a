//! A launch's files, other than its log.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::clients::tensile::benchmark::OUTPUT;
use crate::clients::{INPUT, Measurement};
use crate::engine::Launch;

/// With less than this left, a client's failure may be the disk's.
const LEAST_FREE_BYTES: u64 = 1 << 16;
const LEAST_FREE_INODES: u64 = 4;
/// A copy of a larger input for each of thousands of launches could fill the disk.
const MOST_KEPT_INPUT: usize = 1 << 16;

pub fn write_input(launch: &Launch) -> Result<()> {
    let of_step = launch.step.input.as_ref().map(|(_, text)| text.clone());
    let of_client = || launch.client().input(&launch.request()).map(Into::into);
    let Some(text) = of_step.or_else(of_client) else { return Ok(()) };
    let path = launch.request().file(INPUT);
    fs::write(&path, text.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}

pub fn remove_large_input(launch: &Launch) {
    if launch.step.input.as_ref().is_some_and(|(_, text)| text.len() > MOST_KEPT_INPUT) {
        let _ = fs::remove_file(launch.request().file(INPUT));
    }
}

/// Gives a launch the newest checkpoints of its earlier tries, which other processes made.
pub fn restore_checkpoints(launch: &Launch) -> Result<()> {
    let Some(ending) = launch.client().checkpoint_ending() else { return Ok(()) };
    let output = launch.request().file(OUTPUT);
    let (Some(name), Some(writers)) = (output.file_name(), output.ancestors().nth(2)) else {
        return Ok(());
    };
    let mut checkpoints = Vec::new();
    for writer in fs::read_dir(writers).into_iter().flatten().flatten() {
        let earlier = writer.path().join(name);
        for file in crate::text::files_under(&earlier) {
            if earlier != output && file.to_string_lossy().ends_with(ending) {
                let copy = output.join(file.strip_prefix(&earlier)?);
                checkpoints.push((file.metadata()?.modified()?, file, copy));
            }
        }
    }
    checkpoints.sort();
    for (_, file, copy) in &checkpoints {
        fs::create_dir_all(copy.parent().unwrap_or(&output))
            .and_then(|()| fs::copy(file, copy))
            .with_context(|| format!("cannot copy {}", file.display()))?;
    }
    if !checkpoints.is_empty() {
        tracing::info!("{} goes on from its checkpoint", launch.problem.title());
    }
    Ok(())
}

/// Moves a job's first log, and a result file that rrperf can read, to where rrperf expects them.
pub fn publish(launch: &Launch, measurement: &Measurement) {
    let request = launch.request();
    if let Some(stem) = &launch.publish_to {
        let endings: &[&str] =
            if measurement.parts.is_empty() { &["log"] } else { &["log", "yaml"] };
        for ending in endings {
            // Not every launch has these files, and one left where it is can still be found.
            let _ = fs::rename(request.file(ending), stem.with_added_extension(ending));
        }
    } else if !measurement.status.fails_run() {
        // The journal has all that it says.
        let _ = fs::remove_file(request.file("yaml"));
    }
}

/// Keeps the log of a try that failed, and clears the way for the next.
pub fn set_aside(launch: &Launch) {
    let request = launch.request();
    let _ = fs::rename(request.file("log"), request.file("first-try.log"));
    clear(launch);
}

/// Removes what an earlier try left under the same name, which could pass for this one's result.
pub fn clear(launch: &Launch) {
    let request = launch.request();
    let _ = fs::remove_file(request.file("yaml"));
    let _ = fs::remove_dir_all(request.file(OUTPUT));
}

/// A client that cannot write its result has not failed.
pub fn ensure_room(dir: &Path) -> Result<()> {
    let Ok(disk) = rustix::fs::statvfs(dir) else { return Ok(()) };
    let dir = dir.display();
    let free_bytes = disk.f_bavail.saturating_mul(disk.f_frsize);
    ensure!(free_bytes >= LEAST_FREE_BYTES, "the disk of {dir} is full");
    // A file system that makes inodes as it needs them reports none at all.
    ensure!(
        disk.f_files == 0 || disk.f_favail >= LEAST_FREE_INODES,
        "the disk of {dir} has no inodes left for more files"
    );
    Ok(())
}
