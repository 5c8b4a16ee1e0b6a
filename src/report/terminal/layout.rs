//! Fits any table to a width. In turn, until it fits: long text goes below its row, minor columns
//! are left out, the label is wrapped, and the last columns go below their row too.

use super::wrap::{self, printable, width_of};
use crate::problem::Spec;
use crate::report::table::{Cell, Shown, Table};

const GAP: usize = 2;
/// A column wider than this holds prose or a path, and reads as well below its row.
const WIDE: usize = 24;
/// A label is not wrapped to less than this.
const NARROWEST_LABEL: usize = 24;
/// Minor columns make way for a label of up to this width.
const USUAL_LABEL: usize = 40;
/// So short a table can afford a second line for every row.
const FEW_ROWS: usize = 10;
const INDENT: &str = "    ";

pub struct Layout<'a> {
    table: &'a Table,
    width: usize,
    beside: Vec<Placed>,
    /// Columns that go on lines of their own, each with its heading.
    below: Vec<usize>,
    dropped: Vec<usize>,
    label: Option<usize>,
    /// The word that the labels begin with, and its space, where it moves to the heading.
    shared_word: String,
}

struct Placed {
    column: usize,
    width: usize,
    is_numeric: bool,
}

impl<'a> Layout<'a> {
    pub fn new(table: &'a Table, rows: &[&[Cell]], width: usize) -> Self {
        let mut beside = Vec::new();
        for column in table.text_columns(rows) {
            let cells = rows.iter().map(|row| width_of(row[column].shown()));
            let width = cells.fold(width_of(&table.columns[column].heading), usize::max);
            beside.push(Placed { column, width, is_numeric: table.is_numeric(column) });
        }
        let label = table.label_column();
        let mut layout = Self {
            table,
            width,
            beside,
            below: Vec::new(),
            dropped: Vec::new(),
            label,
            shared_word: String::new(),
        };
        if layout.needed(usize::MAX) > width {
            layout.shorten_labels(rows);
            layout.narrow_first_column(rows);
            let usual_label = label.map_or(0, |label| usual_width(rows, label));
            layout.fit(usual_label.saturating_sub(layout.shared_word.len()));
        }
        layout
    }

    /// Says a kind such as `matmul` once, if nearly every row has it.
    fn shorten_labels(&mut self, rows: &[&[Cell]]) {
        let is_label = |placed: &&mut Placed| Some(placed.column) == self.label;
        let Some(placed) = self.beside.iter_mut().find(is_label) else { return };
        let labels = Vec::from_iter(rows.iter().map(|row| row[placed.column].shown()));
        let middle = labels.get(labels.len() / 2).copied().unwrap_or_default();
        let word = &middle[..middle.find(' ').map_or(0, |space| space + 1)];
        let others = labels.iter().filter(|label| !label.starts_with(word)).count();
        let heading = &self.table.columns[placed.column].heading;
        if heading == "problem"
            && Spec::KINDS.contains(&word.trim_end())
            && others * 10 <= labels.len()
        {
            let widths = labels.iter().map(|label| width_of(without(label, word)));
            placed.width = widths.fold(heading.len() + word.len() + 2, usize::max);
            word.clone_into(&mut self.shared_word);
        }
    }

    /// A few long names must not take the room of all rows. Each gets a line to itself.
    fn narrow_first_column(&mut self, rows: &[&[Cell]]) {
        if let [first, _, ..] = &mut self.beside[..]
            && Some(first.column) != self.label
            && first.width > WIDE
        {
            let heading = width_of(&self.table.columns[first.column].heading);
            first.width = usual_width(rows, first.column).min(self.width * 2 / 5).max(heading);
        }
    }

    fn fit(&mut self, usual_label: usize) {
        let columns = &self.table.columns;
        let is_minor = |placed: &Placed| match columns[placed.column].shown {
            Shown::IfRoomOrRemarks => self.table.length > FEW_ROWS,
            shown => shown == Shown::IfRoom,
        };
        let is_long = |placed: &Placed| placed.width > WIDE && !is_minor(placed);
        while let Some(column) = self.take_last(usual_label, is_long) {
            self.below.push(column);
        }
        // What must go below even without the minor columns goes first, and leaves them its room.
        let minor = Vec::from_iter(self.beside.extract_if(1.., |placed| is_minor(placed)));
        while let Some(column) = self.take_last(NARROWEST_LABEL, |_| true) {
            self.below.push(column);
        }
        self.beside.extend(minor);
        self.beside.sort_by_key(|placed| placed.column);
        while let Some(column) =
            self.take_last(usual_label.clamp(NARROWEST_LABEL, USUAL_LABEL), is_minor)
        {
            self.dropped.push(column);
        }
        // Only the first column and the label can be left now.
        if self.needed(NARROWEST_LABEL) > self.width && self.beside.len() > 1 {
            self.below.extend(self.beside.pop().map(|placed| placed.column));
        }
        self.below.sort_unstable();
        self.dropped.sort_unstable();
        let excess = self.needed(usize::MAX).saturating_sub(self.width);
        let wrapped = self.beside.iter().position(|placed| Some(placed.column) == self.label);
        if let Some(placed) = self.beside.get_mut(wrapped.unwrap_or(0)) {
            placed.width = placed.width.saturating_sub(excess).max(1);
        }
    }

    /// The width of the columns that stand side by side, with the label no wider than this.
    fn needed(&self, label_width: usize) -> usize {
        let mut needed = GAP * self.beside.len().saturating_sub(1);
        for placed in &self.beside {
            let is_label = Some(placed.column) == self.label;
            needed += if is_label { placed.width.min(label_width) } else { placed.width };
        }
        needed
    }

    /// While the table is too wide, takes out the last such column, but never the first or the label.
    fn take_last(&mut self, label_width: usize, wanted: impl Fn(&Placed) -> bool) -> Option<usize> {
        if self.needed(label_width) <= self.width {
            return None;
        }
        let can_go = |placed: &Placed| Some(placed.column) != self.label && wanted(placed);
        let place = self.beside.iter().rposition(can_go).filter(|place| *place > 0)?;
        Some(self.beside.remove(place).column)
    }

    pub fn dropped_headings(&self) -> Vec<&str> {
        self.dropped.iter().map(|column| self.table.columns[*column].heading.as_str()).collect()
    }

    pub fn header(&self) -> Vec<String> {
        let label = format!("problem ({})", self.shared_word.trim_end());
        self.side_by_side(|column| {
            match Some(column) == self.label && !self.shared_word.is_empty() {
                true => &label,
                false => &self.table.columns[column].heading,
            }
        })
    }

    pub fn row(&self, row: &[Cell]) -> Vec<String> {
        let mut lines = self.side_by_side(|column| match Some(column) == self.label {
            true => without(row[column].shown(), &self.shared_word),
            false => row[column].shown(),
        });
        let room = self.width.saturating_sub(INDENT.len()).max(1);
        let mut below: Vec<String> = Vec::new();
        let has_text = |column: &&usize| !row[**column].shown().is_empty();
        let mut columns = Vec::from_iter(self.below.iter().filter(has_text));
        let joins = |column: &&usize| self.table.columns[**column].shown == Shown::IfRoomOrRemarks;
        if !columns.is_empty() {
            columns.splice(..0, self.dropped.iter().filter(joins).filter(has_text));
        }
        for column in columns {
            let heading = &self.table.columns[*column].heading;
            let item = printable(&match heading.as_str() {
                "" | "remarks" => row[*column].shown().to_owned(),
                _ => format!("{heading}: {}", row[*column].shown()),
            });
            match below.last_mut() {
                Some(line) if width_of(line) + 2 + width_of(&item) <= room => {
                    *line += &format!("; {item}");
                }
                _ => below.extend(wrap::lines(&item, room)),
            }
        }
        lines.extend(below.into_iter().map(|line| format!("{INDENT}{line}")));
        lines
    }

    fn side_by_side<'t>(&self, text_of: impl Fn(usize) -> &'t str) -> Vec<String> {
        let mut lines = Vec::new();
        let mut cells = Vec::new();
        for placed in &self.beside {
            let text = printable(text_of(placed.column));
            if cells.is_empty()
                && Some(placed.column) != self.label
                && width_of(&text) > placed.width
            {
                lines = wrap::lines(&text, self.width);
                cells.push(Vec::new());
            } else {
                cells.push(wrap::lines(&text, placed.width));
            }
        }
        for index in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let mut line = String::new();
            for (placed, cell) in self.beside.iter().zip(&cells) {
                let text = cell.get(index).map_or("", String::as_str);
                let padding = " ".repeat(placed.width.saturating_sub(width_of(text)));
                line.extend(if placed.is_numeric { [&padding, text] } else { [text, &padding] });
                line.push_str(&" ".repeat(GAP));
            }
            line.truncate(line.trim_end().len());
            lines.push(line);
        }
        lines
    }
}

fn without<'a>(label: &'a str, word: &str) -> &'a str {
    label.strip_prefix(word).unwrap_or(label)
}

/// The width that nine cells in ten have at most.
fn usual_width(rows: &[&[Cell]], column: usize) -> usize {
    let mut widths = Vec::from_iter(rows.iter().map(|row| width_of(row[column].shown())));
    widths.sort_unstable();
    widths.get(widths.len() * 9 / 10).copied().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::report::Column;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_table_fits_and_loses_no_text(
            cells in prop::collection::vec("[a-z漢 ]{0,12}|[a-z漢 ]{30,90}|[a-z/]{30,90}", 1..14),
            width in 20_usize..120,
        ) {
            let columns = (0..cells.len()).map(|column| Column::new(column.to_string())).collect();
            let mut table = Table { columns, ..Table::default() };
            table.rows.push(cells.iter().map(|text| text.as_str().into()).collect());
            let lines = Layout::new(&table, &table.built_rows(), width).row(&table.rows[0]);
            prop_assert!(lines.iter().all(|line| width_of(line) <= width), "{lines:#?}");
            let letters = |texts: &[String]| texts.concat().matches(char::is_alphabetic).count();
            prop_assert_eq!(letters(&lines), letters(&cells));
        }
    }
}
