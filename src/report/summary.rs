//! What a report says, apart from how a format lays it out. All text in it is plain text.

#[derive(Debug, Default)]
pub struct Summary {
    pub title: String,
    /// The outcome in one line.
    pub verdict: String,
    /// What a reader must know before trusting the rest.
    pub warnings: Vec<String>,
    /// What explains the verdict, in a few lines that go above the tables.
    pub findings: Vec<String>,
    pub tables: Vec<Table>,
    pub plots: Vec<Plot>,
    /// What went wrong and what to do next. In a terminal these come last.
    pub notes: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Table {
    pub title: Option<String>,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    /// Further rows that were not built, because the format would not show them.
    pub unbuilt: usize,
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

#[derive(Clone, Debug)]
pub enum Chart {
    /// A change and its bounds, against the band that counts as the same.
    Interval { low: f64, change: f64, high: f64, tolerance: f64 },
    /// The time of each launch.
    Launches { base: Vec<f64>, new: Vec<f64> },
    /// The time of each run, oldest first.
    Trend(Vec<f64>),
}

/// The range of an axis.
pub struct Scale {
    pub low: f64,
    pub high: f64,
}

impl Scale {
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
}

impl Plot {
    pub fn scales(&self) -> (Scale, Scale) {
        let points = self.series.iter().flat_map(|series| &series.points);
        (
            Scale::of(points.clone().map(|(x, _)| *x)),
            Scale::of(points.map(|(_, y)| *y)).at_least(0.05),
        )
    }
}

impl From<Chart> for Cell {
    fn from(chart: Chart) -> Self {
        const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        const MOST_BARS: usize = 30;
        let text = match &chart {
            Chart::Trend(times) => {
                let scale = Scale::of(times.iter().copied()).at_least(0.05);
                let bar = |times: &[f64]| {
                    BARS[(scale.share(crate::stats::median(times)) * 7.99) as usize]
                };
                times.chunks(times.len().div_ceil(MOST_BARS).max(1)).map(bar).collect()
            }
            _ => String::new(),
        };
        Self::Chart(Box::new(chart), text)
    }
}

#[derive(Debug, Default)]
pub struct Plot {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub series: Vec<Series>,
}

#[derive(Debug, Default)]
pub struct Series {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

#[derive(Debug)]
pub struct Case {
    pub group: String,
    pub name: String,
    pub result: CaseResult,
    pub message: String,
}

#[derive(Clone, Copy, Debug)]
pub enum CaseResult {
    Passed,
    Failed,
    Skipped,
}

impl Table {
    pub fn new<'a>(columns: impl IntoIterator<Item = &'a str>) -> Self {
        Self { columns: columns.into_iter().map(str::to_owned).collect(), ..Self::default() }
    }

    pub fn without_empty_columns(mut self) -> Self {
        let is_used =
            |column: usize| self.rows.iter().any(|row| !matches!(row[column], Cell::Empty));
        let used: Vec<bool> = (0..self.columns.len()).map(is_used).collect();
        fn keep<T>(items: &mut Vec<T>, used: &[bool]) {
            let mut used = used.iter();
            items.retain(|_| used.next() == Some(&true));
        }
        keep(&mut self.columns, &used);
        self.rows.iter_mut().for_each(|row| keep(row, &used));
        self
    }

    /// The columns that are more than pictures.
    pub fn columns_with_text(&self) -> Vec<usize> {
        (0..self.columns.len())
            .filter(|column| self.rows.iter().any(|row| !row[*column].shown().is_empty()))
            .collect()
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().any(|row| matches!(row[column], Cell::Number(..)))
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
