//! Writes the files that users asked for, without losing the ones that are there.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// Refuses a path that cannot be written, before hours are spent on what goes in it.
pub fn check_writable(path: &Path) -> Result<()> {
    let parent =
        path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
    ensure!(
        parent.is_dir(),
        "cannot write {}: create the folder {} first",
        path.display(),
        parent.display()
    );
    let target = if path.exists() { path } else { parent };
    rustix::fs::access(target, rustix::fs::Access::WRITE_OK)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// The same for a folder, which is made when it is needed.
pub fn check_folder(dir: &Path) -> Result<()> {
    let absolute = std::path::absolute(dir)?;
    let there = absolute.ancestors().find(|path| path.exists()).unwrap_or(&absolute);
    ensure!(there.is_dir(), "cannot write to {}: {} is a file", dir.display(), there.display());
    rustix::fs::access(there, rustix::fs::Access::WRITE_OK)
        .with_context(|| format!("cannot write to {}", dir.display()))
}

/// The absolute path of a file to write, which must not be one of the inputs.
pub fn destination(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<PathBuf> {
    check_writable(path)?;
    let is_input = path.exists()
        && inputs
            .iter()
            .any(|input| input.as_ref().canonicalize().ok() == path.canonicalize().ok());
    ensure!(!is_input, "{} is an input; write to another file", path.display());
    Ok(std::path::absolute(path)?)
}

/// Writes a file, and says so.
pub fn save(path: &Path, text: &str) -> Result<()> {
    write_whole(path, text.as_bytes())?;
    tracing::info!("wrote {}", path.display());
    Ok(())
}

/// Whole or not at all, so that a full disk cannot destroy the file that is there.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        // A device, a pipe or a link is written through, not replaced.
        if path.symlink_metadata().is_ok_and(|there| !there.is_file()) {
            return std::fs::write(path, bytes);
        }
        let partial = path.with_added_extension("partial");
        std::fs::write(&partial, bytes)
            // Without this, a power cut can leave an empty file under the final name.
            .and_then(|()| std::fs::File::open(&partial)?.sync_all())
            .and_then(|()| std::fs::rename(&partial, path))
            .inspect_err(|_| drop(std::fs::remove_file(&partial)))
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a file that the user may have edited. If another is there, it is kept as a copy, and the
/// user is told. Missing folders are made.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.is_file() {
        if std::fs::read(path).is_ok_and(|old| old == bytes) {
            return Ok(());
        }
        let copy = backup_path(path);
        std::fs::copy(path, &copy)
            .with_context(|| format!("cannot keep a copy of {}", path.display()))?;
        tracing::warn!("replacing {}; what was there is now {}", path.display(), copy.display());
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    write_whole(path, bytes)
}

/// Renames a file that is out of date, so that nothing picks it up. Returns its new path.
pub fn set_aside(path: &Path) -> Result<PathBuf> {
    let copy = backup_path(path);
    std::fs::rename(path, &copy).with_context(|| format!("cannot rename {}", path.display()))?;
    Ok(copy)
}

/// `NAME.1.bak`, or the first such name that is free.
fn backup_path(path: &Path) -> PathBuf {
    let mut number = 1;
    loop {
        let copy = path.with_added_extension(format!("{number}.bak"));
        if copy.symlink_metadata().is_err() {
            return copy;
        }
        number += 1;
    }
}
