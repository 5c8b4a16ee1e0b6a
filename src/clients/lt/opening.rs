//! What a run stores of how the built-in client reaches a build's library.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::clients::Version;

pub(super) const PREFIX: &str = "image:";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Opening {
    /// As the client sees it, which may be within an image. Empty where the client is to find it.
    pub library: PathBuf,
    pub loader: Option<Loader>,
    pub version: Version,
}

/// A dynamic linker to start the client with, and the folders that it searches first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Loader {
    pub linker: PathBuf,
    pub folders: Vec<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    pub engine: String,
    /// A name can move to another image while a run goes on.
    pub id: String,
}

impl Image {
    /// The NAME of `image:NAME`.
    pub fn name_in(place: &Path) -> Option<&str> {
        place.to_str()?.strip_prefix(PREFIX)
    }

    /// Names one of its files, unlike any file of this machine or of another image.
    pub fn path_of(&self, file: &Path) -> PathBuf {
        format!("{PREFIX}{:.12}{}", self.id.trim_start_matches("sha256:"), file.display()).into()
    }
}
