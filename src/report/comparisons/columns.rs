//! The rows and columns of a gate or of `compare`.

use std::cell::OnceCell;
use std::rc::Rc;

use serde_json::json;

use crate::clients::solution_name;
use crate::compare::{Comparison, Comparisons, Method, Times};
use crate::machine::roofline::{self, Efficiency};
use crate::outcome::Outcome;
use crate::report::subject::{self, Subject, names_of};
use crate::report::table::Shown;
use crate::report::{Case, CaseResult, Cell, Chart, Column, Columns, units};
use crate::stats::{self, Verdict};
use crate::store::Measured;

pub struct ComparisonRow {
    shared: Rc<SharedByRows>,
    place: usize,
}

struct SharedByRows {
    all: Comparisons,
    /// JSON needs none.
    labels: OnceCell<Vec<String>>,
}

impl ComparisonRow {
    pub fn each_of(all: Comparisons) -> Vec<Self> {
        let places = 0..all.rows.len();
        let shared = Rc::new(SharedByRows { all, labels: OnceCell::new() });
        places.map(|place| Self { shared: Rc::clone(&shared), place }).collect()
    }

    fn all(&self) -> &Comparisons {
        &self.shared.all
    }

    pub fn comparison(&self) -> &Comparison {
        &self.all().rows[self.place]
    }

    pub fn change(&self) -> Option<f64> {
        self.comparison().judgement.map(|judgement| judgement.change)
    }

    fn bounds(&self) -> Option<(f64, f64)> {
        self.comparison().judgement?.bounds
    }

    fn launches(&self) -> Option<usize> {
        self.comparison().judgement.map(|judgement| judgement.launches)
    }

    /// The geometric mean of the launches that the verdict rests on. The change is the ratio of
    /// the two sides' means, which their medians can contradict.
    fn mean_ns(&self, side: &Option<Times>) -> Option<f64> {
        let judged = if self.all().method == Method::Interleaved { self.launches() } else { None };
        let samples = side.as_ref()?.samples.iter().take(judged.unwrap_or(usize::MAX));
        Some(stats::mean(&Vec::from_iter(samples.map(|sample| sample.ns.ln()))).exp())
    }

    pub fn base_mean_ns(&self) -> Option<f64> {
        self.mean_ns(&self.comparison().base)
    }

    pub fn remarks(&self) -> String {
        let row = self.comparison();
        let mut remarks =
            Vec::from_iter(row.accepted.as_ref().map(|why| format!("accepted: {why}")));
        remarks.extend(row.remarks());
        remarks.join("; ")
    }

    pub fn junit_case(&self) -> Case {
        let comparison = self.comparison();
        let result = if comparison.outcome(self.all().strict) != Outcome::Pass {
            CaseResult::Failed
        } else if comparison.accepted.is_some() || comparison.verdict == Verdict::Inconclusive {
            CaseResult::Skipped
        } else {
            CaseResult::Passed
        };
        let change = self.change().map(units::change).unwrap_or_default();
        let message = format!("{} {change} {}", comparison.verdict.word(), self.remarks());
        self.case(result, message.trim_end().to_owned())
    }

    fn interval(&self) -> Cell {
        let Some((low, high)) = self.bounds() else { return Cell::Empty };
        Cell::Number(high - low, format!("{} to {}", units::change(low), units::change(high)))
    }

    fn interval_chart(&self) -> Option<Chart> {
        let (low, high) = self.bounds()?;
        Some(Chart::Interval {
            low,
            change: self.change()?,
            high,
            tolerance: self.all().rule.tolerance,
        })
    }

    fn launches_chart(&self) -> Option<Chart> {
        let Comparison { base: Some(base), new: Some(new), .. } = self.comparison() else {
            return None;
        };
        Some(Chart::Launches { base: base.launch_times(), new: new.launch_times() })
    }
}

impl Subject for ComparisonRow {
    fn subject(&self) -> &Measured {
        &self.comparison().subject
    }

    fn label(&self) -> &str {
        let labels = self
            .shared
            .labels
            .get_or_init(|| names_of(self.all().rows.iter().map(|row| &row.subject)));
        &labels[self.place]
    }

    /// Of the new side.
    fn efficiency(&self) -> Option<Efficiency> {
        let ns = self.comparison().new.as_ref()?.median_ns;
        roofline::efficiency(&self.comparison().subject.problem, ns, self.all().new.gpu.as_ref())
    }
}

pub fn columns<'a>() -> Columns<'a, ComparisonRow> {
    let median_ns = |side: &Option<Times>| side.as_ref().map(|times| times.median_ns);
    let mut columns = subject::identity_columns::<ComparisonRow>();
    columns
        .data("verdict", |row| row.comparison().verdict.word())
        .show(Column::new("verdict").category());
    columns.data("change", ComparisonRow::change).show_number(
        Column::new("change").help("The new time against the baseline's. + is slower."),
        units::change,
    );
    columns.data("low", |row| row.bounds().map(|(low, _)| low));
    columns.data("high", |row| row.bounds().map(|(_, high)| high));
    columns.view(
        Column::new("against tolerance").if_room().help(
            "The change as a dot and its interval as a line. The shaded band counts as the same.",
        ),
        ComparisonRow::interval_chart,
    );

    columns.data("launches", |row| row.launches().unwrap_or(0));
    columns.data("launches_needed", |row| row.comparison().judgement?.needed).json_only();
    columns.data("base_ns", move |row| median_ns(&row.comparison().base));
    columns.data("new_ns", move |row| median_ns(&row.comparison().new));
    columns.data("base_lookup_ns", |row| row.comparison().base.as_ref()?.lookup_ns).json_only();
    columns.data("new_lookup_ns", |row| row.comparison().new.as_ref()?.lookup_ns).json_only();
    columns.data("reason", |row| json!(row.comparison().reason)).json_only();
    columns.data("differences", |row| json!(row.comparison().differences())).json_only();
    columns.data("accepted", |row| json!(row.comparison().accepted)).json_only();
    columns.data("remarks", ComparisonRow::remarks).csv_only();
    columns.data("base_mean_ns", ComparisonRow::base_mean_ns).show_number(
        Column::new("base").help("The baseline's time: the geometric mean of its launches."),
        units::time,
    );
    columns
        .data("new_mean_ns", |row| row.mean_ns(&row.comparison().new))
        .show_number(Column::new("new").help("The same for the new build."), units::time);
    let kernel = Column { shown: Shown::IfRoomOrRemarks, ..subject::kernel_column() };
    columns.data("kernel", |row| row.subject().kernel()).show(kernel);
    columns.view(
        Column::new("interval").if_room().help("Where the true change probably lies."),
        ComparisonRow::interval,
    );
    columns.view(Column::new("trend").if_room(), |row| {
        let trend = &row.comparison().trend;
        (!trend.is_empty()).then(|| Chart::Trend(trend.to_vec()))
    });
    columns.view(
        Column::new("launches").if_room().help("The launches of each side behind the verdict."),
        |row| row.launches().map(Cell::count),
    );
    subject::add_efficiency(&mut columns, false);
    columns.data("base_kernel", |row| {
        row.comparison().base_solution.as_deref().map(solution_name::short)
    });
    columns.data("kernel_change", |row| json!(row.comparison().kernel_change));
    columns.view(Column::new("each launch").on_click(), ComparisonRow::launches_chart);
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
