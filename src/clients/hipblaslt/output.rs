//! Reads what hipBLASLt's three clients print: header lines, each followed by its values.
//!
//! Columns come, go and move between versions, so they are found by name.

use crate::clients::{Measurement, Status, Version};
use crate::problem::Kind;
use crate::problem::matmul::{ComputeType, Matmul};
use crate::process::Finished;

/// The columns of a tuning file of ROCm 6.4, which has no header.
pub const TUNING_COLUMNS_6_4: &str = "transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,\
ldb,stride_b,ldc,stride_c,ldd,stride_d,a_type,b_type,c_type,d_type,compute_type,scaleA,scaleB,scaleC,scaleD,\
amaxD,activation_type,bias_vector,bias_type,rotating_buffer,hipblaslt-Gflops,hipblaslt-GB/s,us,\
solution_index,gcnArchName,CUs";

#[derive(Debug, Default)]
pub struct Printed<'a> {
    pub version: Version,
    /// The first device of the banner: its name, if any, and its target.
    pub device: Option<&'a str>,
    pub rows: Vec<Row<'a>>,
    /// How many times the library found no solution.
    pub unsolved: usize,
    /// The candidates that it announced, less those that it said it skipped.
    pub announced: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Row<'a> {
    pub columns: Vec<(&'a str, &'a str)>,
    /// The `[i]` before the header: the candidate's place within its problem.
    pub position: Option<usize>,
    /// It repeats the fastest of the candidates before it.
    pub is_winner: bool,
    pub solution_index: Option<i32>,
    pub solution_name: Option<&'a str>,
    pub kernel_name: Option<&'a str>,
    /// The amax client's distance from its reference.
    pub max_error: Option<f64>,
}

impl<'a> Row<'a> {
    pub fn get(&self, column: &str) -> Option<&'a str> {
        self.columns
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(column))
            .map(|(_, value)| *value)
    }

    pub fn number(&self, column: &str) -> Option<f64> {
        self.get(column)?.parse().ok()
    }

    /// A column of microseconds. One that is not a number gives NaN, which no outcome accepts.
    pub fn nanoseconds(&self, column: &str) -> f64 {
        let scaled = self.get(column).and_then(|us| format!("{us}e3").parse().ok());
        scaled.or(self.number(column).map(|us| us * 1e3)).unwrap_or(f64::NAN)
    }
}

/// Splits at commas outside brackets: a grouped GEMM prints `(1024,2048)` unquoted.
pub fn cells(line: &str) -> Vec<&str> {
    let mut depth = 0;
    let at_top_comma = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    line.split(at_top_comma).map(str::trim).collect()
}

/// Whether a tuning file's row only repeats the one before it, under the compute type that the
/// C++ interface looks up.
pub fn repeats_for_cpp(row: &str, before: &str) -> bool {
    [",f32_f16_r,", ",f32_bf16_r,"]
        .iter()
        .any(|cell| row.contains(cell) && row.replace(cell, ",f32_r,") == before)
}

fn header(line: &str) -> Option<(Option<usize>, Vec<&str>)> {
    let (label, names) =
        line.strip_prefix('[').and_then(|rest| rest.split_once(']')).unwrap_or(("", line));
    let names = cells(names.trim_start_matches(':'));
    let is_header = names.len() > 2 && names.iter().any(|name| matches!(*name, "us" | "us/iter"));
    is_header.then(|| (label.parse().ok(), names))
}

pub fn says_unsolved(line: &str) -> bool {
    line.contains("NO solution found") || line.contains("No Solution Found")
}

pub fn parse(text: &str) -> Printed<'_> {
    let mut printed = Printed::default();
    let mut names = Vec::new();
    let mut next = Row::default();
    for line in text.lines().map(str::trim) {
        let after = |label: &str| line.strip_prefix(label).map(str::trim);
        if let Some((position, found)) = header(line) {
            (next.position, names) = (position, found);
        } else if let Some(number) = after("hipBLASLt version:") {
            printed.version.number = number.parse().ok();
        } else if let Some(git) = after("hipBLASLt git version:") {
            printed.version.git = Some(git.to_owned());
        } else if let Some((_, device)) = after("Device ID ").and_then(|rest| rest.split_once(':'))
        {
            printed.device.get_or_insert(device.trim());
        } else if let Some(error) = after("max error :") {
            next.max_error = error.parse().ok();
        } else if let Some(count) = after("Is supported").and_then(|rest| rest.split(' ').next()) {
            printed.announced += count.parse().unwrap_or(0);
        } else if line.starts_with("Skip solution:") {
            printed.announced = printed.announced.saturating_sub(1);
        } else if line.starts_with("Winner:") {
            next.is_winner = true;
        } else if says_unsolved(line) {
            printed.unsolved += 1;
        } else if let Some(row) = printed.rows.last_mut().filter(|_| line.starts_with("--")) {
            row.solution_index = after("--Solution index:")
                .and_then(|index| index.parse().ok())
                .or(row.solution_index);
            row.solution_name = after("--Solution name:").or(row.solution_name);
            row.kernel_name = after("--kernel name:").or(row.kernel_name);
        } else if let Some(values) = Some(cells(line)).filter(|values| values.len() == names.len())
        {
            let mut row = Row {
                columns: names.iter().copied().zip(values).collect(),
                ..std::mem::take(&mut next)
            };
            // ROCm 6.4 misspells the column.
            row.solution_index = row
                .get("solution_index")
                .or(row.get("soulution_index"))
                .and_then(|index| index.parse().ok());
            // Only the overhead client prints several rows under one header.
            if row.get("api_name").is_none() {
                names.clear();
            }
            printed.rows.push(row);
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
pub fn column(matmul: &Matmul, name: &str) -> serde_json::Value {
    if let Some(value) = super::group::column(matmul, name) {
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
            serde_json::Value::Bool(on) => u8::from(on).into(),
            real if real.is_f64() => {
                real.to_string().trim_end_matches(".0").parse().unwrap_or(real)
            }
            other => other,
        },
    }
}
