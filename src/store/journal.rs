//! The append-only record of launches: a line of JSON each, and a file per writer.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Purpose, Run, Side, format};
use crate::clients::{Facts, Measurement, Status};
use crate::machine::watch::Conditions;
use crate::problem::Problem;
use crate::stats;

pub(super) const FOLDER: &str = "journal";
/// A written record survives perfctl's death at once, and a power cut after at most this long.
const SYNC_EVERY: Duration = Duration::from_secs(1);

/// A GPU's index in HIP's order, or the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Device {
    #[default]
    Host,
    #[serde(untagged)]
    Gpu(u16),
}

/// A job's records form a chain, each naming the one before. Two copies of a Slurm task, or a
/// retry, make a second chain, and `History` follows one of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The problem's place in the plan.
    pub job: usize,
    /// This launch's place in the chain, from 0.
    pub number: usize,
    /// Rises each time the job's chain is cut back.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempt: u32,
    /// Microseconds since 1970 when it was written, which also names it.
    pub at: u64,
    /// The `at` of the record before it, or 0.
    pub after: u64,
    pub writer: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub side: Side,
    /// What ran, when that was not the job's own problem.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<Problem>,
    #[serde(rename = "stage", default, skip_serializing_if = "is_default")]
    pub purpose: Purpose,
    /// The calls that it made, warm-up included, where they were not as written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
    /// Names its process, if that carried other launches too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_process: Option<u32>,
    /// Why its first try failed, if this is its second.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_failure: Option<Arc<str>>,
    /// It ran under a profiler, so its timings are not results.
    #[serde(default, skip_serializing_if = "is_default")]
    pub profiled: bool,
    pub device: Device,
    /// The GPU's identity, unless the run began with that GPU at that index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu: Option<Arc<str>>,
    /// The machine, in a run that spans several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Conditions::is_empty")]
    pub conditions: Conditions,
    pub wall_s: f32,
    pub cpu_s: f32,
    #[serde(rename = "outcome")]
    pub measurement: Measurement,
}

impl Record {
    /// The same for all the launches of one process, and for no other.
    pub fn process(&self) -> u64 {
        match self.shared_process {
            Some(serial) => u64::from(self.writer) << 32 | u64::from(serial),
            None => self.at ^ u64::from(self.writer) << 32,
        }
    }

    pub fn status(&self) -> Status {
        self.measurement.status
    }

    /// What the client said beside its first timings.
    pub fn facts(&self) -> Option<&Facts> {
        self.measurement.parts.first().map(|part| &*part.facts)
    }

    /// The time of a launch that gave a right answer, over all its parts.
    pub fn time_ns(&self) -> Option<f64> {
        let parts = &self.measurement.parts;
        if self.status() != Status::Ok || parts.is_empty() {
            return None;
        }
        Some(parts.iter().map(|part| stats::launch_time(&part.ns)).sum())
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Cuts a job's chain back to the record named `after`. The launches beyond stay in the journal.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rewind {
    pub job: usize,
    pub attempt: u32,
    pub after: u64,
}

/// What a strategy made of a finished job. It holds while `after` names the job's last record.
#[derive(Debug, Serialize, Deserialize)]
pub struct Decision {
    pub job: usize,
    pub after: u64,
    pub value: serde_json::Value,
}

/// Takes a GPU out of the run, until a reinstatement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retirement {
    pub at: u64,
    /// Its identity, and its machine in a run that spans several.
    pub gpu: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<Arc<str>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry<R> {
    Launch(R),
    Rewind(Rewind),
    Decision(Decision),
    Retirement(Retirement),
    /// The GPUs that were retired up to this time may be used again.
    Reinstatement {
        at: u64,
    },
    /// The launch after the one named `after` was stopped, far past the end of a time budget.
    Overrun {
        job: usize,
        after: u64,
    },
    /// Something that happened to the run, which its reports must mention.
    Note(String),
}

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
        let is_deleted = self.file.metadata().is_ok_and(|file| file.nlink() == 0);
        ensure!(!is_deleted, "{} was deleted, and its launches are lost", self.path.display());
        self.synced = Instant::now();
        Ok(())
    }
}
