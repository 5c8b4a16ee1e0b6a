//! A pull-request comment: a short opening with what matters most, and the rest folded away.

mod text;

use std::io::Write;

use anyhow::Result;

use super::model::Report;
use super::page::Page;
use super::rerun::NextCommand;
use super::table::{Cell, Medium, Table};
use super::terminal;
use crate::text::counted;
use text::{code, plain};

const OPENING_BYTES: usize = 2900;
/// The part of the opening that nothing may take from the worst rows.
const ROWS_BYTES: usize = 900;
const MOST_HIGHLIGHTS: usize = 10;
/// GitHub takes 65,536 characters, and a CI job may put several reports in one comment.
const FOLDED_TABLES_BYTES: usize = 20_000;
const FOLDED_PROSE_BYTES: usize = 10_000;

/// What is left of the opening, and the paragraphs that did not fit in it.
struct Room {
    bytes: usize,
    folded: Vec<String>,
}

impl Room {
    /// The first paragraphs, as far as they fit in `most` bytes. The others are folded away.
    fn take(&mut self, paragraphs: impl Iterator<Item = String>, most: usize) -> String {
        let mut taken = String::new();
        let mut is_full = false;
        for paragraph in paragraphs.map(|paragraph| paragraph + "\n\n") {
            is_full |= taken.len() + paragraph.len() > most.min(self.bytes);
            if is_full {
                self.folded.push(paragraph);
            } else {
                taken += &paragraph;
            }
        }
        self.bytes -= taken.len();
        taken
    }
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let page = &Page::of(report, Medium::Text);
    let mut headings = [&page.verdict, &report.title].into_iter().filter(|text| !text.is_empty());
    let heading =
        headings.next().map(|text| format!("### {}\n\n", plain(text))).unwrap_or_default();

    // The opening is filled in the order of importance, which is not that of the page.
    let bytes = (OPENING_BYTES - ROWS_BYTES).saturating_sub(heading.len());
    let mut room = Room { bytes, folded: Vec::new() };
    let commands = room.take(report.commands.iter().map(to_paste), 1200);
    let findings = room.take(report.findings.iter().map(|finding| plain(finding)), 700);
    let folded_before = room.folded.len();
    let warnings = page.warnings.iter().map(|text| format!("> **Warning:** {}", plain(text)));
    let warnings = room.take(warnings, usize::MAX);
    let folded_warnings = room.folded.len() - folded_before;
    let context = room.take(context(page, headings.next()).into_iter(), usize::MAX);
    room.bytes += ROWS_BYTES;
    let mut rows = String::new();
    let mut folded_tables = Vec::new();
    for table in &page.tables {
        let (text, count) = opening_rows(table, room.bytes);
        room.bytes -= text.len();
        rows += &text;
        if count < table.length {
            folded_tables.push((table, count));
        }
    }
    let notes = room.take(report.notes.iter().map(|note| plain(note)), 700);
    room.take(report.row_commands.iter().map(to_paste), 0);
    for plot in &page.plots {
        // Indented, so that no name in a plot can close a code fence.
        let lines = terminal::plot(plot).into_iter().map(|line| format!("    {line}\n"));
        room.folded.push(format!("<!-- chart -->\n\n{}\n", String::from_iter(lines)));
    }

    let opening = [heading, findings, warnings, rows, commands, notes, context].concat();
    let rest = fold(&room.folded, folded_warnings, &folded_tables);
    Ok(out.write_all((opening + &rest).as_bytes())?)
}

fn to_paste(next: &NextCommand) -> String {
    if !next.has_several_lines() {
        return format!("{}: {}", plain(&next.purpose), code(&next.line));
    }
    let lines = next.line.lines().map(|line| format!("\n    {}", terminal::printable(line)));
    format!("{}:\n{}", plain(&next.purpose), String::from_iter(lines))
}

/// The title, if the verdict is the heading, and a list of the facts.
fn context(page: &Page, title: Option<&String>) -> Option<String> {
    let mut lines = Vec::from_iter(title.map(|title| plain(title)));
    for fact in &page.facts {
        lines.push(format!("- {}: {}", fact.heading, code(&fact.value)));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// The rows that stay in sight, and how many they are.
fn opening_rows(table: &Table, room: usize) -> (String, usize) {
    const CAPTION_BYTES: usize = 150;
    let rows = match &table.highlights {
        Some(_) => table.highlighted_rows(MOST_HIGHLIGHTS),
        None => table.built_rows(),
    };
    let (text, count) = grid(table, &rows, room.saturating_sub(CAPTION_BYTES));

    let caption = match &table.highlights {
        _ if count == table.length => table.title.clone(),
        Some(highlights) if count > 0 => Some(highlights.caption(count)),
        // Its first rows say no more than the others.
        _ => return (String::new(), 0),
    };
    let text = bold_line(caption.as_deref()) + &text;
    if text.len() <= room { (text, count) } else { (String::new(), 0) }
}

/// Each table comes with the number of its rows that the opening has.
fn fold(paragraphs: &[String], warnings: usize, tables: &[(&Table, usize)]) -> String {
    if paragraphs.is_empty() && tables.is_empty() {
        return String::new();
    }
    let mut contents = Vec::new();
    if warnings > 0 {
        contents.push(counted(warnings, "more warning"));
    }
    if !tables.is_empty() {
        let noun = if tables.iter().any(|(_, shown)| *shown > 0) { "more row" } else { "row" };
        contents
            .push(counted(tables.iter().map(|(table, shown)| table.length - shown).sum(), noun));
    }
    let contents =
        if contents.is_empty() { String::new() } else { format!(": {}", contents.join(", ")) };
    let mut text = format!("<details><summary>Details{contents}</summary>\n\n");
    let mut left_out = 0;
    for paragraph in paragraphs {
        if text.len() + paragraph.len() <= FOLDED_PROSE_BYTES {
            text += paragraph;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        text +=
            &format!("… and {}, which the HTML report has.\n\n", counted(left_out, "more note"));
    }
    let mut room = FOLDED_TABLES_BYTES;
    for (index, (table, shown)) in tables.iter().enumerate() {
        let rows = table.other_rows(*shown);
        let (rows, count) = grid(table, &rows, room / (tables.len() - index));
        if count == 0 && index > 0 {
            text += &format!(
                "… and {}, which the HTML report has.\n\n",
                counted(tables.len() - index, "more table")
            );
            break;
        }
        let mut own = bold_line(table.title.as_deref()) + &rows;
        if shown + count < table.length {
            let more = table.length - shown - count;
            own += &format!("… and {more} more rows, which the HTML and CSV reports have.\n\n");
        }
        room = room.saturating_sub(own.len());
        text += &own;
    }
    text + "</details>\n"
}

fn bold_line(text: Option<&str>) -> String {
    text.map(|text| format!("**{}**\n\n", plain(text))).unwrap_or_default()
}

/// As many of the rows as fit in `room` bytes, and how many that is.
fn grid(table: &Table, rows: &[&[Cell]], room: usize) -> (String, usize) {
    let columns = table.text_columns(rows);
    let line = |cell: &dyn Fn(usize) -> String| {
        format!("| {} |\n", Vec::from_iter(columns.iter().map(|column| cell(*column))).join(" | "))
    };
    let mut text = line(&|column| plain(&table.columns[column].heading));
    text += &line(&|column| if table.is_numeric(column) { "--:" } else { "---" }.to_owned());
    let mut count = 0;
    for row in rows {
        let row = line(&|column| plain(row[column].shown()));
        if text.len() + row.len() >= room {
            break;
        }
        text += &row;
        count += 1;
    }
    (if count > 0 { text + "\n" } else { String::new() }, count)
}
