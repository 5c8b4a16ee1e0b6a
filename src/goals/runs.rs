//! Lists the stored runs, and deletes old ones.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::bisect::short;
use super::open::open;
use crate::drive::GoalRun;
use crate::outcome::Conclusion;
use crate::report::{Columns, List, Report, units};
use crate::store::{self, Manifest, Recorded, Run};
use crate::text::{as_typed, counted};

/// Which runs to delete: those that every given limit lets go.
pub struct Pruning {
    pub keep: Option<usize>,
    pub older_than: Option<Duration>,
}

#[derive(Default, Serialize)]
struct ListedRun {
    #[serde(serialize_with = "as_text")]
    run_dir: PathBuf,
    started: Option<DateTime<Utc>>,
    label: Option<String>,
    goal: String,
    suites: Vec<String>,
    commit: Option<String>,
    build_dirs: Vec<PathBuf>,
    /// An `Outcome`'s word, or why there is none.
    outcome: &'static str,
    /// Why it must not be deleted.
    #[serde(skip)]
    protected: Option<&'static str>,
    /// Known for the runs to be deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
}

pub struct Listing {
    /// Oldest first.
    runs: Vec<ListedRun>,
    verdict: String,
    notes: Vec<String>,
}

/// A folder's name need not be UTF-8.
fn as_text<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl ListedRun {
    fn read(dir: &Path) -> Self {
        let mut listed = Self { run_dir: as_typed(dir).to_owned(), ..Self::default() };
        listed.label = store::label_of(dir);
        listed.started = store::started(dir).ok().flatten();
        if !Run::is_at(dir) {
            listed.goal = "rrperf".to_owned();
            listed.protected = Some("rrperf made it");
        } else if let Err(error) = listed.describe(dir) {
            tracing::warn!("{error:#}");
            listed.outcome = "unreadable";
            listed.protected = Some("it cannot be read");
        }
        listed
    }

    fn describe(&mut self, dir: &Path) -> Result<()> {
        let opened = open(dir)?;
        let Manifest { goal, commit, build, options, .. } = &opened.run.manifest;
        self.goal = goal["name"].as_str().unwrap_or_default().to_owned();
        self.suites = options.suites.clone();
        self.commit = commit.clone();
        self.build_dirs = build.dirs.clone();
        let conclusion = conclusion_of(&opened)?;
        self.outcome = match &conclusion {
            Some(conclusion) if !conclusion.complete => "incomplete",
            Some(conclusion) => conclusion.outcome.word(),
            None => "",
        };
        if opened.run.is_in_use() {
            self.outcome = "running";
            self.protected = Some("it is running");
        } else if self.outcome == "incomplete" && options.slurm.is_some() {
            self.protected = Some("its Slurm jobs may still be running");
        }
        Ok(())
    }

    fn name(&self) -> String {
        self.run_dir.file_name().unwrap_or_default().display().to_string()
    }

    fn build(&self) -> String {
        let dirs = self.build_dirs.iter().map(|dir| as_typed(dir).display().to_string());
        let commit = self.commit.as_deref().map(|commit| short(commit).to_owned());
        dirs.chain(commit).collect::<Vec<_>>().join(" ")
    }
}

/// Only a run that stored none has its journal read.
fn conclusion_of(opened: &GoalRun) -> Result<Option<Conclusion>> {
    match opened.run.concluded()? {
        Some(stored) => Ok(Some(stored.conclusion)),
        None => Ok(opened.report(&Recorded::load(&opened.run)?)?.conclusion),
    }
}

fn dirs_in(rundir: &Path) -> Result<Vec<PathBuf>> {
    if rundir.exists() { store::runs_in(rundir) } else { Ok(Vec::new()) }
}

/// Where the links in the folder of runs and in the working directory lead.
fn link_targets(rundir: &Path) -> Vec<PathBuf> {
    let mut targets = Vec::new();
    for folder in [rundir, Path::new(".")] {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.path().is_symlink() {
                targets.extend(entry.path().canonicalize());
            }
        }
    }
    targets
}

impl Listing {
    /// The newest runs, up to `last` of them.
    pub fn of(rundir: &Path, last: Option<usize>) -> Result<Self> {
        let dirs = dirs_in(rundir)?;
        let older = dirs.len().saturating_sub(last.unwrap_or(usize::MAX));
        let runs: Vec<_> = dirs[older..].iter().map(|dir| ListedRun::read(dir)).collect();
        let mut verdict = format!("{} in {}", counted(dirs.len(), "run"), rundir.display());
        if older > 0 {
            verdict += &format!("; these are the newest {}", runs.len());
        }
        Ok(Self { runs, verdict, notes: Vec::new() })
    }

    /// The runs that `delete` would remove.
    pub fn to_prune(rundir: &Path, pruning: &Pruning) -> Result<Self> {
        let dirs = dirs_in(rundir)?;
        let mut runs = Vec::new();
        let mut notes = Vec::new();
        let mut labels = HashSet::new();
        let linked = link_targets(rundir);
        for (newer, dir) in dirs.iter().rev().enumerate() {
            let is_named = store::label_of(dir).is_some_and(|label| labels.insert(label));
            if newer < pruning.keep.unwrap_or(0) || !pruning.is_old(dir)? {
                continue;
            }
            let mut run = ListedRun::read(dir);
            let real = dir.canonicalize()?;
            if dir.is_symlink() {
                run.protected = Some("it is a link to a run that is kept elsewhere");
            } else if linked.iter().any(|target| target.starts_with(&real)) {
                run.protected = Some("a link leads to it");
            }
            // A listing does not read the journal, which a newer version may have added to.
            if run.protected.is_none() && Recorded::load(&Run::open(dir)?).is_err() {
                run.protected = Some("it cannot be read");
            }
            match run.protected.or(is_named.then_some("it is the newest run with its label")) {
                Some(why) => notes.push(format!("Keeping {}, because {why}.", run.name())),
                None => {
                    run.bytes = Some(bytes_in(dir));
                    runs.push(run);
                }
            }
        }
        runs.reverse();
        let size = units::bytes(runs.iter().filter_map(|run| run.bytes).sum::<u64>() as f64);
        let verdict =
            format!("To delete: {} of {}, {size}", runs.len(), counted(dirs.len(), "run"));
        Ok(Self { runs, verdict, notes })
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn report(&self) -> Report<'_> {
        let mut columns = Columns::<&ListedRun>::of_fields();
        columns.view("run", |run| run.name());
        columns.view("started (UTC)", |run| run.started.map(units::date));
        columns.view("label", |run| run.label.clone());
        columns.view("goal", |run| run.goal.clone());
        columns.view("outcome", |run| run.outcome);
        columns.view("suite", |run| run.suites.join(" "));
        columns.view("build", |run| run.build());
        let report = Report {
            overview: self.verdict.clone(),
            notes: self.notes.clone(),
            ..Report::default()
        };
        report.with(List::new(&self.runs, columns).in_json("runs"))
    }

    pub fn delete(&self) -> Result<()> {
        for listed in &self.runs {
            // Someone may have resumed it since it was listed.
            let _ownership = Run::open(&listed.run_dir)?.own()?;
            std::fs::remove_dir_all(&listed.run_dir)
                .with_context(|| format!("cannot delete {}", listed.run_dir.display()))?;
        }
        tracing::info!("deleted {}", counted(self.runs.len(), "run"));
        Ok(())
    }
}

impl Pruning {
    fn is_old(&self, dir: &Path) -> Result<bool> {
        let Some(limit) = self.older_than else { return Ok(true) };
        let age = store::started(dir)?.and_then(|started| (Utc::now() - started).to_std().ok());
        Ok(age.is_some_and(|age| age > limit))
    }
}

/// Links are not followed.
fn bytes_in(dir: &Path) -> u64 {
    let mut bytes = 0;
    for entry in std::fs::read_dir(dir).into_iter().flatten().flatten() {
        let Ok(metadata) = entry.metadata() else { continue };
        bytes += if metadata.is_dir() { bytes_in(&entry.path()) } else { metadata.len() };
    }
    bytes
}
