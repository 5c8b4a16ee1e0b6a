//! What it costs on the null gfx90a to tune Llama 3 70B on 8 GPUs for every token count, and to tune
//! it again after an upgrade.

use serde_json::Value;

use crate::Options;
use crate::measure::Scoreboard;
use crate::support::NullGpu;

const MODEL: &str = "config.json --tp 8";

/// Its device seconds.
fn tune(gpu: &NullGpu, version: &str) -> f64 {
    gpu.take_log();
    let options = format!("--tokens 1..8192 -o tuning.txt --build-dir {version} --seed 1");
    gpu.perfctl(&format!("tune hipblaslt {MODEL} {options}")).exits(0);
    gpu.take_log().device_seconds()
}

/// What the library does at every 41st count.
fn results(gpu: &NullGpu, options: &str) -> Vec<Value> {
    let suite = format!("suite {MODEL} --tokens 1..8192..41 --build-dir old --client builtin");
    let suite = format!("{suite} --launches 1 --kernel-time 1ms {options} --format json");
    gpu.perfctl(&suite).exits(0).list("results")
}

fn median_lookup_ns(results: &[Value]) -> f64 {
    let mut times = Vec::from_iter(results.iter().map(|row| row["lookup_ns"].as_f64().unwrap()));
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

pub fn run(_options: &Options, board: &mut Scoreboard) {
    if !NullGpu::is_set_up() {
        return println!("  Not run: it needs tests/nullgpu/setup");
    }
    let gpu = NullGpu::new("gfx90a").with("NULLGPU_STEADY", "1");
    gpu.write("config.json", include_str!("../cublaslt/llama-3-70b.json"));
    let whole = tune(&gpu, "old");
    board.at_most("device minutes for 33,792 GEMMs", whole / 60.0, 30.0);

    let file = gpu.read("tuning.txt");
    let with_file = results(&gpu, "--env HIPBLASLT_TUNING_OVERRIDE_FILE=tuning.txt");
    let is_disobeyed = |result: &&Value| {
        let [m, n, k] = ["m", "n", "k"].map(|size| &result["fields"][size]);
        let row = file.find(&format!(",{m},{n},{k},")).and_then(|at| file[at..].lines().next());
        row.is_some_and(|row| !row.contains(&format!(",{},gfx", result["facts"]["solution_index"])))
    };
    board.at_most("entries not obeyed", with_file.iter().filter(is_disobeyed).count() as f64, 0.0);
    gpu.write("short.txt", file.lines().take(4).collect::<Vec<_>>().join("\n"));
    let [long, short, none] = [
        median_lookup_ns(&with_file),
        median_lookup_ns(&results(&gpu, "--env HIPBLASLT_TUNING_OVERRIDE_FILE=short.txt")),
        median_lookup_ns(&results(&gpu, "")),
    ];
    println!(
        "         a look-up takes {long} ns, {short} ns with one entry, and {none} ns with no file"
    );
    board.at_most("times the look-up with one entry", long / short, 1.5);

    board.at_most("of a whole tuning, after an upgrade", tune(&gpu, "new") / whole, 0.5);
    // Each old winner is then as likely to lose as to win, which is the worst that an upgrade can do.
    let gpu = gpu.with("NULLGPU_STEADY", "0");
    gpu.write("tuning.txt", file);
    println!("         with every speed drawn anew: {:.2}", tune(&gpu, "new") / whole);
}
