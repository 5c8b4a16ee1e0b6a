//! Notices a build that changes under a run, cheaply enough to look after every launch.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::engine::builds;
use crate::store::Manifest;

/// A file rewritten within a folder of kernels leaves the folder's own stamp as it was.
const READ_FOLDERS_EVERY: Duration = Duration::from_secs(2);

pub struct BuildWatch<'a> {
    manifest: &'a Manifest,
    seen: Mutex<Seen>,
}

struct Seen {
    stamps: Vec<Option<Stamp>>,
    folders_read: Instant,
}

#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    bytes: u64,
    changed: (i64, i64),
}

fn stamp(path: &Path) -> Option<Stamp> {
    let file = path.metadata().ok()?;
    Some(Stamp {
        inode: file.ino(),
        bytes: file.size(),
        changed: (file.ctime(), file.ctime_nsec()),
    })
}

fn stamps(manifest: &Manifest) -> Vec<Option<Stamp>> {
    let mut stamps = Vec::new();
    for program in manifest.builds().flat_map(|build| build.programs.values()) {
        stamps.push(stamp(&program.path));
        stamps.extend(program.loads.iter().map(|loaded| stamp(loaded.name())));
    }
    stamps
}

impl<'a> BuildWatch<'a> {
    /// The builds must just have been fingerprinted or checked.
    pub fn start(manifest: &'a Manifest) -> Self {
        let seen = Seen { stamps: stamps(manifest), folders_read: Instant::now() };
        Self { manifest, seen: Mutex::new(seen) }
    }

    pub fn ensure_unchanged(&self) -> Result<()> {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let now = stamps(self.manifest);
        if now != seen.stamps {
            self.manifest.builds().try_for_each(builds::ensure_unchanged)?;
            seen.stamps = now;
        } else if seen.folders_read.elapsed() >= READ_FOLDERS_EVERY {
            self.manifest.builds().try_for_each(builds::ensure_folders_unchanged)?;
            seen.folders_read = Instant::now();
        }
        Ok(())
    }
}
