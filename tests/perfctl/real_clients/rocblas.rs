//! The real `rocblas-bench` and its library.

use crate::library_logic::LogicFile;
use crate::support::{Launches, NullGpu, Ran, null_gpu, quoted};
use crate::tune_prove::{CLASSIC_NAME, ON_ROCBLAS, classic};

const BENCH: &str = "rocblas/rocblas-bench";

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_replay_the_log_of_rocblas_with_the_same_kernels() {
    let calls = [
        "-f gemm -r h -m 256 -n 96 -k 64",
        "-f gemm_ex -r bf16_r --compute_type s --transposeA T -m 96 -n 32 -k 512 --lda 520 --beta 1",
        "-f gemm_strided_batched_ex -r s -m 64 --batch_count 3 --stride_a 0 --atomics_allowed",
        "-f gemm_batched_ex -r s -m 64 --batch_count 3 --atomics_allowed",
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
    let ran = gpu.perfctl(gate).prints("wrong answer");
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
    let row = &ran.prints("base is hipBLASLt, and new is rocBLAS").list("comparisons")[0];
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
    gpu.perfctl("doctor --build-dir rocblas --bundle bundle.txt").exits(0).prints("4 of 4");
}

/// The kernel that an application's call launches, and its true time.
fn launched(gpu: &NullGpu, call: &str, file: Option<&str>) -> Launches {
    gpu.take_log();
    let mut application = gpu.client(BENCH, &format!("{call} -i 1 -j 0"));
    application.envs(file.map(|file| ("ROCBLAS_TENSILE_GEMM_OVERRIDE_PATH", file)));
    Ran::from(&mut application).exits(0).never_says("warning");
    gpu.take_log().gemms().remove(0)
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_tune_rocblas_from_its_log_to_the_kernels_that_it_then_launches() {
    let single = "-r s -m 256 -n 96 -k 128 --beta 0.5";
    let batch = "-f gemm_strided_batched_ex -r h --compute_type s --transposeA T -m 96 -n 32 -k 512 \
                 --lda 520 --batch_count 3 --stride_a 65536";
    let gpu = NullGpu::new("gfx942");
    let mut log = String::new();
    for call in [&format!("-f gemm {single}"), batch] {
        let mut application = gpu.client(BENCH, &format!("{call} -i 2 -j 1"));
        log += &Ran::from(application.env("ROCBLAS_LAYER", "4")).exits(0).stderr;
    }
    gpu.write("app.log", log);
    let ran = gpu.perfctl("tune rocblas app.log -o override.csv --build-dir rocblas --format json");
    let ran = ran.exits(0);
    assert_eq!(ran.column("best", "outcome"), ["override"; 2], "{ran}");

    // Each function has other strides, by which the library looks a row up.
    let strides = "--stride_a 32768 --stride_b 12288 --stride_c 24576 --stride_d 24576";
    let calls = [
        (256, format!("-f gemm {single}")),
        (256, format!("-f gemm_ex {single}")),
        (256, format!("-f gemm_strided_batched_ex {single} {strides}")),
        (96, batch.to_owned()),
    ];
    for (m, call) in calls {
        let row = ran.list("best").into_iter().find(|row| row["fields"]["m"] == m).unwrap();
        let tuned = launched(&gpu, &call, Some("override.csv"));
        assert!(tuned.solution.ends_with(row["solution_name"].as_str().unwrap()), "{call}");
        if call.contains("_ex") {
            let change = tuned.ns / launched(&gpu, &call, None).ns - 1.0;
            assert!((change - row["change"].as_f64().unwrap()).abs() < 0.02, "{change} {row}");
        }
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_tune_rocblas_with_the_solutions_in_the_tuners_log() {
    let gpu = NullGpu::new("gfx942").with("NULLGPU_SILENT_TUNER", "1");
    let call = "-f gemm_ex -r h --compute_type s -m 256 -n 96 -k 128";
    gpu.write("app.sh", format!("rocblas-bench {call}"));
    let default = launched(&gpu, call, None);
    let gpu = gpu.with("NULLGPU_SLOW", &default.solution).with("NULLGPU_SLOW_BY", "4");
    let tune = "tune rocblas app.sh -o override.csv --build-dir rocblas --candidates 2 --warm";
    gpu.perfctl(tune).exits(0).prints("1 of 1 GEMM tuned").prints("named no winner");
    assert_ne!(launched(&gpu, call, Some("override.csv")).solution, default.solution);
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_prove_logic_on_a_library_that_rocblas_loads() {
    let (gpu, cache) = (NullGpu::new("gfx942"), null_gpu::cache());
    let call = "-f gemm_ex -r h --compute_type s --transposeA T -m 2049 -n 2049 -k 513";
    let kernel = launched(&gpu, call, None).solution;
    let name = kernel.rsplit(' ').next().unwrap();
    let new = classic(&LogicFile::new(&[32], &[(40, 0), (90, 0)]));
    gpu.write(format!("new/{CLASSIC_NAME}"), new.replace("Cijk_MT32x32x64", name));
    let shipped = LogicFile::new(&[64], &[(36, 0), (44, 0), (80, 0)]);
    gpu.write(format!("shipped/{CLASSIC_NAME}"), classic(&shipped));

    let tables = cache.join("packages/new/usr/lib/x86_64-linux-gnu/rocblas/*/library");
    let tables = glob::glob(tables.to_str().unwrap()).unwrap().next().unwrap().unwrap();
    let builder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/nullgpu/trial_library.py");
    let (python, tables) = (quoted(&cache.join("python/bin/python3")), quoted(&tables));
    gpu.write("classic/Tensile/__init__.py", "__version__ = \"4.44.0\"");
    let build = format!("exec {python} '{builder}' {tables} \"$@\"");
    gpu.script("classic/Tensile/bin/TensileCreateLibrary", &build);
    // The trial library is five times as fast, and wrong for one entry.
    let planted = r#"[ -z "$ROCBLAS_TENSILE_LIBPATH" ] || export NULLGPU_SCALE=0.2 NULLGPU_WRONG=90x90x90
exec "$HOME/rocblas/rocblas-bench" "$@""#;
    gpu.script("both/rocblas-bench", planted);

    gpu.take_log();
    let ran = gpu.perfctl(&format!("{ON_ROCBLAS} --launches 2")).exits(1).prints("wrong answer");
    assert_eq!(ran.column("entries", "result"), ["kept", "failed"], "{ran}");
    let mut kernels = gpu.take_log().gemms();
    kernels.retain(|launches| launches.sizes == "40x40x40x1");
    assert_eq!(kernels[0].solution, kernel);
    assert!(kernels.iter().any(|launches| launches.solution != kernel), "{kernels:?}");
}
