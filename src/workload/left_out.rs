//! What a run was asked for and does not measure. It is stored with the run.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::clients::reading::NoGemm;
use crate::text::excerpt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub kind: LeftOutKind,
    /// A file with its first lines, a library's suite, or the names of layers.
    pub place: String,
    pub count: usize,
    /// What is counted, such as `line`.
    pub unit: String,
    pub reason: String,
    /// `--allow-unread` was given.
    pub allowed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LeftOutKind {
    /// GEMMs of a workload that could not be read.
    Unread,
    /// A library that `all` did not run.
    Library,
    /// A model's layers that no BLAS library runs.
    Layer,
}

impl LeftOut {
    pub fn unread(place: impl fmt::Display, count: usize, unit: &str, reason: &str) -> Self {
        Self {
            kind: LeftOutKind::Unread,
            place: place.to_string(),
            count,
            unit: unit.to_owned(),
            reason: reason.to_owned(),
            allowed: false,
        }
    }

    pub fn layers(names: &str, count: usize, reason: &str) -> Self {
        Self { kind: LeftOutKind::Layer, ..Self::unread(names, count, "layer", reason) }
    }

    pub fn library(suite: &str, reason: &str) -> Self {
        Self { kind: LeftOutKind::Library, ..Self::unread(suite, 1, "suite", reason) }
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { place, reason, .. } = self;
        match self.kind {
            LeftOutKind::Unread => {
                write!(f, "{} of {place} ({reason})", crate::text::counted(self.count, &self.unit))
            }
            LeftOutKind::Library | LeftOutKind::Layer => write!(f, "{place} ({reason})"),
        }
    }
}

/// Why an item of a file gives no problem.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Reason {
    pub text: String,
    /// It may be a GEMM that the user wants measured.
    pub is_unread: bool,
}

impl Reason {
    pub fn unread(text: &str) -> Self {
        Self { text: excerpt(text, 600), is_unread: true }
    }

    pub fn no_gemm(text: &str) -> Self {
        Self { is_unread: false, ..Self::unread(text) }
    }

    pub fn of(error: &anyhow::Error) -> Self {
        Self { is_unread: !error.is::<NoGemm>(), ..Self::unread(&format!("{error:#}")) }
    }
}
