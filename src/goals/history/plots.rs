//! A history's charts.

use super::{Timeline, Trend};
use crate::goals::bisect::short;
use crate::report::{Axis, Mark, NextCommand, Plot, Point, Series, Style, Unit};
use crate::stats;

impl Timeline {
    /// For each run, the geometric mean of its times over each problem's median.
    fn overall(&self) -> Vec<Option<f64>> {
        let mut logs = vec![Vec::new(); self.runs.len()];
        for trend in &self.trends {
            let usual = stats::median(&trend.times());
            for point in &trend.points {
                logs[point.run].push((point.ns / usual).ln());
            }
        }
        logs.iter().map(|logs| (!logs.is_empty()).then(|| stats::mean(logs).exp())).collect()
    }

    /// Runs stand at their dates, unless one has none.
    fn has_dates(&self) -> bool {
        self.runs.iter().all(|run| run.origin.started.is_some())
    }

    fn run_axis(&self) -> Axis {
        if self.has_dates() { Axis::new("date", Unit::Date) } else { Axis::new("run", Unit::Count) }
    }

    fn point(&self, run: usize, y: f64, has_dates: bool) -> Point {
        let origin = &self.runs[run].origin;
        let started = if has_dates { origin.started } else { None };
        let x = started.map_or(run as f64, |time| time.timestamp_millis() as f64 / 1e3);
        Point::labelled(x, y, origin.commit.as_deref().map_or("", short))
    }

    pub(super) fn trend_plot(&self, trend: &Trend) -> Plot {
        let has_dates = self.has_dates();
        let points = trend.points.iter().map(|point| self.point(point.run, point.ns, has_dates));
        let mut marks = Vec::new();
        for change in &trend.changes {
            let after = self.point(change.after, 0.0, has_dates);
            let before = self.point(change.before, 0.0, has_dates).label;
            let kind = if change.is_drift { "drift" } else { "step" };
            let label = if before.is_empty() || after.label.is_empty() {
                kind.to_owned()
            } else {
                format!("{kind} in {before}..{}", after.label)
            };
            let command = self.bisect_step(change, trend);
            let command = command.map(|line| NextCommand::new("To find the commit", line));
            marks.push(Mark { x: after.x, label, command });
        }
        Plot {
            x: self.run_axis(),
            y: Axis::new("time", Unit::Nanoseconds),
            series: vec![Series::new(
                self.devices.name(trend.device),
                Style::Line,
                points.collect(),
            )],
            marks,
            ..Plot::default()
        }
    }

    pub(super) fn overall_plot(&self) -> Plot {
        let has_dates = self.has_dates();
        let mut series = Vec::new();
        for device in 0..self.devices.count() {
            series.push(Series::new(self.devices.name(device), Style::Line, Vec::new()));
        }
        for (run, factor) in self.overall().into_iter().enumerate() {
            if let Some(factor) = factor {
                series[self.runs[run].device].points.push(self.point(run, factor - 1.0, has_dates));
            }
        }
        Plot {
            title: "All problems".to_owned(),
            x: self.run_axis(),
            y: Axis::new("time against each problem's median", Unit::Change),
            series,
            ..Plot::default()
        }
    }
}
