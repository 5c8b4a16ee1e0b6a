//! A TunableOp file: its validators and its rows.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::dialect::{Dialect, Release};
use super::key::{Key, MARK};

use crate::text;

const VALIDATOR: &str = "Validator";

/// A file that PyTorch wrote, tuned or not.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Contents {
    pub validators: BTreeMap<String, String>,
    /// Each row's cells after its key.
    pub rows: Vec<(Key, Vec<String>)>,
}

impl Contents {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::parse(&text::read(path)?))
    }

    pub fn parse(text: &str) -> Self {
        let mut contents = Self::default();
        for line in text.lines() {
            // A spreadsheet may have saved it with another separator, quotes or empty cells.
            let line = line.split("BLAS_PARAMS").next().unwrap_or(line);
            let mut cells: Vec<_> =
                line.split([',', ';', '\t']).map(|cell| cell.trim().trim_matches('"')).collect();
            cells.retain(|cell| !cell.is_empty());
            match cells[..] {
                [label, name, value] if label.eq_ignore_ascii_case(VALIDATOR) => {
                    contents.validators.insert(name.to_owned(), value.to_owned());
                }
                [operation, sizes, ref rest @ ..] if operation.contains("TunableOp") => {
                    let key = Key { operation: operation.to_owned(), sizes: sizes.to_owned() };
                    contents.rows.push((key, rest.iter().map(|cell| cell.to_string()).collect()));
                }
                _ => {}
            }
        }
        contents
    }

    /// The TunableOp files among a workload's files and folders.
    pub fn among(names: &[String]) -> Vec<Self> {
        let mut found = Vec::new();
        for name in names {
            let path = PathBuf::from(name);
            let files = if path.is_dir() { text::files_under(&path) } else { vec![path] };
            for file in files.iter().filter(|file| file.is_file() && starts_like_one(file)) {
                found.extend(Self::read(file).ok().filter(|contents| !contents.rows.is_empty()));
            }
        }
        found
    }

    fn release(&self) -> Option<Release> {
        let mut numbers = self.validators.get("PT_VERSION")?.split('.');
        Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
    }

    /// The workspace that this PyTorch has unless it is told otherwise. An unknown one gets the
    /// smallest that any has had.
    pub fn usual_workspace(&self) -> u64 {
        if self.release() >= Some((2, 6)) { 76 << 20 } else { 32 << 20 }
    }

    /// `recorded` has more keys that the same PyTorch wrote.
    pub fn dialect(&self, recorded: &[Key]) -> Dialect {
        let mut dialect = Dialect::of(self.release());
        for key in recorded {
            dialect.learn(&key.operation, &key.sizes, None);
        }
        for (key, rest) in &self.rows {
            dialect.learn(&key.operation, &key.sizes, rest.first().map(String::as_str));
        }
        dialect
    }

    /// The target of the GPU that it is for, such as `gfx942`.
    pub fn arch(&self) -> Option<&str> {
        self.validators.get("GCN_ARCH_NAME")?.split(':').next()
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for (name, value) in &self.validators {
            text += &format!("{VALIDATOR},{name},{value}\n");
        }
        for (key, rest) in &self.rows {
            text += &format!("{},{},{}\n", key.operation, key.sizes, rest.join(","));
        }
        text
    }
}

/// A log can be gigabytes long.
fn starts_like_one(path: &Path) -> bool {
    let Ok(file) = std::fs::File::open(path) else { return false };
    let start = text::read_from(text::decoded(file).take(1 << 16));
    start.is_ok_and(|start| start.contains(MARK))
}

/// PyTorch puts the GPU's number at `%d`, or else before the last dot.
pub fn of_gpu(path: &Path, gpu: usize) -> PathBuf {
    let path = path.to_string_lossy();
    if path.contains("%d") {
        return path.replacen("%d", &gpu.to_string(), 1).into();
    }
    match path.rsplit_once('.') {
        Some((stem, ending)) => format!("{stem}{gpu}.{ending}").into(),
        None => format!("{path}{gpu}").into(),
    }
}
