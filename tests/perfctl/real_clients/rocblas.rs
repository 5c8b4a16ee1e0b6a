//! The real `rocblas-bench` and its library.

use crate::support::{NullGpu, Ran};

const BENCH: &str = "rocblas/rocblas-bench";

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_replay_the_log_of_rocblas_with_the_same_kernels() {
    let calls = [
        "-f gemm -r h -m 256 -n 96 -k 64",
        "-f gemm_ex -r bf16_r --compute_type s --transposeA T -m 96 -n 32 -k 512 --lda 520 --beta 1",
        "-f gemm_strided_batched_ex -r s -m 64 --batch_count 3 --stride_a 0 --atomics_allowed",
        "-f gemm_ex -r i8_r --c_type i32_r --d_type i32_r --compute_type i32_r --transposeB T",
    ];
    let gpu = NullGpu::new("gfx942");
    let mut log = String::new();
    for call in calls {
        let mut application = gpu.client(BENCH, &format!("{call} -i 2 -j 1"));
        log += &Ran::from(application.env("ROCBLAS_LAYER", "6")).exits(0).stderr;
    }
    gpu.write("app.log", log);
    let kernels = || {
        let mut names: Vec<_> =
            gpu.take_log().gemms().into_iter().map(|one| one.solution).collect();
        names.dedup();
        names.sort();
        names
    };
    let in_application = kernels();
    assert_eq!(in_application.len(), calls.len());

    let ran =
        gpu.perfctl("suite app.log --library logged --build-dir rocblas --quick --format json");
    let results = ran.exits(0).list("results");
    assert_eq!(results.len(), calls.len());
    assert!(results.iter().all(|row| row["status"] == "ok" && row["calls"] == 3), "{results:?}");
    assert_eq!(kernels(), in_application);
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_gate_rocblas_and_catch_its_wrong_answers() {
    let gpu = NullGpu::new("gfx942");
    let sizes = "{kind: matmul, fields: {m: 256, k: 256, iters: 200}, sweep: {n: [64, 96]}}";
    gpu.write("sizes.yaml", format!("problems: [{sizes}]"));
    let gate = "suite sizes.yaml --library rocblas --build-dir rocblas --format json --launches 4 \
                --env NULLGPU_SLOW_N=64 --env NULLGPU_SLOW_BY=1.5 --env NULLGPU_WRONG=x96x \
                --against-env NULLGPU_SLOW_N=0";
    let ran = gpu.perfctl(gate).says("wrong answer");
    assert_eq!(ran.column("comparisons", "verdict"), ["failed", "slower"], "{ran}");
    let slower = &ran.list("comparisons")[1];
    assert!((slower["change"].as_f64().unwrap() - 0.5).abs() < 0.01, "{slower}");
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_compare_rocblas_with_hipblaslt() {
    let gpu = NullGpu::new("gfx90a");
    let ran = gpu.perfctl(
        "run matmul 512x256x128 iters=200 --library rocblas --against-library hipblaslt \
         --build-dir rocblas --build-dir new --launches 2 --format json",
    );
    let row = &ran.says("base is hipBLASLt, and new is rocBLAS").list("comparisons")[0];
    let log = gpu.take_log();
    for (side, client) in [("base_ns", "hipblaslt-bench"), ("new_ns", "rocblas-bench")] {
        let own = log.processes.iter().filter(|process| process.args[0].ends_with(client));
        let kernel = own.flat_map(|process| &process.kernels).max_by_key(|one| one.count).unwrap();
        assert!((row[side].as_f64().unwrap() / kernel.ns - 1.0).abs() < 0.02, "{row} {kernel:?}");
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_find_rocblas_with_its_library_and_kernels() {
    let gpu = NullGpu::new("gfx942");
    let clients = gpu.perfctl("doctor --build-dir rocblas --format json").list("clients");
    let client = clients.iter().find(|client| client["name"] == "rocblas-bench").unwrap();
    assert!(client["version"].as_str().unwrap().starts_with(char::is_numeric), "{client}");
    let loads = client["loads"].to_string();
    assert!(loads.contains("/librocblas.so") && loads.contains("/library\""), "{loads}");
    gpu.perfctl("doctor --build-dir rocblas --bundle bundle.txt").exits(0).says("4 of 4");
}
