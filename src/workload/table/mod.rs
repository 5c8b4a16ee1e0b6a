//! A table of sizes, as a spreadsheet saves it or a document holds it, under a header with m, n and k.

mod aiter;
pub mod cells;
mod header;
mod headings;
pub mod list;
pub mod printed;

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use anyhow::{Context, Result, bail, ensure};

use super::found::Found;
use super::left_out::Reason;
use crate::problem::MAX_PROBLEMS;
use crate::quantity;
use cells::{SEPARATORS, TableRow};
use header::Header;

/// Rows that may stand above the header. Markdown's tables can be anywhere.
const MOST_TITLE_ROWS: usize = 50;
const SUMMARY_WORDS: &[&str] = &[
    "total", "totals", "subtotal", "sum", "average", "avg", "mean", "geomean", "median", "summe",
    "gesamt",
];

/// The separator, and where the header starts: its line and its byte.
struct Start {
    separator: u8,
    line: usize,
    byte: usize,
}

fn find_start(text: &str) -> Option<Start> {
    let mut byte = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let is_near_top = index < MOST_TITLE_ROWS;
        for separator in
            SEPARATORS.into_iter().filter(|separator| is_near_top || *separator == b'|')
        {
            if !line.as_bytes().contains(&separator) && separator != b',' || line.len() > 10_000 {
                continue;
            }
            // A heading can have a line break, but is not long.
            let rest = &text[byte..];
            let mut rows = cells::rows(&rest[..rest.floor_char_boundary(10_000)], separator);
            let Some(first) = rows.next().filter(|row| row.line == 1 && is_header(row)) else {
                continue;
            };
            // A title such as `Sizes m n k` has its header below it.
            let is_title = separator == b' '
                && rows
                    .next()
                    .is_some_and(|next| next.cells().count() < first.cells().count().min(3));
            if !is_title {
                return Some(Start { separator, line: index + 1, byte });
            }
        }
        byte += line.len();
    }
    None
}

fn is_header(row: &TableRow) -> bool {
    headings::missing_sizes(row.cells()).is_empty()
}

/// The error for a text that would be a table, if its header did not lack one size.
pub fn refuse_missing_size(head: &str, found: &Found) -> Result<()> {
    for separator in SEPARATORS {
        let mut rows = cells::rows(head, separator)
            .take(MOST_TITLE_ROWS)
            .filter(|row| !is_rule(row))
            .peekable();
        while let Some(row) = rows.next() {
            let has_numbers = rows.peek().is_some_and(|next| next.cells().any(is_size));
            if let ([missing], true) = (&headings::missing_sizes(row.cells())[..], has_numbers) {
                bail!(
                    "{}: the table has no column {missing}; add it, or give its column that name",
                    found.place(row.line)
                );
            }
        }
    }
    Ok(())
}

pub fn has_header(head: &str) -> bool {
    find_start(head).is_some()
}

pub fn recognises(head: &str) -> bool {
    let is_numbers = |line: &str| {
        line.bytes().all(|byte| byte.is_ascii_digit() || byte == b'x' || SEPARATORS.contains(&byte))
    };
    has_header(head) || !head.trim().is_empty() && head.lines().all(is_numbers)
}

/// `text` has only `\n` for line breaks.
pub fn read(text: &str, found: &mut Found) -> Result<()> {
    let path = found.path.display();
    let Some(start) = find_start(text) else {
        bail!(
            "{path}: the columns have no names, and their order differs between tools; add a first row such as m,n,k"
        );
    };
    found.unit = "row";
    let body = &text[start.byte..];
    if body.lines().nth(MAX_PROBLEMS as usize).is_some() {
        let distinct = count_distinct(body, start.separator, found);
        found.refuse_past_limit(distinct)?;
    }
    let mut table = Table {
        header: None,
        is_markdown: start.separator == b'|',
        sums: Sums::default(),
        has_rows: false,
    };
    let mut rows = cells::rows(body, start.separator).peekable();
    while let Some(row) = rows.next() {
        let line = start.line + row.line - 1;
        let heads_table = rows.peek().is_some_and(is_rule);
        table.take(&row, line, heads_table, found).with_context(|| found.place(line))?;
    }
    ensure!(table.has_rows, "{path} has no rows below its header");
    Ok(())
}

/// It stops just past the limit.
fn count_distinct(body: &str, separator: u8, found: &Found) -> usize {
    let mut rows = cells::rows(body, separator);
    let header = rows
        .next()
        .and_then(|row| Header::new(row.cells().map(str::to_owned).collect(), found).ok());
    let Some(header) = header else { return 0 };
    let mut seen = HashSet::new();
    let state = RandomState::new();
    for row in rows {
        let mut hasher = state.build_hasher();
        header.telling(&Vec::from_iter(row.cells())).for_each(|cell| cell.hash(&mut hasher));
        seen.insert(hasher.finish());
        if seen.len() as u128 > MAX_PROBLEMS {
            break;
        }
    }
    seen.len()
}

fn is_rule(row: &TableRow) -> bool {
    row.cells().all(|cell| cell.chars().all(|c| "-:=+".contains(c)))
        && row.cells().any(|cell| !cell.is_empty())
}

struct Table {
    /// `None` within a Markdown table of something else.
    header: Option<Header>,
    is_markdown: bool,
    sums: Sums,
    has_rows: bool,
}

impl Table {
    fn take(
        &mut self,
        row: &TableRow,
        line: usize,
        is_above_rule: bool,
        found: &mut Found,
    ) -> Result<()> {
        ensure!(
            !row.has_swallowed_rows(),
            "a quote is not closed, so the rows below it ran into one cell"
        );
        let cells: Vec<_> = row.cells().collect();
        let has_sizes =
            self.header.as_ref().is_some_and(|header| header.sizes(&cells).any(is_size));
        if !has_sizes && is_header(row) && (cells.len() > 1 || self.header.is_none()) {
            self.header =
                Some(Header::new(cells.iter().map(|cell| (*cell).to_owned()).collect(), found)?);
            self.sums = Sums::default();
            return Ok(());
        }
        if self.is_markdown && !has_sizes && is_above_rule && cells.len() > 1 {
            self.header = None;
        }
        let Some(header) = &self.header else { return Ok(()) };
        let is_comment = cells.first().is_some_and(|cell| is_comment(cell));
        let is_text = self.is_markdown && cells.len() == 1
            || !has_sizes && cells.iter().filter(|cell| !cell.is_empty()).count() <= 1;
        if is_comment && !has_sizes || is_text || is_rule(row) {
            return Ok(());
        }
        self.has_rows = true;
        let has_digits =
            header.sizes(&cells).all(|cell| cell.contains(|c: char| c.is_ascii_digit()))
                && cells.len() == header.len();
        if cells.iter().any(|cell| is_summary(cell)) || self.sums.are_in(header, &cells) {
            found.leave_out(Some(line), Reason::no_gemm("it sums up other rows"));
        } else if is_comment
            && (header.sizes(&cells[..1]).next().is_some() || cells[0][1..].parse::<u64>().is_err())
        {
            found.leave_out(Some(line), Reason::no_gemm("it starts with `#`"));
        } else if !has_sizes && !has_digits {
            found.leave_out(Some(line), Reason::unread("it has no sizes"));
        } else if let Some(reason) = header.unsupported(&cells) {
            found.leave_out(Some(line), Reason::unread(reason));
        } else {
            found.add(header.entry(&cells, found)?);
            self.sums.add(header, &cells);
        }
        Ok(())
    }
}

fn size_in(cell: &str) -> Option<u64> {
    quantity::count(cell).or_else(|| quantity::count(&quantity::whole_number(cell).ok()?))
}

fn is_size(cell: &str) -> bool {
    size_in(cell).is_some() || quantity::product(cell).is_some()
}

/// A spreadsheet's errors, such as `#REF!` and `#N/A`, start with `#` too.
fn is_comment(cell: &str) -> bool {
    cell.starts_with('#') && !cell.ends_with(['!', '?']) && cell != "#N/A"
}

fn is_summary(cell: &str) -> bool {
    let cell = cell.trim_end_matches(':').to_lowercase();
    SUMMARY_WORDS.contains(&cell.as_str()) || cell.starts_with("total ") || cell.ends_with(" total")
}

/// Finds a total that has no label. 1k and 2k add up to 3k too, so the row must also have an empty
/// cell where every row above has something.
#[derive(Default)]
struct Sums {
    sizes: [u64; 3],
    rows: usize,
    always_filled: Vec<bool>,
}

impl Sums {
    fn add(&mut self, header: &Header, cells: &[&str]) {
        for (sum, cell) in self.sizes.iter_mut().zip(header.sizes(cells)) {
            *sum = sum.saturating_add(size_in(cell).unwrap_or(0));
        }
        self.always_filled.resize(header.len(), self.rows == 0);
        for (index, filled) in self.always_filled.iter_mut().enumerate() {
            *filled &= cells.get(index).is_some_and(|cell| !cell.is_empty());
        }
        self.rows += 1;
    }

    fn are_in(&self, header: &Header, cells: &[&str]) -> bool {
        let is_gap = |(index, filled): (usize, &bool)| {
            *filled && cells.get(index).is_none_or(|cell| cell.is_empty())
        };
        self.rows > 1
            && header.sizes(cells).map(size_in).eq(self.sizes.map(Some))
            && self.always_filled.iter().enumerate().any(is_gap)
    }
}
