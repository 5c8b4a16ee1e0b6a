//! The files that this process reads or was told of, which it must not write over.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// A device and an inode, which every path and link to one file share.
type Identity = (u64, u64);

/// Each has its path, because a deleted file's inode is soon given to another.
static INPUTS: Mutex<BTreeMap<Identity, PathBuf>> = Mutex::new(BTreeMap::new());

fn identity(metadata: &Metadata) -> Identity {
    (metadata.dev(), metadata.ino())
}

/// Opens a file to read, and notes it as an input.
pub fn open(path: &Path) -> io::Result<File> {
    note_input(path);
    File::open(path)
}

/// For a file that a client reads, or that is read later. Anything but a file is ignored.
pub fn note_input(path: &Path) {
    if let Ok(metadata) = path.metadata()
        && metadata.is_file()
    {
        let mut inputs = INPUTS.lock().unwrap_or_else(PoisonError::into_inner);
        inputs.insert(identity(&metadata), path.to_owned());
    }
}

pub fn is_input(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else { return false };
    let inputs = INPUTS.lock().unwrap_or_else(PoisonError::into_inner);
    inputs.get(&identity(&metadata)).is_some_and(|input| is_same_file(input, path))
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    match (one.metadata(), other.metadata()) {
        (Ok(one), Ok(other)) => identity(&one) == identity(&other),
        _ => false,
    }
}
