//! Reads a run's journals: through once, and then a record at a time.

use std::cell::RefCell;
use std::collections::{HashMap, hash_map};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use indexmap::IndexSet;

use super::entry::{Decision, Entry};
use super::journal::FOLDER;
use super::{FORMAT_VERSION, Record, Run, format, migrate};

/// Opening is slow over NFS, but a Slurm run can have more journals than a process may keep open.
const MOST_OPEN: usize = 128;

/// A line of one of a `Reader`'s files.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    file: u32,
    length: u32,
    offset: u64,
}

impl Place {
    pub fn bytes(self) -> usize {
        self.length as usize
    }
}

#[derive(Debug, Default)]
pub struct Reader {
    paths: IndexSet<PathBuf>,
    open: RefCell<HashMap<u32, File>>,
}

impl Reader {
    /// Hands over every whole entry of every writer.
    pub fn scan(run: &Run, mut take: impl FnMut(Entry<Record>, Place)) -> Result<Self> {
        let mut reader = Self::default();
        let folder = run.dir.join(FOLDER);
        if !folder.exists() {
            return Ok(reader);
        }
        let unreadable = |path: &Path| format!("cannot read {}", path.display());
        for file in fs::read_dir(&folder).with_context(|| unreadable(&folder))? {
            let path = file?.path();
            if let Some(format) = format::of_journal(&path).with_context(|| unreadable(&path))? {
                reader.scan_file(&path, format, &mut take).with_context(|| unreadable(&path))?;
            }
        }
        Ok(reader)
    }

    fn scan_file(
        &mut self,
        path: &Path,
        format: u32,
        mut take: impl FnMut(Entry<Record>, Place),
    ) -> Result<()> {
        let mut lines = BufReader::new(File::open(path)?);
        let mut line = Vec::new();
        let mut end = 0;
        for number in 1.. {
            line.clear();
            let start = end;
            end += lines.read_until(b'\n', &mut line)? as u64;
            // The end of the file, or a record that its writer did not finish.
            if !line.ends_with(b"\n") {
                break;
            }
            match migrate::entry(format, &line) {
                Ok(entry) => take(entry, self.place(path, start..end)),
                // A cut or a lost block leaves no valid JSON.
                Err(error) if is_json_object(&line) => bail!(
                    "line {number} is whole, but this version does not know it ({error}), so a newer version of perfctl wrote it; upgrade perfctl"
                ),
                Err(error) => tracing::warn!(
                    "{}:{number}: dropped a damaged record ({error})",
                    path.display()
                ),
            }
        }
        Ok(())
    }

    pub fn place(&mut self, path: &Path, bytes: Range<u64>) -> Place {
        let file = self.paths.get_index_of(path);
        let file = file.unwrap_or_else(|| self.paths.insert_full(path.to_owned()).0);
        Place { file: file as u32, length: (bytes.end - bytes.start) as u32, offset: bytes.start }
    }

    /// The record at `place`, which must still be the one named `at`.
    pub fn record(&self, place: Place, at: u64) -> Result<Record> {
        let read = || match self.entry(place)? {
            Entry::Launch(record) if record.at == at => Ok(record),
            _ => bail!("another record is in its place"),
        };
        read().with_context(|| {
            format!(
                "cannot read the launch at byte {} of {} again; another program changed this file while perfctl was reading it",
                place.offset,
                self.paths[place.file as usize].display()
            )
        })
    }

    pub fn decision(&self, place: Place) -> Result<Decision> {
        let path = self.paths[place.file as usize].display();
        match self.entry(place).with_context(|| format!("cannot read {path} again"))? {
            Entry::Decision(decision) => Ok(decision),
            _ => bail!("another program changed {path} while perfctl was reading it"),
        }
    }

    fn entry(&self, place: Place) -> Result<Entry<Record>> {
        let format = format::of_journal(&self.paths[place.file as usize])?;
        Ok(migrate::entry(format.unwrap_or(FORMAT_VERSION), &self.line(place)?)?)
    }

    fn line(&self, place: Place) -> Result<Vec<u8>> {
        let mut open = self.open.borrow_mut();
        if open.len() > MOST_OPEN {
            open.clear();
        }
        let file = match open.entry(place.file) {
            hash_map::Entry::Occupied(file) => file.into_mut(),
            hash_map::Entry::Vacant(slot) => {
                slot.insert(File::open(&self.paths[place.file as usize])?)
            }
        };
        let mut line = vec![0; place.bytes()];
        file.read_exact_at(&mut line, place.offset)?;
        Ok(line)
    }
}

fn is_json_object(line: &[u8]) -> bool {
    serde_json::from_slice::<serde_json::Value>(line).is_ok_and(|value| value.is_object())
}
