//! Where a path really leads.

use std::io;
use std::path::{Component, Path, PathBuf};

use super::is_same_file;

/// Linux follows no more.
const MOST_LINKS: usize = 40;

/// The path without links and `..`, as it will be once its missing folders are made.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    follow(&std::path::absolute(path)?, &mut 0)
}

fn follow(absolute: &Path, links: &mut usize) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in absolute.components() {
        if part == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(part);
        if let Ok(target) = real.read_link() {
            *links += 1;
            if *links > MOST_LINKS {
                return Err(rustix::io::Errno::LOOP.into());
            }
            real.pop();
            real = follow(&real.join(target), links)?;
        }
    }
    Ok(real)
}

/// A device, a pipe, or a file that the shell has opened for perfctl. None can be replaced.
pub fn is_stream(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else { return false };
    if !metadata.is_file() {
        return !metadata.is_dir();
    }
    let is_output = |name: &str| is_same_file(path, Path::new(name));
    path.starts_with("/dev/fd")
        || path.starts_with("/proc")
        || is_output("/dev/stdout")
        || is_output("/dev/stderr")
}

/// The run directory, perfctl's or rrperf's, that this real path is a part of. A new file may be
/// put beside a run's own, unless the run would read it.
pub fn run_that_owns(real: &Path) -> Option<&Path> {
    let run = real.ancestors().skip(1).find(|dir| is_run(dir))?;
    let read_by_run = ["conclusion.json", "gpu.json", "label.txt", "reports.txt", "journal"];
    let is_reserved = read_by_run.iter().any(|name| real.starts_with(run.join(name)));
    (real.exists() || is_reserved).then_some(run)
}

/// One name is not enough: a user's report may well be called `run.json`.
fn is_run(dir: &Path) -> bool {
    let has = |name: &str| dir.join(name).exists();
    has("run.json") && has("journal") || has("timestamp.txt") && has("machine-specs.txt")
}
