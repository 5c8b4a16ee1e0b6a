//! A problem means the same through `--yaml` as it does alone.

use std::collections::BTreeMap;

use regex_lite::Regex;
use serde_json::Value;

use super::replay::{ON_GFX90A, ON_GFX1201};
use super::suites::slice_of_all;
use crate::support::{NullGpu, entries};

/// What an application's log does not show.
const CHOICES: [&str; 10] = [
    "-m 220 -r bf16_r --api_method mix --c_equal_d --beta 1",
    "-m 221 --api_method cpp --splitk 2 --wgm 4",
    "-m 96 -n 64 -k 65536 --workspace 0",
    "-m 223 --requested_solution 3 --skip_slow_solution_ratio 0.5",
    "-m 224 -r f64_r --algo_method all",
    "-m 225 --verify --bias_vector --activation_type clamp --activation_arg1 -1 --activation_arg2 6",
    "-m 226 --use_gpu_timer --rotating 8 --HMM --initialization norm_dist",
    "-m 227 --alpha 0.00001 --activation_type sigmoid",
    "-m 228 -r i8_r --alpha 2 --beta 1",
    "-m 229 --c_type f32_r --d_type f32_r --bias_vector",
];

/// What one way of running some problems came to.
struct Seen {
    results: Vec<Value>,
    /// Each problem's header and rows, as far as they repeat what was asked.
    echoes: Vec<String>,
    /// How often the library logged each call, and launched each kernel.
    calls: BTreeMap<String, u64>,
    processes: usize,
}

fn run(gpu: &NullGpu, workload: &str, batch_size: usize) -> Seen {
    let logs = gpu.path(format!("library-{batch_size}"));
    std::fs::create_dir(&logs).unwrap();
    let ran = gpu.perfctl(&format!(
        "suite {workload} --build-dir new --launches 1 --kernel-time 100ms --batch-size {batch_size} \
         --format json --env HIPBLASLT_LOG_MASK=32 --env HIPBLASLT_LOG_FILE={}/%i.log",
        logs.display()
    ));
    let mut calls = BTreeMap::new();
    for path in entries(&logs, ".log") {
        // The built-in client logs too, and its candidates after the first are picked by chance.
        for line in gpu.read(path).lines().filter(|line| !line.contains("-m 223 ")) {
            *calls.entry(line.to_owned()).or_default() += 1;
        }
    }
    let kernels = gpu.take_log().of_amds_clients();
    for gemm in kernels.gemms() {
        *calls.entry(format!("{} {}", gemm.sizes, gemm.solution)).or_default() += gemm.count;
    }
    let mut echoes = Vec::new();
    let rows = Regex::new(r"(?m)^\[.*:(.*),hipblaslt-Gflops.*\n(.*)").unwrap();
    let writer = entries(&gpu.runs().last().unwrap().join("launches"), "").remove(0);
    for path in entries(&writer, ".log") {
        for row in rows.captures_iter(&gpu.read(path)) {
            let values: Vec<_> = row[2].split(',').take(row[1].split(',').count()).collect();
            echoes.push(format!("{}\n{}", &row[1], values.join(",")));
        }
    }
    echoes.sort();
    Seen { results: ran.list("results"), echoes, calls, processes: kernels.openings() }
}

/// Returns how many processes the shared form took.
fn assert_same_in_both_forms(gpu: &NullGpu, workload: &str) -> usize {
    let (alone, shared) = (run(gpu, workload, 1), run(gpu, workload, 100));
    for (alone, shared) in alone.results.iter().zip(&shared.results) {
        assert_eq!([&alone["status"], &shared["status"]], ["ok"; 2], "{alone}\n{shared}");
        let [first, second] = [alone, shared].map(|result| result["median_ns"].as_f64().unwrap());
        assert!((second / first - 1.0).abs() < 0.01, "{alone}\n{shared}");
        assert_eq!(alone["facts"]["checked"], shared["facts"]["checked"], "{alone}\n{shared}");
        if alone["fields"]["requested_solution"] != 1 {
            assert_eq!(alone["facts"]["checked"], true, "{alone}");
        }
    }
    assert!(alone.echoes.len() >= alone.results.len());
    assert_eq!(alone.echoes, shared.echoes);
    for call in alone.calls.keys().chain(shared.calls.keys()) {
        assert_eq!(alone.calls.get(call), shared.calls.get(call), "{call}");
    }
    shared.processes
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_mean_the_same_by_each_field_in_a_shared_process() {
    let on_gfx90a = [&ON_GFX90A[..], &CHOICES].concat();
    // One GEMM has `any_stride`, which only an option can say. Those that the built-in client cannot
    // check do not wait for the others.
    for (arch, gemms, processes) in [("gfx90a", &on_gfx90a[..], 3), ("gfx1201", &ON_GFX1201, 1)] {
        let gpu = NullGpu::new(arch);
        let lines = gemms.iter().map(|gemm| format!("hipblaslt-bench {gemm}\n"));
        gpu.write("app.sh", lines.collect::<String>());
        assert!(assert_same_in_both_forms(&gpu, "app.sh") <= processes);
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_mean_the_same_by_each_kind_of_gemm_in_all() {
    for arch in ["gfx90a", "gfx942"] {
        let gpu = NullGpu::new(arch);
        let mut ids = Vec::new();
        for problem in slice_of_all(&gpu, arch) {
            if problem.kind == "matmul" && problem.status == "ok" {
                ids.push(problem.id);
            }
        }
        let workload = format!("hipblaslt/all --filter {}", ids.join(","));
        assert_eq!(assert_same_in_both_forms(&gpu, &workload), 1);
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_lose_only_the_faulty_problems_of_a_shared_process() {
    let gpu = NullGpu::new("gfx90a")
        .with("NULLGPU_CRASH", "x71x")
        .with("NULLGPU_FAIL", "x72x")
        .with("NULLGPU_HANG", "x73x")
        .with("NULLGPU_WRONG", "x74x");
    let faulty = "-n 71\n-n 72\n-n 73\n-n 74 -v\n-m 400000 -n 400000\n-n 76 --amaxD\n-n 77 --use_e";
    let mut script: String =
        faulty.lines().map(|gemm| format!("hipblaslt-bench {gemm}\n")).collect();
    script.extend((1..=20).map(|m| format!("hipblaslt-bench -m {m}\n")));
    gpu.write("app.sh", script);
    let options = "--launches 1 --timeout 20s --seed 1 --rundir 'my runs; $(x)' --format json";
    let ran = gpu.perfctl(&format!("suite app.sh --build-dir new {options}")).exits(1);
    let statuses = ran.column("results", "status");
    let expected = ["failed", "failed", "timeout", "wrong", "failed", "no_solution", "failed"];
    assert_eq!(statuses, [&expected[..], &["ok"; 20]].concat(), "{ran}");
    // A fault costs a try alone, and a new process for the rest.
    assert!(gpu.take_log().of_amds_clients().openings() <= 1 + 2 * expected.len());
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_measure_each_of_two_equal_entries() {
    let gpu = NullGpu::new("gfx90a");
    let fields = "fields: {m: 4096, n: 4096, k: 4096, cold_iters: 900}, sweep: {iters: [900, 901]}";
    gpu.write("equal.yaml", format!("problems: [{{kind: matmul, {fields}}}]"));
    let run = "suite equal.yaml --build-dir new --launches 1 --kernel-time 10ms --format json";
    assert_eq!(gpu.perfctl(run).exits(0).launch_counts(), [1, 1]);
    assert_eq!(gpu.take_log().of_amds_clients().openings(), 1);
}
