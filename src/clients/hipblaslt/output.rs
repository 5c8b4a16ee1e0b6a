//! Reads what hipBLASLt's three clients print: a banner, and rows with their solutions.

use std::ops::Deref;

use serde_json::Value;

use crate::clients::reading::{PrintedRow, RowReader};
use crate::clients::{Measurement, Status, Version};
use crate::problem::Kind;
use crate::problem::group::OWN_FIELDS;
use crate::problem::matmul::{ComputeType, Matmul, SolutionIndex};
use crate::process::Finished;

#[derive(Debug, Default)]
pub struct Printed<'a> {
    pub version: Version,
    /// The first device of the banner: its name, if any, and its target.
    pub device: Option<&'a str>,
    pub rows: Vec<TimedRow<'a>>,
    /// How many times the library found no solution.
    pub unsolved: usize,
    /// The candidates that it announced, less those that it said it skipped.
    pub announced: usize,
}

/// A row with what the lines around it say.
#[derive(Clone, Debug, Default)]
pub struct TimedRow<'a> {
    printed: PrintedRow<'a>,
    pub solution_index: Option<SolutionIndex>,
    pub solution_name: Option<&'a str>,
    pub kernel_name: Option<&'a str>,
    /// The amax client's distance from its reference.
    pub max_error: Option<f64>,
}

impl<'a> Deref for TimedRow<'a> {
    type Target = PrintedRow<'a>;

    fn deref(&self) -> &Self::Target {
        &self.printed
    }
}

pub fn says_unsolved(line: &str) -> bool {
    line.contains("NO solution found") || line.contains("No Solution Found")
}

pub fn parse(text: &str) -> Printed<'_> {
    let mut printed = Printed::default();
    let mut rows = RowReader::default();
    let mut max_error = None;
    for line in text.lines().map(str::trim) {
        let after = |label: &str| line.strip_prefix(label).map(str::trim);
        if let Some(number) = after("hipBLASLt version:") {
            printed.version.number = number.parse().ok();
        } else if let Some(git) = after("hipBLASLt git version:") {
            printed.version.git = Some(git.to_owned());
        } else if let Some((_, device)) = after("Device ID ").and_then(|rest| rest.split_once(':'))
        {
            printed.device.get_or_insert(device.trim());
        } else if let Some(error) = after("max error :") {
            max_error = error.parse().ok();
        } else if let Some(count) = after("Is supported").and_then(|rest| rest.split(' ').next()) {
            printed.announced += count.parse().unwrap_or(0);
        } else if line.starts_with("Skip solution:") {
            printed.announced = printed.announced.saturating_sub(1);
        } else if says_unsolved(line) {
            printed.unsolved += 1;
        } else if line.starts_with("--")
            && let Some(row) = printed.rows.last_mut()
        {
            row.solution_index = after("--Solution index:")
                .and_then(|index| index.parse().ok())
                .or(row.solution_index);
            row.solution_name = after("--Solution name:").or(row.solution_name);
            row.kernel_name = after("--kernel name:").or(row.kernel_name);
        } else if let Some(Ok(row)) = rows.take(line)
            && row.get("us").or(row.get("us/iter")).is_some()
        {
            // ROCm 6.4 misspells the column.
            let index = row.get("solution_index").or(row.get("soulution_index"));
            printed.rows.push(TimedRow {
                printed: row,
                solution_index: index.and_then(|index| index.parse().ok()),
                max_error: max_error.take(),
                ..TimedRow::default()
            });
        }
    }
    printed
}

/// The outcome of a launch, given how to judge its rows.
pub fn outcome(finished: &Finished, judge: impl FnOnce(&Printed) -> Measurement) -> Measurement {
    let printed = parse(&finished.stdout);
    if printed.unsolved + parse(&finished.stderr).unsolved > 0 {
        return Measurement::because(Status::NoSolution, "the library has no solution for it");
    }
    if let Some(outcome) = Measurement::of_bad_end(finished) {
        outcome
    } else if printed.rows.is_empty() {
        Measurement::failed(format!("no result row: the client {}", finished.complaint()))
    } else if !finished.stdout.ends_with('\n') {
        // It may have been cut in the middle of a number.
        Measurement::failed("the client's output is truncated")
    } else {
        judge(&printed)
    }
}

/// A column that describes the problem, as the client prints it. Null for an unknown one.
pub fn column(matmul: &Matmul, name: &str) -> Value {
    if let Some(value) = group_column(matmul, name) {
        return value;
    }
    let matrix = |prefix: &str| {
        ["a", "b", "c", "d", "e"]
            .iter()
            .position(|letter| name.strip_prefix(prefix) == Some(letter))
    };
    match (name, matrix("ld"), matrix("stride_")) {
        (_, Some(matrix), _) => matmul.leading_dimensions()[matrix].into(),
        (.., Some(matrix)) => matmul.strides()[matrix].into(),
        ("function", ..) => "matmul".into(),
        ("scaleA", ..) => matmul.scale_a.number().into(),
        ("scaleB", ..) => matmul.scale_b.number().into(),
        ("bias_type", ..) => matmul.bias_type.unwrap_or(matmul.d_type).word().into(),
        ("aux_type", ..) => matmul.aux_type.unwrap_or(matmul.d_type).word().into(),
        ("compute_type", ..) if matmul.compute() >= ComputeType::FastF16 => {
            matmul.compute().word().replace("_fast", "").into()
        }
        _ => match matmul.get(name).unwrap_or_default() {
            Value::Bool(on) => u8::from(on).into(),
            real if real.is_f64() => {
                real.to_string().trim_end_matches(".0").parse().unwrap_or(real)
            }
            other => other,
        },
    }
}

/// A column in which a group differs from a plain GEMM.
fn group_column(matmul: &Matmul, name: &str) -> Option<Value> {
    let members = matmul.members();
    if name == "grouped_gemm" {
        return Some(members.len().into());
    }
    if members.is_empty() || !OWN_FIELDS.contains(&name) {
        return None;
    }
    let values: Vec<_> = members.iter().map(|one| column(one, name).to_string()).collect();
    Some(format!("({})", values.join(",")).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_around_a_row_belong_to_it() {
        let printed = parse(
            "hipBLASLt version: 100200\nDevice ID 0 : MI300X gfx942\nIs supported 3 / Total solutions: 3\n\
         Skip solution: 1\n[0]:transA,m,us\n    N,8,1.5\n    --Solution index: 7\n    --kernel name: Cijk\n",
        );
        assert_eq!(printed.version.number, Some(100_200));
        assert_eq!(printed.device, Some("MI300X gfx942"));
        assert_eq!(printed.announced, 2);
        assert_eq!(printed.rows[0].solution_index, Some(7));
        assert_eq!(printed.rows[0].kernel_name, Some("Cijk"));
        assert_eq!(printed.rows[0].nanoseconds("us"), 1500.0);
    }

    #[test]
    fn columns_have_the_values_that_the_client_fills_in() {
        let matmul = Matmul { m: 8, n: 4, k: 2, ..Matmul::default() };
        let names = ["lda", "ldb", "stride_d", "alpha", "bias_vector", "grouped_gemm"];
        assert_eq!(
            names.map(|name| column(&matmul, name).to_string()),
            ["8", "2", "32", "1", "0", "0"]
        );
    }
}
