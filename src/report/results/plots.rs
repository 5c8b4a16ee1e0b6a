//! The charts of a run's results. The lines are in the order of the table's rows.

use indexmap::IndexMap;

use super::line::Line;
use super::sweep;
use crate::report::plot::Range;
use crate::report::subject::Subject;
use crate::report::{Axis, Plot, Point, Series, Style, Unit};

pub fn of(lines: &[&Line]) -> Vec<Plot> {
    let mut plots = Vec::from_iter(roofline(lines));
    plots.extend(sweep::plot(lines));
    if plots.is_empty() {
        plots.extend(speed_against_size(lines));
    }
    plots
}

/// The problems of one precision, and what the GPU allows them.
struct Roof {
    /// In FLOP and bytes a second.
    peak: f64,
    bandwidth: f64,
    points: Vec<Point>,
}

fn roofline(lines: &[&Line]) -> Option<Plot> {
    let mut roofs: IndexMap<&str, Roof> = IndexMap::new();
    for (row, line) in lines.iter().enumerate() {
        let Some((efficiency, roofline)) = line.efficiency().zip(line.roofline()) else { continue };
        let Some((work, ns)) = line.subject.problem.work().zip(line.median_ns()) else { continue };
        let Some(share_of_peak) = roofline.share_of_peak else { continue };
        let flops = work.flops / ns * 1e9;
        let bytes = efficiency.gb_per_s * 1e9;
        let roof = roofs.entry(work.precision.word()).or_insert(Roof {
            peak: flops / share_of_peak,
            bandwidth: bytes / roofline.share_of_bandwidth,
            points: Vec::new(),
        });
        roof.points.push(Point::of_row(flops / bytes, flops, row));
    }
    if roofs.is_empty() {
        return None;
    }
    let points = roofs.values().flat_map(|roof| &roof.points).map(|point| point.x);
    let range = Range::of(points.chain(roofs.values().map(|roof| roof.peak / roof.bandwidth)));
    let mut series = Vec::new();
    for (name, Roof { peak, bandwidth, points }) in roofs {
        let corners = [range.low / 2.0, peak / bandwidth, range.high * 2.0];
        let corners = corners.map(|x| Point::new(x, peak.min(x * bandwidth)));
        series.push(Series::new(name, Style::Dots, points));
        series.push(Series::new(name, Style::Guide, corners.to_vec()));
    }
    Some(Plot {
        title: "Roofline".to_owned(),
        caption: "The dashed line is the most that the GPU allows: memory limits its slope, and arithmetic its flat part.".to_owned(),
        x: Axis::log("FLOP for each byte moved", Unit::Number),
        y: Axis::log("FLOP/s", Unit::Large),
        series,
        ..Plot::default()
    })
}

fn speed_against_size(lines: &[&Line]) -> Option<Plot> {
    let mut groups: IndexMap<String, Vec<Point>> = IndexMap::new();
    for (row, line) in lines.iter().enumerate() {
        if let Some((gflops, ns)) = line.trusted(line.gflops).zip(line.median_ns()) {
            let problem = &line.subject.problem;
            let name = problem.spec.work().map_or(problem.kind(), |work| work.precision.word());
            let point = Point::of_row(gflops * ns, gflops * 1e9, row);
            groups.entry(name.to_owned()).or_default().push(point);
        }
    }
    if groups.values().map(Vec::len).sum::<usize>() < 2 {
        return None;
    }
    let series = groups.into_iter().map(|(name, points)| Series::new(name, Style::Dots, points));
    Some(Plot {
        title: "Speed against size".to_owned(),
        caption: "Each dot is a problem, coloured by the precision of its arithmetic.".to_owned(),
        x: Axis::log("size, in FLOP a call", Unit::Large),
        y: Axis::new("FLOP/s", Unit::Large),
        series: series.collect(),
        ..Plot::default()
    })
}
