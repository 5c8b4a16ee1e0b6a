//! The one writer of users' files. A file is written whole or not at all, never over an input or
//! a stored run, and with a backup of what a person may have edited.

mod inputs;
mod paths;
#[cfg(test)]
mod tests;

use std::fs::{self, File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};

pub use inputs::{is_input, is_same_file, note_input, open};
pub use paths::{is_stream, real_path};

/// The runs that this process works on, whose files it may therefore replace.
static OWN_RUNS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// What is known of the file that a new one would replace.
#[derive(Clone, Copy, PartialEq)]
pub enum Old {
    /// A person may have edited it, so it gets a backup.
    MaybeEdited,
    /// It is of a kind that nobody edits.
    Generated,
    /// It was seen to be a report, so it may be replaced in a run directory too.
    Report,
    /// It was read in order to be updated. It gets a backup.
    Merged,
}

pub fn own_run(dir: &Path) -> Result<()> {
    OWN_RUNS.lock().unwrap_or_else(PoisonError::into_inner).push(real_path(dir)?);
    Ok(())
}

/// Refuses a path that cannot be written, before hours are spent on what goes in it.
pub fn check_writable(path: &Path) -> Result<()> {
    let failure = || format!("cannot write {}", path.display());
    if is_stream(path) {
        return may_write(path).with_context(failure);
    }
    let parent =
        path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(!path.is_dir(), "{}: it is a folder", failure());
    ensure!(parent.is_dir(), "{}: create the folder {} first", failure(), parent.display());
    let real = real_path(path).with_context(failure)?;
    if real.exists() {
        may_write(&real).with_context(failure)?;
    }
    may_write(folder_of(&real)).with_context(|| format!("{} in its folder", failure()))
}

/// The same for a folder, which is made when it is needed.
pub fn check_folder(dir: &Path) -> Result<()> {
    let real = real_path(dir)?;
    let there = real.ancestors().find(|path| path.exists()).unwrap_or(&real);
    ensure!(there.is_dir(), "cannot write to {}: {} is a file", dir.display(), there.display());
    may_write(there).with_context(|| format!("cannot write to {}", dir.display()))
}

/// The absolute path of a file to write later. It makes the writer's checks ahead of time.
pub fn destination(path: &Path, old: Old) -> Result<PathBuf> {
    check_writable(path)?;
    check_replaceable(path, old)?;
    Ok(std::path::absolute(path)?)
}

fn check_replaceable(path: &Path, old: Old) -> Result<()> {
    let real = real_path(path).with_context(|| format!("cannot write {}", path.display()))?;
    let shown = path.display();
    ensure!(old == Old::Merged || !is_input(&real), "{shown} is an input; write to another file");
    if let Some(run) = paths::run_that_owns(&real) {
        let own_runs = OWN_RUNS.lock().unwrap_or_else(PoisonError::into_inner);
        ensure!(
            old == Old::Report || own_runs.iter().any(|own| run.starts_with(own)),
            "{shown} is a part of the run {}; write to another file",
            run.display()
        );
    }
    Ok(())
}

/// Writes a file that the user may have edited, unless it is as it should be.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    save(path, Old::MaybeEdited, bytes)
}

pub fn save(path: &Path, old: Old, bytes: &[u8]) -> Result<()> {
    if path.is_file() && fs::read(path).is_ok_and(|there| there == bytes) {
        return Ok(());
    }
    write(path, old, |out| Ok(out.write_all(bytes)?))
}

/// Writes what `fill` produces, without holding it in memory. Missing folders are made.
pub fn write(path: &Path, old: Old, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    check_replaceable(path, old)?;
    let has_backup = matches!(old, Old::MaybeEdited | Old::Merged);
    write_unchecked(path, has_backup, fill)
}

/// For the store, which keeps a run's own files.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    write_unchecked(path, false, |out| Ok(out.write_all(bytes)?))
}

fn write_unchecked(
    path: &Path,
    has_backup: bool,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let write = || {
        if is_stream(path) {
            return fill_file(&File::options().append(true).open(path)?, fill);
        }
        fs::create_dir_all(folder_of(path))?;
        // A link stays, and leads to the new file.
        let real = real_path(path)?;
        let draft = tempfile::Builder::new()
            .prefix(".perfctl-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder_of(&real))?;
        let old = real.metadata().ok();
        if let Some(old) = &old {
            may_write(&real)?;
            draft.as_file().set_permissions(old.permissions())?;
        }
        fill_file(draft.as_file(), fill)?;
        // Without this, a power cut can leave an empty file under the final name.
        draft.as_file().sync_all()?;
        if has_backup
            && old.is_some_and(|old| old.len() > 0)
            && !have_same_content(&real, draft.path())?
        {
            let copy = back_up(path)?;
            let path = path.display();
            let copy = copy.display();
            tracing::warn!("replacing {path}; what was there is now {copy}");
        }
        draft.persist(&real)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn fill_file(file: &File, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(file);
    fill(&mut out)?;
    Ok(out.flush()?)
}

fn have_same_content(one: &Path, other: &Path) -> Result<bool> {
    Ok(one.metadata()?.len() == other.metadata()?.len() && fs::read(one)? == fs::read(other)?)
}

/// Returns the path of the copy.
pub fn back_up(path: &Path) -> Result<PathBuf> {
    let copy = backup_path(path);
    if let Err(error) = fs::copy(path, &copy) {
        // Half a copy would pass for a backup.
        let _ = fs::remove_file(&copy);
        return Err(error).with_context(|| format!("cannot keep a copy of {}", path.display()));
    }
    Ok(copy)
}

/// Renames a file that is out of date, so that nothing picks it up. Returns its new path.
pub fn set_aside(path: &Path) -> Result<PathBuf> {
    check_replaceable(path, Old::MaybeEdited)?;
    let copy = backup_path(path);
    fs::rename(path, &copy).with_context(|| format!("cannot rename {}", path.display()))?;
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

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn may_write(path: &Path) -> std::io::Result<()> {
    Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?)
}
