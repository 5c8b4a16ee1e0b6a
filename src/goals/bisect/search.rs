//! Narrows slower problems down to commits. Those that slow down at different commits part ways.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::builder::Commit;
use crate::compare::Comparisons;
use crate::engine::BudgetSpent;
use crate::outcome::Outcome;
use crate::problem::Problem;
use crate::stats::Verdict;
use crate::store::Measured;

/// Judges these problems at the second commit against the first. `None` if it does not build.
pub type GateCommits<'a> =
    dyn FnMut(&Commit, &Commit, &HashSet<Problem>) -> Result<Option<Comparisons>> + 'a;

#[derive(Serialize, Deserialize)]
pub struct Bisection {
    /// Oldest first.
    pub culprits: Vec<Culprit>,
    /// Slower between the two ends, but not shown to be so at any one commit.
    pub unexplained: Vec<Slowed>,
    /// The problems that fail at the bad end, each with its reason.
    pub failing: Vec<Failing>,
    /// The commits that did not build or run.
    pub skipped: Vec<String>,
    /// No step was cut short by a budget.
    pub complete: bool,
    /// Those of the gate between the two ends.
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Culprit {
    pub commit: Commit,
    /// The commits just before it that could not be tested.
    pub untested: Vec<Commit>,
    /// Against the last commit before it that could.
    pub problems: Vec<Slowed>,
}

#[derive(Serialize, Deserialize)]
pub struct Slowed {
    pub problem: Problem,
    pub part: Option<Arc<str>>,
    /// 0.05 is 5% slower.
    pub change: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Failing {
    pub problem: Problem,
    pub reason: String,
}

impl Slowed {
    pub fn subject(&self) -> Measured {
        Measured { part: self.part.clone(), ..Measured::unlaunched(&self.problem) }
    }

    fn name(&self) -> (Problem, Option<Arc<str>>) {
        (self.problem.clone(), self.part.clone())
    }
}

pub fn slowed(comparisons: &Comparisons) -> Vec<Slowed> {
    let mut slowed = Vec::new();
    for row in comparisons.rows.iter().filter(|row| row.verdict == Verdict::Slower) {
        let Measured { problem, part, .. } = row.subject.clone();
        slowed.push(Slowed { problem, part, change: row.change() });
    }
    slowed
}

fn problems_of(suspects: &[Slowed]) -> HashSet<Problem> {
    suspects.iter().map(|suspect| suspect.problem.clone()).collect()
}

impl Bisection {
    /// `ends` judges the last of the commits against the first.
    pub fn search(commits: &[Commit], ends: &Comparisons, gate: &mut GateCommits) -> Result<Self> {
        let mut failing = Vec::new();
        for row in ends.rows.iter().filter(|row| row.outcome(false) == Outcome::Failed) {
            let reason = row.reason.as_deref().unwrap_or_default().to_owned();
            failing.push(Failing { problem: row.subject.problem.clone(), reason });
        }
        let mut bisection = Self {
            culprits: Vec::new(),
            unexplained: Vec::new(),
            failing,
            skipped: Vec::new(),
            complete: ends.unfinished == 0,
            warnings: ends.conclusion().warnings,
        };
        match bisection.narrow(&commits[0], commits, slowed(ends), gate) {
            Err(error) if error.is::<BudgetSpent>() => bisection.leave_unexplained(slowed(ends)),
            other => other?,
        }
        Ok(bisection)
    }

    /// For a search that the budget ended.
    fn leave_unexplained(&mut self, mut slowed: Vec<Slowed>) {
        let explained: HashSet<_> =
            self.culprits.iter().flat_map(|culprit| &culprit.problems).map(Slowed::name).collect();
        slowed.retain(|one| !explained.contains(&one.name()));
        self.unexplained = slowed;
        self.complete = false;
    }

    /// The suspects are slower than at `good` at the last of the commits, and not at the first.
    fn narrow(
        &mut self,
        good: &Commit,
        commits: &[Commit],
        suspects: Vec<Slowed>,
        gate: &mut GateCommits,
    ) -> Result<()> {
        if suspects.is_empty() {
            return Ok(());
        }
        let last = commits.len() - 1;
        let mut between: Vec<usize> =
            (1..last).filter(|at| !self.skipped.contains(&commits[*at].hash)).collect();
        between.sort_by_key(|at| at.abs_diff(last / 2));
        for at in between {
            let judged = gate(good, &commits[at], &problems_of(&suspects))?;
            // Half a step could send the search the wrong way.
            ensure!(judged.as_ref().is_none_or(|judged| judged.unfinished == 0), BudgetSpent);
            let Some(changes) = judged.and_then(|judged| Self::changes_of(&suspects, &judged))
            else {
                self.skipped.push(commits[at].hash.clone());
                continue;
            };
            let mut earlier = Vec::new();
            let mut later = Vec::new();
            for (suspect, change) in suspects.into_iter().zip(changes) {
                // A problem has slowed by here if most of its whole change has.
                if change > suspect.change / 2.0 {
                    earlier.push(suspect)
                } else {
                    later.push(suspect)
                }
            }
            self.narrow(good, &commits[..=at], earlier, gate)?;
            return self.narrow(good, &commits[at..], later, gate);
        }
        self.confirm(commits, suspects, gate)
    }

    /// `None` unless every suspect was timed.
    fn changes_of(suspects: &[Slowed], judged: &Comparisons) -> Option<Vec<f64>> {
        let mut changes = HashMap::new();
        for row in judged.rows.iter().filter(|row| row.judgement.is_some()) {
            changes.insert((row.subject.problem.clone(), row.subject.part.clone()), row.change());
        }
        suspects.iter().map(|suspect| changes.get(&suspect.name()).copied()).collect()
    }

    /// Fresh launches must confirm it, or one unlucky step would blame the wrong commit.
    fn confirm(
        &mut self,
        commits: &[Commit],
        suspects: Vec<Slowed>,
        gate: &mut GateCommits,
    ) -> Result<()> {
        let last = commits.len() - 1;
        let mut confirmed = Vec::new();
        if let Some(judged) = gate(&commits[0], &commits[last], &problems_of(&suspects))? {
            self.complete &= judged.unfinished == 0;
            confirmed = slowed(&judged);
        }
        let names: HashSet<_> = confirmed.iter().map(Slowed::name).collect();
        self.unexplained.extend(suspects.into_iter().filter(|one| !names.contains(&one.name())));
        if !confirmed.is_empty() {
            let commit = commits[last].clone();
            let untested = commits[1..last].to_vec();
            self.culprits.push(Culprit { commit, untested, problems: confirmed });
        }
        Ok(())
    }
}
