//! The columns of a run's results.

use serde_json::json;

use super::line::Line;
use crate::clients::Per;
use crate::report::{Cell, Chart, Column, Columns, subject, units};

/// `total_weight` is the time of the whole workload.
pub fn columns<'a>(total_weight: f64) -> Columns<'a, Line> {
    let share =
        move |ns: Option<f64>| if total_weight > 0.0 { Some(ns? / total_weight) } else { None };
    let mut columns = subject::identity_columns::<Line>();
    columns.data("status", |line| line.subject.status.word());
    columns.view("status", |line| (!line.is_measured).then(|| line.subject.status.word()));
    columns
        .data("reason", |line| json!(line.subject.reason))
        .show(Column::new("reason").on_click());
    columns.data("per", |line| json!(line.subject.per()));
    columns.data("median_ns", Line::median_ns);
    columns.view(Column::new("time").help("One call: the median of the launches."), time);
    // A workload is read by where its time goes, and that needs the room.
    let minor = |column: Column| if total_weight > 0.0 { column.if_room() } else { column };
    columns.data("spread", Line::spread);
    columns.data("gflops", |line| line.gflops);
    columns.data("launches", |line| line.launch_medians.len()).csv_only();
    columns.data("calls", |line| line.subject.calls.unwrap_or(1));
    columns.view(
        Column::new("to win").help(
            "The share of the workload's whole time that a kernel at the roofline would save.",
        ),
        move |line| Cell::number(share(line.recoverable_ns()), units::percent),
    );
    columns.view(
        Column::new("share").if_room().help("Its part of the workload's time: calls × time."),
        move |line| Cell::number(share(line.weight()), units::percent),
    );
    columns.view(Column::new("calls").if_room(), |line| {
        Cell::exact(line.subject.calls.map(|calls| calls as f64))
    });
    columns.view(minor(Column::new("GFLOP/s")), |line| {
        Cell::number(line.trusted(line.gflops), units::figure)
    });
    columns.view(
        Column::new("spread").if_room().help("The standard deviation between launches."),
        |line| {
            Cell::number(line.trusted(line.spread()), |spread| {
                format!("±{}", units::percent(spread))
            })
        },
    );
    subject::add_efficiency(&mut columns, true);
    columns.data("lookup_ns", |line| line.lookup_ns).json_only();
    columns.view_number(
        Column::new("slow look-up").help(
            "The time that the library takes to choose, where that is longer than the kernel.",
        ),
        Line::slow_lookup_ns,
        units::time,
    );
    columns.data("recoverable_ns", Line::recoverable_ns);
    columns.view(Column::new("each launch").on_click(), launches);
    subject::add_kernel(&mut columns);

    columns
}

fn time(line: &Line) -> Cell {
    let per = if line.subject.per() == Per::Instruction { "/inst" } else { "" };
    Cell::number(line.trusted(line.median_ns()), |ns| units::time(ns) + per)
}

fn launches(line: &Line) -> Option<Chart> {
    let new = line.launch_medians.to_vec();
    line.is_measured.then(|| Chart::Launches { base: Vec::new(), new })
}
