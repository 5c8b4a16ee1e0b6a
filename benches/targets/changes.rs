//! Whether the suite `changes` finds faults that are planted at random in the real tables.
//! A gate that is told where each fault is says what it costs.

use std::time::Instant;

use crate::Options;
use crate::measure::Scoreboard;
use crate::support::NullGpu;

/// Its tables are the smallest that have many solutions.
const ARCH: &str = "gfx1201";
const KINDS: [&str; 3] = ["band", "exact", "kernel"];
const FAULTS_OF_EACH_KIND: usize = 12;
const LEAST_COST: f64 = 0.1;

fn sides(folder: &str) -> String {
    let variable = "HIPBLASLT_TENSILE_LIBPATH";
    format!(
        "--build-dir new --env {variable}={folder} --against-env {variable}=shipped --format json"
    )
}

pub fn run(_options: &Options, board: &mut Scoreboard) {
    if !NullGpu::is_set_up() {
        return println!("  Not run: it needs tests/nullgpu/setup");
    }
    let gpu = NullGpu::new(ARCH);
    gpu.plant("shipped", &format!("{ARCH} none 0"));
    gpu.plant("copy", &format!("{ARCH} none 0"));
    let began = Instant::now();
    gpu.perfctl(&format!("suite changes {}", sides("copy"))).exits(0);
    board.at_most("seconds for two equal copies", began.elapsed().as_secs_f64(), 30.0);
    asking(&gpu, board);
    planted_faults(&gpu, board);
}

fn planted_faults(gpu: &NullGpu, board: &mut Scoreboard) {
    let (mut costly, mut found, mut most_seconds) = (0, 0, 0.0f64);
    for seed in 0..FAULTS_OF_EACH_KIND * KINDS.len() {
        let kind = KINDS[seed % KINDS.len()];
        let folder = format!("planted-{seed}");
        let fault = gpu.plant(&folder, &format!("{ARCH} {kind} {seed}"));
        let mut options = sides(&folder);
        if let Some(kernel) = fault["slow"].as_str() {
            options += &format!(" --env NULLGPU_SLOW={kernel} --env NULLGPU_SLOW_BY=1.11");
        }
        gpu.write("where.json", fault["suite"].to_string());
        let rows = gpu.perfctl(&format!("suite where.json {options}")).list("comparisons");
        let cost = rows.iter().filter_map(|row| row["change"].as_f64()).fold(0.0, f64::max);
        if cost >= LEAST_COST {
            gpu.take_log();
            let outcome =
                gpu.perfctl(&format!("suite changes {options}")).json()["outcome"].clone();
            most_seconds = most_seconds.max(gpu.take_log().device_seconds());
            costly += 1;
            found += u32::from(outcome == "regressed");
            println!("         {kind} {seed} costs {:.0}%: {outcome}", cost * 100.0);
        }
        std::fs::remove_dir_all(gpu.path(&folder)).unwrap();
    }
    println!("         {found} found of the {costly} faults that cost 10% or more");
    board.at_least("percent found", 100.0 * f64::from(found) / f64::from(costly), 95.0);
    board.at_most("device seconds of the longest gate", most_seconds, 180.0);
}

/// The whole of a scan that times next to nothing, on the clock.
fn asking(gpu: &NullGpu, board: &mut Scoreboard) {
    gpu.write("layers.csv", "m,n,k,transA,precision\n4096,1,4096,T,bf16_r\n1280,1,8192,T,bf16_r\n");
    let began = Instant::now();
    let scan = "scan layers.csv --tokens 1..32768 --build-dir new --launch-budget 1 --format json";
    let asked = gpu.perfctl(scan).json()["asked"].as_f64().unwrap();
    board.at_least("sizes asked in a second", asked / began.elapsed().as_secs_f64(), 10_000.0);
}
