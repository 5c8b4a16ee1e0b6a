//! rocBLAS's and hipBLAS's commands, records, tests, override files and output.

use super::{described, read};

#[test]
fn rocblas_logs_integer_types_in_its_own_spelling_among_its_messages() {
    let log = "rocblas-bench INFO: lda < min_lda, setting lda = 256
./rocblas-bench -f gemm_ex -m 256 -n 32 -k 16 --a_type i8_r --b_type i8_r --c_type i_r32 --d_type i_r32 --compute_type i_r32\n";
    let reading = read(log).never_says("left out");
    assert_eq!(described(&reading, "d_type compute_type"), ["i32_r i32_r"]);
}

#[test]
fn options_that_change_the_gemm_are_applied() {
    let cases = [
        ("rocblas-bench -f gemm_strided_batched -m 8 --batch 5", "batch_count", "5"),
        ("rocblas-bench -f gemm -m 8 --math_mode 1", "compute_type", "xf32_r"),
        ("rocblas-bench -f gemm -r d -m 8 --math_mode 1", "compute_type", "f64_r"),
        (
            "rocblas-bench -f gemm_ex -r z --compute_type f64_c -m 8",
            "a_type compute_type",
            "f64_c f64_r",
        ),
        ("rocblas-bench -f gemm -m 8 --initialization random_int", "initialization", "rand_int"),
        ("rocblas-bench -f gemm --a_type f64_r -m 8", "d_type", "f64_r"),
        ("rocblas-bench -f gemm -m 8 --flush_memory_size 536870912", "rotating", "512"),
        ("hipblas-bench -f gemm -r d -m 8 --transposeB T -v 1", "a_type transB", "f64_r T"),
        (
            "- {'rocblas_function': 'rocblas_dgemm', 'M': 8, 'transA': 'T'}",
            "a_type transA",
            "f64_r T",
        ),
        ("N,T,8,4,3,2,1,0,8,4,8,bf16_r,f32_r,f32_r,-7", "k batch_count d_type", "2 3 f32_r"),
    ];
    for (line, fields, values) in cases {
        assert_eq!(described(&read(line).accepted(), fields), [values], "{line}");
    }
}

#[test]
fn what_is_not_understood_stops_its_problem() {
    let cases = [
        ("-f gemm -m 8 --transposB T", "did you mean `transposeB`"),
        ("-f gemm -m 8 --new_mode 2", "--ignore new_mode"),
        ("-f gemm -m 8 --math_mode 2", "nothing like math_mode 2"),
        ("-f gemm -m 8 --flags 64", "flags 64 is not known"),
        ("-f gemm -m --alpha 1", "m has no value"),
        ("-f gemm -r d", "it gives no size"),
        ("-f gemmt -m 8", "gemmt is not a GEMM"),
    ];
    for (options, cause) in cases {
        read(format!("rocblas-bench {options}\n")).refused().says("input:1: ").says(cause);
    }
}

#[test]
fn its_yaml_tests_are_expanded() {
    let tests = "Definitions:
  - &scanned [-999]
Tests:
  - {function: {gemm: [single, double]}, scan: [8..16..8], M: *scanned, N: *scanned, K: 2}
  - {function: axpy, N: 4}
";
    let reading = read(tests).accepted().says("input:5: axpy is not a GEMM");
    assert_eq!(
        described(&reading, "a_type m n"),
        ["f32_r 8 8", "f32_r 16 16", "f64_r 8 8", "f64_r 16 16"]
    );
}

#[test]
fn a_batch_of_pointers_is_not_a_strided_batch() {
    let log = ["gemm_batched_ex", "gemm_strided_batched_ex"]
        .map(|function| format!("rocblas-bench -f {function} -m 8 -n 8 -k 8 --batch_count 4\n"));
    assert_eq!(described(&read(log.concat()), "batch_count pointer_batch"), ["4 true", "4 false"]);
}
