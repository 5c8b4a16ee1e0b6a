//! Results over time: each problem's trend, its steps and drifts, and what has lately gone wrong.

mod bisection;
mod conclusion;
mod device;
mod plots;
mod read;
mod report;
#[cfg(test)]
mod tests;
mod trend;
mod words;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use crate::compare::{self, MatchKey, Policy, ResultFilter, RuleUse, names_build};
use crate::stats::Rule;
use crate::store::{Origin, ResultsReader};
use crate::suite::Filter;
use crate::text::counted;
use device::Devices;
use read::ReadRun;
use trend::{Trend, TrendRule};

/// The runs that it takes to tell a step from noise.
const FEWEST_RUNS: usize = 6;

#[derive(Default)]
pub struct TimelineSettings {
    pub filter: ResultFilter,
    pub min_change: f64,
    /// Judge what began in this many of the newest runs. Without it, nothing is judged.
    pub fail_on_new: Option<usize>,
    pub policy: Policy,
    /// The shell command that builds a commit, for the bisections that the report offers.
    pub build_command: Option<String>,
}

#[derive(Default)]
pub struct Timeline {
    /// Oldest first.
    runs: Vec<TimelineRun>,
    devices: Devices,
    /// Worst first.
    trends: Vec<Trend>,
    fail_on_new: Option<usize>,
    build_command: Option<String>,
    rules: Vec<RuleUse>,
    /// Reasons why the newest runs cannot be vouched for.
    gaps: Vec<String>,
    warnings: Vec<String>,
    notes: Vec<String>,
}

struct TimelineRun {
    origin: Origin,
    label: Option<String>,
    /// What makes `bisect` measure as this run did.
    bisect_options: Vec<String>,
    /// A place in `Timeline::devices`.
    device: usize,
    measured: usize,
    failed: usize,
    /// The problems that still have launches to make.
    unfinished: usize,
}

/// What is gathered while the runs are read, one at a time. Only their times are kept.
#[derive(Default)]
struct Gathered {
    trends: IndexMap<(usize, MatchKey), Trend>,
    /// By device and problem. A problem that was not measured has no parts to tell its trends by.
    unmeasured: IndexMap<(usize, MatchKey), trend::Unmeasured>,
    /// A warning for each run that cannot be read, after the number of runs before it.
    unreadable: Vec<(usize, String)>,
    /// Why the filter kept nothing of some run.
    filter_error: Option<anyhow::Error>,
}

impl Timeline {
    /// `dirs` are run directories, oldest first.
    pub fn read(dirs: &[PathBuf], settings: &TimelineSettings, open: read::Open) -> Result<Self> {
        let mut timeline = Self {
            fail_on_new: settings.fail_on_new,
            build_command: settings.build_command.clone(),
            ..Self::default()
        };
        let reader = ResultsReader::default();
        let mut gathered = Gathered::default();
        let mut others = 0;
        for dir in dirs {
            match read::read(&reader, dir, open) {
                Ok(Some(run)) => timeline.add(run, settings.filter.problems(), &mut gathered),
                Ok(None) => others += 1,
                Err(error) => {
                    let warning = format!("Left out a run: {error:#}.");
                    gathered.unreadable.push((timeline.runs.len(), warning));
                }
            }
        }
        if others > 0 {
            let others = counted(others, "run");
            timeline.notes.push(format!("Left out {others} of `bisect` or of a tuner."));
        }
        timeline.analyse(gathered, settings)?;
        Ok(timeline)
    }

    fn add(&mut self, run: ReadRun, filter: &Filter, gathered: &mut Gathered) {
        let ReadRun { results, label, bisect_options } = run;
        let place = self.runs.len();
        let device = self.devices.place_of(&results);
        let origin = results.origin;
        let unfinished = results.unfinished;
        let mut entry = TimelineRun {
            origin,
            label,
            bisect_options,
            device,
            measured: 0,
            failed: 0,
            unfinished,
        };
        let rows = filter.apply(results.rows, |row| &row.problem).unwrap_or_else(|error| {
            gathered.filter_error = Some(error);
            Vec::new()
        });
        for row in rows {
            let key = compare::key_of(&row, &[]);
            if row.is_measured() {
                entry.measured += 1;
                let trend = gathered.trends.entry((device, key));
                trend.or_insert_with(|| Trend::new(&row, device)).add(place, &row);
            } else {
                entry.failed += usize::from(row.status.fails_run());
                gathered
                    .unmeasured
                    .entry((device, key.without_part()))
                    .or_default()
                    .add(place, row);
            }
        }
        self.runs.push(entry);
    }

    fn analyse(&mut self, mut gathered: Gathered, settings: &TimelineSettings) -> Result<()> {
        self.trends = gathered.take_trends();
        if self.trends.is_empty() {
            match gathered.filter_error {
                Some(error) => return Err(error),
                None if self.runs.is_empty() => bail!("the folder has no run with timings"),
                None => bail!("no run measured a problem"),
            }
        }
        self.trends = settings
            .filter
            .apply_to_subjects(std::mem::take(&mut self.trends), |trend| &trend.subject)?;
        let rule = TrendRule {
            min_change: settings.min_change,
            false_alarms: Rule::default().shared_by(self.trends.len()).false_alarms,
            first_new_run: self.first_new_run(),
        };
        for trend in &mut self.trends {
            trend.analyse(&rule);
        }
        let problems = self.trends.iter().map(|trend| &trend.subject.problem);
        settings.policy.check(problems).context("cannot apply the policy")?;
        let today = chrono::Utc::now().date_naive();
        self.rules = settings.policy.apply(&mut self.trends, today, &|trend, baseline| {
            let commit =
                trend.last_good_run().and_then(|run| self.runs[run].origin.commit.as_deref());
            names_build(baseline, commit)
        });
        self.trends.sort_by(Trend::worst_first);
        for (runs_before, warning) in gathered.unreadable {
            let is_new = self.fail_on_new.is_some() && runs_before > rule.first_new_run;
            if is_new { self.gaps.push(warning) } else { self.warnings.push(warning) }
        }
        self.add_doubts();
        Ok(())
    }

    /// Past the last run, when nothing is judged.
    fn first_new_run(&self) -> usize {
        self.runs.len().saturating_sub(self.fail_on_new.unwrap_or(0))
    }
}

impl Gathered {
    /// With each problem's failures, and a trend for each that has only ever failed.
    fn take_trends(&mut self) -> Vec<Trend> {
        let mut trends = Vec::new();
        let mut was_measured = std::collections::HashSet::new();
        for ((device, key), mut trend) in self.trends.drain(..) {
            let key = key.without_part();
            if let Some(unmeasured) = self.unmeasured.get(&(device, key.clone())) {
                trend.add_failures(unmeasured);
                was_measured.insert((device, key));
            }
            trends.push(trend);
        }
        for (name, unmeasured) in &self.unmeasured {
            if !was_measured.contains(name) {
                trends.extend(Trend::of_failures(unmeasured, name.0));
            }
        }
        trends
    }
}
