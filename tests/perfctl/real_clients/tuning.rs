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
        let ran = tune(&gpu, version, "app.log").prints("Tune again after every upgrade");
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
    tune(&gpu, "new", "tuning.txt").prints("is from another build");
    tune(&gpu, "new", "tuning.txt").never_says("is from another build");
}

/// Two thirds of its solutions need a workspace.
const SKINNY: &str = "-m 1024 -n 32 -k 8192 -r f16_r --transA T";

fn by_index(gemm: &str, index: impl std::fmt::Display) -> String {
    format!("{gemm} --algo_method index --solution_index {index}")
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_launch_a_tunableop_row_within_the_workspace() {
    let gpu = NullGpu::new("gfx90a");
    let version = Ran::from(&mut gpu.client("new/hipblaslt-bench", "-m 64")).exits(0).stdout;
    let printed = |label: &str| version.lines().find_map(|line| line.strip_prefix(label)).unwrap();
    let version = [printed("hipBLASLt version:"), printed("hipBLASLt git version:")].map(str::trim);
    gpu.write("own.csv", format!("Validator,HIPBLASLT_VERSION,{}\n", version.join("-")));
    gpu.write("untuned0.csv", "GemmTunableOp_Half_TN,tn_1024_32_8192_ld_8192_8192_1024\n");
    let options = "--tunableop tuned.csv --validators own.csv --workspace 512K";
    let best = tune(&gpu, "new", &format!("untuned0.csv {options}")).list("best").remove(0);

    let written = gpu.read("tuned0.csv");
    let index = written.split([',', '\n']).find_map(|cell| cell.strip_prefix("Gemm_Hipblaslt_"));
    let gemm = format!("{SKINNY} --workspace {}", (512 << 10) - 1);
    let row = launched(&gpu, "new", &by_index(&gemm, index.unwrap()), None);
    assert_eq!(row, launched(&gpu, "new", &gemm, Some("tuning.txt")));
    assert!((row.1 / best["median_ns"].as_f64().unwrap() - 1.0).abs() < 0.01, "{best}");
    assert!(row.1 < launched(&gpu, "new", &gemm, None).1);
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_give_pytorch_rocblas_where_it_is_faster_and_to_measure_nothing_twice() {
    // Only hipBLASLt's kernels have this in their names.
    let gpu =
        NullGpu::new("gfx90a").with("NULLGPU_SLOW", "_UserArgs_").with("NULLGPU_SLOW_BY", "3");
    let keys = ["Gemm", "GemmAndBias"]
        .map(|name| format!("{name}TunableOp_Half_TN,tn_1024_32_512_ld_512_512_1024"));
    gpu.write("untuned0.csv", keys.join("\n"));
    let printed = Ran::from(&mut gpu.client("rocblas/rocblas-bench", "--version")).stdout;
    let release = printed.lines().find_map(|line| line.strip_prefix("rocBLAS version: ")).unwrap();
    let tune = |release: &str, file: &str| {
        gpu.write("own.csv", format!("Validator,ROCBLAS_VERSION,{release}\n"));
        let files = format!("untuned0.csv --tunableop {file} --validators own.csv");
        gpu.perfctl(&format!("tune hipblaslt {files} --build-dir new --build-dir rocblas")).exits(0)
    };

    tune("4.0.0-88df9726", "other.csv").logs("rocBLAS is not tried: PyTorch has 4.0.0");
    assert!(!gpu.read("other0.csv").contains("Gemm_Rocblas"));
    tune(release, "tuned.csv");
    let written = gpu.read("tuned0.csv");
    assert!(written.contains(&format!("{},Gemm_Rocblas_", keys[0])), "{written}");
    assert!(!written.contains(&format!("{},Gemm_Rocblas_", keys[1])), "{written}");

    gpu.take_log();
    tune(release, "tuned.csv").prints("Already settled");
    assert!(gpu.take_log().gemms().is_empty());
    assert_eq!(gpu.read("tuned0.csv"), written);
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_apply_a_winner_that_needs_no_workspace_without_one() {
    let gpu = NullGpu::new("gfx90a");
    gpu.write("app.sh", format!("hipblaslt-bench {SKINNY}"));
    let best =
        |options: &str| tune(&gpu, "new", &format!("app.sh {options}")).list("best").remove(0);
    let without_workspace = format!("{SKINNY} --workspace 0");
    let default = launched(&gpu, "new", &without_workspace, None);

    let fastest = best("--workspace 128M");
    let leanest = best("");
    assert_eq!(leanest["fits_workspace"], 0);
    let got = launched(&gpu, "new", &without_workspace, Some("tuning.txt"));
    assert!(got.1 <= fastest["median_ns"].as_f64().unwrap() * 1.015 && got != default);
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_tune_one_of_two_gemms_that_share_a_key_and_no_solution() {
    let gpu = NullGpu::new("gfx1201");
    let [scalar, vector] = [1, 2].map(|scale| {
        let types = "-r bf16_r --a_type f8_r --b_type f8_r";
        format!("-m 1024 -n 32 -k 1024 --transA T {types} --scaleA {scale} --scaleB {scale}")
    });
    gpu.write("app.sh", format!("hipblaslt-bench {vector}\n9 hipblaslt-bench {scalar}"));
    let ran = tune(&gpu, "new", "app.sh").prints("cannot tell it from another GEMM");
    assert_eq!(ran.column("best", "outcome"), ["override", "default"]);
    let time = |gemm: &str, file| launched(&gpu, "new", gemm, file).1;
    assert!(time(&scalar, Some("tuning.txt")) < time(&scalar, None));
    assert_eq!(time(&vector, Some("tuning.txt")), time(&vector, None));

    // TunableOp's keys tell them apart.
    gpu.write("own.csv", "Validator,PT_VERSION,2.9.1\n");
    tune(&gpu, "new", "app.sh --tunableop tuned.csv --validators own.csv");
    assert!(["_rw_0_", "_rw_1_"].iter().all(|key| gpu.read("tuned0.csv").contains(key)));
    assert_eq!(time(&vector, Some("tuning.txt")), time(&vector, None));
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_screen_past_a_solution_that_fails_to_launch() {
    let gemm = "-m 512 -n 256 -k 1024 -r f32_r";
    let gpu = NullGpu::new("gfx90a");
    gpu.write("app.sh", format!("hipblaslt-bench {gemm}"));
    Ran::from(&mut gpu.client("new/hipblaslt-bench", &format!("{gemm} --algo_method all")))
        .exits(0);
    let all = gpu.take_log().gemms();
    let fastest = all.iter().map(|kernel| kernel.ns).fold(f64::INFINITY, f64::min);
    assert!(all[..3].iter().all(|kernel| kernel.ns > fastest * 1.02));

    let gpu = gpu.with("NULLGPU_FAIL", &all[2].solution);
    tune(&gpu, "new", "app.sh --workspace 128M").prints("failed to run");
    assert!(gpu.take_log().openings() < 30);
    assert!(launched(&gpu, "new", gemm, Some("tuning.txt")).1 < fastest * 1.01);
}

fn count(ran: &Ran, basis: &str) -> usize {
    ran.list("best").iter().filter(|row| row["basis"] == basis).count()
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_carry_winners_and_to_find_them_again_after_an_upgrade() {
    let gpu = NullGpu::new("gfx1201");
    gpu.write("w.csv", "m,n,k,dtype,layout\n256,16,512,bf16,TN");
    let first = tune(&gpu, "old", "w.csv --tokens 16..32");
    assert_eq!([count(&first, "searched"), count(&first, "carried")], [2, 15]);
    assert!(first.list("layers")[0]["saved_ns"].as_f64().unwrap() > 0.0);
    let more = tune(&gpu, "old", "w.csv --tokens 12..32");
    assert_eq!([count(&more, "remembered"), count(&more, "carried")], [17, 4]);

    // The file alone is the workload, and still knows its layer.
    let upgraded = tune(&gpu, "new", "tuning.txt");
    assert!(count(&upgraded, "confirmed") >= 3 && count(&upgraded, "searched") <= 2, "{upgraded}");
    let old = more.list("best");
    let rows = upgraded.list("best");
    for row in rows.iter().filter(|row| row["outcome"] == "override") {
        let gemm = format!("-m 256 -n {} -k 512 -r bf16_r --transA T", row["tokens"]);
        let [default, tuned] =
            [None, Some("tuning.txt")].map(|file| launched(&gpu, "new", &gemm, file).1);
        assert!(
            (tuned / default - 1.0 - row["change"].as_f64().unwrap()).abs() < 0.02
                && tuned < default,
            "{row}"
        );
        if row["basis"] == "confirmed" {
            let before = old.iter().find(|own| own["tokens"] == row["tokens"]).unwrap();
            let [then, now] = [before, row].map(|own| own["solution_name"].as_str().unwrap());
            assert_eq!(then, now.replace("_LDSTI0", "").replace("_SKFTR0", ""));
        }
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_write_no_carried_row_with_a_wrong_answer() {
    let gpu = NullGpu::new("gfx1201")
        .with("NULLGPU_WRONG", "256x21x512")
        .with("NULLGPU_WRONG_KIND", "edge");
    gpu.write("w.csv", "m,n,k,dtype,layout\n256,16,512,bf16,TN");
    tune(&gpu, "new", "w.csv --tokens 17..24").prints("gives a wrong answer");
    let file = gpu.read("tuning.txt");
    assert!(file.contains(",256,24,512,") && !file.contains(",256,21,512,"), "{file}");
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_spend_a_short_budget_on_the_gemm_that_takes_the_time() {
    let gpu = NullGpu::new("gfx1201");
    let row = |n| format!("256,{n},512,bf16,TN,{}\n", if n == 7 { 100_000 } else { 1 });
    gpu.write(
        "w.csv",
        format!("m,n,k,dtype,layout,calls\n{}", String::from_iter((1..=60).map(row))),
    );
    let heaviest = tune(&gpu, "new", "w.csv --launch-budget 200").list("best").remove(0);
    assert!(heaviest["fields"]["n"] == 7 && heaviest["outcome"] == "override", "{heaviest}");
}
