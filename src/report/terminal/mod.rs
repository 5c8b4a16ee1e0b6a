//! Plain text, for a terminal or a log. What matters most comes last, and so stays on the screen.

mod layout;
mod plot;
mod wrap;

use std::io::Write;

use anyhow::Result;

use super::model::Report;
use super::page::Page;
use super::table::{Medium, Table};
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
    let mut body = Vec::new();
    for table in &page.tables {
        body.extend(whole_table(table, width));
    }
    for own in &page.plots {
        body.extend(plot(own).into_iter().chain([String::new()]));
    }
    let verdict = report.findings.iter().chain(&page.warnings).chain([&page.verdict]);
    let mut closing = prose(verdict, width);
    let notes = prose(&report.notes, width);
    if screen_lines(&notes, width) <= MOST_CLOSING_NOTES {
        closing.extend(notes);
    } else {
        body.extend(notes.into_iter().chain([String::new()]));
    }
    for command in &report.commands {
        closing.push(printable(&format!("{}: {}", command.purpose, command.line)));
    }

    let room = SCREEN_LINES.saturating_sub(screen_lines(&closing, width));
    let ranked = page.tables.iter().find(|table| table.highlights.is_some());
    if let Some(table) = ranked
        && screen_lines(&body, width) > room
    {
        body.extend(highlights(table, width, room));
    }
    if !head.is_empty() {
        head.push(String::new());
    }
    for line in head.iter().chain(&body).chain(&closing) {
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn whole_table(table: &Table, width: usize) -> Vec<String> {
    let rows = table.built_rows();
    let layout = Layout::new(table, &rows, width);
    let mut lines = prose(&table.title, width);
    lines.extend(layout.header());
    for row in &rows {
        lines.extend(layout.row(row));
    }
    let more = table.length - rows.len();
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

/// The rows that matter most once more, in about `room` lines.
fn highlights(table: &Table, width: usize, room: usize) -> Vec<String> {
    const FEWEST_ROWS: usize = 3;
    let rows = table.highlighted_rows(MOST_HIGHLIGHTS);
    let Some(highlights) = &table.highlights else { return Vec::new() };
    if rows.is_empty() {
        return Vec::new();
    }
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
        return Vec::new();
    }
    lines.insert(0, format!("{}:", highlights.caption(count)));
    lines.push(String::new());
    lines
}

/// A line with a bare command or an indented path stays whole, so that it can be pasted. The terminal folds it.
fn prose<'a>(texts: impl IntoIterator<Item = &'a String>, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for text in texts.into_iter().filter(|text| !text.is_empty()) {
        let text = printable(text);
        if text.starts_with(' ') || text.split('`').step_by(2).any(|part| part.contains("perfctl "))
        {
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
