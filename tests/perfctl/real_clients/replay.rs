//! A log of the real library, replayed, makes it log the same problem and launch the same kernel.

use std::collections::BTreeSet;

use regex_lite::Regex;

use crate::support::{NullGpu, Ran};

/// The applications. Each GEMM has an `m` of its own.
pub const ON_GFX90A: [&str; 13] = [
    "-m 1024 -n 512 -k 2048 --transB T",
    "-m 200 -r bf16_r --transA T --bias_vector --bias_type f32_r --activation_type relu",
    "-m 201 --bias_vector --activation_type gelu --use_e",
    "-m 202 --transB T --gradient --bias_vector --bias_source b",
    "-m 203 --gradient --activation_type gelu --use_e",
    "-m 204 -r f32_r --batch_count 3 --lda 256 --stride_a 40000 --alpha 0.5 --beta 2",
    "-m 205 --batch_count 3 --any_stride --stride_a 0 --stride_b 16384 --stride_c 26240 --stride_d 26240",
    "-m 206 -r f64_r --compute_type f64_r",
    "-m 207 -r i8_r --c_type i32_r --d_type i32_r --compute_type i32_r",
    "-m 208 -r f32_r --compute_type xf32_r",
    "-m 209 --c_type f32_r --d_type f32_r --scaleAlpha_vector",
    "-m 210 --api_method cpp --activation_type swish",
    "-m 64 -n 64 -k 65536",
];
pub const ON_GFX1201: [&str; 2] = [
    "-m 256 --transA T --a_type f8_r --b_type bf8_r --scaleA 1 --scaleB 1",
    "-m 288 --transA T -r f8_r --scaleA 1 --scaleB 1 --scaleC 1 --scaleD 1",
];

/// The logged problems, without how they were timed. A stride means nothing without a batch.
fn problems(log: &str) -> BTreeSet<String> {
    let timing = Regex::new(r"(rotating|iters|call_count|flush):? \w+").unwrap();
    let strides = Regex::new(r"stride_.:? \d+").unwrap();
    let mut problems = BTreeSet::new();
    for line in log.lines().filter(|line| line.contains("batch_count")) {
        let line = timing.replace_all(line, "");
        let is_single = line.contains("batch_count 1 ") || line.contains("batch_count: 1,");
        problems
            .insert(if is_single { strides.replace_all(&line, "") } else { line.clone() }.into());
    }
    problems
}

fn kernels(gpu: &NullGpu) -> BTreeSet<(String, String)> {
    gpu.take_log().gemms().into_iter().map(|gemm| (gemm.sizes, gemm.solution)).collect()
}

fn assert_replays(arch: &str, gemms: &[&str], version: &str, mask: &str) {
    let gpu = NullGpu::new(arch);
    let mut log = String::new();
    for gemm in gemms {
        let mut application = gpu.client(&format!("{version}/hipblaslt-bench"), gemm);
        log += &Ran::from(application.env("HIPBLASLT_LOG_MASK", mask)).exits(0).stderr;
    }
    gpu.write("app.log", &log);
    let launched = kernels(&gpu);
    assert_eq!((problems(&log).len(), launched.len()), (gemms.len(), gemms.len()), "{log}");
    std::fs::create_dir(gpu.path("replayed")).unwrap();
    let replayed = gpu.path("replayed");
    gpu.perfctl(&format!(
        "suite app.log --build-dir {version} --launches 1 --kernel-time 1ms \
         --env HIPBLASLT_LOG_MASK={mask} --env HIPBLASLT_LOG_FILE={}/%i.log",
        replayed.display()
    ))
    .exits(0)
    .never_says("left out");
    let logs = crate::support::entries(&replayed, ".log");
    let replayed: String = logs.iter().map(|path| gpu.read(path)).collect();
    assert_eq!(problems(&replayed), problems(&log), "{version} {arch}");
    assert_eq!(kernels(&gpu), launched, "{version} {arch}");
}

fn assert_all_replay(mask: &str) {
    for version in NullGpu::VERSIONS {
        assert_replays("gfx90a", &ON_GFX90A, version, mask);
        assert_replays("gfx1201", &ON_GFX1201, version, mask);
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_replay_a_log_of_mask_32() {
    assert_all_replay("32");
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_replay_a_profile_of_mask_64() {
    assert_all_replay("64");
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_count_each_call_of_mask_96_once() {
    for version in NullGpu::VERSIONS {
        let gpu = NullGpu::new("gfx90a");
        let mut log = String::new();
        for args in ["-m 64 -i 5 -j 2", "-m 96 -i 5 -j 2 --api_method cpp"] {
            let mut application = gpu.client(&format!("{version}/hipblaslt-bench"), args);
            log += &Ran::from(application.env("HIPBLASLT_LOG_MASK", "96")).exits(0).stderr;
        }
        gpu.write("app.log", log);
        let calls: Vec<_> =
            gpu.plan("suite app.log").iter().map(|gemm| gemm["calls"].clone()).collect();
        assert_eq!(calls, [7, 7], "{version}");
    }
}
