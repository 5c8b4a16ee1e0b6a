//! A history for people: its tables and charts.

use super::{Timeline, Trend};
use crate::goals::bisect::short;
use crate::report::{
    Axis, Cell, Column, Highlights, Mark, NextCommand, Plot, Point, Series, Style, Summary, Table,
    Unit, units,
};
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
            commands: Vec::from_iter(self.next_command()),
            ..Summary::default()
        }
    }

    /// The bisection of the worst slowdown that still stands.
    fn next_command(&self) -> Option<NextCommand> {
        for trend in self.trends.iter().filter(|trend| trend.open_trouble().is_some()) {
            let id = trend.subject.problem.id.short();
            for change in trend.changes.iter().rev() {
                if let Some(line) = self.bisect_command(change, Some(&id)) {
                    return Some(NextCommand::new(
                        "To find the commit behind the worst step",
                        line,
                    ));
                }
            }
        }
        None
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
        let mut table = Table::of([
            Column::new("id"),
            Column::new("problem"),
            Column::new("device").category(),
            Column::new("latest").help("Its time in the newest run."),
            Column::new("since first").help("The latest time against the first. + is slower."),
            Column::new("trend").if_room(),
            Column::new("runs").if_room().help("The runs that measured it."),
            Column::new("events").help("Its failures, steps and drifts."),
        ]);
        let troubled = self.trends.iter().take_while(|trend| trend.open_trouble().is_some());
        table.highlights = Some(Highlights {
            title: "The worst".to_owned(),
            rows: (0..troubled.count()).collect(),
        });
        for (trend, name) in self.named() {
            let latest = trend.latest_ns();
            table.rows.push(vec![
                trend.subject.problem.id.short().into(),
                name.into(),
                self.device_cell(trend.device),
                Cell::number(latest, units::time),
                Cell::number(latest.map(|ns| ns / trend.points[0].ns - 1.0), units::change),
                (!trend.points.is_empty()).then(|| self.trend_plot(trend)).into(),
                Cell::count(trend.points.len()),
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

    /// Runs stand at their dates, unless one has none.
    fn has_dates(&self) -> bool {
        self.runs.iter().all(|run| run.origin.started.is_some())
    }

    fn run_axis(&self) -> Axis {
        if self.has_dates() { Axis::new("date", Unit::Date) } else { Axis::new("run", Unit::Count) }
    }

    fn point(&self, run: usize, y: f64, has_dates: bool) -> Point {
        let origin = &self.runs[run].origin;
        let started = origin.started.filter(|_| has_dates);
        let x = started.map_or(run as f64, |time| time.timestamp_millis() as f64 / 1e3);
        Point::labelled(x, y, origin.commit.as_deref().map_or("", short))
    }

    fn trend_plot(&self, trend: &Trend) -> Plot {
        let (has_dates, id) = (self.has_dates(), trend.subject.problem.id.short());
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
            let command = self.bisect_command(change, Some(&id));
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

    fn overall_plot(&self) -> Plot {
        let (mut series, has_dates) = (Vec::new(), self.has_dates());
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
