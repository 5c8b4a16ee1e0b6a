//! A chart in characters.

use super::wrap::printable;
use crate::report::plot::Range;
use crate::report::{Axis, Plot, Unit, units};

const ROWS: usize = 9;
const COLUMNS: usize = 60;
const SYMBOLS: [char; 6] = ['*', 'o', '+', 'x', '#', '.'];

pub fn plot(plot: &Plot) -> Vec<String> {
    let points = plot.series.iter().flat_map(|series| &series.points);
    if points.clone().next().is_none() {
        return Vec::new();
    }
    let xs = Range::of(points.clone().map(|point| point.x));
    let ys = Range::of(points.map(|point| point.y)).at_least(0.05);
    let mut grid = [[' '; COLUMNS]; ROWS];
    for mark in &plot.marks {
        let column = place(&plot.x, &xs, mark.x, COLUMNS);
        grid.iter_mut().for_each(|row| row[column] = ':');
    }
    for (index, series) in plot.series.iter().enumerate().rev() {
        for point in &series.points {
            let row = ROWS - 1 - place(&plot.y, &ys, point.y, ROWS);
            grid[row][place(&plot.x, &xs, point.x, COLUMNS)] = SYMBOLS[index % SYMBOLS.len()];
        }
    }
    let mut lines = vec![format!("{}: {}", plot.title, plot.y.label)];
    for (index, row) in grid.iter().enumerate() {
        let value = match index {
            0 => text(&plot.y, ys.high),
            _ if index == ROWS - 1 => text(&plot.y, ys.low),
            _ => String::new(),
        };
        lines.push(format!("{value:>9} |{}", String::from_iter(row).trim_end()));
    }
    let [low, high] = [xs.low, xs.high].map(|x| text(&plot.x, x));
    let middle = COLUMNS - 24;
    lines.push(format!("{:11}{low:<12}{:^middle$}{high:>12}", "", plot.x.label));
    for (series, symbol) in plot.series.iter().zip(SYMBOLS.iter().cycle()) {
        lines.push(format!("{symbol:>12} {}", series.name));
    }
    for mark in &plot.marks {
        lines.push(format!("{:>12} {}", ':', mark.label));
    }
    lines.iter().map(|line| printable(line)).collect()
}

/// Which of `count` cells a value falls in.
fn place(axis: &Axis, range: &Range, value: f64, count: usize) -> usize {
    let share = match axis.is_log {
        true => Range { low: range.low.ln(), high: range.high.ln() }.share(value.ln()),
        false => range.share(value),
    };
    ((share * (count - 1) as f64).round() as usize).min(count - 1)
}

fn text(axis: &Axis, value: f64) -> String {
    match &axis.unit {
        Unit::Number => units::figure(value),
        Unit::Count => format!("{value:.0}"),
        Unit::Large => format!("{value:.2e}"),
        Unit::Nanoseconds => units::time(value),
        Unit::Change => units::change(value),
        Unit::Date => chrono::DateTime::from_timestamp(value as i64, 0)
            .map(|time| time.format("%Y-%m-%d").to_string())
            .unwrap_or_default(),
        Unit::Names(names) => names.get(value.round() as usize).cloned().unwrap_or_default(),
    }
}
