//! Each problem's change against its size, which shows at a glance where a change bites.

use super::columns::ComparisonRow;
use crate::report::subject::Subject;
use crate::report::{Axis, Plot, Point, Series, Style, Unit};
use crate::stats::Verdict;

pub fn change_against_size(rows: &[&ComparisonRow], tolerance: f64) -> Option<Plot> {
    let compared =
        Vec::from_iter(rows.iter().enumerate().filter(|(_, row)| row.change().is_some()));
    if compared.len() < 2 {
        return None;
    }
    let flops = |row: &ComparisonRow| {
        Some(row.subject().problem.work()?.flops).filter(|flops| *flops > 0.0)
    };
    let by_flops: Option<Vec<f64>> = compared.iter().map(|(_, row)| flops(row)).collect();
    // A sweep of solutions has one size, and some kinds have none.
    let (x, sizes) = match by_flops.filter(|sizes| sizes.iter().any(|size| *size != sizes[0])) {
        Some(sizes) => (Axis::log("size, in FLOP a call", Unit::Large), sizes),
        None => (
            Axis::log("time in the baseline", Unit::Nanoseconds),
            compared.iter().map(|(_, row)| row.base_mean_ns()).collect::<Option<_>>()?,
        ),
    };
    let mut series = Vec::new();
    for verdict in Verdict::WORST_FIRST {
        let mut points = Vec::new();
        for ((place, row), size) in compared.iter().zip(&sizes) {
            if row.comparison().verdict == verdict {
                points.push(Point::of_row(*size, row.comparison().change(), *place));
            }
        }
        if !points.is_empty() {
            series.push(Series::new(verdict.word(), Style::Dots, points));
        }
    }
    Some(Plot {
        title: "Change against size".to_owned(),
        caption: "Each dot is a problem, and higher is slower. The shaded band is the tolerance."
            .to_owned(),
        x,
        y: Axis::new("change in time", Unit::Change),
        series,
        band: Some(tolerance),
        ..Plot::default()
    })
}
