//! The columns of a gate or of `compare`.

use serde_json::json;

use crate::compare::{Comparison, Comparisons, Method, Times};
use crate::machine::roofline::{self, Efficiency};
use crate::report::subject::{self, Subject};
use crate::report::{Cell, Chart, Column, Columns, units};
use crate::stats;
use crate::store::Measured;

pub struct Row<'a> {
    pub comparison: &'a Comparison,
    label: String,
    all: &'a Comparisons,
}

impl<'a> Row<'a> {
    pub fn new(all: &'a Comparisons, comparison: &'a Comparison, label: String) -> Self {
        Self { comparison, label, all }
    }

    pub fn change(&self) -> Option<f64> {
        self.comparison.judgement.map(|judgement| judgement.change)
    }

    fn bounds(&self) -> Option<(f64, f64)> {
        self.comparison.judgement?.bounds
    }

    fn launches(&self) -> Option<usize> {
        self.comparison.judgement.map(|judgement| judgement.launches)
    }

    /// The geometric mean of the launches that the verdict rests on. The change is the ratio of
    /// the two sides' means, which their medians can contradict.
    fn mean_ns(&self, side: &Option<Times>) -> Option<f64> {
        let judged = self.launches().filter(|_| self.all.method == Method::Interleaved);
        let samples = side.as_ref()?.samples.iter().take(judged.unwrap_or(usize::MAX));
        Some(stats::mean(&Vec::from_iter(samples.map(|sample| sample.ns.ln()))).exp())
    }

    pub fn base_mean_ns(&self) -> Option<f64> {
        self.mean_ns(&self.comparison.base)
    }

    pub fn remarks(&self) -> String {
        let row = self.comparison;
        let mut remarks =
            Vec::from_iter(row.accepted.as_ref().map(|why| format!("accepted: {why}")));
        remarks.extend(row.reason.as_deref().map(str::to_owned));
        remarks.extend(row.differences.iter().cloned());
        remarks.join("; ")
    }

    fn interval(&self) -> Cell {
        let Some((low, high)) = self.bounds() else { return Cell::Empty };
        Cell::Number(high - low, format!("{} to {}", units::change(low), units::change(high)))
    }

    fn interval_chart(&self, tolerance: f64) -> Option<Chart> {
        let (low, high) = self.bounds()?;
        Some(Chart::Interval { low, change: self.change()?, high, tolerance })
    }

    fn launches_chart(&self) -> Option<Chart> {
        let Comparison { base: Some(base), new: Some(new), .. } = self.comparison else {
            return None;
        };
        Some(Chart::Launches { base: base.launch_times(), new: new.launch_times() })
    }
}

impl Subject for Row<'_> {
    fn subject(&self) -> &Measured {
        &self.comparison.subject
    }

    fn label(&self) -> &str {
        &self.label
    }

    /// Of the new side.
    fn efficiency(&self) -> Option<Efficiency> {
        let ns = self.comparison.new.as_ref()?.median_ns;
        roofline::efficiency(&self.comparison.subject.problem, ns, self.all.new.gpu.as_ref())
    }
}

pub fn columns<'a>(tolerance: f64) -> Columns<'a, Row<'a>> {
    let median_ns = |side: &Option<Times>| side.as_ref().map(|times| times.median_ns);
    let mut columns = subject::identity_columns::<Row>();
    columns
        .data("verdict", |row| row.comparison.verdict.word())
        .show(Column::new("verdict").category());
    columns.data("change", Row::change).show_number(
        Column::new("change").help("The new time against the baseline's. + is slower."),
        units::change,
    );
    columns.data("low", |row| row.bounds().map(|(low, _)| low));
    columns.data("high", |row| row.bounds().map(|(_, high)| high));
    columns.view(
        Column::new("against tolerance").if_room().help(
            "The change as a dot and its interval as a line. The shaded band counts as the same.",
        ),
        move |row| row.interval_chart(tolerance),
    );
    columns.view(
        Column::new("interval").if_room().help("Where the true change probably lies."),
        Row::interval,
    );
    columns.data("launches", |row| row.launches().unwrap_or(0));
    columns.data("launches_needed", |row| row.comparison.judgement?.needed).json_only();
    columns.data("base_ns", move |row| median_ns(&row.comparison.base));
    columns.data("new_ns", move |row| median_ns(&row.comparison.new));
    columns.data("reason", |row| json!(row.comparison.reason)).json_only();
    columns.data("differences", |row| json!(row.comparison.differences)).json_only();
    columns.data("accepted", |row| json!(row.comparison.accepted)).json_only();
    columns.data("remarks", Row::remarks).csv_only();
    columns.data("base_mean_ns", Row::base_mean_ns).show_number(
        Column::new("base").help("The baseline's time: the geometric mean of its launches."),
        units::time,
    );
    columns
        .data("new_mean_ns", |row| row.mean_ns(&row.comparison.new))
        .show_number(Column::new("new").help("The same for the new build."), units::time);
    columns.view(Column::new("trend").if_room(), |row| {
        let trend = &row.comparison.trend;
        (!trend.is_empty()).then(|| Chart::Trend(trend.to_vec()))
    });
    columns.view(
        Column::new("launches").if_room().help("The launches of each side behind the verdict."),
        |row| row.launches().map(Cell::count),
    );
    subject::add_efficiency(&mut columns, false);
    columns.view(Column::new("each launch").on_click(), Row::launches_chart);
    columns.view(Column::new("remarks"), |row| {
        // The verdict stands beside it.
        row.remarks().trim_start_matches("failed: ").to_owned()
    });
    columns
        .data("log", |row| Some(row.subject().log.as_ref()?.to_string_lossy().into_owned()))
        .json_only()
        .show(Column::new("log").on_click());
    columns
}
