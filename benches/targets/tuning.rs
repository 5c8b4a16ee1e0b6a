//! The device time of `tune hipblaslt` on the null GPU, and the true speed of its winners, beside
//! those of version 0.1.0.

use std::path::Path;

use crate::Options;
use crate::measure::Scoreboard;
use crate::support::{NullGpu, Ran};

/// The outputs and inputs of the four linear layers of a language model with a billion parameters.
const LAYERS: [(u32, u32); 4] = [(3072, 2048), (2048, 2048), (8192, 2048), (2048, 8192)];
const TOKENS: [u32; 5] = [1, 16, 64, 256, 1024];

struct Tuned {
    device_seconds: f64,
    processes: usize,
    /// The true time of each GEMM under the override file.
    ns: Vec<f64>,
}

fn gemms() -> Vec<String> {
    let mut gemms = Vec::new();
    for (m, k) in LAYERS {
        gemms.extend(TOKENS.map(|n| format!("-m {m} -n {n} -k {k} -r bf16_r --transA T")));
    }
    gemms
}

fn tune(perfctl: &Path) -> Tuned {
    let gpu = NullGpu::new("gfx90a");
    let script: Vec<_> = gemms().iter().map(|gemm| format!("hipblaslt-bench {gemm}")).collect();
    gpu.write("app.sh", script.join("\n"));
    let args = "tune hipblaslt app.sh -o tuning.txt --build-dir new --seed 1";
    Ran::from(&mut gpu.client(&perfctl.to_string_lossy(), args)).exits(0);
    let log = gpu.take_log();
    let mut ns = Vec::new();
    for gemm in gemms() {
        let mut application = gpu.client("new/hipblaslt-bench", &gemm);
        Ran::from(application.env("HIPBLASLT_TUNING_OVERRIDE_FILE", "tuning.txt")).exits(0);
        ns.push(gpu.take_log().gemms()[0].ns);
    }
    Tuned { device_seconds: log.device_seconds(), processes: log.openings(), ns }
}

pub fn run(options: &Options, board: &mut Scoreboard) {
    let Some(released) = options.released.as_ref().filter(|_| NullGpu::is_set_up()) else {
        println!("Not run: it needs tests/nullgpu/setup, and --released PERFCTL");
        return;
    };
    let now = tune(Path::new(env!("CARGO_BIN_EXE_perfctl")));
    let then = tune(&std::path::absolute(released).unwrap());
    for (name, tuned) in [("this version", &now), ("0.1.0", &then)] {
        println!("         {name}: {:.0} s, {} processes", tuned.device_seconds, tuned.processes);
    }
    let share = now.device_seconds / then.device_seconds;
    board.at_most("of 0.1.0's device time for 20 GEMMs", share, 1.0 / 3.0);
    // Within --min-change, a solution that needs less workspace is preferred.
    let total = now.ns.iter().sum::<f64>() / then.ns.iter().sum::<f64>();
    board.at_most("% more time with the winners than with 0.1.0's", (total - 1.0) * 100.0, 1.0);
    let worst = now.ns.iter().zip(&then.ns).map(|(now, then)| now / then).fold(0.0, f64::max);
    board.at_most("% for the worst GEMM", (worst - 1.0) * 100.0, 1.5);
}
