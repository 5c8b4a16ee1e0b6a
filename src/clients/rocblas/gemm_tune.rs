//! `rocblas-gemm-tune`, the only one of rocBLAS's programs that can go through a GEMM's solutions.
//! It prints the index of the fastest and no time. The library's log of its calls names them all.

use indexmap::IndexSet;

use super::start::started;
use super::{options, output, override_row};
use crate::clients::{Asked, Family, INPUT, Measurement, Program, Request, is_shell_safe};
use crate::problem::matmul::{ComputeType, Initialization, Matmul, SolutionIndex};
use crate::process::{Finished, Process};

pub const PROGRAM: Program =
    Program { name: "rocblas-gemm-tune", family: Family::RocBlas, places: &["rocblas-gemm-tune"] };

/// With this `ROCBLAS_LAYER`, the library prints each call as a line of `rocblas-bench`.
const LOG_CALLS: &str = "2";

pub(super) fn is_asked(request: &Request) -> bool {
    request.asked == Asked::FastestSolution || request.asked == Asked::AllSolutions
}

pub(super) fn process(request: &Request) -> Process {
    // An override file can name only Tensile's solutions.
    let mut process = started(&PROGRAM, request).env("ROCBLAS_USE_HIPBLASLT", "0");
    if request.asked == Asked::AllSolutions {
        process = process.env("ROCBLAS_LAYER", LOG_CALLS);
        process = process.without_env("ROCBLAS_LOG_PATH").without_env("ROCBLAS_LOG_BENCH_PATH");
    }
    // The program hands this path to a shell without quotes.
    let file = request.file(INPUT);
    match (file.parent(), file.file_name()) {
        (Some(folder), Some(name)) if !is_shell_safe(&file) => {
            process.args(["--yaml"]).args([name]).cwd(folder)
        }
        _ => process.args(["--yaml"]).args([&file]),
    }
}

/// The GEMM as a record of the library's profile.
pub(super) fn record(matmul: &Matmul, request: &Request) -> String {
    let Matmul { trans_a, trans_b, m, n, k, batch_count, alpha, beta, a_type, c_type, .. } = matmul;
    let compute_type = options::compute_type(matmul).unwrap_or(*a_type);
    let data = options::initialization(matmul).unwrap_or(Initialization::Hpl);
    let [lda, ldb, ldc, ..] = matmul.leading_dimensions();
    let cold_iters = if request.asked == Asked::AllSolutions { 0 } else { matmul.cold_iters };
    let mut fields = vec![
        format!("rocblas_function: 'rocblas_{}'", options::function(matmul)),
        format!("transA: '{trans_a}', transB: '{trans_b}', M: {m}, N: {n}, K: {k}"),
        format!("alpha: {alpha}, beta: {beta}, lda: {lda}, ldb: {ldb}, ldc: {ldc}, ldd: {ldc}"),
        format!("a_type: {a_type}, b_type: {a_type}, c_type: {c_type}, d_type: {c_type}"),
        format!("compute_type: {compute_type}, initialization: {data}"),
        format!("iters: {}, cold_iters: {cold_iters}", matmul.iters),
    ];
    if *batch_count > 1 {
        let [a, b, c, ..] = matmul.strides();
        fields.push(format!("batch_count: {batch_count}"));
        fields.push(format!("stride_a: {a}, stride_b: {b}, stride_c: {c}, stride_d: {c}"));
    }
    if matmul.compute() == ComputeType::Xf32 {
        fields.push("math_mode: 1".to_owned());
    }
    if let Some(allowed) = matmul.logged_atomics {
        fields.push(format!("atomics_mode: atomics_{}allowed", if allowed { "" } else { "not_" }));
    }
    format!("- {{ {} }}\n", fields.join(", "))
}

/// Some releases give Tensile's solutions negative indices but print only a positive one, and so none.
pub(super) fn read(request: &Request, finished: &Finished) -> Measurement {
    if let Some(failure) = Measurement::of_bad_end(finished) {
        return failure;
    }
    if let Some(error) = output::error_in(&finished.stderr).or(output::error_in(&finished.stdout)) {
        return Measurement::failed(format!("the client reported: {error}"));
    }
    let mut indices = IndexSet::new();
    if request.asked == Asked::AllSolutions {
        indices.extend(finished.stderr.lines().filter_map(index_in_call));
    } else {
        indices.extend(finished.stdout.lines().filter_map(override_row::index_in));
    }
    // Beside negative indices, the positive ones are hipBLASLt's.
    let has_negative = indices.iter().any(|index| *index < 0);
    indices
        .retain(|index| override_row::in_file(*index).is_some() && (*index < 0 || !has_negative));
    Measurement { solutions: indices.into_iter().collect(), ..Measurement::untimed() }
}

fn index_in_call(line: &str) -> Option<SolutionIndex> {
    line.split_once(" --solution_index ")?.1.split_whitespace().next()?.parse().ok()
}
