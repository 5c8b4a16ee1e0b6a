//! Rows and columns, as every format for people shows them.

use super::plot::{Plot, Range};

/// What a table is built for.
#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    /// A terminal or a comment.
    Text,
    /// It also gets charts, and what a click shows.
    Browser,
}

#[derive(Debug, Default)]
pub struct Table {
    pub title: Option<String>,
    pub columns: Vec<Column>,
    /// Those that the medium has room for.
    pub rows: Vec<Vec<Cell>>,
    /// Where each of them is in the whole table, in rising order.
    pub places: Vec<usize>,
    /// The number of rows in the whole table.
    pub length: usize,
    pub plots: Vec<Plot>,
    /// Without them, one row is as worth reading as the next.
    pub highlights: Option<Highlights>,
}

/// The rows that a terminal leaves on the screen, and that a comment does not fold away. A table
/// that is cut keeps them.
#[derive(Clone, Debug, Default)]
pub struct Highlights {
    pub title: String,
    /// Places in the whole table, the most important first. A format takes as many as it has room for.
    pub rows: Vec<usize>,
}

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Column {
    pub heading: String,
    pub shown: Shown,
    /// What it means, for the web page's legend.
    pub help: &'static str,
    /// It holds one of a few words, and the web page has a button for each.
    pub is_category: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shown {
    /// Where it does not fit beside the others, it goes below its row.
    #[default]
    Always,
    /// A narrow screen does without it. The last such column goes first.
    IfRoom,
    /// The same, but it goes below each row that has other text there, and in a short table below all.
    #[serde(rename = "if_room")]
    IfRoomOrRemarks,
    /// Only in the web page, when its row is opened.
    OnClick,
}

#[derive(Clone, Debug, Default)]
pub enum Cell {
    #[default]
    Empty,
    Text(String),
    /// The value, for sorting and spreadsheets, and how it is shown.
    Number(f64, String),
    /// A picture, and what stands for it in text, if anything.
    Chart(Box<Chart>, String),
}

/// A small picture in a row. The web page draws all but an interval in full when the row is opened.
#[derive(Clone, Debug)]
pub enum Chart {
    /// A change and its bounds, against the band that counts as the same.
    Interval { low: f64, change: f64, high: f64, tolerance: f64 },
    /// The time of each launch.
    Launches { base: Vec<f64>, new: Vec<f64> },
    /// The time of each run, oldest first.
    Trend(Vec<f64>),
    /// The row shows the outline of its first series.
    Plot(Box<Plot>),
}

impl Medium {
    /// Nobody reads more in a terminal, and a browser is slow to load and sort more.
    pub fn most_rows(self) -> usize {
        match self {
            Self::Text => 5000,
            Self::Browser => 10_000,
        }
    }
}

impl Highlights {
    pub fn new(title: &str, rows: impl IntoIterator<Item = usize>) -> Self {
        Self { title: title.to_owned(), rows: rows.into_iter().collect() }
    }

    /// The title for the first `count` of them.
    pub(super) fn caption(&self, count: usize) -> String {
        match self.rows.len() {
            all if all > count => format!("{} ({count} of {all})", self.title),
            _ => self.title.clone(),
        }
    }
}

impl Column {
    pub fn new(heading: impl Into<String>) -> Self {
        Self { heading: heading.into(), ..Self::default() }
    }

    pub fn if_room(self) -> Self {
        Self { shown: Shown::IfRoom, ..self }
    }

    pub fn on_click(self) -> Self {
        Self { shown: Shown::OnClick, ..self }
    }

    pub fn category(self) -> Self {
        Self { is_category: true, ..self }
    }

    pub fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }
}

impl From<&str> for Column {
    fn from(heading: &str) -> Self {
        Self::new(heading)
    }
}

impl Table {
    pub fn without_empty_columns(mut self) -> Self {
        let is_used =
            |column: usize| self.rows.iter().any(|row| !matches!(row[column], Cell::Empty));
        let used: Vec<bool> = (0..self.columns.len()).map(is_used).collect();
        fn keep<T>(items: &mut Vec<T>, used: &[bool]) {
            let mut used = used.iter();
            items.retain(|_| used.next() == Some(&true));
            items.shrink_to_fit();
        }
        keep(&mut self.columns, &used);
        self.rows.iter_mut().for_each(|row| keep(row, &used));
        self
    }

    /// The columns that a format without pictures or clicks has for these rows.
    pub(super) fn text_columns(&self, rows: &[&[Cell]]) -> Vec<usize> {
        let mut columns = Vec::new();
        for (index, column) in self.columns.iter().enumerate() {
            let has_text = rows.iter().any(|row| !row[index].shown().is_empty());
            if has_text && column.shown != Shown::OnClick {
                columns.push(index);
            }
        }
        columns
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().any(|row| matches!(row[column], Cell::Number(..)))
    }

    /// The first column of several words, which mostly says what a row is about.
    pub(super) fn label_column(&self) -> Option<usize> {
        const LONGEST_WORDS: usize = 16;
        let is_label = |cell: &Cell| match cell {
            Cell::Text(text) => text.len() > LONGEST_WORDS && text.contains(' '),
            _ => false,
        };
        let named = self.columns.iter().position(|column| column.heading == "problem");
        named.or_else(|| {
            (0..self.columns.len()).find(|column| {
                self.columns[*column].shown == Shown::Always
                    && self.rows.iter().any(|row| is_label(&row[*column]))
            })
        })
    }

    pub(super) fn built_rows(&self) -> Vec<&[Cell]> {
        self.rows.iter().map(Vec::as_slice).collect()
    }

    /// The places in `rows` of the first highlights.
    fn highlighted(&self, most: usize) -> Vec<usize> {
        let places = self.highlights.iter().flat_map(|highlights| &highlights.rows);
        places.filter_map(|place| self.places.binary_search(place).ok()).take(most).collect()
    }

    pub(super) fn highlighted_rows(&self, most: usize) -> Vec<&[Cell]> {
        self.highlighted(most).into_iter().map(|row| self.rows[row].as_slice()).collect()
    }

    /// All but so many highlights, which are shown apart.
    pub(super) fn other_rows(&self, highlights: usize) -> Vec<&[Cell]> {
        let apart = self.highlighted(highlights);
        let others = (0..self.rows.len()).filter(|row| !apart.contains(row));
        others.map(|row| self.rows[row].as_slice()).collect()
    }
}

impl Cell {
    pub fn number(value: Option<f64>, show: impl FnOnce(f64) -> String) -> Self {
        value.map_or(Self::Empty, |value| Self::Number(value, show(value)))
    }

    /// A number shown in full.
    pub fn exact(value: Option<f64>) -> Self {
        Self::number(value, |value| value.to_string())
    }

    pub fn count(count: usize) -> Self {
        Self::exact(Some(count as f64))
    }

    pub fn shown(&self) -> &str {
        match self {
            Self::Empty => "",
            Self::Text(text) | Self::Number(_, text) | Self::Chart(_, text) => text,
        }
    }
}

fn bars(values: &[f64]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    const MOST_BARS: usize = 15;
    let range = Range::of(values.iter().copied()).at_least(0.05);
    let bar = |values: &[f64]| BARS[(range.share(crate::stats::median(values)) * 7.99) as usize];
    values.chunks(values.len().div_ceil(MOST_BARS).max(1)).map(bar).collect()
}

impl From<Chart> for Cell {
    fn from(chart: Chart) -> Self {
        let text = match &chart {
            Chart::Trend(times) => bars(times),
            Chart::Plot(plot) => {
                let first = plot.series.iter().take(1).flat_map(|series| &series.points);
                bars(&Vec::from_iter(first.map(|point| point.y)))
            }
            Chart::Interval { .. } | Chart::Launches { .. } => String::new(),
        };
        Self::Chart(Box::new(chart), text)
    }
}

impl From<Plot> for Cell {
    fn from(plot: Plot) -> Self {
        Chart::Plot(Box::new(plot)).into()
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        if text.is_empty() { Self::Empty } else { Self::Text(text) }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

impl From<&serde_json::Value> for Cell {
    fn from(value: &serde_json::Value) -> Self {
        match value {
            serde_json::Value::Null => Self::Empty,
            serde_json::Value::String(text) => text.as_str().into(),
            serde_json::Value::Number(number) => {
                Self::number(number.as_f64(), |_| number.to_string())
            }
            other => other.to_string().into(),
        }
    }
}
