//! What a report says, apart from how a format lays it out. All text in it is plain text.

#[derive(Debug, Default)]
pub struct Summary {
    pub title: String,
    /// The outcome in one line.
    pub verdict: String,
    /// What a reader must know before trusting the rest.
    pub warnings: Vec<String>,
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
}

#[derive(Clone, Debug, Default)]
pub enum Cell {
    #[default]
    Empty,
    Text(String),
    /// The value, for sorting and spreadsheets, and how it is shown.
    Number(f64, String),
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
            Self::Text(text) | Self::Number(_, text) => text,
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
