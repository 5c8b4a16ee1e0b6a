//! Scripts, logs and size lists, as people really save them.

mod bench_yaml;
mod logs;
mod models;
mod pasted;
mod rocblas;
mod rows;
mod scripts;
mod tables;
mod tensile;
mod traces;

use std::path::Path;

use anyhow::bail;
use clap::Parser;
use serde_json::{Value, json};

use super::{InputOptions, Loaded, load_file};
use crate::clients::reading::FoundProblem;

const LOGGED: &str = "hipblaslt-bench --api_method c -m 64 -n 32 -k 16 --lda 64 --ldb 16  --stride_a 0 --scale_type f32_r \
--scaleC --alphai 0.000000 --algo_method index --solution_index -7 --any_stride --rotating 0 --cold_iters 0 --iters 0 ";

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    options: InputOptions,
}

/// What reading a file came to.
#[derive(Default)]
struct Reading {
    problems: Vec<FoundProblem>,
    /// The warnings, or else the error.
    message: String,
}

impl Reading {
    #[track_caller]
    fn accepted(self) -> Self {
        assert!(!self.problems.is_empty(), "{}", self.message);
        self
    }

    #[track_caller]
    fn refused(self) -> Self {
        assert_eq!(self.problems.len(), 0, "{}", self.message);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.message.contains(text), "`{text}` is not in: {}", self.message);
        self
    }

    #[track_caller]
    fn never_says(self, text: &str) -> Self {
        assert!(!self.message.contains(text), "`{text}` is in: {}", self.message);
        self
    }
}

fn read(content: impl AsRef<[u8]>) -> Reading {
    read_as("input", content, "")
}

fn read_as(name: &str, content: impl AsRef<[u8]>, flags: &str) -> Reading {
    let flags = Flags::parse_from(shell_words::split(&format!("suite {flags}")).unwrap());
    let text = crate::text::decoded(std::io::Cursor::new(content.as_ref().to_vec()));
    let mut reading = Reading::default();
    match load_file(Path::new(name), text, &flags.options, &mut |_, _| bail!("it is a suite")) {
        Ok(Loaded::Workload(workload)) => {
            reading.message = workload.warnings.join("\n");
            for sweep in workload.sweeps {
                let found = FoundProblem::written(sweep.problems().next().unwrap().unwrap());
                reading.problems.push(FoundProblem {
                    calls: sweep.calls,
                    by_time: sweep.by_time,
                    ..found
                });
            }
        }
        Ok(Loaded::Nothing(why)) => reading.message = format!("it holds no problems; {why}"),
        Err(error) => reading.message = format!("{error:#}"),
    }
    reading
}

/// Each problem as `[m, n, k, calls]`.
fn sizes(reading: &Reading) -> Value {
    let size = |found: &FoundProblem| {
        let [m, n, k] = ["m", "n", "k"].map(|name| found.problem.spec.get(name));
        json!([m, n, k, found.calls])
    };
    reading.problems.iter().map(size).collect()
}

/// Each problem as the values of some fields, such as `m n a_type`, with a space between them.
fn described(reading: &Reading, fields: &str) -> Vec<String> {
    let describe = |found: &FoundProblem| {
        let values = found.problem.spec.fields();
        let text = |name| values[name].to_string().replace('"', "");
        fields.split(' ').map(text).collect::<Vec<_>>().join(" ")
    };
    reading.problems.iter().map(describe).collect()
}

#[test]
fn an_ambiguous_or_empty_input_names_the_cause() {
    let cases = [
        ("1024,1024,1,1024\n", "add a first row"),
        ("m,n,k\n4,096,8,16\n", "input:2: the row has more cells"),
        ("m;n;k\n4.000;8;16\n", "may be 4 or 4000"),
        ("m,n,k\n4,,16\n", "input:2: n is empty"),
        ("m,n,k\n1.05E+06,1,1\n", "whole number"),
        ("m,n,k\n#REF!,1,1\n1,1,1\n", "input:2: m: expected a whole number"),
        ("Tests:\r- function: matmul\r  a_type: f16_r\r  M: 4\r  K:\r", "input:2: K has no value"),
        ("N,T,,4,1,2,1,0,8,4,8,bf16_r,f32_r,f32_r,-7\n", "input:1: M is empty"),
        ("m,n,k,M\n1,1,1,1\n", "two columns give m"),
        ("nothing to see\n", "holds no problems"),
        ("hipblaslt-bench --grouped_gemm -m 1 -m two\n", "input:1: m: expected a whole number"),
        ("Tests:\n- function: {matmul: *half}\n", "input:2: not valid YAML"),
    ];
    for (content, cause) in cases {
        read(content).refused().says(cause);
    }
}

#[test]
fn only_counts_that_the_user_wrote_are_kept_from_being_measured_by_time() {
    let counted = LOGGED.replace("--iters 0", "--iters 50");
    let cases = [
        ("app.log", LOGGED, true),
        ("app.log", &counted, true),
        ("app.log", "- { function: matmul, M: 8, a_type: f16_r, iters: 50, call_count: 1 }", true),
        ("app.log", "./rocblas-bench -f gemm -m 8", true),
        ("app.csv", "GemmTunableOp_Half_TN,tn_1_2_3", true),
        ("sizes.csv", "m,n,k\n1,2,3", true),
        ("trace.json", &traces::one_gemm(), true),
        ("sizes.csv", "m,n,k,iters\n1,2,3,50", false),
        ("run.sh", "hipblaslt-bench -m 8 -i 50", false),
        ("run.sh", "rocblas-bench -f gemm -m 8 -i 50", false),
        ("run.sh", &counted, false),
        ("tests.yaml", "- {function: matmul, M: 8, a_type: f16_r, iters: 50}", false),
    ];
    for (name, content, by_time) in cases {
        let reading = read_as(name, format!("{content}\n"), "").accepted();
        assert_eq!(reading.problems[0].by_time, by_time, "{content}");
    }
}

#[test]
fn a_logged_gemm_is_cold_unless_the_user_asks_for_a_warm_cache() {
    assert_eq!(described(&read(LOGGED), "rotating"), ["512"]);
    assert_eq!(described(&read_as("input", LOGGED, "--warm"), "rotating"), ["0"]);
    assert_eq!(described(&read("hipblaslt-bench -m 8"), "rotating"), ["0"]);
}
