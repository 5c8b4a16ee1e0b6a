//! Plain text, for a terminal or a log. What matters most comes last, and so stays on the screen:
//! the worst rows, what to do about them, and the verdict.

mod layout;
mod plot;
mod wrap;

use std::io::Write;

use anyhow::Result;

use super::model::Report;
use super::page::Page;
use super::table::{Medium, Table};
use crate::text::counted;
use layout::Layout;
pub(super) use plot::plot;
pub(super) use wrap::printable;

/// The usual height of a terminal, less a line for the prompt.
const SCREEN_LINES: usize = 23;
/// Notes that take more lines than this go above the worst rows, so as not to push them off the screen.
const MOST_CLOSING_NOTES: usize = 6;
const MOST_HIGHLIGHTS: usize = 10;

/// Without a `width`, a line can have any length.
pub(super) fn write(report: &Report, out: &mut dyn Write, width: Option<usize>) -> Result<()> {
    if let Some(script) = &report.script {
        return Ok(script(out)?);
    }
    let page = Page::of(report, Medium::Text);
    let width = width.unwrap_or(usize::MAX);
    let mut head = prose([&report.title], width);
    for fact in &page.facts {
        head.push(printable(&format!("{}: {}", fact.heading, fact.value)));
    }
    let mut between = Vec::new();
    for own in &page.plots {
        between.extend(plot(own).into_iter().chain([String::new()]));
    }
    let mut closing = prose(&report.findings, width);
    let notes = prose(&report.notes, width);
    if screen_lines(&notes, width) <= MOST_CLOSING_NOTES {
        closing.extend(notes);
    } else {
        between.extend(notes.into_iter().chain([String::new()]));
    }
    for command in &report.commands {
        if command.has_several_lines() {
            closing.extend(prose([&format!("{}:", command.purpose)], width));
            closing.extend(command.line.lines().map(|line| format!("    {}", printable(line))));
        } else {
            closing.push(printable(&format!("{}: {}", command.purpose, command.line)));
        }
    }
    closing.extend(prose(page.warnings.iter().chain([&page.verdict]), width));

    let room = SCREEN_LINES.saturating_sub(screen_lines(&closing, width));
    let mut tables = Vec::from_iter(page.tables.iter().map(|table| table_lines(table, 0, width)));
    // A short table reads better in one piece, even if its top leaves the screen.
    let is_long =
        screen_lines(&between, width) + tables.iter().map(Vec::len).sum::<usize>() > SCREEN_LINES;
    if let Some(place) = page.tables.iter().position(|table| table.highlights.is_some())
        && is_long
        && let Some((lines, count)) = highlights(&page.tables[place], width, room)
    {
        tables[place] = table_lines(&page.tables[place], count, width);
        between.extend(lines);
    }
    if !head.is_empty() {
        head.push(String::new());
    }
    for line in head.iter().chain(tables.iter().flatten()).chain(&between).chain(&closing) {
        writeln!(out, "{line}")?;
    }
    Ok(())
}

/// Without so many highlights.
fn table_lines(table: &Table, highlights: usize, width: usize) -> Vec<String> {
    let rows = table.other_rows(highlights);
    let layout = Layout::new(table, &rows, width);
    let mut lines = prose(&table.title, width);
    if highlights > 0 {
        lines.push(format!("All but the {} shown further down:", counted(highlights, "row")));
    }
    lines.extend(layout.header());
    for row in &rows {
        lines.extend(layout.row(row));
    }
    let more = table.length - table.rows.len();
    if more > 0 {
        lines.push(format!("… and {more} more rows; --format csv has them all"));
    }
    let dropped = layout.dropped_headings();
    if !dropped.is_empty() {
        lines.extend(wrap::lines(
            &format!("A wider screen also shows: {}.", dropped.join(", ")),
            width,
        ));
    }
    lines.push(String::new());
    lines
}

/// The rows that matter most, in about `room` lines, and how many they are. `None` for none or all.
fn highlights(table: &Table, width: usize, room: usize) -> Option<(Vec<String>, usize)> {
    const FEWEST_ROWS: usize = 5;
    let rows = table.highlighted_rows(MOST_HIGHLIGHTS);
    let highlights = table.highlights.as_ref().filter(|_| !rows.is_empty())?;
    let layout = Layout::new(table, &rows, width);
    let mut lines = layout.header();
    let mut count = 0;
    for row in &rows {
        let own = layout.row(row);
        // The title and the empty line take two.
        if count >= FEWEST_ROWS && lines.len() + own.len() + 2 > room {
            break;
        }
        lines.extend(own);
        count += 1;
    }
    if count == table.length {
        return None;
    }
    lines.insert(0, format!("{}:", highlights.caption(count)));
    lines.push(String::new());
    Some((lines, count))
}

/// A line with a bare command or an indented path stays whole, so that it can be pasted. The terminal folds it.
fn prose<'a>(texts: impl IntoIterator<Item = &'a String>, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for text in texts.into_iter().filter(|text| !text.is_empty()) {
        let text = printable(text);
        let has_command = |part: &str| part.starts_with("perfctl ") || part.contains(": perfctl ");
        if text.starts_with(' ') || text.split('`').step_by(2).any(has_command) {
            lines.push(text);
        } else {
            lines.extend(wrap::at_spaces(&text, width));
        }
    }
    lines
}

fn screen_lines(lines: &[String], width: usize) -> usize {
    lines.iter().map(|line| wrap::width_of(line).div_ceil(width).max(1)).sum()
}
