//! `perfctl scan`, on the libraries that AMD ships.

use serde_json::Value;

use crate::support::NullGpu;

const LAYER: &str = "m,n,k,transA,precision\n4096,1,4096,T,bf16_r\n";

fn of_kind<'a>(findings: &'a [Value], kind: &str) -> Vec<&'a Value> {
    findings.iter().filter(|finding| finding["kind"] == kind).collect()
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_confirm_cliffs_that_their_commands_show_and_the_tuner_takes() {
    let gpu = NullGpu::new("gfx90a");
    gpu.write("layer.csv", LAYER);
    gpu.perfctl("scan layer.csv --tokens 1..64 --build-dir new -o scan.md -o scan.json").exits(0);
    let report: Value = serde_json::from_str(&gpu.read("scan.json")).unwrap();
    assert_eq!(report["asked"], 64);
    let cliffs = of_kind(report["findings"].as_array().unwrap(), "cliff");
    let losses = Vec::from_iter(cliffs.iter().map(|cliff| cliff["loss"].as_f64().unwrap()));
    assert!(losses.is_sorted_by(|a, b| a >= b) && losses[0] > 0.2, "{losses:?}");
    for cliff in &cliffs {
        assert!(gpu.read("scan.md").contains(cliff["command"].as_str().unwrap()));
    }

    let mut times = Vec::new();
    for line in cliffs[0]["command"].as_str().unwrap().split("; ") {
        let args = line.strip_prefix("hipblaslt-bench ").unwrap();
        gpu.write("shown.txt", gpu.client("new/hipblaslt-bench", args).output().unwrap().stdout);
        let shown = gpu.perfctl("show shown.txt --format json").list("results");
        times.push(shown[0]["median_ns"].as_f64().unwrap());
    }
    assert!((times[0] / times[1] - 1.0 - losses[0]).abs() < 0.05, "{times:?} {losses:?}");

    let run = report["run_dir"].as_str().unwrap();
    gpu.perfctl(&format!("tune hipblaslt {run} -o tuning.txt --build-dir new")).exits(0);
    let size = format!("4096,{},4096", cliffs[0]["fields"]["n"]);
    assert!(gpu.read("tuning.txt").contains(&size), "{size}");
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_fail_a_scan_for_a_wrong_answer_and_not_to_pass_one_cut_short() {
    let gpu = NullGpu::new("gfx90a");
    gpu.write("layer.csv", LAYER);
    let scan = "scan layer.csv --tokens 1..8 --build-dir new --format json";
    gpu.perfctl(&format!("{scan} --launch-budget 2")).exits(2);
    let findings = gpu.with("NULLGPU_WRONG", "Cijk").perfctl(scan).exits(1).list("findings");
    assert_eq!(findings[0]["kind"], "wrong");
    assert!(findings[0]["command"].as_str().unwrap().contains("--verify"), "{}", findings[0]);
}

/// What a scan of the whole size space finds in f32.
fn findings_in_f32(arch: &str) -> Vec<Value> {
    let ran = NullGpu::new(arch).perfctl("scan --build-dir new --time-budget 100s --format json");
    let mut findings = ran.list("findings");
    findings.retain(|finding| finding["fields"]["a_type"] == "f32_r");
    findings
}

#[test]
#[ignore = "needs the null GPU, and an optimised build"]
fn slow_a_scan_finds_f32_untuned_on_gfx1201() {
    assert!(!of_kind(&findings_in_f32("gfx1201"), "untuned").is_empty());
}

#[test]
#[ignore = "needs the null GPU, and an optimised build"]
fn slow_a_scan_finds_the_slow_look_up_on_gfx1151() {
    assert!(!of_kind(&findings_in_f32("gfx1151"), "slow_lookup").is_empty());
}
