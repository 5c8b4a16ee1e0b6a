//! A table's text as rows of cells, and a cell's text as a value.

use anyhow::{Result, bail};

pub const SEPARATORS: [u8; 5] = *b",;\t| ";

pub struct Row {
    /// Where it starts, from 1.
    pub line: usize,
    record: csv::StringRecord,
    separator: u8,
}

impl Row {
    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        let cells = self.record.iter().filter(|cell| self.separator != b' ' || !cell.is_empty());
        // Markdown's rows may or may not start with a bar.
        let has_edge =
            self.separator == b'|' && self.record.get(0).is_some_and(|cell| cell.trim().is_empty());
        cells.skip(has_edge.into()).map(|cell| cell.trim().trim_matches(['"', '*', '`']).trim())
    }

    /// Whether a quote that is never closed has run several rows into one cell.
    pub fn has_swallowed_rows(&self) -> bool {
        let is_row = |line: &str| {
            let cells = line.split(char::from(self.separator));
            cells.filter(|cell| cell.trim().parse::<u64>().is_ok()).count() >= 3
        };
        self.record.as_slice().contains('\n')
            && self.record.iter().any(|cell| cell.lines().skip(1).any(is_row))
    }
}

/// `text` has only `\n` for line breaks.
pub fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).quoting(separator != b'|');
    builder.from_reader(text.as_bytes()).into_records().flatten().map(move |record| {
        // The position is that of the empty lines above the row.
        let (line, byte) = record.position().map_or((1, 0), |at| (at.line(), at.byte()));
        let empty = text.as_bytes()[byte as usize..].iter().take_while(|byte| **byte == b'\n');
        Row { line: line as usize + empty.count(), record, separator }
    })
}

/// Undoes a spreadsheet's number formats: `4,096`, `4 096` and `4096.0`. Other text is left as it is.
pub fn whole_number(cell: &str) -> Result<String> {
    let groups: Vec<_> = cell.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
    let is_digits =
        |group: &&str| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit());
    if groups.len() == 1 || !groups.iter().all(is_digits) {
        return Ok(cell.to_owned());
    }
    let in_thousands = groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3);
    let zero_fraction = groups.len() == 2 && groups[1].bytes().all(|byte| byte == b'0');
    match (in_thousands, zero_fraction) {
        (true, true) if cell.contains(['.', ',']) => {
            bail!(
                "`{cell}` may be {} or {}; write it without a separator",
                groups[0],
                groups.concat()
            )
        }
        (true, _) => Ok(groups.concat()),
        (false, true) => Ok(groups[0].to_owned()),
        (false, false) => Ok(cell.to_owned()),
    }
}
