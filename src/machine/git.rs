//! Asks git about a folder.

use std::path::{Path, PathBuf};

use crate::process::Process;

/// `git` with these arguments, run on the repository around `dir`.
pub fn command(dir: &Path, args: &[&str]) -> Process {
    // A git hook exports these, and they would override `-C`.
    let git = Process::new("git")
        .without_env("GIT_DIR")
        .without_env("GIT_WORK_TREE")
        .without_env("GIT_INDEX_FILE");
    git.args([Path::new("-C"), dir]).args(args)
}

/// The checkout that holds `dir`, found without starting git.
pub fn top(dir: &Path) -> Option<PathBuf> {
    let dir = std::path::absolute(dir).ok()?;
    dir.ancestors().find(|dir| dir.join(".git").exists()).map(Path::to_owned)
}

/// The full hash of the commit checked out around `dir`.
pub fn commit(dir: &Path) -> Option<String> {
    command(&top(dir)?, &["rev-parse", "--verify", "HEAD"]).stdout().ok()
}
