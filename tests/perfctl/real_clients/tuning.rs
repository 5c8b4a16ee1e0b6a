//! `tune hipblaslt`, from the real library's log to the kernels that an application then gets.

use crate::support::{NullGpu, Ran};

const OVERRIDE: &str = "HIPBLASLT_TUNING_OVERRIDE_FILE";

/// The application: one GEMM of each type that has a key of its own in an override file.
const GEMMS: [&str; 3] = [
    "-m 1024 -n 512 -k 2048 -r f16_r --transB T",
    "-m 2048 -n 256 -k 1024 -r bf16_r --transB T --bias_vector --activation_type relu",
    "-m 512 -n 512 -k 512 -r f32_r --transB T --batch_count 2",
];

/// The solution that the library launches, and its true time.
fn launched(gpu: &NullGpu, version: &str, args: &str, file: Option<&str>) -> (String, f64) {
    gpu.take_log();
    let mut client = gpu.client(&format!("{version}/hipblaslt-bench"), args);
    Ran::from(client.envs(file.map(|file| (OVERRIDE, file)))).exits(0);
    let gemm = gpu.take_log().gemms().remove(0);
    (gemm.solution, gemm.ns)
}

fn tune(gpu: &NullGpu, version: &str, workload: &str) -> Ran {
    let options = format!("-o tuning.txt --build-dir {version} --seed 1 --format json");
    gpu.perfctl(&format!("tune hipblaslt {workload} {options}")).exits(0)
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_apply_a_whole_override_file_through_every_interface() {
    for version in NullGpu::VERSIONS {
        let gpu = NullGpu::new("gfx90a");
        let mut profile = String::new();
        for gemm in GEMMS {
            let mut application = gpu.client(&format!("{version}/hipblaslt-bench"), gemm);
            profile += &Ran::from(application.env("HIPBLASLT_LOG_MASK", "64")).exits(0).stderr;
        }
        gpu.write("app.log", profile);
        let ran = tune(&gpu, version, "app.log").says("Tune again after every upgrade");
        let best = ran.list("best");
        assert_eq!(ran.column("best", "outcome"), ["override"; GEMMS.len()], "{ran}");
        for gemm in GEMMS {
            let is_own =
                |row: &&serde_json::Value| gemm.starts_with(&format!("-m {} ", row["fields"]["m"]));
            let row = best.iter().find(is_own).unwrap();
            let index = &row["fields"]["solution_index"];
            let chosen = format!("{gemm} --algo_method index --solution_index {index}");
            let winner = launched(&gpu, version, &chosen, None);
            let default = launched(&gpu, version, gemm, None);
            let change = row["change"].as_f64().unwrap();
            assert!((winner.1 / default.1 - 1.0 - change).abs() < 0.03, "{row}");
            for interface in ["c", "mix", "cpp"] {
                let args = format!("{gemm} --api_method {interface}");
                let got = launched(&gpu, version, &args, Some("tuning.txt"));
                assert_eq!(got, winner, "{version}: {args}");
            }
        }
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_tell_builds_apart_that_have_no_git_version() {
    let gpu = NullGpu::new("gfx1201");
    gpu.write("app.sh", format!("hipblaslt-bench {}", GEMMS[0]));
    tune(&gpu, "old", "app.sh");
    tune(&gpu, "new", "tuning.txt").says("is from another build");
    tune(&gpu, "new", "tuning.txt").never_says("is from another build");
}
