//! A chart with two axes, apart from how a format draws it.

use serde::Serialize;

use super::rerun::NextCommand;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Plot {
    pub title: String,
    /// How to read it, in a sentence.
    pub caption: String,
    pub x: Axis,
    pub y: Axis,
    #[serde(skip)]
    pub series: Vec<Series>,
    pub marks: Vec<Mark>,
    /// Shades the values of y within this of zero.
    pub band: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Axis {
    pub label: String,
    pub unit: Unit,
    pub is_log: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    #[default]
    Number,
    /// Whole numbers, such as a matrix's size.
    Count,
    /// Shown with k, M, G or T.
    Large,
    Nanoseconds,
    /// 0.05 is shown as +5%.
    Change,
    /// Seconds since 1970, shown as a date in UTC.
    Date,
    /// A value is a place in this list.
    Names(Vec<String>),
}

/// Series of one name share a colour. A verdict's name gives that verdict's colour.
#[derive(Clone, Debug, Default)]
pub struct Series {
    pub name: String,
    pub style: Style,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// Dots, joined in their order.
    #[default]
    Line,
    Dots,
    /// Circles around what matters most.
    Rings,
    /// Thick bars, each from one point to the next of a pair.
    Spans,
    /// A dashed line for something that was not measured, such as a limit.
    Guide,
}

#[derive(Clone, Debug, Default)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Shown on pointing at it, such as a run's commit.
    pub label: String,
    /// The row of the report's first table that names it, and that a click on it opens.
    pub row: Option<usize>,
}

/// A vertical line where something happened. Its label and command are listed under the chart.
#[derive(Clone, Debug, Serialize)]
pub struct Mark {
    pub x: f64,
    pub label: String,
    pub command: Option<NextCommand>,
}

impl Axis {
    pub fn new(label: impl Into<String>, unit: Unit) -> Self {
        Self { label: label.into(), unit, is_log: false }
    }

    pub fn log(label: impl Into<String>, unit: Unit) -> Self {
        Self { is_log: true, ..Self::new(label, unit) }
    }
}

impl Series {
    pub fn new(name: impl Into<String>, style: Style, points: Vec<Point>) -> Self {
        Self { name: name.into(), style, points }
    }
}

impl Point {
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y, ..Self::default() }
    }

    pub fn labelled(x: f64, y: f64, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::new(x, y) }
    }

    pub fn of_row(x: f64, y: f64, row: usize) -> Self {
        Self { row: Some(row), ..Self::new(x, y) }
    }
}

/// The least and the greatest of some values.
pub(super) struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        Self { low: values.clone().fold(f64::MAX, f64::min), high: values.fold(f64::MIN, f64::max) }
    }

    /// Widened to this share of its middle, so that noise does not fill the picture.
    pub fn at_least(self, share: f64) -> Self {
        let middle = f64::midpoint(self.low, self.high);
        Self {
            low: self.low.min(middle * (1.0 - share / 2.0)),
            high: self.high.max(middle * (1.0 + share / 2.0)),
        }
    }

    /// From 0 at the low end to 1 at the high one.
    pub fn share(&self, value: f64) -> f64 {
        if self.high > self.low { (value - self.low) / (self.high - self.low) } else { 0.5 }
    }

    /// Whether a linear axis would crowd the small values into a corner.
    pub fn needs_log(&self) -> bool {
        self.low > 0.0 && self.high >= 8.0 * self.low
    }
}
