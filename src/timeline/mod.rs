//! Results over time: trends, their steps, and the commits behind them.

pub mod bisect;
pub mod builder;

use indexmap::IndexMap;

use crate::compare::{self, MatchKey};
use crate::stats::{self, Rule, Shift};
use crate::store::{Measured, Origin, Results};

/// The runs that it takes to tell a step from noise.
const FEWEST_RUNS: usize = 6;

#[derive(Default)]
pub struct Timeline {
    pub runs: Vec<Entry>,
    /// Those with the largest steps first.
    pub trends: Vec<Trend>,
    pub warnings: Vec<String>,
}

pub struct Entry {
    pub origin: Origin,
    pub measured: usize,
    pub failed: usize,
}

pub struct Trend {
    pub subject: Measured,
    /// The run's place, and the time there.
    pub points: Vec<(usize, f64)>,
    /// Each is `at` a run's place.
    pub steps: Vec<Shift>,
}

impl Timeline {
    /// `runs` come oldest first, all from one model of GPU, and only their times are kept.
    pub fn of(runs: impl Iterator<Item = Results>, min_change: f64) -> Self {
        let mut timeline = Self::default();
        let mut trends: IndexMap<MatchKey, Trend> = IndexMap::new();
        for (index, run) in runs.enumerate() {
            let failed = run.rows.iter().filter(|row| row.status.fails_run()).count();
            let measured: Vec<_> = run.rows.into_iter().filter(Measured::is_measured).collect();
            timeline.runs.push(Entry { origin: run.origin, measured: measured.len(), failed });
            for row in measured {
                let time = stats::launch_time(&row.launch_times());
                let key = compare::key_of(&row, &[]);
                let subject = row.into_subject();
                let trend = trends.entry(key).or_insert_with(|| Trend {
                    subject,
                    points: Vec::new(),
                    steps: Vec::new(),
                });
                if trend.points.last().is_none_or(|(last, _)| *last != index) {
                    trend.points.push((index, time));
                }
            }
        }
        let false_alarms = Rule::default().shared_by(trends.len()).false_alarms;
        for trend in trends.values_mut() {
            let times: Vec<f64> = trend.points.iter().map(|(_, time)| *time).collect();
            let in_runs = |step: Shift| Shift { at: trend.points[step.at].0, ..step };
            trend.steps =
                stats::steps(&times, min_change, false_alarms).into_iter().map(in_runs).collect();
        }
        timeline.trends = trends.into_values().collect();
        let largest =
            |trend: &Trend| trend.steps.iter().map(|step| step.change.abs()).fold(0.0, f64::max);
        timeline.trends.sort_by(|a, b| largest(b).total_cmp(&largest(a)));
        if timeline.runs.len() < FEWEST_RUNS {
            timeline.warnings.push(format!("With fewer than {FEWEST_RUNS} runs a step can hardly be told from noise; `perfctl compare` judges two."));
        }
        timeline
    }

    /// For each run, the geometric mean of its times as a percentage of each problem's median.
    pub fn overall(&self) -> Vec<(f64, f64)> {
        let mut logs = vec![Vec::new(); self.runs.len()];
        for trend in &self.trends {
            let usual =
                stats::median(&trend.points.iter().map(|(_, time)| *time).collect::<Vec<_>>());
            trend.points.iter().for_each(|(run, time)| logs[*run].push((time / usual).ln()));
        }
        let measured = logs.iter().enumerate().filter(|(_, logs)| !logs.is_empty());
        measured.map(|(run, logs)| (run as f64, 100.0 * stats::mean(logs).exp())).collect()
    }
}
