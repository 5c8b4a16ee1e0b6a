//! A history for people: its tables and charts.

use super::Timeline;
use crate::goals::bisect::short;
use crate::report::{Cell, Chart, Plot, Series, Summary, Table, units};
use crate::stats;

impl Timeline {
    pub(super) fn page(&self) -> Summary {
        let devices: Vec<_> = (0..self.devices.count()).map(|at| self.devices.name(at)).collect();
        let mut notes = self.notes.clone();
        notes.extend(self.rules.iter().map(ToString::to_string));
        Summary {
            title: format!("History on {} (+ is slower)", devices.join(" and ")),
            verdict: self.overview(),
            warnings: self.own_warnings(),
            tables: vec![self.trend_table(), self.run_table()],
            plots: vec![self.overall_plot()],
            notes,
            ..Summary::default()
        }
    }

    /// Those that no conclusion carries.
    pub(super) fn own_warnings(&self) -> Vec<String> {
        if self.fail_on_new.is_some() {
            Vec::new()
        } else {
            [&self.gaps[..], &self.warnings].concat()
        }
    }

    fn device_cell(&self, device: usize) -> Cell {
        (self.devices.count() > 1).then(|| self.devices.name(device)).into()
    }

    fn trend_table(&self) -> Table {
        let mut table = Table::new([
            "id",
            "problem",
            "device",
            "runs",
            "latest",
            "since first",
            "trend",
            "steps",
        ]);
        for (trend, name) in self.named() {
            let latest = trend.latest_ns();
            table.rows.push(vec![
                trend.subject.problem.id.short().into(),
                name.into(),
                self.device_cell(trend.device),
                Cell::count(trend.points.len()),
                Cell::number(latest, units::time),
                Cell::number(latest.map(|ns| ns / trend.points[0].ns - 1.0), units::change),
                (!trend.points.is_empty()).then(|| Chart::Trend(trend.times())).into(),
                self.describe(trend).into(),
            ]);
        }
        table.without_empty_columns()
    }

    fn run_table(&self) -> Table {
        let mut table = Table::new([
            "",
            "run",
            "started (UTC)",
            "label",
            "commit",
            "device",
            "measured",
            "failed",
        ]);
        table.title = Some("Runs".to_owned());
        for (index, run) in self.runs.iter().enumerate() {
            table.rows.push(vec![
                Cell::count(index),
                run.name().into(),
                run.origin.started.map(|time| time.format("%Y-%m-%d %H:%M").to_string()).into(),
                run.label.as_deref().into(),
                run.origin.commit.as_deref().map(short).into(),
                self.device_cell(run.device),
                Cell::count(run.measured),
                Cell::count(run.failed),
            ]);
        }
        table.without_empty_columns()
    }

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

    fn overall_plot(&self) -> Plot {
        let mut series = Vec::new();
        for device in 0..self.devices.count() {
            series.push(Series { name: self.devices.name(device), points: Vec::new() });
        }
        for (run, factor) in self.overall().into_iter().enumerate() {
            if let Some(factor) = factor {
                series[self.runs[run].device].points.push((run as f64, 100.0 * factor));
            }
        }
        Plot {
            title: "All problems".to_owned(),
            x_label: "run".to_owned(),
            y_label: "time, in % of each problem's median".to_owned(),
            series,
        }
    }
}
