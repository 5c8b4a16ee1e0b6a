//! The number of the run format, and the refusal of runs that a newer version wrote to.
//!
//! A run can begin in one format and be resumed in a later one, so each of its files has a number of
//! its own.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::Value;

/// It rises with any change that an older version would misread or could not read, such as a new
/// stage. A new key that is safe to ignore does not change it.
pub const FORMAT_VERSION: u32 = 2;

/// The keys by which `run.json` and `conclusion.json` tell their format.
#[derive(Deserialize)]
pub struct Stamp {
    /// The newest format of any file in the run.
    #[serde(default = "first_format")]
    format_version: u32,
    /// The format of this file's own content, where that is older.
    written_in_format: Option<u32>,
}

fn first_format() -> u32 {
    1
}

impl Stamp {
    /// Refuses a newer version's file.
    pub fn read(path: &Path) -> Result<Self> {
        let stamp: Self = serde_json::from_reader(BufReader::new(File::open(path)?))?;
        stamp.ensure_known()?;
        Ok(stamp)
    }

    pub fn ensure_known(&self) -> Result<()> {
        ensure_known(self.format_version)
    }

    pub fn format_of_content(&self) -> u32 {
        self.written_in_format.unwrap_or(self.format_version)
    }
}

/// Makes older versions refuse a run that this one adds to, since they would misread what it adds.
/// Nothing else in the manifest changes.
pub fn raise(manifest: &Path) -> Result<()> {
    let stamp = Stamp::read(manifest)?;
    if stamp.format_version == FORMAT_VERSION {
        return Ok(());
    }
    let mut stored: Value = serde_json::from_reader(BufReader::new(File::open(manifest)?))?;
    stored["format_version"] = FORMAT_VERSION.into();
    stored["written_in_format"] = stamp.format_of_content().into();
    crate::files::write_whole(manifest, &serde_json::to_vec(&stored)?)
}

pub fn journal_name(writer: u32) -> String {
    format!("{writer:08x}.v{FORMAT_VERSION}.jsonl")
}

/// The format that a journal's name tells, or `None` for another file. It refuses a newer one.
pub fn of_journal(path: &Path) -> Result<Option<u32>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some(stem) = name.strip_suffix(".jsonl") else { return Ok(None) };
    let number = stem.rsplit_once(".v").and_then(|(_, number)| number.parse().ok());
    let format = number.unwrap_or(first_format());
    ensure_known(format)?;
    Ok(Some(format))
}

fn ensure_known(format: u32) -> Result<()> {
    ensure!(
        format <= FORMAT_VERSION,
        "a newer version of perfctl wrote it, in format {format}, and this one reads formats up to {FORMAT_VERSION}; upgrade perfctl"
    );
    Ok(())
}
