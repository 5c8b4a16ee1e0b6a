//! What the `matmul` problems of `all` cost on the null gfx90a, beside a process for each at the
//! written counts, which is how version 0.1.0 runs them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Options;
use crate::measure::Scoreboard;
use crate::support::NullGpu;
use crate::support::kernel_log::KernelLog;

const LAUNCHES: f64 = 5.0;

struct Pass {
    results: Vec<Value>,
    log: KernelLog,
}

impl Pass {
    fn run(gpu: &NullGpu, options: &str) -> Self {
        let suite = "suite hipblaslt/all --filter kind=matmul --build-dir new --seed 1";
        let ran = gpu.perfctl(&format!("{suite} {options} --format json")).exits(0);
        let mut results = ran.list("results");
        results.retain(|result| result["status"] == "ok");
        Self { results, log: gpu.take_log() }
    }

    /// The device time of each problem, by its sizes and kernel: the kernel's own time, and an
    /// equal share of the rest.
    fn seconds_by_kernel(&self) -> BTreeMap<String, f64> {
        let mut seconds = BTreeMap::new();
        for gemm in self.log.gemms() {
            *seconds.entry(format!("{} {}", gemm.sizes, gemm.solution)).or_default() +=
                gemm.count as f64 * gemm.ns / 1e9;
        }
        let rest = self.log.device_seconds() - seconds.values().sum::<f64>();
        let share = rest / seconds.len() as f64;
        seconds.values_mut().for_each(|own| *own += share);
        seconds
    }
}

pub fn run(_options: &Options, board: &mut Scoreboard) {
    if !NullGpu::is_set_up() {
        return println!("  Not run: it needs tests/nullgpu/setup");
    }
    let gpu = NullGpu::new("gfx90a");
    let usual = Pass::run(&gpu, &format!("--launches {LAUNCHES}"));
    // The null GPU has no noise here, so one launch stands for all five.
    let alone = Pass::run(&gpu, "--launches 1 --full --batch-size 1");
    let (seconds, before) = (usual.log.device_seconds(), alone.log.device_seconds() * LAUNCHES);
    println!("         {} problems in {} processes", usual.results.len(), usual.log.openings());
    board.at_most("device seconds", seconds, 600.0);
    println!("         a process each: {before:.0} s, {:.1} times as long", before / seconds);

    let (own, lone) = (usual.seconds_by_kernel(), alone.seconds_by_kernel());
    let mut ratios = Vec::new();
    for (kernel, seconds) in &own {
        ratios.extend(lone.get(kernel).map(|lone| lone * LAUNCHES / seconds));
    }
    ratios.sort_by(f64::total_cmp);
    println!("         for the median problem: {:.1} times as long", ratios[ratios.len() / 2]);
    let unmatched = own.len() + lone.len() - 2 * ratios.len();
    board.at_most("kernels that only one of the two launched", unmatched as f64, 0.0);

    let ids =
        |pass: &Pass| pass.results.iter().map(|result| result["id"].clone()).collect::<Vec<_>>();
    assert_eq!(ids(&usual), ids(&alone));
    let mut largest: f64 = 0.0;
    for (usual, alone) in usual.results.iter().zip(&alone.results) {
        let [ns, lone_ns] = [usual, alone].map(|result| result["median_ns"].as_f64().unwrap());
        largest = largest.max((ns / lone_ns - 1.0).abs());
    }
    board.at_most("largest difference from the problem alone, in percent", largest * 100.0, 1.0);
}
