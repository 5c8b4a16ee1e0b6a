//! Markdown that always fits a pull-request comment, with the first rows of each table.

use std::io::Write;

use anyhow::Result;

use super::{Summary, Table, terminal};
use crate::text::excerpt;

/// GitHub takes 65,536 characters. The rest is for what a CI job puts around it.
const MAX_BYTES: usize = 60_000;
const MOST_LINES: usize = 30;
const LINE_CHARS: usize = 400;
/// What the lines around the tables may take.
const PROSE_BYTES: usize = 20_000;

pub fn write(summary: &Summary, out: &mut dyn Write) -> Result<()> {
    let mut room = PROSE_BYTES;
    let mut fitting =
        |text: String| room.checked_sub(text.len()).inspect(|left| room = *left).map(|_| text);
    let mut head = format!("### {}\n\n", plain(&summary.verdict));
    head.extend((!summary.title.is_empty()).then(|| format!("{}\n\n", plain(&summary.title))));
    head.extend(
        summary
            .warnings
            .iter()
            .filter_map(|warning| fitting(format!("> **Warning:** {}\n\n", plain(warning)))),
    );
    for finding in &summary.findings {
        head.extend(fitting(format!("{}\n\n", plain(finding))));
    }
    // Indented, so that no name in a plot can close a code fence.
    let plot = |plot| {
        terminal::plot(plot).lines().map(|line| format!("    {line}\n")).collect::<String>() + "\n"
    };
    let mut tail: String = summary.plots.iter().map(plot).filter_map(&mut fitting).collect();
    tail.extend(
        summary
            .notes
            .iter()
            .take(MOST_LINES)
            .filter_map(|note| fitting(format!("{}\n\n", plain(note)))),
    );

    let tables: Vec<_> = summary.tables.iter().filter(|table| !table.rows.is_empty()).collect();
    for (index, own) in tables.iter().enumerate() {
        let share = MAX_BYTES.saturating_sub(head.len() + tail.len()) / (tables.len() - index);
        head += &table(own, share);
    }
    Ok(out.write_all((head + &tail).as_bytes())?)
}

fn table(table: &Table, room: usize) -> String {
    let columns = table.columns_with_text();
    let line = |cell: &dyn Fn(usize) -> String| {
        format!(
            "| {} |\n",
            columns.iter().map(|column| cell(*column)).collect::<Vec<_>>().join(" | ")
        )
    };
    let mut text =
        table.title.iter().map(|title| format!("**{}**\n\n", plain(title))).collect::<String>();
    text += &line(&|column| plain(&table.columns[column]));
    text += &line(&|column| if table.is_numeric(column) { "--:" } else { "---" }.to_owned());
    for (shown, row) in table.rows.iter().enumerate() {
        let row = line(&|column| plain(row[column].shown()));
        if text.len() + row.len() + 100 > room {
            text += &format!(
                "\n… and {} more rows, which the HTML and CSV reports have.\n",
                table.rows.len() + table.unbuilt - shown
            );
            break;
        }
        text += &row;
    }
    if text.len() < room { text + "\n" } else { String::new() }
}

/// Text that starts no markup, link, mention or table cell.
fn plain(text: &str) -> String {
    let mut plain = String::new();
    let text =
        excerpt(text, LINE_CHARS).replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.");
    for (at, c) in text.char_indices() {
        let starts_list = at == 0
            && "-+=".contains(c)
            && !text[1..].starts_with(|next: char| next.is_ascii_digit());
        if "\\`*_[]<>|~&#$!".contains(c) || starts_list {
            plain.push('\\');
        }
        plain.push(c);
        // GitHub finds mentions and references after it has read the escapes.
        if "@#".contains(c) {
            plain.push('\u{200b}');
        }
    }
    plain
}
