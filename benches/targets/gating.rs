//! The device time of a gate on every `matmul` of `all`, on the null gfx90a.

use serde_json::Value;

use crate::Options;
use crate::measure::Scoreboard;
use crate::support::NullGpu;

const GATE: &str = "suite hipblaslt/all --filter matmul --build-dir new --seed 1 --format json";
const SLOW_N: u64 = 16;

pub fn run(_: &Options, board: &mut Scoreboard) {
    if !NullGpu::is_set_up() {
        return println!("  Not run: it needs tests/nullgpu/setup");
    }
    planted_slowdown(board);
    changed_solutions(board);
}

fn noisy_gpu() -> NullGpu {
    NullGpu::new("gfx90a").with("NULLGPU_NOISE", "0.005")
}

fn planted_slowdown(board: &mut Scoreboard) {
    let gpu = noisy_gpu();
    let gate = format!("{GATE} --env NULLGPU_SLOW_N={SLOW_N} --against-env NULLGPU_SLOW_N=0");
    let ran = gpu.perfctl(&gate).exits(3);
    board.at_most("minutes of device time", gpu.take_log().device_seconds() / 60.0, 30.0);
    let is_misjudged =
        |row: &&Value| (row["verdict"] == "slower") != (row["fields"]["n"] == SLOW_N);
    let misjudged = ran.list("comparisons").iter().filter(is_misjudged).count();
    board.at_most("problems misjudged", misjudged as f64, 0.0);
    let patterns = ran.list("patterns");
    println!("         {}; {}", ran.json()["summary"], Value::from(patterns.clone()));
    let is_named = patterns.len() == 1 && patterns[0]["condition"] == format!("n={SLOW_N}");
    board.at_least("the condition is named", f64::from(is_named), 1.0);
}

/// The baseline has three tuned solutions, which the new side has lost.
fn changed_solutions(board: &mut Scoreboard) {
    let gpu = noisy_gpu();
    let plan = gpu.perfctl(&format!("{GATE} --dry-run")).exits(0).list("problems");
    let size = |problem: &Value| ["m", "n", "k"].map(|name| problem["fields"][name].as_u64());
    let mut ids = Vec::new();
    for problem in plan.iter().filter(|problem| problem["skipped"] == false) {
        let is_alone = plan.iter().filter(|other| size(other) == size(problem)).count() == 1;
        let volume: u64 = size(problem).into_iter().flatten().product();
        if is_alone && (1 << 30..1 << 35).contains(&volume) && ids.len() < 3 {
            ids.push(problem["id"].as_str().unwrap());
        }
    }
    let filter = ids.join(",");
    gpu.perfctl(&format!(
        "tune hipblaslt hipblaslt/all --filter {filter} --build-dir new -o tuned.txt"
    ))
    .exits(0)
    .prints("3 of 3");
    gpu.take_log();

    let gate =
        format!("{GATE} --changed-only --against-env HIPBLASLT_TUNING_OVERRIDE_FILE=tuned.txt");
    let ran = gpu.perfctl(&gate).exits(3);
    board.at_most("minutes with --changed-only", gpu.take_log().device_seconds() / 60.0, 5.0);
    println!("         {}", ran.json()["summary"]);
    let is_misjudged =
        |row: &&Value| (row["verdict"] == "slower") != ids.iter().any(|id| row["id"] == *id);
    let misjudged = ran.list("comparisons").iter().filter(is_misjudged).count();
    board.at_most("problems misjudged with it", misjudged as f64, 0.0);
}
