//! The suite `changes`, on faults that are planted in the real tables.

use serde_json::Value;

use crate::support::{NullGpu, Ran};

/// The table of bf16 TN.
const TABLE: &str = "_BB_BB_HA_Bias_SAV_UA.*Alik_Bljk";

fn sides(folder: &str) -> String {
    let variable = "HIPBLASLT_TENSILE_LIBPATH";
    format!("--build-dir new --env {variable}={folder} --against-env {variable}=shipped")
}

/// A machine with the folders `shipped` and `planted`, and what `plant.py` says of the fault.
fn with_fault(kind: &str, seed: u32) -> (NullGpu, Value) {
    let gpu = NullGpu::new("gfx1201");
    gpu.plant("shipped", "gfx1201 none 0");
    let fault = gpu.plant("planted", &format!("gfx1201 {kind} {seed} {TABLE}"));
    (gpu, fault)
}

fn gate(gpu: &NullGpu, options: &str) -> Ran {
    gpu.perfctl(&format!("suite changes {} {options} --format json", sides("planted")))
}

fn planted_sizes(fault: &Value) -> Vec<[u64; 3]> {
    serde_json::from_value(fault["suite"]["problems"][0]["sweep"]["m, n, k"].clone()).unwrap()
}

fn holds(region: &Value, sizes: [u64; 3]) -> bool {
    let end = |end: &str, axis: usize| region[end][axis].as_u64().unwrap();
    (0..3).all(|axis| (end("low", axis)..=end("high", axis)).contains(&sizes[axis]))
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_pass_equal_copies_without_timing_anything() {
    let (gpu, _) = with_fault("none", 0);
    let report = gate(&gpu, "").exits(0).json();
    assert_eq!(report["changes_found"], Value::Array(Vec::new()));
    assert_eq!((&report["compared"], &report["unchecked"]), (&0.into(), &0.into()));
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_find_a_band_and_its_edges_also_in_shards_and_after_a_stop() {
    let (gpu, fault) = with_fault("band", 1);
    let changes = gate(&gpu, "").exits(3).list("changes");
    assert_eq!((&changes[0]["kind"], &changes[0]["verdict"]), (&"pick".into(), &"slower".into()));
    let sizes = planted_sizes(&fault);
    let is_found = |sizes| changes.iter().any(|change| holds(&change["region"], sizes));
    let inside = sizes.iter().filter(|sizes| is_found(**sizes)).count();
    assert!(2 * inside > sizes.len(), "{changes:?} have {inside} of {sizes:?}");
    let [m, n, k] = sizes[0];
    assert!(!is_found([m, 4 * n, k]), "{changes:?}");

    gate(&gpu, "--launch-budget 4").exits(2);
    let resumed = gpu.perfctl("resume latest --launch-budget 10000 --format json").exits(3);
    assert_eq!(resumed.list("changes")[0]["region"], changes[0]["region"]);

    for shard in 1..=2 {
        gate(&gpu, &format!("--shard {shard}/2 --label part{shard}"));
    }
    let merged = gpu.perfctl("show part1 part2 --format json").exits(3);
    assert_eq!(merged.list("changes")[0]["region"], changes[0]["region"]);
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_find_an_exact_entry_and_to_mention_it_in_a_gate_on_other_sizes() {
    let (gpu, fault) = with_fault("exact", 1);
    let changes = gate(&gpu, "").list("changes");
    let [m, n, k] = planted_sizes(&fault)[0];
    assert_eq!(changes.len(), 1);
    assert_eq!(changes[0]["kind"], "entry");
    assert!(
        holds(&changes[0]["region"], [m, n, k]) && !holds(&changes[0]["region"], [m, n + 1, k])
    );

    let all = format!("suite all --filter m={m} --filter k={k} {} --format json", sides("planted"));
    assert_eq!(gpu.perfctl(&all).list("changes")[0]["region"], changes[0]["region"]);

    let other = format!("run matmul m=256 n=256 k=256 {}", sides("planted"));
    gpu.perfctl(&other).exits(0).prints("The suite `changes` gates those");
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_time_a_kernel_whose_code_changed_by_one_bit() {
    let (gpu, fault) = with_fault("kernel", 1);
    let slow = format!("--env NULLGPU_SLOW={}", fault["slow"].as_str().unwrap());
    let gpu = gpu.with("NULLGPU_SLOW_BY", "1.2");
    let changes = gate(&gpu, &format!("{slow} --filter a_type=bf16_r")).exits(3).list("changes");
    assert!(changes.iter().all(|change| change["kind"] == "kernel"), "{changes:?}");
    assert!((changes[0]["worst"].as_f64().unwrap() - 0.2).abs() < 0.03, "{}", changes[0]);
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_fail_a_build_that_lost_solutions() {
    let (gpu, _) = with_fault("lost", 1);
    let changes = gate(&gpu, "--launch-budget 40").exits(1).list("changes");
    assert_eq!(changes[0]["kind"], "lost_solution");
}

#[test]
#[ignore = "needs the null GPU, and an optimised build"]
fn slow_two_releases_differ_in_few_kinds_of_gemm_though_every_name_does() {
    let gpu = NullGpu::new("gfx1201");
    let gate = "suite changes --build-dir new --against old --launch-budget 200 --format json";
    let found = gpu.perfctl(gate).list("changes_found");
    let picks = Vec::from_iter(found.iter().filter(|tally| tally["kind"] == "pick"));
    let has = |class: &str| picks.iter().any(|tally| tally["class"] == class);
    assert!(has("bf16 NT") && has("f16 NT") && !has("bf16 TN"), "{picks:?}");
}

/// gfx1100's tables of f64 give no pick, so the library takes the solution that is first in memory.
#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_pass_one_release_that_is_installed_in_two_ways() {
    let gpu = NullGpu::new("gfx1100").without_clients();
    let gate = "suite changes --build-dir installs/new/venv --against installs/new/rocm";
    let report = gpu.perfctl(&format!("{gate} --format json")).exits(0).json();
    assert_eq!(report["changes_found"], Value::Array(Vec::new()));
    gpu.perfctl(&format!("{gate} --time-budget 1s")).exits(2).prints("time budget");

    for [new, old] in [["rocm", "venv"], ["venv", "rocm"]] {
        let sides = format!("--build-dir installs/new/{new} --against installs/new/{old}");
        let gate = format!("run matmul precision=f64_r m=700,1024 n=64,256 k=512 {sides}");
        let ran = gpu.perfctl(&format!("{gate} --format json")).exits(0);
        assert_eq!(ran.column("comparisons", "verdict"), ["same"; 4]);
    }
}
