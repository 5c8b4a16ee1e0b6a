//! A table's text as rows of cells, and a cell's text as a value.

pub const SEPARATORS: [u8; 5] = *b",;\t| ";

pub struct TableRow {
    /// Where it starts, from 1.
    pub line: usize,
    record: csv::StringRecord,
    separator: u8,
}

impl TableRow {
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
pub fn rows(text: &str, separator: u8) -> impl Iterator<Item = TableRow> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).quoting(separator != b'|');
    builder.from_reader(text.as_bytes()).into_records().flatten().map(move |record| {
        // The position is that of the empty lines above the row.
        let (line, byte) = record.position().map_or((1, 0), |at| (at.line(), at.byte()));
        let empty = text.as_bytes()[byte as usize..].iter().take_while(|byte| **byte == b'\n');
        TableRow { line: line as usize + empty.count(), record, separator }
    })
}
