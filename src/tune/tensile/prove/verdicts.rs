//! From the gate's verdict on each size to what becomes of each entry.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::entries::NewEntry;
use super::proof::{TuneProve, is_on_rocblas};
use crate::clients::Status;
use crate::clients::tensile::Size;
use crate::clients::tensile::logic::grid::Key;
use crate::compare::{Comparison, Comparisons};
use crate::problem::{Problem, Spec};
use crate::report::units;
use crate::stats::Verdict;
use crate::store::{Purpose, Record, Recorded, Run, Side};

/// What the launches of one size show of an entry's kernel.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Faster,
    /// The shipped library has no kernel for the size.
    Alone,
    /// Within the tolerance, or at least not slower by that much.
    Same,
    Slower,
    Inconclusive,
    Failed,
    /// The kernel cannot run a size near its entry, so rocBLAS passes over the entry there.
    NotCaptured,
    /// The launches are unfinished, or say nothing of this kernel.
    Unknown,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TimedSize {
    pub size: Key,
    pub standing: Standing,
    pub reason: Option<String>,
    pub base_ns: Option<f64>,
    pub new_ns: Option<f64>,
    pub change: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Kept,
    Dropped,
    Failed,
    Undecided,
    /// It won, but with another entry gone it would capture sizes that were not timed.
    ToProveAgain,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub file: PathBuf,
    pub kernel: Option<String>,
    #[serde(rename = "result")]
    pub fate: Fate,
    #[serde(flatten)]
    pub own: TimedSize,
    pub neighbours: Vec<TimedSize>,
}

pub struct Evidence<'a> {
    proof: &'a TuneProve,
    run: &'a Run,
    recorded: &'a Recorded,
    pub comparisons: Comparisons,
    rows: HashMap<Problem, usize>,
}

pub fn shown([m, n, batch, k]: Key) -> String {
    if batch == 1 { format!("{m}x{n}x{k}") } else { format!("{m}x{n}x{k} batch {batch}") }
}

pub fn check_of(records: &[Record], side: Side) -> Option<&Record> {
    records.iter().find(|record| record.purpose == Purpose::CheckAnswer && record.side == side)
}

/// rocBLAS names its solution only in a launch that is not timed: the answer check, or else this.
pub fn probe_of(records: &[Record]) -> Option<&Record> {
    records.iter().find(|record| record.purpose == Purpose::Probe)
}

impl Standing {
    pub fn wins(self) -> bool {
        matches!(self, Self::Faster | Self::Alone)
    }
}

impl Fate {
    pub fn word(self) -> &'static str {
        match self {
            Self::Kept => "kept",
            Self::Dropped => "dropped",
            Self::Failed => "failed",
            Self::Undecided => "undecided",
            Self::ToProveAgain => "to prove again",
        }
    }
}

impl TimedSize {
    fn untimed(size: Key, standing: Standing, reason: &str) -> Self {
        Self {
            size,
            standing,
            reason: Some(reason.to_owned()),
            base_ns: None,
            new_ns: None,
            change: None,
            low: None,
            high: None,
        }
    }

    fn of_row(size: Key, row: &Comparison, tolerance: f64) -> Self {
        let bounds = row.judgement.and_then(|judgement| judgement.bounds);
        let is_harmless = bounds.is_some_and(|(_, high)| high < tolerance);
        let reason = row.reason.as_deref();
        let (standing, reason) = match row.verdict {
            Verdict::Faster => (Standing::Faster, None),
            Verdict::Slower => (Standing::Slower, Some("it is slower")),
            Verdict::Same => (Standing::Same, Some("it is no faster")),
            Verdict::Inconclusive if row.base_failed => (Standing::Unknown, reason),
            Verdict::Inconclusive if is_harmless => {
                (Standing::Same, Some("it is not proven faster"))
            }
            Verdict::Inconclusive => (Standing::Inconclusive, Some("it is not proven faster")),
            Verdict::Failed => (Standing::Failed, reason),
            Verdict::New | Verdict::Missing | Verdict::Unchanged => (Standing::Unknown, reason),
        };
        Self {
            size,
            standing,
            reason: reason.map(str::to_owned),
            base_ns: row.base.as_ref().map(|times| times.median_ns),
            new_ns: row.new.as_ref().map(|times| times.median_ns),
            change: row.judgement.map(|judgement| judgement.change),
            low: bounds.map(|(low, _)| low),
            high: bounds.map(|(_, high)| high),
        }
    }
}

impl<'a> Evidence<'a> {
    pub fn of(proof: &'a TuneProve, run: &'a Run, recorded: &'a Recorded) -> Result<Self> {
        let comparisons = proof.builds(run).verdicts(recorded, |_| false)?;
        let problems = comparisons.rows.iter().map(|row| row.subject.problem.clone());
        let rows = problems.zip(0..).collect();
        Ok(Self { proof, run, recorded, comparisons, rows })
    }

    pub fn of_size(&self, entry: &NewEntry, job: usize) -> Result<TimedSize> {
        let problem = self.run.problem(job);
        let records = self.recorded.of(job)?;
        let size = match &problem.spec {
            Spec::Matmul(matmul) => Size::of(matmul).key(),
            _ => entry.size,
        };
        if job != entry.job && self.is_passed_over(entry, &records) {
            return Ok(TimedSize::untimed(size, Standing::NotCaptured, "the kernel cannot run it"));
        }
        if let Some((standing, reason)) = self.doubt(entry, &records) {
            return Ok(TimedSize::untimed(size, standing, &reason));
        }
        let row = match self.rows.get(problem) {
            Some(row) if self.recorded.is_decided(job) => &self.comparisons.rows[*row],
            _ => {
                return Ok(TimedSize::untimed(
                    size,
                    Standing::Unknown,
                    "its launches are not finished",
                ));
            }
        };
        let mut timed = TimedSize::of_row(size, row, self.proof.settings.rule.tolerance);
        let lacks_kernel = |it: &Record| it.side == Side::Base && it.status() == Status::NoSolution;
        if row.verdict == Verdict::New && records.iter().any(lacks_kernel) {
            timed.standing = Standing::Alone;
            timed.reason = Some("the shipped library has no kernel for it".to_owned());
        }
        Ok(timed)
    }

    /// rocBLAS goes on to the next nearest entry when a kernel does not take a size.
    fn is_passed_over(&self, entry: &NewEntry, records: &[Record]) -> bool {
        let Some(first) = check_of(records, Side::New).or(probe_of(records)) else { return false };
        let ran = first.facts().and_then(|facts| self.proof.trial.ran(entry, facts));
        is_on_rocblas(self.run) && (first.status() == Status::NoSolution || ran == Some(false))
    }

    /// Why the timings, if there are any, say nothing good of the entry.
    fn doubt(&self, entry: &NewEntry, records: &[Record]) -> Option<(Standing, String)> {
        if let Some(check) = check_of(records, Side::New) {
            let reason = check.measurement.reason.as_deref().unwrap_or_default().to_owned();
            let is_checked = check.facts().is_some_and(|facts| facts.checked);
            match (check.status(), check_of(records, Side::Base).map(Record::status)) {
                (Status::Wrong, Some(Status::Wrong)) => {
                    return Some((
                        Standing::Unknown,
                        format!("{reason}, and the shipped kernel fails too"),
                    ));
                }
                (Status::Skipped, _) => return Some((Standing::Unknown, reason)),
                (Status::Ok, _) if is_checked => {}
                (Status::Ok, _) => {
                    return Some((Standing::Unknown, "the client checked no answer".to_owned()));
                }
                _ => return Some((Standing::Failed, reason)),
            }
        }
        if let Some(probe) = probe_of(records).filter(|probe| probe.status().fails_run()) {
            let reason = probe.measurement.reason.as_deref().unwrap_or_default();
            return Some((Standing::Failed, reason.to_owned()));
        }
        for record in records.iter().filter(|it| it.side == Side::New && it.status() == Status::Ok)
        {
            let is_timed = !matches!(record.purpose, Purpose::CheckAnswer | Purpose::Probe);
            let reason = match record.facts().and_then(|facts| self.proof.trial.ran(entry, facts)) {
                Some(true) => continue,
                Some(false) => "the trial library ran another solution",
                None if !is_on_rocblas(self.run) => "the client does not say which solution it ran",
                None if is_timed => continue,
                None => "rocBLAS named no Tensile solution; set ROCBLAS_USE_HIPBLASLT=0 with --env",
            };
            return Some((Standing::Unknown, reason.to_owned()));
        }
        None
    }

    /// Those of the entries that were tried, in their order, and then those of the rest.
    pub fn findings(&self) -> Result<Vec<Finding>> {
        let entries = &self.proof.entries;
        let mut findings = Vec::new();
        for entry in &entries.tried {
            findings.push(self.of_entry(entry)?);
        }
        hold_back_unbounded(&entries.tried, &mut findings);
        for unfit in &entries.unfit {
            let own = TimedSize::untimed(unfit.size, Standing::Unknown, &unfit.reason);
            let fate = if unfit.is_ruled_out { Fate::Dropped } else { Fate::Undecided };
            let file = unfit.file.clone();
            findings.push(Finding { file, kernel: None, fate, own, neighbours: Vec::new() });
        }
        Ok(findings)
    }

    fn of_entry(&self, entry: &NewEntry) -> Result<Finding> {
        let mut own = self.of_size(entry, entry.job)?;
        let mut fate = match own.standing {
            Standing::Faster | Standing::Alone => Fate::Kept,
            Standing::Same | Standing::Slower | Standing::Inconclusive => Fate::Dropped,
            Standing::Failed => Fate::Failed,
            Standing::Unknown | Standing::NotCaptured => Fate::Undecided,
        };
        let mut neighbours = Vec::new();
        if own.standing.wins() {
            for &job in &entry.neighbours {
                neighbours.push(self.of_size(entry, job)?);
            }
        }
        if let Some((worse, reason)) = harm(&neighbours) {
            (fate, own.reason) = (worse, Some(reason));
        }
        Ok(Finding {
            file: entry.file.clone(),
            kernel: entry.kernel.clone(),
            fate,
            own,
            neighbours,
        })
    }
}

/// The worst that an entry does to the sizes that it captures.
fn harm(neighbours: &[TimedSize]) -> Option<(Fate, String)> {
    let change = |timed: &TimedSize| timed.change.unwrap_or(0.0);
    let worst = |standing| {
        let alike = neighbours.iter().filter(|timed| timed.standing == standing);
        let worst = alike.max_by(|a, b| change(a).total_cmp(&change(b)))?;
        Some((shown(worst.size), worst.reason.as_deref().unwrap_or_default(), change(worst)))
    };
    if let Some((size, reason, _)) = worst(Standing::Failed) {
        return Some((Fate::Failed, format!("the library would also use it for {size}: {reason}")));
    }
    if let Some((size, _, change)) = worst(Standing::Slower) {
        let percent = units::percent(change);
        return Some((
            Fate::Dropped,
            format!("the library would also use it for {size}, and slow that by {percent}"),
        ));
    }
    if let Some((size, ..)) = worst(Standing::Inconclusive) {
        return Some((
            Fate::Dropped,
            format!("the library would also use it for {size}, which may get slower"),
        ));
    }
    let (size, reason, _) = worst(Standing::Unknown)?;
    Some((Fate::Undecided, format!("the library would also use it for {size}: {reason}")))
}

/// An entry that is held back may in turn have bounded others.
fn hold_back_unbounded(entries: &[NewEntry], findings: &mut [Finding]) {
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (position, entry) in entries.iter().enumerate() {
            let gone = entry.bounded_by.iter().find(|other| findings[**other].fate != Fate::Kept);
            if findings[position].fate == Fate::Kept
                && let Some(gone) = gone
            {
                let size = shown(entries[*gone].size);
                findings[position].fate = Fate::ToProveAgain;
                findings[position].own.reason = Some(format!(
                    "the entry for {size} was not kept, so this one would also serve sizes that were not timed"
                ));
                has_changed = true;
            }
        }
    }
}
