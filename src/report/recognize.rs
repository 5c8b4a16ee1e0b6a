//! Tells a report that perfctl wrote from any other file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use crate::store::Format;

/// How much of each end of a file is looked at.
const END_BYTES: u64 = 1 << 16;

/// The format of the report in this file. A listing in plain text, CSV or Markdown has no mark
/// to be known by.
pub fn format_of_report(path: &Path) -> Option<Format> {
    if !path.is_file() || crate::files::is_stream(path) {
        return None;
    }
    // Not through `files::open`: looking at a file does not make it an input.
    let mut file = File::open(path).ok()?;
    let length = file.metadata().ok()?.len();
    let head = text_at(&mut file, 0)?;
    let tail = text_at(&mut file, length.saturating_sub(END_BYTES))?;
    format_of_text(&head, &tail)
}

/// The error for a file that could not be read as results or problems, which says so if it is a report.
pub fn blame_report(path: &Path, error: anyhow::Error) -> anyhow::Error {
    if format_of_report(path).is_none() {
        return error;
    }
    anyhow::anyhow!(
        "{} is a report, not a run; give the run's folder or label, `latest` or `previous`. `perfctl runs` lists them",
        path.display()
    )
}

fn text_at(file: &mut File, start: u64) -> Option<String> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start)).ok()?;
    file.take(END_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn format_of_text(head: &str, tail: &str) -> Option<Format> {
    let first_line = head.lines().next()?;
    if head.starts_with("{\n  \"format_version\": ") {
        Some(Format::Json)
    } else if head.starts_with("<?xml") && head.contains("<testsuites name=\"perfctl\"") {
        Some(Format::Junit)
    } else if head.starts_with("<!DOCTYPE html>") && head.contains(HTML_POLICY) {
        Some(Format::Html)
    } else if first_line.strip_prefix("### ").is_some_and(is_verdict) {
        Some(Format::Md)
    } else if first_line.ends_with("run_outcome,run_summary") {
        Some(Format::Csv)
    } else if tail.lines().filter(|line| is_verdict(line)).count() == 1 {
        Some(Format::Table)
    } else {
        None
    }
}

const HTML_POLICY: &str =
    "\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>";

fn is_verdict(line: &str) -> bool {
    ["PASS: ", "FAIL: ", "UNDECIDED: "].iter().any(|label| line.starts_with(label))
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;
    use crate::outcome::{Conclusion, Outcome};

    #[test]
    fn a_report_is_known_in_every_format_and_other_files_are_not() {
        let pass = Conclusion::new(Outcome::Pass, true, "all is well").into();
        for &format in Format::value_variants() {
            let mut bytes = Vec::new();
            crate::report::write(&pass, format, &mut bytes, None).unwrap();
            let text = String::from_utf8(bytes).unwrap();
            assert_eq!(format_of_text(&text, &text), Some(format), "{text}");
        }
        for text in ["m,n,k\n1,2,3\n", "### Notes\n", "{\"format_version\":1}", "PASS: a\nPASS: b"]
        {
            assert_eq!(format_of_text(text, text), None, "{text}");
        }
    }
}
