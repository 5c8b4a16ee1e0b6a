//! The append-only record of launches: a line of JSON each, and a file per writer.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};

use super::entry::Entry;
use super::{Record, Run, format};

pub(super) const FOLDER: &str = "journal";
/// A written record survives perfctl's death at once, and a power cut after at most this long.
const SYNC_EVERY: Duration = Duration::from_secs(1);

pub struct Journal {
    file: File,
    pub(super) path: PathBuf,
    /// Where the last whole entry ends.
    length: u64,
    pub writer: u32,
    synced: Instant,
    last_stamp: u64,
}

impl Journal {
    /// A new file every time, so that nothing is ever appended to a torn record.
    pub fn start(run: &Run) -> Result<Self> {
        run.raise_format()?;
        let writer = fastrand::u32(..);
        let path = run.dir.join(FOLDER).join(format::journal_name(writer));
        let create = || {
            fs::create_dir_all(run.dir.join(FOLDER))?;
            fs::create_dir_all(run.launch_dir(writer))?;
            File::create_new(&path)
        };
        let file = create().with_context(|| format!("cannot create {}", path.display()))?;
        Ok(Self { file, path, length: 0, writer, synced: Instant::now(), last_stamp: 0 })
    }

    /// A time that no earlier record of this writer has.
    pub(super) fn stamp(&mut self) -> u64 {
        let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_micros() as u64);
        self.last_stamp = now.max(self.last_stamp + 1);
        self.last_stamp
    }

    /// Returns the bytes of the file that hold it.
    pub(super) fn append(&mut self, entry: Entry<&Record>) -> Result<Range<u64>> {
        let mut line = serde_json::to_vec(&entry)?;
        line.push(b'\n');
        self.ensure_intact()?;
        let start = self.length;
        // Over whatever a full disk left of the entry before, which would spoil this one's line.
        self.file
            .write_all_at(&line, start)
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        self.length += line.len() as u64;
        if self.synced.elapsed() >= SYNC_EVERY {
            self.sync()?;
        }
        Ok(start..self.length)
    }

    pub fn sync(&mut self) -> Result<()> {
        self.file.sync_data().with_context(|| format!("cannot write {}", self.path.display()))?;
        self.synced = Instant::now();
        self.ensure_intact()
    }

    /// Records that are held in memory must not hide their loss from the disk.
    fn ensure_intact(&self) -> Result<()> {
        let Ok(file) = self.file.metadata() else { return Ok(()) };
        let path = self.path.display();
        ensure!(file.nlink() > 0, "{path} was deleted, and its launches are lost");
        ensure!(
            file.len() >= self.length,
            "another program cut {path} short, and launches are lost"
        );
        Ok(())
    }
}
