//! The real Tensile and TensileLite, which need a compiler for AMD GPUs but no GPU.
//!
//! `PERFCTL_TENSILE` and `PERFCTL_TENSILELITE` name the checkouts, `PERFCTL_PYTHON` a Python with
//! their packages, and `ROCM_PATH` the tools.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Ran, Sandbox, Script, corpus, entries, quoted, required_path};

const DIALECTS: [(&str, &str); 2] =
    [("classic", "PERFCTL_TENSILE"), ("lite4", "PERFCTL_TENSILELITE")];

/// A machine whose ROCm is the real one, but for the tools that name the GPU.
fn machine_for(arch: &str) -> Sandbox {
    let (machine, rocm) = (Sandbox::with_gpus(&[arch]), required_path("ROCM_PATH"));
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
    machine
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

#[test]
#[ignore = "needs PERFCTL_CORPUS and an installed Tensile"]
fn needs_real_tensile_to_find_most_candidates_valid() {
    for ((dialect, variable), arch) in DIALECTS
        .into_iter()
        .flat_map(|dialect| ["gfx90a", "gfx942", "gfx1100"].map(|arch| (dialect, arch)))
    {
        let (machine, mut configs) = (machine_for(arch), Vec::new());
        for (index, case) in entries(&corpus("hipblaslt/workloads"), "").iter().enumerate() {
            let input = entries(case, "")
                .into_iter()
                .find(|file| !file.ends_with("expected.json"))
                .unwrap();
            let ran = machine.perfctl(&format!(
                "tune config {} --arch {arch} --dialect {dialect} -o {index}",
                quoted(&input)
            ));
            if !ran.stderr.contains("no size to tune") {
                ran.exits(0);
                configs.extend(entries(&machine.path(index.to_string()), ".yaml"));
            }
        }
        let (mut valid, mut all) = (0, 0);
        for result in enumerate(&machine, &required_path(variable), "count", &configs) {
            let groups: Vec<[usize; 2]> = serde_json::from_value(result["groups"].clone())
                .unwrap_or_else(|_| panic!("{result}"));
            assert!(
                groups.iter().all(|[valid, all]| valid * 5 >= all * 4),
                "{dialect} {arch}: {result}"
            );
            groups.iter().for_each(|group| (valid, all) = (valid + group[0], all + group[1]));
        }
        println!("{dialect} {arch}: {} configs, {valid} of {all} candidates valid", configs.len());
    }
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
            with_tools(&machine, machine.command(&run)).exits(0).says("MT");
        };
        tune("--size 512x512x512 --size 64x32x8192", 1.0, "-o logic");
        let logic = entries(&machine.path("logic"), ".yaml").remove(0);
        assert_eq!(
            logic.to_string_lossy().contains("aquavanjaram942_Cijk_Alik_Bljk_HHS"),
            dialect == "classic"
        );
        if dialect == "lite4" {
            let before = machine.read(&logic);
            tune("--size 512x512x512 --size 256x256x256", 2.0, "--merge-into logic -o merged");
            let merged = crate::tune_tensile::read_yaml(
                &machine.read(machine.path("merged").join(logic.file_name().unwrap())),
            );
            let is_fast = |entry: &Value| {
                (entry[0][0].as_u64().unwrap(), entry[1][1].as_f64().unwrap() >= 1000.0)
            };
            let mut sizes: Vec<_> = merged[7].as_array().unwrap().iter().map(is_fast).collect();
            sizes.sort_unstable();
            assert_eq!(
                (sizes, machine.read(&logic)),
                (vec![(64, true), (256, false), (512, true)], before)
            );
        }
    }
}
