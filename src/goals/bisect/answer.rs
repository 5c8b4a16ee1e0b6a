//! What a bisection found, as it is stored.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::builder::short;
use super::search::Bisection;
use super::steps;
use crate::drive::{GoalRun, STEPS};
use crate::goals::history::{self, Timeline};
use crate::goals::measure::Measure;
use crate::outcome::{Conclusion, Outcome};
use crate::report::{Report, comparisons};
use crate::store::{Recorded, Run};
use crate::text::counted;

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

    pub fn into_report(self, run: &Run) -> Result<Report<'static>> {
        Ok(match self {
            Self::NothingSlower { step } => {
                let comparisons = steps::comparisons_of(&open_step(run, &step)?)?;
                comparisons::report(comparisons, None)
            }
            Self::Searched(bisection) => bisection.report(),
            Self::CutShort => cut_short().into(),
            Self::Measured { steps, min_change, .. } => {
                let folder = run.dir.join(STEPS);
                let dirs: Vec<_> = steps.iter().map(|step| folder.join(step)).collect();
                let settings = history::TimelineSettings {
                    min_change,
                    ..history::TimelineSettings::default()
                };
                Timeline::read(&dirs, &settings, |dir| GoalRun::of::<Measure>(Run::open(dir)?))?
                    .into_report()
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
        let recorded = Recorded::load(&step.run)?;
        let Some(own) = step.report(&recorded)?.conclusion else { continue };
        conclusion.complete &= own.complete;
        if own.outcome != Outcome::Pass {
            let commit = short(step.run.manifest.commit.as_deref().unwrap_or(name));
            conclusion.worsen(own.outcome, format!("At {commit}: {}.", own.headline));
        }
    }
    Ok(conclusion)
}
