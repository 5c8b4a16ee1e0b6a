//! A history's report: its trends, its runs, and each time for a spreadsheet.

use std::rc::Rc;

use serde_json::{Value, json};

use super::trend::{Trend, TroubleKind};
use super::{Timeline, TimelineRun};
use crate::clients::solution_name;
use crate::goals::bisect::short;
use crate::outcome::Outcome;
use crate::report::subject::{self, Subject, names_of};
use crate::report::{Case, CaseResult, Cell, Column, Columns, Highlights, List, Report, units};
use crate::store::Measured;

#[derive(Clone)]
struct TrendRow {
    timeline: Rc<Timeline>,
    place: usize,
    label: String,
}

/// A problem in one run.
struct TimeRow {
    of: Rc<TrendRow>,
    run: usize,
    /// `None` where it failed.
    ns: Option<f64>,
}

struct RunRow {
    timeline: Rc<Timeline>,
    place: usize,
}

impl Timeline {
    pub fn into_report(self) -> Report<'static> {
        let devices: Vec<_> = (0..self.devices.count()).map(|at| self.devices.name(at)).collect();
        let conclusion = self.judged();
        // A conclusion brings its own.
        let warnings = if conclusion.is_some() {
            Vec::new()
        } else {
            [&self.gaps[..], &self.warnings].concat()
        };
        let mut report = Report {
            conclusion,
            values: json!({"rules": self.rules, "warnings": warnings}),
            title: format!("History on {} (+ is slower)", devices.join(" and ")),
            overview: self.overview(),
            warnings,
            plots: vec![self.overall_plot()],
            notes: self.notes.clone(),
            commands: Vec::from_iter(self.next_command()),
            ..Report::default()
        };
        report.notes.extend(self.rules.iter().map(ToString::to_string));
        let troubled = self.trends.iter().take_while(|trend| trend.open_trouble().is_some());
        let highlights = Highlights::new("The worst", 0..troubled.count());

        let timeline = Rc::new(self);
        let mut trends = Vec::new();
        let mut times = Vec::new();
        let labels = names_of(timeline.trends.iter().map(|trend| &trend.subject));
        for (place, label) in labels.into_iter().enumerate() {
            let row = TrendRow { timeline: Rc::clone(&timeline), place, label };
            times.extend(TimeRow::each_of(&Rc::new(row.clone())));
            trends.push(row);
        }
        let runs =
            (0..timeline.runs.len()).map(|place| RunRow { timeline: Rc::clone(&timeline), place });
        let trends = List::new(trends, trend_columns())
            .in_json("trends")
            .in_junit(TrendRow::junit_case)
            .highlighted(highlights);
        report
            .with(trends)
            .with(List::new(runs, run_columns()).in_json("runs").titled("Runs"))
            .with(List::new(times, time_columns()).in_csv())
    }

    /// People need it only where there are several.
    fn device_cell(&self, device: usize) -> Cell {
        (self.devices.count() > 1).then(|| self.devices.name(device)).into()
    }
}

impl Subject for TrendRow {
    fn subject(&self) -> &Measured {
        &self.trend().subject
    }

    fn label(&self) -> &str {
        &self.label
    }
}

impl TrendRow {
    fn trend(&self) -> &Trend {
        &self.timeline.trends[self.place]
    }

    fn device(&self) -> String {
        self.timeline.devices.name(self.trend().device)
    }

    fn kernel_at(&self, run: usize) -> Option<String> {
        self.trend().solution_at(run).map(solution_name::short)
    }

    /// Its drifts, or else its steps.
    fn changes(&self, are_drifts: bool) -> Vec<Value> {
        let runs = &self.timeline.runs;
        let mut changes = Vec::new();
        for change in self.trend().changes.iter().filter(|change| change.is_drift == are_drifts) {
            let origin = &runs[change.after].origin;
            changes.push(json!({
                "run_dir": origin.path.to_string_lossy(),
                "commit": origin.commit,
                "started": origin.started,
                "run": change.after,
                "change": change.share,
                "run_before": change.before,
                "commit_before": runs[change.before].origin.commit,
                "bisect": self.timeline.bisect_step(change, self.trend()),
                "kernel_before": self.kernel_at(change.before),
                "kernel": self.kernel_at(change.after),
                "kernel_change": self.trend().kernel_change(change.before, change.after),
            }));
        }
        changes
    }

    fn trouble(&self) -> Option<Value> {
        let trend = self.trend();
        let trouble = trend.trouble?;
        Some(json!({
            "kind": trouble.kind,
            "since": trouble.since,
            "change": (trouble.kind != TroubleKind::Failing).then_some(trouble.share),
            "reason": trend.subject.reason,
            "new": trouble.is_new,
            "accepted": trend.accepted,
            "bisect": self.timeline.bisect_failure(trend),
        }))
    }

    fn junit_case(&self) -> Case {
        let trend = self.trend();
        let is_judged = self.timeline.fail_on_new.is_some();
        let result = match trend.open_trouble() {
            _ if trend.trouble.is_none() => CaseResult::Passed,
            _ if trend.outcome() != Outcome::Pass => CaseResult::Failed,
            Some(trouble) if !is_judged && trouble.kind != TroubleKind::Suspect => {
                CaseResult::Failed
            }
            _ => CaseResult::Skipped,
        };
        let mut name = self.label.clone();
        if self.timeline.devices.count() > 1 {
            name += &format!(" on {}", self.device());
        }
        Case { name, ..self.case(result, self.timeline.describe(trend)) }
    }
}

fn trend_columns() -> Columns<'static, TrendRow> {
    let mut columns = subject::identity_columns::<TrendRow>();
    columns.data("device", TrendRow::device);
    columns
        .view(Column::new("device").category(), |row| row.timeline.device_cell(row.trend().device));
    columns.view_number(
        Column::new("latest").help("Its time in the newest run."),
        |row| row.trend().latest_ns(),
        units::time,
    );
    columns.view_number(
        Column::new("since first").help("The latest time against the first. + is slower."),
        |row| Some(row.trend().latest_ns()? / row.trend().points[0].ns - 1.0),
        units::change,
    );
    columns.data("points", |row| {
        Value::from_iter(row.trend().points.iter().map(|at| json!({"run": at.run, "ns": at.ns})))
    });
    columns.view(Column::new("trend").if_room(), |row| {
        (!row.trend().points.is_empty()).then(|| row.timeline.trend_plot(row.trend()))
    });
    columns.view(Column::new("runs").if_room().help("The runs that measured it."), |row| {
        Cell::count(row.trend().points.len())
    });
    subject::add_kernel(&mut columns);
    columns.data("steps", |row| row.changes(false));
    columns.data("drifts", |row| row.changes(true));
    columns.data("failed_runs", |row| row.trend().failed_runs.clone());
    columns.data("trouble", TrendRow::trouble);
    columns.view(Column::new("events").help("Its failures, steps and drifts."), |row| {
        row.timeline.describe(row.trend())
    });
    columns
}

impl RunRow {
    fn run(&self) -> &TimelineRun {
        &self.timeline.runs[self.place]
    }
}

fn run_columns() -> Columns<'static, RunRow> {
    let mut columns = Columns::<RunRow>::default();
    columns.view("", |row| Cell::count(row.place));
    columns.data("run_dir", |row| row.run().origin.path.display().to_string());
    columns.view("run", |row| row.run().name());
    columns.data("started", |row| json!(row.run().origin.started));
    columns.view("started (UTC)", |row| row.run().origin.started.map(units::date));
    columns.data("label", |row| row.run().label.clone()).show("label");
    columns.data("commit", |row| row.run().origin.commit.clone());
    columns.view("commit", |row| Cell::from(row.run().origin.commit.as_deref().map(short)));
    columns.data("device", |row| row.timeline.devices.name(row.run().device));
    columns.view("device", |row| row.timeline.device_cell(row.run().device));
    columns.view("measured", |row| Cell::count(row.run().measured));
    columns.view("failed", |row| Cell::count(row.run().failed));
    columns
}

impl TimeRow {
    fn each_of(row: &Rc<TrendRow>) -> Vec<Self> {
        let at = |run, ns| Self { of: Rc::clone(row), run, ns };
        let trend = row.trend();
        let mut times =
            Vec::from_iter(trend.points.iter().map(|point| at(point.run, Some(point.ns))));
        times.extend(trend.failed_runs.iter().map(|run| at(*run, None)));
        times.sort_by_key(|time| time.run);
        times
    }

    /// The drift, or else the step, that ends at this run.
    fn change(&self, is_drift: bool) -> Option<f64> {
        let change = self.of.trend().changes.iter().find(|change| change.after == self.run)?;
        (change.is_drift == is_drift).then_some(change.share)
    }
}

fn time_columns() -> Columns<'static, TimeRow> {
    let mut columns = Columns::<TimeRow>::default();
    columns.data("id", |time| time.of.subject().problem.id.to_string());
    columns.data("problem", |time| time.of.label.clone());
    columns.data("run", |time| time.of.timeline.runs[time.run].name());
    columns.data("commit", |time| time.of.timeline.runs[time.run].origin.commit.clone());
    columns.data("ns", |time| time.ns);
    columns.data("step", |time| time.change(false));
    columns.data("drift", |time| time.change(true));
    columns.data("status", |time| if time.ns.is_some() { "ok" } else { "failed" });
    columns.data("device", |time| time.of.device());
    columns.data("kernel", |time| time.ns.and_then(|_| time.of.kernel_at(time.run)));
    columns
}
