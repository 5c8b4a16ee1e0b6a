//! Builds commits in worktrees of their own, and keeps the builds.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::engine::{Budget, BudgetSpent};
use crate::machine::git;
use crate::machine::lock::{self, Lock};
use crate::machine::worktree::{self, Worktree};
use crate::process::{End, Process, signals};

const INTERRUPTED: &str = "interrupted; run the same command again to continue";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Commit {
    pub hash: String,
    pub subject: String,
}

/// A hash as it is shown.
pub fn short(hash: &str) -> &str {
    hash.get(..10).unwrap_or(hash)
}

pub struct Builder {
    pub repository: PathBuf,
    /// The user's own shell command.
    pub command: String,
    pub timeout: Duration,
    pub dir: PathBuf,
    /// That of the whole bisection.
    pub budget: Budget,
}

impl Builder {
    fn log(&self, args: &[&str]) -> Result<Vec<Commit>> {
        let lines =
            git::command(&self.repository, &["log", "--no-show-signature", "--format=%H %s"])
                .args(args)
                .args(["--"])
                .stdout()?;
        let commit = |line: &str| {
            let (hash, subject) = line.split_once(' ').unwrap_or((line, ""));
            Commit { hash: hash.to_owned(), subject: subject.to_owned() }
        };
        Ok(lines.lines().map(commit).collect())
    }

    pub fn commit(&self, revision: &str) -> Result<Commit> {
        self.log(&["-1", &worktree::resolve(&self.repository, revision)?])?
            .pop()
            .context("git printed no commit")
    }

    /// From `good` to `bad`, both included. A merged branch counts as its merge commit.
    pub fn range(&self, good: &str, bad: &str) -> Result<Vec<Commit>> {
        let first = self.commit(good)?;
        let last = self.commit(bad)?;
        let is_ancestor = git::command(
            &self.repository,
            &["merge-base", "--is-ancestor", &first.hash, &last.hash],
        )
        .stdout()
        .is_ok();
        ensure!(
            is_ancestor && first.hash != last.hash,
            "{good} is not an ancestor of {bad}; give the older, good commit first"
        );
        let later =
            self.log(&["--first-parent", "--reverse", &format!("{}..{}", first.hash, last.hash)])?;
        Ok([vec![first], later].concat())
    }

    /// The built tree, or `None` if the commit does not build. A failure is tried again next time,
    /// because its cause may be the machine.
    pub fn build(&self, commit: &Commit) -> Result<Option<PathBuf>> {
        let name = format!("{}-{}", &commit.hash[..12], Digest::of(&self.command).short());
        let tree = std::path::absolute(self.dir.join(name))?;
        let done = tree.with_extension("built");
        let log = tree.with_extension("log");
        let _turn = self.wait_for_turn(&tree)?;
        if done.exists() && tree.is_dir() {
            return Ok(Some(tree));
        }
        ensure!(!self.budget.is_spent(), BudgetSpent);
        let hash = short(&commit.hash);
        tracing::info!("building {hash} {}", crate::text::excerpt(&commit.subject, 80));
        if tree.exists() {
            fs::remove_dir_all(&tree)
                .with_context(|| format!("cannot clear {}", tree.display()))?;
        }
        // A marker whose build was deleted must not vouch for a build that is cut short.
        let _ = fs::remove_file(&done);
        let log_file = create(&log)?;
        let worktree = Worktree::add(&self.repository, &tree, &commit.hash)?;
        let mut build = Process::new("sh").args(["-c", &self.command]).cwd(worktree.dir());
        build.deadline = self.budget.deadline();
        let finished = build.timeout(self.timeout).run_logged(Some(&log_file))?;
        match finished.end {
            End::Exited(0) => {
                worktree.keep()?;
                create(&done)?;
                Ok(Some(tree))
            }
            End::Interrupted if self.budget.is_overdue() => bail!(BudgetSpent),
            End::Interrupted => bail!(INTERRUPTED),
            _ => {
                tracing::warn!(
                    "the build of {hash} {}; see {}",
                    finished.complaint(),
                    log.display()
                );
                Ok(None)
            }
        }
    }

    /// Two bisections may want the same build, and the second then takes the first's.
    fn wait_for_turn(&self, tree: &Path) -> Result<Lock> {
        fs::create_dir_all(&self.dir)
            .with_context(|| format!("cannot create {}", self.dir.display()))?;
        lock::wait_for_file(&tree.with_extension("lock"), "building", || {
            ensure!(signals::received().is_none(), INTERRUPTED);
            ensure!(self.budget.has_time_left(), BudgetSpent);
            Ok(())
        })
    }
}

fn create(path: &Path) -> Result<File> {
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}
