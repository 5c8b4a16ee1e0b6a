//! rocBLAS as a client, with a script that repeats what the real one printed.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Sandbox, quoted};

const PROBLEM: &str = "matmul 256x128x64 --library rocblas --build-dir rb --format json";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/rocblas").join(name)
}

/// Its folder `rb` has a `rocblas-bench` that prints this case, and `build` has the other clients.
fn replaying(case: &str) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let [help, out, err] = ["help.out".to_owned(), format!("{case}.out"), format!("{case}.err")]
        .map(|name| quoted(&fixture(&name)));
    let body = format!(
        "[ \"$1\" = --help ] && exec cat {help}\ncat {out}\n[ ! -e {err} ] || cat {err} >&2"
    );
    machine.script("rb/rocblas-bench", &body);
    machine
}

fn line(problem: &Value) -> String {
    let words: Vec<String> = serde_json::from_value(problem["argv"].clone()).unwrap();
    words.join(" ")
}

#[test]
fn real_output_gives_the_time_or_the_failure_that_exit_code_0_hides() {
    let cases = [
        ("checked", "", "ok", ""),
        ("complex", "precision=f32_c", "ok", ""),
        ("wrong-answer", "", "wrong", "norm error"),
        ("launch-failure", "", "failed", "hipErrorLaunchFailure"),
        ("bad-index", "solution_index=5", "no_solution", "that solution"),
        ("bad-types", "", "failed", "invalid types"),
        ("checked", "batch_count=2", "failed", "ran batch_count=1, not 2"),
    ];
    for (case, fields, status, reason) in cases {
        let ran = replaying(case).perfctl(&format!("run {PROBLEM} --launches 1 {fields}"));
        let result = &ran.list("results")[0];
        assert_eq!(result["status"], status, "{case}:{ran}");
        assert!(result["reason"].as_str().unwrap_or_default().contains(reason), "{case}:{ran}");
        assert_eq!(result["library"], "rocblas");
    }
    let results = replaying("checked").perfctl(&format!("run {PROBLEM}")).list("results");
    assert!((results[0]["median_ns"].as_f64().unwrap() - 8362.83).abs() < 1e-6, "{results:?}");
    assert_eq!(results[0]["facts"]["checked"], true);
}

#[test]
fn a_problem_has_one_id_and_each_library_its_own_command() {
    let machine = replaying("checked");
    let fields = "m=64 n=32 k=16 transA=T batch_count=2 precision=f32_r compute_type=xf32_r rotating=1 iters=200";
    let usual = machine.plan(&format!("run matmul {fields} --build-dir build"));
    let other = machine.plan(&format!("run matmul {fields} --build-dir rb --library rocBLAS"));
    assert_eq!([&usual[0]["id"], &usual[0]["key"]], [&other[0]["id"], &other[0]["key"]]);
    assert!(line(&usual[0]).contains("hipblaslt-bench"));
    let expected = "rocblas-bench -f gemm_strided_batched_ex --transposeA T --transposeB N -m 64 \
        -n 32 -k 16 --a_type f32_r --b_type f32_r --c_type f32_r --d_type f32_r --compute_type f32_r \
        --math_mode 1 --alpha 1 --beta 0 --lda 16 --ldb 16 --ldc 64 --ldd 64 --batch_count 2 \
        --stride_a 1024 --stride_b 512 --stride_c 2048 --stride_d 2048 --outofplace \
        --initialization hpl --flush_memory_size 1048576 --iters 200 --cold_iters 2 --verify 1";
    assert!(line(&other[0]).ends_with(expected), "{}", line(&other[0]));
}

#[test]
fn what_rocblas_lacks_is_skipped_by_name_and_never_run_as_something_else() {
    let machine = replaying("checked");
    let cases = [
        ("bias_vector=true", "bias_vector=true"),
        ("activation_type=relu", "activation_type=relu"),
        ("a_type=f8_r b_type=f8_r", "no GEMM of types f8, f8, f16, f16"),
        ("initialization=norm_dist", "norm_dist"),
        ("algo_method=all", "every solution"),
        ("solution_index=7 logged_by=hipblaslt", "one of hipBLASLt's"),
    ];
    for (fields, reason) in cases {
        let ran = machine.perfctl(&format!("run {PROBLEM} {fields}")).prints(reason);
        assert_eq!(ran.column("results", "status"), ["skipped"], "{fields}");
    }
    machine.perfctl(&format!("run {PROBLEM} logged_by=rocbals")).exits(2).logs("rocblas");
}

#[test]
fn a_line_runs_on_its_own_library_unless_another_is_asked_for() {
    let machine = replaying("checked");
    machine.write("both.sh", "rocblas-bench -f gemm -m 64\nhipblaslt-bench -m 32\n");
    let plan = |options: &str| {
        let folders = "--build-dir build --build-dir rb";
        machine.perfctl(&format!("suite both.sh {folders} --dry-run --format json {options}"))
    };
    plan("--library hipblaslt").logs("1 GEMM written for rocBLAS will run on hipBLASLt");
    plan("--library rocblas").logs("1 GEMM written for hipBLASLt will run on rocBLAS");
    plan("--against-library rocblas").never_says("will run on");
    let logged = plan("").never_says("will run on").list("problems");
    assert!(line(&logged[0]).contains("rocblas-bench"), "{logged:?}");
    assert!(line(&logged[1]).contains("hipblaslt-bench"), "{logged:?}");
}

#[test]
fn a_log_keeps_what_only_rocblas_can_honour_when_it_runs_there() {
    let machine = replaying("checked");
    let suite = format!("suite {} --build-dir rb", quoted(&fixture("layer-6.log")));
    let own = machine.plan(&suite);
    assert_eq!(json!(own.iter().map(|one| &one["calls"]).collect::<Vec<_>>()), json!([3, 2]));
    assert!(line(&own[0]).contains("--compute_type f16_r"), "{own:?}");
    for part in ["--stride_a 0 ", "--any_stride", "--atomics_allowed"] {
        assert!(line(&own[1]).contains(part), "{part} in {}", line(&own[1]));
    }
    let moved = machine.plan(&format!("{suite} --library hipblaslt"));
    assert!(line(&moved[0]).contains("--compute_type f32_r"), "{moved:?}");
    assert!(!line(&moved[1]).contains("atomics"), "{moved:?}");

    machine.write(
        "flags.log",
        "rocblas-bench -f gemm_ex -m 8 -n 8 -k 8 --flags 4 --algo 1 --solution_index -20",
    );
    let flags = "suite flags.log --build-dir rb --library rocblas";
    assert!(line(&machine.plan(flags)[0]).ends_with("--flags 4"));
    assert!(!line(&machine.plan(flags)[0]).contains("solution_index"));
    let kept = machine.plan(&format!("{flags} --keep-solution-index"));
    assert!(line(&kept[0]).contains("--algo 1 --solution_index -20"), "{kept:?}");
}

#[test]
fn all_is_rocblas_only_where_nothing_else_is_found_or_it_is_asked_for() {
    let machine = replaying("checked");
    let on_rocblas = |arguments: &str| {
        let problems = machine.plan(&format!("suite {arguments}"));
        problems.iter().filter(|problem| line(problem).contains("rocblas-bench")).count()
    };
    assert_eq!(on_rocblas("all --build-dir rb"), 28);
    assert_eq!(on_rocblas("all --build-dir rb --build-dir build --filter n=4096"), 0);
    assert_eq!(on_rocblas("all --build-dir rb --build-dir build --library rocblas"), 28);
    assert_eq!(on_rocblas("rocblas/all --build-dir rb --build-dir build"), 28);
    machine.perfctl("suite all --build-dir build --filter amax --dry-run").never_says("rocblas");
}

#[test]
fn two_libraries_can_be_compared_and_are_two_trends() {
    let machine = replaying("checked");
    let run = "run matmul 256x128x64 --build-dir rb --build-dir build --launches 3";
    machine.perfctl(run).exits(0);
    machine.perfctl(&format!("{run} --library rocblas")).exits(0);
    let ran = machine.perfctl("compare previous latest --format json");
    assert_eq!(ran.prints("base is hipBLASLt, and new is rocBLAS").json()["compared"], 1);
    machine.perfctl("history --format csv").exits(0).prints("on rocBLAS").prints("on hipBLASLt");
    let gate = machine.perfctl(&format!("{run} --against-library rocblas --format json"));
    let gate = gate.prints("base is rocBLAS, and new is hipBLASLt").never_says("THE SAME");
    assert!((gate.list("comparisons")[0]["base_ns"].as_f64().unwrap() - 8362.83).abs() < 1e-6);
}
