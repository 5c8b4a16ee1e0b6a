//! A second checkout of a repository, so that another commit can be built without touching the
//! user's files, index, branches or `HEAD`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::git;
use crate::process::Process;

/// Checking out rocm-libraries onto a network disk takes many minutes.
const CHECKOUT_LIMIT: Duration = Duration::from_secs(3600);

/// The full hash of a branch, tag or commit. As with `git checkout`, a branch that exists on only
/// one remote is found by its short name.
pub fn resolve(repository: &Path, revision: &str) -> Result<String> {
    let shown = repository.display();
    ensure!(git::top(repository).is_some(), "{shown} is not in a git repository");
    let commit = |name: &str| {
        let name = format!("{name}^{{commit}}");
        git::command(repository, &["rev-parse", "--verify", "--end-of-options", &name]).stdout()
    };
    if let Ok(hash) = commit(revision) {
        return Ok(hash);
    }
    let remotes = git::command(repository, &["remote"]).stdout()?;
    let names = remotes.lines().map(|remote| format!("{remote}/{revision}"));
    let (names, mut hashes): (Vec<_>, Vec<_>) =
        names.filter_map(|name| commit(&name).ok().map(|hash| (name, hash))).unzip();
    hashes.dedup();
    match hashes.as_slice() {
        [hash] => Ok(hash.clone()),
        [] => bail!("{shown} has no branch, tag or commit `{revision}`; fetch it first"),
        _ => bail!("`{revision}` is on several remotes; name one of {}", names.join(", ")),
    }
}

/// A git worktree with a detached `HEAD`. Dropping it deletes the folder and git's record of it.
#[derive(Debug)]
pub struct Worktree {
    repository: PathBuf,
    dir: PathBuf,
}

impl Worktree {
    /// Checks out `commit`, a hash from `resolve`, in `dir`. The folder must be absent or empty,
    /// or a worktree that a killed perfctl left there, which is replaced.
    pub fn add(repository: &Path, dir: &Path, commit: &str) -> Result<Self> {
        let repository = std::path::absolute(repository)?;
        let dir = std::path::absolute(dir)?;
        let worktree = Self { repository, dir };
        worktree.remove();
        let add = ["worktree", "add", "--quiet", "--force", "--detach"];
        let add = changing(&worktree.repository, &add).args([&worktree.dir]).args([commit]);
        add.stdout().with_context(|| format!("cannot check out {commit}"))?;
        Ok(worktree)
    }

    /// The top of the checkout.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Leaves the folder in place, and takes it off the repository's list of worktrees.
    pub fn keep(self) -> Result<()> {
        unregister(&self.dir)?;
        std::mem::forget(self);
        Ok(())
    }

    /// git refuses a folder that is not one of this repository's added worktrees. The second
    /// `--force` is for one that was killed half made, which git leaves locked.
    fn remove(&self) {
        let remove = changing(&self.repository, &["worktree", "remove", "--force", "--force"]);
        let _ = remove.args([&self.dir]).detached().run();
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        self.remove();
    }
}

/// Makes a worktree a repository of its own, which knows its commit and borrows the objects.
/// Deleting the folder then leaves no trace in the user's repository.
fn unregister(dir: &Path) -> Result<()> {
    let own = dir.join(".git");
    if !own.is_file() {
        return Ok(());
    }
    // git no longer knows a worktree whose repository was moved or pruned.
    let Ok(answer) = git::command(dir, &["rev-parse", "--absolute-git-dir", "HEAD"]).stdout()
    else {
        return Ok(());
    };
    let (record, commit) = answer.rsplit_once('\n').context("git printed no commit")?;
    let record = Path::new(record);
    // Only an added worktree's record has this file, and nothing else may be deleted.
    let Ok(shared) = fs::read_to_string(record.join("commondir")) else { return Ok(()) };
    let convert = || {
        let objects = record.join(shared.trim_end()).join("objects").canonicalize()?;
        fs::remove_file(&own)?;
        fs::create_dir_all(own.join("objects/info"))?;
        fs::create_dir(own.join("refs"))?;
        fs::write(own.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        fs::write(own.join("HEAD"), format!("{commit}\n"))?;
        fs::copy(record.join("index"), own.join("index"))?;
        fs::remove_dir_all(record)
    };
    convert().with_context(|| format!("cannot unregister the worktree {}", dir.display()))
}

/// The user's hooks are meant for their own checkout.
fn changing(dir: &Path, args: &[&str]) -> Process {
    git::command(dir, &["-c", "core.hooksPath=/dev/null"]).args(args).timeout(CHECKOUT_LIMIT)
}
