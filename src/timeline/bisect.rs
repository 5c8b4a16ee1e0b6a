//! Narrows regressed problems down to commits. Problems that slow down at different commits part ways.

use anyhow::Result;
use indexmap::IndexSet;

use super::builder::Commit;
use crate::compare::{Comparison, Comparisons, key_of};
use crate::problem::Problem;
use crate::stats::Verdict;
use crate::store::Measured;

/// A problem, and how much slower it is.
pub type Slowed = (Measured, f64);

/// Judges these problems at the second commit against the first. `None` if it does not build.
pub type Gate<'a> = dyn FnMut(&Commit, &Commit, Vec<Problem>) -> Result<Option<Comparisons>> + 'a;

#[derive(Default)]
pub struct Bisection {
    /// Oldest first.
    pub culprits: Vec<Culprit>,
    pub skipped: Vec<String>,
    pub warnings: Vec<String>,
}

pub struct Culprit {
    pub commit: Commit,
    /// The commits just before it that could not be tested.
    pub untested: Vec<Commit>,
    /// Against the last commit before it that could.
    pub problems: Vec<Slowed>,
}

pub fn slowed(comparisons: &Comparisons) -> Vec<Slowed> {
    let slower = comparisons.rows.iter().filter(|row| row.verdict == Verdict::Slower);
    slower.filter_map(|row| Some((row.subject.clone(), row.judgement?.change))).collect()
}

fn problems(slowed: &[Slowed]) -> Vec<Problem> {
    slowed.iter().map(|(row, _)| row.problem.clone()).collect::<IndexSet<_>>().into_iter().collect()
}

impl Bisection {
    /// `slowed` are slower at the last of the commits than at the first.
    pub fn search(commits: &[Commit], slowed: Vec<Slowed>, gate: &mut Gate) -> Result<Self> {
        let mut bisection = Self::default();
        bisection.narrow(&commits[0], commits, slowed, gate)?;
        Ok(bisection)
    }

    fn narrow(
        &mut self,
        good: &Commit,
        commits: &[Commit],
        suspects: Vec<Slowed>,
        gate: &mut Gate,
    ) -> Result<()> {
        if suspects.is_empty() {
            return Ok(());
        }
        let last = commits.len() - 1;
        let mut between: Vec<usize> =
            (1..last).filter(|at| !self.skipped.contains(&commits[*at].hash)).collect();
        between.sort_by_key(|at| at.abs_diff(last / 2));
        for at in between {
            let judged = gate(good, &commits[at], problems(&suspects))?;
            let change = |(row, _): &Slowed| {
                let is_its = |other: &&Comparison| key_of(&other.subject, &[]) == key_of(row, &[]);
                Some(judged.as_ref()?.rows.iter().find(is_its)?.judgement?.change)
            };
            let Some(changes) = suspects.iter().map(change).collect::<Option<Vec<f64>>>() else {
                self.skipped.push(commits[at].hash.clone());
                continue;
            };
            // A problem has slowed by here if most of its whole change has.
            let (earlier, later): (Vec<_>, Vec<_>) = suspects
                .into_iter()
                .zip(changes)
                .partition(|((_, whole), change)| *change > whole / 2.0);
            let without_change =
                |pairs: Vec<(Slowed, f64)>| pairs.into_iter().map(|(slowed, _)| slowed).collect();
            self.narrow(good, &commits[..=at], without_change(earlier), gate)?;
            return self.narrow(good, &commits[at..], without_change(later), gate);
        }
        // Fresh launches must confirm it, or one unlucky step would blame the wrong commit.
        let confirmed = gate(&commits[0], &commits[last], problems(&suspects))?
            .as_ref()
            .map(slowed)
            .unwrap_or_default();
        if confirmed.is_empty() {
            let (title, commit) = (suspects[0].0.problem.title(), &commits[last].hash);
            self.warnings.push(format!("For {title} the search ended at {commit}, which was not shown to be slower than its parent; the change may be gradual."));
        } else {
            self.culprits.push(Culprit {
                commit: commits[last].clone(),
                untested: commits[1..last].to_vec(),
                problems: confirmed,
            });
        }
        Ok(())
    }
}
