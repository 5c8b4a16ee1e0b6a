//! A table of sizes, as a spreadsheet saves it: any common separator, under a header with m, n and k.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::Options;
use super::columns::{Columns, Source};
use crate::problem::Kind;
use crate::problem::matmul::Matmul;
use crate::suite::Sweep;

const SEPARATORS: [u8; 5] = *b",;\t| ";
/// Rows that may stand above the header.
const MOST_TITLE_ROWS: usize = 50;
const CALLS: &str = "call_count";
const TRANSPOSES: &str = "transposes";

/// Other headings for the fields, without spaces, underscores or capitals.
const HEADINGS: &[(&str, &[&str])] = &[
    ("m", &["sizem"]),
    ("n", &["sizen"]),
    ("k", &["sizek"]),
    ("batch_count", &["batch", "batches", "batchsize", "b"]),
    ("precision", &["dtype", "type", "datatype"]),
    ("transA", &["transposea"]),
    ("transB", &["transposeb"]),
    (TRANSPOSES, &["trans", "transpose", "layout"]),
    (CALLS, &["calls", "count", "weight"]),
];

fn field_of(heading: &str) -> Option<String> {
    let plain = |name: &str| name.replace([' ', '_', '-', '#', '*'], "").to_lowercase();
    let heading = plain(heading);
    let listed = HEADINGS
        .iter()
        .find(|(name, others)| plain(name) == heading || others.contains(&heading.as_str()));
    let declared = || {
        Matmul::default()
            .fields()
            .into_iter()
            .map(|(name, _)| name)
            .find(|name| plain(name) == heading)
    };
    listed.map(|(name, _)| (*name).to_owned()).or_else(declared)
}

/// Each row's line and cells.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = (usize, Vec<String>)> {
    let row = move |(index, line): (usize, &str)| {
        let mut reader = csv::ReaderBuilder::new();
        reader
            .has_headers(false)
            .delimiter(separator)
            .trim(csv::Trim::All)
            .buffer_capacity(line.len() + 1);
        let record = reader
            .from_reader(line.as_bytes())
            .into_records()
            .next()
            .and_then(Result::ok)
            .unwrap_or_default();
        let cells = record.iter().filter(|cell| separator != b' ' || !cell.is_empty());
        (index + 1, cells.map(|cell| cell.trim_matches('"').to_owned()).collect())
    };
    text.lines().flat_map(|line| line.split('\r')).enumerate().map(row)
}

/// The separator, and the header's line and cells.
fn header(text: &str) -> Option<(u8, usize, Vec<String>)> {
    SEPARATORS.into_iter().find_map(|separator| {
        let has_sizes = |(_, cells): &(usize, Vec<String>)| {
            let plain: Vec<_> = cells
                .iter()
                .map(|cell| {
                    cell.to_lowercase().replace("size", "").replace([' ', '_', '#', '*'], "")
                })
                .collect();
            ["m", "n", "k"].iter().all(|size| plain.iter().any(|cell| cell == size))
        };
        let (line, cells) = rows(text, separator).take(MOST_TITLE_ROWS).find(has_sizes)?;
        Some((separator, line, cells))
    })
}

pub fn recognises(head: &str) -> bool {
    let is_numbers = |line: &str| {
        line.bytes().all(|byte| byte.is_ascii_digit() || byte == b'x' || SEPARATORS.contains(&byte))
    };
    header(head).is_some() || !head.trim().is_empty() && head.lines().all(is_numbers)
}

pub fn read(path: &Path, text: &str, options: &Options) -> Result<Vec<Sweep>> {
    let origin = path.display().to_string();
    let Some((separator, header_line, headings)) = header(text) else {
        bail!(
            "{origin}: the columns have no names, and their order differs between tools; add a first row such as m,n,k"
        );
    };
    let fields: Vec<_> = headings.iter().map(|heading| field_of(heading)).collect();
    for (index, (heading, field)) in headings.iter().zip(&fields).enumerate() {
        match field {
            Some(name) => ensure!(
                !fields[..index].contains(field),
                "{origin}:{header_line}: two columns give {name}; remove one"
            ),
            None if heading.is_empty() => {}
            None => tracing::warn!("{origin}:{header_line}: ignoring the column `{heading}`"),
        }
    }
    let mut sweeps = Vec::new();
    for (line, cells) in rows(text, separator).skip(header_line) {
        let is_rule = cells.iter().all(|cell| cell.chars().all(|c| "-:=".contains(c)));
        if is_rule || cells == headings || cells[0].starts_with('#') {
            continue;
        }
        let row = || {
            ensure!(
                cells.iter().skip(fields.len()).all(String::is_empty),
                "the row has more cells than the header; a number such as 4,096 needs quotes"
            );
            let mut columns = Columns::default();
            for (name, cell) in fields.iter().zip(&cells).filter(|(_, cell)| !cell.is_empty()) {
                match name.as_deref() {
                    Some(TRANSPOSES) => {
                        let (a, b) =
                            cell.split_at_checked(1).context("expected transposes such as TN")?;
                        columns.set("transA", a);
                        columns.set("transB", b);
                    }
                    Some(name @ ("alpha" | "beta")) => columns.set(name, cell.replace(',', ".")),
                    Some(name) => columns.set(name, whole_number(cell)?),
                    None => {}
                }
            }
            if let Some(size) = ["m", "n", "k"].iter().find(|size| columns.get(size).is_none()) {
                bail!("{size} is empty; fill it in, or remove the row");
            }
            let calls = columns
                .get(CALLS)
                .map(str::parse)
                .transpose()
                .context("the calls must be a whole number")?;
            Ok(Sweep::of_problem(&columns.problem(Source::Recorded, options)?, calls, &origin))
        };
        sweeps.push(row().with_context(|| format!("{origin}:{line}"))?);
    }
    ensure!(!sweeps.is_empty(), "{origin} has no rows below its header");
    Ok(sweeps)
}

/// Undoes a spreadsheet's number formats: `4,096`, `4 096` and `4096.0`. Other text is left as it is.
fn whole_number(cell: &str) -> Result<String> {
    let groups: Vec<_> = cell.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']).collect();
    if groups.len() == 1
        || !groups
            .iter()
            .all(|group| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit()))
    {
        return Ok(cell.to_owned());
    }
    let in_thousands = groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3);
    let zero_fraction = groups.len() == 2 && groups[1].bytes().all(|byte| byte == b'0');
    match (in_thousands, zero_fraction) {
        (true, true) if cell.contains(['.', ',']) => bail!(
            "`{cell}` may be {} or {}; write it without a separator",
            groups[0],
            groups.concat()
        ),
        (true, _) => Ok(groups.concat()),
        (false, true) => Ok(groups[0].to_owned()),
        (false, false) => Ok(cell.to_owned()),
    }
}
