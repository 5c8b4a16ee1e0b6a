//! Finds the field that a run sweeps, and plots the speed against it.

use indexmap::{IndexMap, IndexSet};

use super::line::Line;
use crate::problem::{Role, label};
use crate::report::plot::Range;
use crate::report::{Axis, Plot, Point, Series, Style, Unit};

/// More lines than this cannot be told apart by colour.
const MOST_SERIES: usize = 8;
const MOST_NAMES: usize = 12;

/// A field that is not the same for all the problems.
struct Field {
    name: String,
    values: IndexSet<String>,
    /// Each value as a number, if all are.
    numbers: Option<Vec<f64>>,
    /// Each problem's value, as a place in `values`.
    chosen: Vec<usize>,
}

/// `None` unless the measured problems are a grid over some fields, or most of one.
pub fn plot(all: &[&Line]) -> Option<Plot> {
    let rows = Vec::from_iter((0..all.len()).filter(|row| all[*row].is_measured));
    let lines = Vec::from_iter(rows.iter().map(|row| all[*row]));
    let kind = lines.first()?.subject.problem.kind();
    if lines.iter().any(|line| line.subject.problem.kind() != kind) {
        return None;
    }
    let fields = varying_fields(&lines);
    // The first of those with the most values, and a number before a word.
    let swept =
        fields.iter().rev().max_by_key(|field| (field.numbers.is_some(), field.values.len()))?;
    let others = independent_fields(swept, &fields)?;

    let has_flops = lines.iter().all(|line| line.gflops.is_some());
    let mut groups: IndexMap<String, Vec<Point>> = IndexMap::new();
    for (index, line) in lines.iter().enumerate() {
        let name = Vec::from_iter(others.iter().map(|field| field.setting(index))).join(" ");
        let y = if has_flops { line.gflops? * 1e9 } else { line.median_ns()? };
        groups.entry(name).or_default().push(Point::of_row(swept.position(index), y, rows[index]));
    }
    if groups.len() * swept.values.len() > 2 * lines.len() {
        return None;
    }
    let (word, y) = match has_flops {
        true => ("Speed", Axis::new("FLOP/s", Unit::Large)),
        false => ("Time", Axis::new("time", Unit::Nanoseconds)),
    };
    Some(Plot {
        title: format!("{word} against {}", swept.name),
        x: swept.axis()?,
        y,
        series: series_of(groups, swept.numbers.is_some()),
        ..Plot::default()
    })
}

fn series_of(groups: IndexMap<String, Vec<Point>>, is_ordered: bool) -> Vec<Series> {
    if groups.len() > MOST_SERIES {
        return vec![Series::new("", Style::Dots, groups.into_values().flatten().collect())];
    }
    let mut series = Vec::new();
    for (name, mut points) in groups {
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        series.push(Series::new(name, if is_ordered { Style::Line } else { Style::Dots }, points));
    }
    series
}

fn varying_fields(lines: &[&Line]) -> Vec<Field> {
    let mut texts: IndexMap<String, Vec<Option<String>>> = IndexMap::new();
    let mut note = |name: &str, index: usize, text: String| {
        let all = texts.entry(name.to_owned()).or_insert_with(|| vec![None; lines.len()]);
        all[index] = Some(text);
    };
    for (index, line) in lines.iter().enumerate() {
        let spec = &line.subject.problem.spec;
        let changed = spec.changed(&|role| matches!(role, Role::Problem | Role::Solution));
        for (name, value) in label::flat_fields(changed) {
            note(&name, index, label::value_text(&name, &value));
        }
        if let Some(part) = &line.subject.part {
            note("part", index, part.to_string());
        }
    }
    let mut fields = Vec::new();
    for (name, texts) in texts {
        let usual = texts.iter().position(Option::is_none);
        let default = usual.and_then(|index| lines[index].subject.problem.spec.get(&name));
        let default = default.map(|value| label::value_text(&name, &value)).unwrap_or_default();
        let mut values = IndexSet::new();
        let mut chosen = Vec::new();
        for text in texts {
            chosen.push(values.insert_full(text.unwrap_or_else(|| default.clone())).0);
        }
        let number = |text: &String| text.parse::<f64>().ok().filter(|number| number.is_finite());
        let numbers = values.iter().map(number).collect();
        if values.len() > 1 {
            fields.push(Field { name, values, numbers, chosen });
        }
    }
    fields
}

/// The fields that make the chart's series. One that only grows with the swept field, as n and k
/// of square sizes do, is none. `None` where the shapes are a mere list, as in an application's log.
fn independent_fields<'a>(swept: &Field, fields: &'a [Field]) -> Option<Vec<&'a Field>> {
    let mut independent: Vec<&Field> = Vec::new();
    for field in fields {
        if field.follows(swept) {
            if field.name != swept.name && !field.grows_with(swept) {
                return None;
            }
        } else if !independent.iter().any(|earlier| field.follows(earlier)) {
            independent.push(field);
        }
    }
    Some(independent)
}

impl Field {
    fn setting(&self, problem: usize) -> String {
        format!("{}={}", self.name, self.values[self.chosen[problem]])
    }

    fn position(&self, problem: usize) -> f64 {
        let place = self.chosen[problem];
        self.numbers.as_ref().map_or(place as f64, |numbers| numbers[place])
    }

    /// Whether the other's value decides this one's.
    fn follows(&self, other: &Self) -> bool {
        let pairs: IndexSet<_> = other.chosen.iter().zip(&self.chosen).collect();
        pairs.len() == other.values.len()
    }

    fn grows_with(&self, other: &Self) -> bool {
        let mut order = Vec::from_iter(0..self.chosen.len());
        order.sort_by(|a, b| other.position(*a).total_cmp(&other.position(*b)));
        // Words have no order, and come together as the types of `precision` do.
        other.numbers.is_none()
            || self.numbers.is_some() && order.is_sorted_by_key(|problem| self.position(*problem))
    }

    fn axis(&self) -> Option<Axis> {
        let Some(numbers) = &self.numbers else {
            let names = Unit::Names(self.values.iter().cloned().collect());
            return (self.values.len() <= MOST_NAMES).then(|| Axis::new(&self.name, names));
        };
        let are_whole = numbers.iter().all(|number| number.fract() == 0.0);
        let unit = if are_whole { Unit::Count } else { Unit::Number };
        // Values that double need a logarithmic axis, and evenly spaced ones do not.
        let range = Range::of(numbers.iter().copied());
        let is_log = range.needs_log() && range.share(crate::stats::median(numbers)) < 0.3;
        Some(Axis { is_log, ..Axis::new(&self.name, unit) })
    }
}
