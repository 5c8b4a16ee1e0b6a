//! Finds the rows that clients print, and those of tuning and override files, a line at a time.
//!
//! Columns come, go and move between versions, so they are found by name.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};

use super::{Columns, FoundProblem, Pair, RowFormat, Rules, is_label_or_result};
use crate::clients::Family;
use crate::problem::Problem;
use crate::quantity;

const TRANSPOSES: [&str; 3] = ["N", "T", "C"];
const SIZES: [&str; 3] = ["m", "n", "k"];

fn formats() -> impl DoubleEndedIterator<Item = &'static RowFormat> {
    Family::formats().filter_map(|formats| formats.rows.as_ref())
}

#[derive(Clone, Debug, Default)]
pub struct PrintedRow<'a> {
    names: Rc<[String]>,
    pub cells: Vec<&'a str>,
    /// It repeats the fastest of the candidates before it.
    pub is_winner: bool,
    /// It is about the same problem as the row before it: a candidate, a winner or a part.
    pub continues: bool,
}

impl<'a> PrintedRow<'a> {
    pub fn get(&self, column: &str) -> Option<&'a str> {
        Some(self.cells[self.names.iter().position(|name| name.eq_ignore_ascii_case(column))?])
    }

    pub fn number(&self, column: &str) -> Option<f64> {
        self.get(column)?.parse().ok()
    }

    /// A column of microseconds. One that is not a number gives NaN, which no measurement accepts.
    pub fn nanoseconds(&self, column: &str) -> f64 {
        let scaled = self.get(column).and_then(|us| format!("{us}e3").parse().ok());
        scaled.or(self.number(column).map(|us| us * 1e3)).unwrap_or(f64::NAN)
    }

    /// Whether its client leaves out of a row much of what the command said.
    pub fn needs_its_command(&self) -> bool {
        format_of(&self.pairs()).is_some_and(|format| format.needs_its_command)
    }

    pub fn has_sizes_of(&self, problem: &Problem) -> bool {
        let own = |size| problem.spec.get(size).and_then(|size| size.as_f64());
        SIZES.into_iter().all(|size| own(size) == self.number(size))
    }

    pub fn pairs(&self) -> Vec<Pair<'_>> {
        self.names.iter().map(String::as_str).zip(self.cells.iter().copied()).collect()
    }
}

/// What the next row is compared with.
#[derive(Default)]
struct LastRow {
    line: String,
    sizes: [Option<f64>; 3],
    position: Option<usize>,
    is_winner: bool,
}

#[derive(Default)]
pub struct RowReader {
    header: Rc<[String]>,
    /// The `[i]` before the header: a candidate's place within its problem.
    position: Option<usize>,
    header_has_row: bool,
    next_is_winner: bool,
    last: Option<LastRow>,
}

impl RowReader {
    /// `None` for a line that is no row, and an error for a row that does not fit its header.
    pub fn take<'a>(&mut self, line: &'a str) -> Option<Result<PrintedRow<'a>>> {
        if line.starts_with("Winner:") {
            self.next_is_winner = true;
            return None;
        }
        if !line.contains(',') {
            return None;
        }
        let labelled = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let (label, rest) = labelled.unwrap_or(("", line));
        let cells = cells(rest.trim_start_matches(':'));
        if formats().any(|format| (format.is_header)(&cells)) {
            // A search prints the same header for thousands of candidates.
            if *self.header != *cells {
                self.header = owned(&cells);
            }
            self.position = label.parse().ok();
            self.header_has_row = false;
            return None;
        }
        if !self.is_row(&cells) {
            return None;
        }
        let before = self.last.as_ref().map_or("", |last| &last.line);
        if formats().filter_map(|format| format.repeats).any(|repeats| repeats(line, before)) {
            return None;
        }
        Some(self.row(line, cells))
    }

    fn transpose_column(&self) -> Option<usize> {
        self.header.iter().position(|name| name == "transA")
    }

    fn is_row(&self, cells: &[&str]) -> bool {
        let is_transpose = |at: usize| cells.get(at).is_some_and(|cell| TRANSPOSES.contains(cell));
        let fits = cells.len() == self.header.len();
        if fits && !self.header_has_row {
            return true;
        }
        match self.transpose_column() {
            Some(column) => is_transpose(column),
            None if fits => cells.iter().any(|cell| cell.parse::<f64>().is_ok()),
            None => is_transpose(0) && is_transpose(1),
        }
    }

    fn row<'a>(&mut self, line: &str, cells: Vec<&'a str>) -> Result<PrintedRow<'a>> {
        let is_winner = std::mem::take(&mut self.next_is_winner);
        let names = self.names_for(cells.len())?;
        let mut row = PrintedRow { names, cells, is_winner, continues: false };
        let sizes = SIZES.map(|size| row.number(size));
        let position = self.position.take();
        if let Some(last) = &self.last {
            let counts_on = last.position.is_some() && position > last.position;
            let is_candidate = !last.is_winner && (is_winner || counts_on);
            let is_part = self.header_has_row && sizes == [None; 3];
            row.continues = sizes == last.sizes && (is_candidate || is_part);
        }
        self.header_has_row = true;
        self.last = Some(LastRow { line: line.to_owned(), sizes, position, is_winner });
        Ok(row)
    }

    /// A library that reads its file by position takes rows of any of its forms under one header.
    fn names_for(&self, count: usize) -> Result<Rc<[String]>> {
        if self.header.len() == count {
            return Ok(Rc::clone(&self.header));
        }
        let has_header = self.transpose_column().is_some();
        let header: Vec<_> = self.header.iter().map(|name| (name.as_str(), "")).collect();
        for format in formats() {
            let takes_any_form = format.implied_headers.len() > 1 && (format.is_own)(&header);
            let mut implied = format.implied_headers.iter().map(|names| cells(names));
            if (!has_header || takes_any_form)
                && let Some(names) = implied.find(|names| names.len() == count)
            {
                return Ok(owned(&names));
            }
        }
        if has_header {
            bail!("the row has {count} of {} columns", self.header.len());
        }
        bail!("the row has {count} columns and no header, as no tuning or override file has")
    }
}

fn owned(names: &[&str]) -> Rc<[String]> {
    names.iter().map(|name| (*name).to_owned()).collect()
}

/// Splits at commas outside brackets: a grouped GEMM prints `(1024,2048)` unquoted.
pub fn cells(line: &str) -> Vec<&str> {
    let mut depth = 0;
    let at_top_comma = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    line.split(at_top_comma).map(str::trim).collect()
}

/// The first library takes what no later one claims.
fn format_of(pairs: &[Pair]) -> Option<&'static RowFormat> {
    formats().rfind(|format| (format.is_own)(pairs))
}

pub fn problem_of_row(pairs: &[Pair], rules: &Rules) -> Result<FoundProblem> {
    (format_of(pairs).context("no library writes such a row")?.read)(pairs, rules)
}

/// The columns that describe a row's GEMM, without a spreadsheet's number formats.
pub fn described<'a>(pairs: &[Pair<'a>], rules: &Rules) -> Result<Vec<(&'a str, String)>> {
    // Parts of the names of what a client measures and prints before its speed.
    const MEASURES: [&str; 8] =
        ["freq", "MCLK", "_gran", "num_cu", "tiles_per_cu", "_bytes", "efficiency", "Gflops"];
    let mut described = Vec::new();
    // All that follows the speed is a result, whatever its name: `batch` there counts calls.
    for &(name, value) in pairs.iter().take_while(|(name, _)| !name.ends_with("-Gflops")) {
        let is_result = MEASURES.iter().any(|part| name.contains(part))
            || !Columns::knows(name) && (name.is_empty() || is_label_or_result(name));
        if is_result || rules.ignores(name) {
            continue;
        }
        let is_size = SIZES.iter().any(|size| size.eq_ignore_ascii_case(name));
        ensure!(!is_size || !value.is_empty(), "{name} is empty");
        if ["alpha", "beta"].contains(&name) || !Columns::knows(name) {
            described.push((name, value.to_owned()));
        } else {
            described.push((name, quantity::whole_number(value)?));
        }
    }
    Ok(described)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each row, its time and whether it goes on with the problem before it.
    fn rows(text: &str) -> Vec<(f64, bool)> {
        let mut reader = RowReader::default();
        let rows = text.lines().filter_map(|line| reader.take(line)).map(Result::unwrap);
        rows.map(|row| (row.nanoseconds("us"), row.continues)).collect()
    }

    #[test]
    fn a_groups_sizes_are_one_cell() {
        assert_eq!(cells("N, (16,48),3"), ["N", "(16,48)", "3"]);
    }

    #[test]
    fn candidates_and_their_winner_are_about_one_problem() {
        let text = "[0]:transA,m,us\nN,8,3\n[2]:transA,m,us\nN,8,2\nWinner:\n[2]:transA,m,us\nN,8,2\n[0]:transA,m,us\nN,8,4";
        assert_eq!(rows(text), [(3e3, false), (2e3, true), (2e3, true), (4e3, false)]);
    }

    #[test]
    fn other_text_with_commas_is_no_row() {
        assert_eq!(rows("a,b,c\ntransA,m,us\nN,8,1.5\none, two, three\n1,2,3"), [(1500.0, false)]);
    }

    #[test]
    fn what_a_client_measures_does_not_describe_the_gemm() {
        let pairs = [("m", "4.096"), ("avg_MCLK", "900"), ("x-Gflops", "5"), ("batch", "64")];
        assert_eq!(described(&pairs, &Rules::default()).unwrap(), [("m", "4096".to_owned())]);
    }
}
