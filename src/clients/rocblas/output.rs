//! Reads what `rocblas-bench` prints: a banner, a header line, and a line of values.

use crate::clients::reading::{PrintedRow, RowReader};

#[derive(Debug, Default)]
pub struct Printed<'a> {
    /// Such as `5.2.0`.
    pub release: Option<&'a str>,
    /// Empty in a distribution's build.
    pub commit: &'a str,
    /// The first device of the banner: its name and its target.
    pub device: Option<&'a str>,
    /// The last kernel of rocBLAS's own that Tensile named.
    pub kernel: Option<&'a str>,
    /// Its solution's index in the logic file that it was built from.
    pub logic_index: Option<u32>,
    /// The last row of results.
    pub row: Option<PrintedRow<'a>>,
}

pub fn parse(text: &str) -> Printed<'_> {
    let mut printed = Printed::default();
    let mut rows = RowReader::default();
    for line in text.lines().map(str::trim) {
        let after = |label: &str| line.strip_prefix(label).map(str::trim);
        if let Some(release) = after("rocBLAS version:") {
            printed.release = Some(release.trim_end_matches('.'));
        } else if let Some(commit) = after("rocBLAS-commit-hash:") {
            printed.commit = commit;
        } else if let Some(device) = after("Device ID ") {
            printed.device = printed.device.or(device.split_once(':').map(|(_, name)| name.trim()));
        } else if let Some(kernel) = after("Running kernel:") {
            // Such a kernel is hipBLASLt's, whose name does not tell its solutions apart.
            printed.kernel = Some(kernel).filter(|name| !name.contains("_UserArgs_"));
        } else if let Some(index) = after("Library logic solution index of winning solution:") {
            printed.logic_index = index.parse().ok();
        } else if let Some(Ok(row)) = rows.take(line)
            && row.get("us").is_some()
        {
            printed.row = Some(row);
        }
    }
    printed
}

/// The first line that tells of a failure: the library's, the runtime's or a failed assertion's.
pub fn error_in(text: &str) -> Option<&str> {
    const STARTS: [&str; 5] =
        ["rocBLAS error", "Actual: false", "Internal error", "Error:", "error:"];
    let lines = || text.lines().map(str::trim);
    let explained = lines().find(|line| STARTS.iter().any(|start| line.starts_with(start)));
    explained.or_else(|| {
        lines().find(|line| line.ends_with(": Failure") || line.starts_with("hipGetLastError"))
    })
}
