//! What a bisection found, as it is stored and as it is shown.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::builder::short;
use super::search::{Bisection, Culprit, Slowed};
use super::steps;
use crate::drive::{GoalRun, STEPS};
use crate::goals::history::{self, Timeline};
use crate::goals::measure::Measure;
use crate::outcome::{Conclusion, Outcome};
use crate::report::comparisons::ComparisonReport;
use crate::report::subject::{identity, names_of};
use crate::report::{self, Case, CaseResult, Cell, Document, Summary, Table, units};
use crate::store::{History, Measured, Run};
use crate::text::{counted, excerpt};

/// A step is named by its run in the bisection's folder of steps.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// The gate between the two ends gave no problem to follow.
    NothingSlower {
        step: String,
    },
    Searched(Bisection),
    /// The budget ended before anything was known.
    CutShort,
    Measured {
        steps: Vec<String>,
        unbuilt: Vec<String>,
        /// The commits that the budget left no time for.
        #[serde(default)]
        unreached: usize,
        min_change: f64,
    },
}

impl Answer {
    pub fn conclusion(&self, run: &Run) -> Result<Conclusion> {
        match self {
            Self::NothingSlower { step } => {
                let comparisons = steps::comparisons_of(&open_step(run, step)?)?;
                let mut conclusion = comparisons.conclusion();
                if conclusion.outcome == Outcome::Regressed && !comparisons.strict {
                    conclusion.outcome = Outcome::Undecided;
                    let why =
                        "No single problem is shown to be slower, so no commit was searched for.";
                    conclusion.warnings.push(why.to_owned());
                }
                Ok(conclusion)
            }
            Self::Searched(bisection) => Ok(bisection.judged()),
            Self::CutShort => Ok(cut_short()),
            Self::Measured { steps, unbuilt, unreached, .. } => {
                conclusion_of_each(run, steps, unbuilt, *unreached)
            }
        }
    }

    pub fn into_document(self, run: &Run) -> Result<Box<dyn Document>> {
        Ok(match self {
            Self::NothingSlower { step } => {
                let comparisons = steps::comparisons_of(&open_step(run, &step)?)?;
                Box::new(ComparisonReport { comparisons, command: None })
            }
            Self::Searched(bisection) => Box::new(bisection),
            Self::CutShort => Box::new(cut_short()),
            Self::Measured { steps, min_change, .. } => {
                let folder = run.dir.join(STEPS);
                let dirs: Vec<_> = steps.iter().map(|step| folder.join(step)).collect();
                let settings = history::Settings { min_change, ..history::Settings::default() };
                Box::new(Timeline::read(&dirs, &settings, |dir| {
                    GoalRun::of::<Measure>(Run::open(dir)?)
                })?)
            }
        })
    }
}

fn cut_short() -> Conclusion {
    Conclusion::new(
        Outcome::Undecided,
        false,
        "incomplete: the budget ended before the first commits were measured",
    )
}

fn open_step(run: &Run, name: &str) -> Result<Run> {
    Run::open(&run.dir.join(STEPS).join(name))
}

/// It judges no speed, only whether each commit could be measured.
fn conclusion_of_each(
    run: &Run,
    steps: &[String],
    unbuilt: &[String],
    unreached: usize,
) -> Result<Conclusion> {
    let commits = counted(steps.len() + unbuilt.len() + unreached, "commit");
    let headline = format!("measured {} of {commits}", steps.len());
    let mut conclusion = Conclusion::new(Outcome::Pass, unreached == 0, headline);
    for commit in unbuilt {
        conclusion.worsen(Outcome::Failed, format!("{} does not build.", short(commit)));
    }
    for name in steps {
        let step = GoalRun::of::<Measure>(open_step(run, name)?)?;
        let history = History::load(&step.run)?;
        let Some(own) = step.report(&history)?.conclusion else { continue };
        conclusion.complete &= own.complete;
        if own.outcome != Outcome::Pass {
            let commit = short(step.run.manifest.commit.as_deref().unwrap_or(name));
            conclusion.worsen(own.outcome, format!("At {commit}: {}.", own.headline));
        }
    }
    Ok(conclusion)
}

impl Culprit {
    fn describe(&self) -> String {
        let commit =
            format!("{} ({})", short(&self.commit.hash), excerpt(&self.commit.subject, 60));
        match self.untested.len() {
            0 => commit,
            count => format!("{commit} or the {} before it", counted(count, "untested commit")),
        }
    }
}

/// A line of the answer: a problem, and the commit that slowed it if one was found.
struct Row<'a> {
    culprit: Option<&'a Culprit>,
    slowed: &'a Slowed,
    name: String,
}

impl Bisection {
    fn judged(&self) -> Conclusion {
        let named: Vec<_> = self.culprits.iter().map(Culprit::describe).collect();
        let mut headline = match named.as_slice() {
            [] if !self.complete => {
                "incomplete: the first slower commit has not been found yet".to_owned()
            }
            [] => "no single commit was shown to be slower than the one before it".to_owned(),
            [only] => format!("the first slower commit is {only}"),
            several => {
                format!("{} commits made problems slower: {}", several.len(), several.join("; "))
            }
        };
        if !self.failing.is_empty() {
            headline +=
                &format!("; {} failed at the bad commit", counted(self.failing.len(), "problem"));
        }
        let outcome = match (self.failing.is_empty(), self.culprits.is_empty()) {
            (false, _) => Outcome::Failed,
            (true, false) => Outcome::Regressed,
            (true, true) => Outcome::Undecided,
        };
        let mut conclusion = Conclusion::new(outcome, self.complete, headline);
        if self.complete && !self.unexplained.is_empty() {
            conclusion.warnings.push(format!(
                "For {} the bad commit is slower than the good one, but no single commit is the cause. The change may be gradual: try a lower --min-change, or --each.",
                counted(self.unexplained.len(), "problem")
            ));
        }

        conclusion.warnings.extend(self.warnings.iter().cloned());
        conclusion
    }

    fn rows(&self) -> Vec<Row<'_>> {
        let mut found = Vec::new();
        for culprit in &self.culprits {
            found.extend(culprit.problems.iter().map(|slowed| (Some(culprit), slowed)));
        }
        found.extend(self.unexplained.iter().map(|slowed| (None, slowed)));
        let subjects: Vec<_> = found.iter().map(|(_, slowed)| slowed.subject()).collect();
        let named = found.into_iter().zip(names_of(subjects.iter()));
        named.map(|((culprit, slowed), name)| Row { culprit, slowed, name }).collect()
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for failing in &self.failing {
            let (id, title) = (failing.problem.id.short(), failing.problem.title());
            notes.push(format!("At the bad commit, {id} {title} {}", failing.reason));
        }
        for culprit in self.culprits.iter().filter(|culprit| !culprit.untested.is_empty()) {
            let untested: Vec<_> = culprit.untested.iter().map(|one| short(&one.hash)).collect();
            notes.push(format!(
                "The cause may also be just before {}, in a commit that could not be tested: {}",
                short(&culprit.commit.hash),
                untested.join(" ")
            ));
        }
        if !self.skipped.is_empty() {
            let skipped = counted(self.skipped.len(), "commit");
            notes.push(format!("Skipped {skipped} that could not be built or measured."));
        }
        notes
    }
}

fn slowed_json(slowed: &Slowed) -> Value {
    let mut entry = identity(&slowed.subject());
    entry["change"] = slowed.change.into();
    entry
}

impl Document for Bisection {
    fn conclusion(&self) -> Option<Conclusion> {
        Some(self.judged())
    }

    fn json(&self, out: report::json::Writer) -> Result<()> {
        let mut culprits = Vec::new();
        for culprit in &self.culprits {
            culprits.push(json!({
                "commit": culprit.commit.hash,
                "subject": culprit.commit.subject,
                "untested": culprit.untested.iter().map(|commit| &commit.hash).collect::<Vec<_>>(),
                "problems": culprit.problems.iter().map(slowed_json).collect::<Value>(),
            }));
        }
        let mut failing = Vec::new();
        for failure in &self.failing {
            let mut entry = identity(&Measured::unlaunched(&failure.problem));
            entry["reason"] = failure.reason.as_str().into();
            failing.push(entry);
        }
        out.write(json!({
            "commit": self.culprits.first().map(|culprit| &culprit.commit.hash),
            "culprits": culprits,
            "skipped": self.skipped,
            "unexplained": self.unexplained.iter().map(slowed_json).collect::<Value>(),
            "failing": failing,
        }))
    }

    fn summary(&self) -> Summary {
        let mut table = Table::new(["commit", "subject", "change", "id", "problem"]);
        for Row { culprit, slowed, name } in self.rows() {
            table.rows.push(vec![
                culprit.map_or("not found", |culprit| short(&culprit.commit.hash)).into(),
                culprit.map(|culprit| culprit.commit.subject.as_str()).into(),
                Cell::number(Some(slowed.change), units::change),
                slowed.problem.id.short().into(),
                name.into(),
            ]);
        }
        Summary { tables: vec![table], notes: self.notes(), ..Summary::default() }
    }

    fn cases(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        for Row { culprit, slowed, name } in self.rows() {
            let cause = culprit.map_or("no single commit".to_owned(), Culprit::describe);
            let message = format!("{} at {cause}", units::change(slowed.change));
            let group = slowed.problem.kind().to_owned();
            cases.push(Case { group, name, result: CaseResult::Failed, message });
        }
        for failing in &self.failing {
            let (group, name) = (failing.problem.kind().to_owned(), failing.problem.title());
            cases.push(Case {
                group,
                name,
                result: CaseResult::Failed,
                message: failing.reason.clone(),
            });
        }
        cases
    }
}
