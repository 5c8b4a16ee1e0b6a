//! The real Tensile and TensileLite, which need a compiler for AMD GPUs but no GPU.
//!
//! `PERFCTL_TENSILE` and `PERFCTL_TENSILELITE` name the checkouts, `PERFCTL_PYTHON` a Python with
//! their packages, and `ROCM_PATH` the tools.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{NullGpu, Ran, Sandbox, Script, entries, quoted, required_path};
use crate::tune_tensile::read_yaml;

const DIALECTS: [(&str, &str); 2] =
    [("classic", "PERFCTL_TENSILE"), ("lite4", "PERFCTL_TENSILELITE")];

/// A machine whose ROCm is the real one, but for the tools that name the GPU.
fn machine_for(arch: &str) -> Sandbox {
    let machine = Sandbox::with_gpus(&[arch]);
    link_rocm(&machine, arch);
    machine
}

fn link_rocm(machine: &Sandbox, arch: &str) {
    let rocm = required_path("ROCM_PATH");
    for folder in ["bin", "llvm/bin"] {
        machine.write(format!("rocm/{folder}/.keep"), "");
        for tool in entries(&rocm.join(folder), "") {
            match tool.file_name().unwrap().to_str().unwrap() {
                name @ ("rocm_agent_enumerator" | "amdgpu-arch") => {
                    drop(machine.script(format!("rocm/{folder}/{name}"), &format!("echo {arch}")))
                }
                name => {
                    std::os::unix::fs::symlink(&tool, machine.path(format!("rocm/{folder}/{name}")))
                        .unwrap()
                }
            }
        }
    }
}

fn with_tools(machine: &Sandbox, mut command: Command) -> Ran {
    let python = crate::support::python();
    let path = [
        machine.path("bin"),
        python.with_file_name(""),
        machine.path("rocm/bin"),
        "/usr/bin".into(),
    ];
    Ran::from(
        command
            .env("PATH", std::env::join_paths(path).unwrap())
            .env("ROCM_PATH", machine.path("rocm")),
    )
}

fn enumerate(machine: &Sandbox, checkout: &Path, mode: &str, configs: &[PathBuf]) -> Vec<Value> {
    let mut python = machine.program("python3");
    python
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tensile/enumerate.py"))
        .arg(checkout)
        .arg(mode)
        .args(configs);
    with_tools(machine, python)
        .exits(0)
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// A GEMM of each type and transposes, in shapes that take turns, and some with epilogues.
fn many_types() -> String {
    let types = [
        "-r f16_r",
        "-r bf16_r",
        "-r f32_r",
        "-r f64_r --compute_type f64_r",
        "-r f32_r --compute_type xf32_r",
        "-r f8_r",
        "--a_type i8_r --b_type i8_r --c_type i32_r --d_type i32_r --compute_type i32_r",
        "--a_type f16_r --b_type f16_r --c_type f32_r --d_type f32_r",
        "--a_type f8_r --b_type f8_r --c_type f16_r --d_type f16_r",
    ];
    let mut kinds = Vec::new();
    for kind in types {
        for (a, b) in [('T', 'N'), ('N', 'N'), ('N', 'T'), ('T', 'T')] {
            kinds.push(format!("{kind} --transA {a} --transB {b}"));
        }
    }
    kinds.extend(
        [
            "-r bf16_r --transA T --bias_vector --activation_type relu --scaleAlpha_vector",
            "-r f32_r --bias_vector",
            "--a_type f8_r --b_type bf8_r --c_type bf16_r --d_type bf16_r --transA T --scaleA 1 --scaleB 1",
            "--a_type f8_r --b_type f16_r --c_type f16_r --d_type f16_r",
        ]
        .map(str::to_owned),
    );
    let shapes = [
        [4096, 16, 14336],
        [3, 5000, 1024],
        [8192, 7168, 2048],
        [1000, 300, 700],
        [128, 128, 32768],
        [16384, 2304, 512],
        [4096, 4096, 4096],
    ];
    let line = |(kind, [m, n, k]): (&String, &[u32; 3])| {
        format!("hipblaslt-bench -m {m} -n {n} -k {k} {kind}\n")
    };
    kinds.iter().zip(shapes.iter().cycle()).map(line).collect()
}

fn candidates_are_valid_and_assemble(dialect: usize, arch: &str) {
    let ((dialect, variable), machine) = (DIALECTS[dialect], machine_for(arch));
    machine.write("app.log", many_types());
    machine
        .perfctl(&format!("tune config app.log --arch {arch} --dialect {dialect} -o out"))
        .exits(0);
    let configs = entries(&machine.path("out"), ".yaml");
    let (mut valid, mut all, mut faults) = (0, 0, String::new());
    for result in enumerate(&machine, &required_path(variable), "assemble", &configs) {
        let [own_valid, own]: [usize; 2] = serde_json::from_value(result["groups"][0].clone())
            .unwrap_or_else(|_| panic!("{result}"));
        (valid, all) = (valid + own_valid, all + own);
        if own_valid == 0 || result["unassembled"][0].is_string() {
            faults += &format!("{result}\n");
        } else if own_valid < own {
            println!("{result}");
        }
    }
    println!("{dialect} {arch}: {} configs, {valid} of {all} candidates valid", configs.len());
    assert!(faults.is_empty() && valid * 1000 >= all * 995, "{faults}");
}

#[test]
#[ignore = "needs an installed Tensile"]
fn needs_real_tensile_to_build_classic_candidates_for_gfx942() {
    candidates_are_valid_and_assemble(0, "gfx942");
}

#[test]
#[ignore = "needs an installed Tensile"]
fn needs_real_tensile_to_build_lite_candidates_for_gfx942() {
    candidates_are_valid_and_assemble(1, "gfx942");
}

#[test]
#[ignore = "needs an installed Tensile"]
fn needs_real_tensile_to_build_classic_candidates_for_gfx1100() {
    candidates_are_valid_and_assemble(0, "gfx1100");
}

#[test]
#[ignore = "needs an installed Tensile"]
fn needs_real_tensile_to_build_lite_candidates_for_gfx1100() {
    candidates_are_valid_and_assemble(1, "gfx1100");
}

#[test]
#[ignore = "needs an installed Tensile"]
fn needs_real_tensile_to_accept_whatever_check_finds_no_error_in() {
    for (dialect, variable) in DIALECTS {
        let (machine, checkout) = (machine_for("gfx942"), required_path(variable));
        let mut configs: Vec<_> =
            glob::glob(&format!("{}/**/*.yaml", checkout.display())).unwrap().flatten().collect();
        configs.retain(|file| {
            std::fs::read_to_string(file).is_ok_and(|text| text.contains("\nBenchmarkProblems:"))
        });
        let mut counts = [[0; 2]; 2];
        for result in enumerate(&machine, &checkout, "load", &configs) {
            let config = quoted(Path::new(result["config"].as_str().unwrap()));
            let (is_refused, ran) = (
                result.get("error").is_some(),
                machine.perfctl(&format!("tune check {config} --dialect {dialect}")),
            );
            counts[usize::from(is_refused)][usize::from(ran.code != Some(0))] += 1;
            if !is_refused {
                ran.exits(0);
                machine.perfctl(&format!("tune check {config}")).exits(0);
            }
        }
        println!(
            "{dialect}: Tensile accepts {}; check finds an error in {} of the {} that it refuses",
            counts[0][0],
            counts[1][1],
            counts[1][0] + counts[1][1]
        );
    }
}

#[test]
#[ignore = "needs an installed Tensile"]
fn needs_real_tensile_to_assemble_kernels_and_write_logic() {
    for (dialect, variable) in DIALECTS {
        let machine = machine_for("gfx942");
        let client = quoted(&machine.path("client/tensile-client"));
        let tune = |sizes: &str, slowdown: f64, more: &str| {
            machine.install(
                &["client/tensile-client"],
                Script::with([crate::support::Rule::slowdown("", slowdown)]),
            );
            machine.perfctl(&format!("tune config {sizes} --type f16 --transpose TN --dialect {dialect} --max-candidates 4 -o config.yaml")).exits(0);
            let run = format!(
                "tune run config.yaml --tensile {} {more} -- --library-format yaml --prebuilt-client {client}",
                quoted(&required_path(variable))
            );
            with_tools(&machine, machine.command(&run)).exits(0).prints("MT");
        };
        tune("--size 512x512x512 --size 64x32x8192", 1.0, "-o logic");
        let logic = entries(&machine.path("logic"), ".yaml").remove(0);
        assert_eq!(
            logic.to_string_lossy().contains("aquavanjaram942_Cijk_Alik_Bljk_HHS"),
            dialect == "classic"
        );
        let before = machine.read(&logic);
        tune(
            "--size 512x512x512 --size 256x256x256",
            2.0,
            "--merge-into logic --replace-unproven -o merged",
        );
        let name = logic.file_name().unwrap();
        let ours = machine.read(machine.path("merged").join(name));
        assert_eq!(fast_sizes(&ours), [(64, true), (256, false), (512, true)]);
        assert_eq!(machine.read(&logic), before);

        // Tensile's own tool merges what perfctl collected into what perfctl merged.
        let mut merge = machine.program("python3");
        merge.args(["-c", MERGE]).arg(required_path(variable)).args(["merged", "logic", "theirs"]);
        with_tools(&machine, merge).exits(0);
        assert_eq!(fast_sizes(&machine.read(machine.path("theirs").join(name))), fast_sizes(&ours));
    }
}

/// A checkout whose libraries ROCm 7's hipBLASLt loads, and a client on which the trial library
/// is four times as fast, but for the GEMMs with an N of 200.
fn plant_winner_and_loser(machine: &NullGpu) {
    let package = required_path("PERFCTL_TENSILELITE").join("Tensile");
    // perfctl has Python import the checkout that it is given, which here has only these launchers.
    let real =
        |program: &str| format!("env -u PYTHONPATH {}", quoted(&package.join("bin").join(program)));
    let upgrade = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tensile/upgrade_tables.py");
    machine.write("tensilelite/Tensile/__init__.py", machine.read(package.join("__init__.py")));
    machine.script("tensilelite/Tensile/bin/Tensile", &format!("exec {} \"$@\"", real("Tensile")));
    machine.script(
        "tensilelite/Tensile/bin/TensileCreateLibrary",
        &format!("{} \"$@\" && python3 '{upgrade}' \"$2/library\"", real("TensileCreateLibrary")),
    );
    machine.script(
        "planted/hipblaslt-bench",
        r#"[ -z "$HIPBLASLT_TENSILE_LIBPATH" ] || export NULLGPU_SCALE=0.25 NULLGPU_SLOW_N=200 NULLGPU_SLOW_BY=20
exec "$HOME/new/hipblaslt-bench" "$@""#,
    );
    for file in entries(&machine.path("new"), "") {
        // The client itself is there already.
        let _ = std::os::unix::fs::symlink(
            &file,
            machine.path("planted").join(file.file_name().unwrap()),
        );
    }
}

#[test]
#[ignore = "needs an installed Tensile, and the null GPU"]
fn needs_real_tensile_to_build_a_library_that_proves_its_logic() {
    let machine = NullGpu::new("gfx90a").with("NULLGPU_NOISE", "0.01");
    link_rocm(&machine, "gfx90a");
    plant_winner_and_loser(&machine);
    machine.install(&["client/tensile-client"], Script::default());
    let sizes = "--size 512x384x512 --size 256x200x256 --type f16 --transpose TN";
    machine
        .perfctl(&format!(
            "tune config {sizes} --tensile tensilelite --candidates 2 -o config.yaml"
        ))
        .exits(0);
    let run = format!(
        "tune run config.yaml --tensile tensilelite --build-dir planted --prove -o proven --format json -- --library-format yaml --prebuilt-client {}",
        quoted(&machine.path("client/tensile-client"))
    );
    let ran = with_tools(&machine, machine.command(&run)).exits(0);
    let mut results = Vec::new();
    for entry in ran.list("entries") {
        results.push(format!("{} {}", entry["size"][0], entry["result"].as_str().unwrap()));
    }
    results.sort();
    assert_eq!(results, ["256 dropped", "512 kept"]);
    let proven = read_yaml(&machine.read(&entries(&machine.path("proven"), ".yaml")[0]));
    assert_eq!(proven[2]["CUCount"], 104);
    println!("{}", machine.read(machine.runs()[1].join("proof.md")));

    // TensileLite's own tool merges what was proven into what was tuned.
    let mut merge = machine.program("python3");
    merge.args(["-c", MERGE]).arg(required_path("PERFCTL_TENSILELITE"));
    merge.arg(machine.runs()[0].join("logic")).args(["proven", "theirs"]);
    with_tools(&machine, merge).exits(0);
    let sizes_in = |dir| fast_sizes(&machine.read(&entries(&machine.path(dir), ".yaml")[0])).len();
    assert_eq!([sizes_in("proven"), sizes_in("theirs")], [1, 2]);
}

#[test]
#[ignore = "needs an installed Tensile, and the null GPU"]
fn needs_real_tensile_to_build_a_library_that_rocblas_proves() {
    let machine = NullGpu::new("gfx942");
    link_rocm(&machine, "gfx942");
    let planted = r#"[ -z "$ROCBLAS_TENSILE_LIBPATH" ] || export NULLGPU_SCALE=0.2
exec "$HOME/rocblas/rocblas-bench" "$@""#;
    machine.script("planted/rocblas-bench", planted);
    machine.install(&["client/tensile-client"], Script::default());
    let size = "--size 128x96x128 --type f16 --transpose TN --dialect classic";
    machine.perfctl(&format!("tune config {size} --candidates 2 -o config.yaml")).exits(0);
    machine.write("shipped/README.md", "");
    let run = |options: &str| {
        let run = format!(
            "tune run config.yaml --tensile {} --build-dir planted --prove --launches 2 {options} --format json -- --library-format yaml --prebuilt-client {}",
            quoted(&required_path("PERFCTL_TENSILE")),
            quoted(&machine.path("client/tensile-client"))
        );
        with_tools(&machine, machine.command(&run))
    };
    run("").exits(2).logs("--merge-into");
    let ran = run("--merge-into shipped -o merged").exits(0);
    assert_eq!(ran.column("entries", "result"), ["kept"], "{ran}");
    assert_eq!(entries(&machine.path("merged"), ".yaml").len(), 1);
}

/// `PERFCTL_MI350X_TUNINGS` names a checkout of Z-Y00/hipblaslt-tunning-helper.
fn real_tunings(folder: &str) -> PathBuf {
    required_path("PERFCTL_MI350X_TUNINGS").join("tunning_results").join(folder)
}

#[test]
#[ignore = "needs PERFCTL_MI350X_TUNINGS"]
fn needs_real_tensilelite_5_logs_to_warn_of_the_keys_that_check_warns_of() {
    let machine = Sandbox::bare();
    let configs = entries(&real_tunings("bf16"), ".yaml");
    assert_eq!(configs.len(), 206);
    for config in configs {
        let mut unpack = machine.program("sh");
        unpack
            .args(["-c", r#"zcat "$0" | head -n 200 | cut -c -200"#])
            .arg(config.with_extension("tensile.log.gz"));
        let log = Ran::from(&mut unpack).stdout;
        let lines =
            log.lines().filter_map(|line| line.strip_prefix("Tensile::WARNING: Global parameter "));
        let mut unknown: Vec<_> = lines.filter_map(|line| line.split(' ').next()).collect();
        // It takes effect all the same, as the rest of each log shows.
        unknown.retain(|key| *key != "PrintSolutionRejectionReason");
        let ran =
            machine.perfctl(&format!("tune check {} --format json", quoted(&config))).exits(0);
        let mut messages = ran.column("findings", "message");
        // That came some months after these logs.
        messages.retain(|message| !message.starts_with("newer lite5 refuses"));
        let warned: Vec<_> =
            messages.iter().map(|message| message.split('`').nth(1).unwrap_or(message)).collect();
        assert_eq!(warned, unknown, "{config:?}");
    }
}

#[test]
#[ignore = "needs PERFCTL_MI350X_TUNINGS"]
fn needs_real_tensilelite_5_results_to_be_read_shown_and_merged() {
    let machine = Sandbox::with_gpus(&["gfx950"]);
    machine.write("lite/tensilelite/__init__.py", "__version__ = \"5.0.0\"");
    machine
        .script("lite/tensilelite/bin/Tensile", r#"mkdir -p "$2"; cp -r "${1%.yaml}"/[23]_* "$2""#);
    machine.write("shipped/Equality/README.md", "");
    for config in entries(&real_tunings("archive/origami-10"), ".yaml") {
        let run =
            format!("tune run {} --tensile lite --merge-into shipped -o merged", quoted(&config));
        machine.perfctl(&run).exits(0);
        let output = config.with_extension("");
        let table = machine.read(&entries(&output.join("2_BenchmarkData"), ".csv")[0]);
        let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split(", ").collect()).collect();
        let cell = |name| rows[1][rows[0].iter().position(|own| *own == name).unwrap()];
        let shown = &machine.perfctl("show latest --format json").exits(0).list("results")[0];
        assert_eq!(shown["facts"]["solution_name"], cell("WinnerName"));
        let microseconds: f64 = cell("WinnerTimeUS").parse().unwrap();
        assert!((shown["median_ns"].as_f64().unwrap() / microseconds - 1e3).abs() < 0.1, "{shown}");
        let logic = &entries(&output.join("3_LibraryLogic"), ".yaml")[0];
        let merged = machine.path("merged/Equality").join(logic.file_name().unwrap());
        assert_eq!(read_yaml(&machine.read(merged)), read_yaml(&machine.read(logic)));
    }
}

/// Classic's launcher for its tool fails at start-up in 4.44, so the function is called.
const MERGE: &str = "
import os, sys
checkout, *folders = sys.argv[1:]
sys.path[:0] = [checkout, checkout + '/Tensile/Utilities']
if os.path.exists(checkout + '/Tensile/TensileMergeLibrary.py'):
    from Tensile.TensileMergeLibrary import avoidRegressions
else:
    from merge import avoidRegressions
avoidRegressions(*folders, False)
";

/// Each entry's M, and whether it has the speed of the first tuning.
fn fast_sizes(logic: &str) -> Vec<(u64, bool)> {
    let mut sizes = Vec::new();
    for entry in read_yaml(logic)[7].as_array().unwrap() {
        sizes.push((entry[0][0].as_u64().unwrap(), entry[1][1].as_f64().unwrap() >= 1000.0));
    }
    sizes.sort_unstable();
    sizes
}
