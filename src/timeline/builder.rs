//! Builds commits in worktrees of their own, and keeps the builds.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::digest::Digest;
use crate::machine::git;
use crate::machine::worktree::{self, Worktree};
use crate::process::{End, Process};

#[derive(Clone, Debug)]
pub struct Commit {
    pub hash: String,
    pub subject: String,
}

pub struct Builder {
    pub repository: PathBuf,
    /// The user's own shell command.
    pub command: String,
    pub timeout: Duration,
    pub dir: PathBuf,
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
        let (first, last) = (self.commit(good)?, self.commit(bad)?);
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
        let (done, log) = (tree.with_extension("built"), tree.with_extension("log"));
        if done.exists() && tree.is_dir() {
            return Ok(Some(tree));
        }
        tracing::info!(
            "building {} {}",
            &commit.hash[..10],
            crate::text::excerpt(&commit.subject, 80)
        );
        let create = |path: &Path| {
            fs::create_dir_all(&self.dir)
                .and_then(|()| File::create(path))
                .with_context(|| format!("cannot write {}", path.display()))
        };
        let log_file = create(&log)?;
        let worktree = Worktree::add(&self.repository, &tree, &commit.hash)?;
        let build = Process::new("sh")
            .args(["-c", &self.command])
            .cwd(worktree.dir())
            .timeout(self.timeout);
        let finished = build.run_logged(Some(&log_file))?;
        match finished.end {
            End::Exited(0) => {
                create(&done)?;
                worktree.keep();
                Ok(Some(tree))
            }
            End::Interrupted => bail!("interrupted; the same command goes on from here"),
            _ => {
                tracing::warn!(
                    "the build of {} {}; see {}",
                    &commit.hash[..10],
                    finished.complaint(),
                    log.display()
                );
                Ok(None)
            }
        }
    }
}
