//! Narrows slower and failing problems down to commits. Those that go bad at different commits part ways.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::builder::Commit;
use crate::clients::Status;
use crate::compare::{Comparison, Comparisons};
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
    /// Worse between the two ends, but not shown to be so at any one commit.
    pub unexplained: Vec<Harmed>,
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
    pub problems: Vec<Harmed>,
}

/// A problem that is slower or fails, and was fine at an earlier commit.
#[derive(Serialize, Deserialize)]
pub struct Harmed {
    pub problem: Problem,
    pub part: Option<Arc<str>>,
    /// 0.05 is 5% slower. It is 0 for a failure.
    pub change: f64,
    /// How it fails.
    #[serde(default)]
    pub failure: Option<Status>,
    #[serde(default)]
    pub solution: Option<Arc<str>>,
    /// Why it fails, or what became of its kernel.
    #[serde(default)]
    pub remarks: String,
}

#[derive(Serialize, Deserialize)]
pub struct Failing {
    pub problem: Problem,
    pub reason: String,
}

type Name = (Problem, Option<Arc<str>>, Option<Status>);

impl Harmed {
    fn of(row: &Comparison) -> Option<Self> {
        let Measured { problem, part, solution, status, .. } = row.subject.clone();
        let failure = (row.outcome(false) == Outcome::Failed).then_some(status);
        let remarks = match failure {
            Some(_) => row.reason.as_deref().unwrap_or_default().to_owned(),
            None if row.verdict == Verdict::Slower => row.remarks().join("; "),
            None => return None,
        };
        let part = part.filter(|_| failure.is_none());
        Some(Self { problem, part, change: row.change(), failure, solution, remarks })
    }

    pub fn subject(&self) -> Measured {
        Measured {
            part: self.part.clone(),
            solution: self.solution.clone(),
            ..Measured::unlaunched(&self.problem)
        }
    }

    fn name(&self) -> Name {
        (self.problem.clone(), self.part.clone(), self.failure)
    }

    /// Whether the harm is done by the commit that these rows of its problem judge. `None` if they
    /// cannot tell, as when it fails in another way.
    fn shows_in(&self, rows: &[&Comparison]) -> Option<bool> {
        if self.failure.is_none() {
            let row = rows.iter().find(|row| row.subject.part == self.part)?;
            // A problem has slowed by here if most of its whole change has.
            return Some(row.judgement?.change > self.change / 2.0);
        }
        match rows.iter().filter_map(|row| Self::of(row)?.failure).next() {
            Some(status) => (Some(status) == self.failure).then_some(true),
            None => rows.iter().any(|row| row.new.is_some()).then_some(false),
        }
    }
}

/// A problem that fails does so once, whatever parts it has.
pub fn harmed(comparisons: &Comparisons) -> Vec<Harmed> {
    let rows = || comparisons.rows.iter();
    let worked: HashSet<_> =
        rows().filter(|row| row.base.is_some()).map(|row| &row.subject.problem).collect();
    let mut failed = HashSet::new();
    let mut harmed = Vec::from_iter(rows().filter_map(Harmed::of));
    harmed.retain(|one| {
        worked.contains(&one.problem)
            && (one.failure.is_none() || failed.insert(one.problem.clone()))
    });
    harmed
}

fn problems_of(suspects: &[Harmed]) -> HashSet<Problem> {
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
        // Apart, since a commit at which one problem fails says nothing of its speed.
        let (failed, slowed) = harmed(ends).into_iter().partition(|one| one.failure.is_some());
        let mut narrow = |suspects| bisection.narrow(&commits[0], commits, suspects, gate);
        match narrow(failed).and_then(|()| narrow(slowed)) {
            Err(error) if error.is::<BudgetSpent>() => bisection.leave_unexplained(harmed(ends)),
            other => other?,
        }
        bisection.culprits.sort_by_key(|culprit| {
            commits.iter().position(|commit| commit.hash == culprit.commit.hash)
        });
        Ok(bisection)
    }

    /// For a search that the budget ended.
    fn leave_unexplained(&mut self, mut harmed: Vec<Harmed>) {
        let explained: HashSet<_> =
            self.culprits.iter().flat_map(|culprit| &culprit.problems).map(Harmed::name).collect();
        harmed.retain(|one| !explained.contains(&one.name()));
        self.unexplained = harmed;
        self.complete = false;
    }

    /// The suspects are worse than at `good` at the last of the commits, and not at the first.
    fn narrow(
        &mut self,
        good: &Commit,
        commits: &[Commit],
        suspects: Vec<Harmed>,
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
            let Some(shown) = judged.and_then(|judged| Self::harm_shown(&suspects, &judged)) else {
                self.skipped.push(commits[at].hash.clone());
                continue;
            };
            let mut earlier = Vec::new();
            let mut later = Vec::new();
            for (suspect, is_shown) in suspects.into_iter().zip(shown) {
                if is_shown { earlier.push(suspect) } else { later.push(suspect) }
            }
            self.narrow(good, &commits[..=at], earlier, gate)?;
            return self.narrow(good, &commits[at..], later, gate);
        }
        self.confirm(commits, suspects, gate)
    }

    /// `None` unless it is known of every suspect.
    fn harm_shown(suspects: &[Harmed], judged: &Comparisons) -> Option<Vec<bool>> {
        let mut rows: HashMap<&Problem, Vec<&Comparison>> = HashMap::new();
        for row in &judged.rows {
            rows.entry(&row.subject.problem).or_default().push(row);
        }
        suspects.iter().map(|suspect| suspect.shows_in(rows.get(&suspect.problem)?)).collect()
    }

    /// Fresh launches must confirm it, or one unlucky step would blame the wrong commit.
    fn confirm(
        &mut self,
        commits: &[Commit],
        suspects: Vec<Harmed>,
        gate: &mut GateCommits,
    ) -> Result<()> {
        let last = commits.len() - 1;
        let mut confirmed = Vec::new();
        if let Some(judged) = gate(&commits[0], &commits[last], &problems_of(&suspects))? {
            self.complete &= judged.unfinished == 0;
            confirmed = harmed(&judged);
            confirmed.retain(|one| one.failure.is_some() == suspects[0].failure.is_some());
        }
        let names: HashSet<_> = confirmed.iter().map(Harmed::name).collect();
        self.unexplained.extend(suspects.into_iter().filter(|one| !names.contains(&one.name())));
        let commit = commits[last].clone();
        if let Some(known) = self.culprits.iter_mut().find(|known| known.commit.hash == commit.hash)
        {
            known.problems.extend(confirmed);
        } else if !confirmed.is_empty() {
            let untested = commits[1..last].to_vec();
            self.culprits.push(Culprit { commit, untested, problems: confirmed });
        }
        Ok(())
    }
}
