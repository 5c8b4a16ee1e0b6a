//! One queue over several GPUs.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{Fault, Ran, Rule, Sandbox, Script};

const RUN: &str = "suite sizes.yaml --build-dir build --launches 3 --format json";

fn machine_with(gpus: &[&str], rule: Rule) -> Sandbox {
    let machine = Sandbox::with_gpus(gpus);
    machine.build("build", Script::with([Rule::sleep("", 30), rule]));
    machine.write("sizes.yaml", "problems: [{kind: matmul, sweep: {n: 128, k: 128, m: 1..24}}]");
    machine
}

#[test]
fn every_visible_gpu_of_one_model_works_and_a_problem_stays_on_one() {
    let machine =
        machine_with(&["gfx942", "gfx942", "gfx90a", "gfx942", "gfx942"], Rule::default());
    let mut command = machine.command(&format!("{RUN} --devices all"));
    Ran::from(command.env("HIP_VISIBLE_DEVICES", "4,2,1,3")).exits(0).logs("leaving out GPU 1");
    let mut gpus: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for call in machine.calls() {
        gpus.entry(call.option("-m").unwrap().to_owned()).or_default().extend(call.gpu);
    }
    assert!(gpus.values().all(|used| used.len() == 1));
    assert_eq!(Vec::from_iter(BTreeSet::from_iter(gpus.into_values().flatten())), ["1", "3", "4"]);
    machine.perfctl(&format!("{RUN} --devices 1,2")).exits(2).logs("different models");
}

#[test]
fn a_broken_gpu_is_retired_and_its_problems_move() {
    let machine = machine_with(
        &["gfx942"; 3],
        Rule { gpu: Some("1".to_owned()), ..Rule::fault("", Fault::HipError) },
    );
    let ran = machine.perfctl(&format!("{RUN} --devices all")).exits(0).logs("retiring GPU 1");
    assert_eq!(ran.launch_counts(), [3; 24]);
}

#[test]
fn bad_problems_retire_no_gpu() {
    let machine = machine_with(&["gfx942"; 2], Rule::fault("-m 1", Fault::Crash));
    let statuses = machine
        .perfctl(&format!("{RUN} --devices all"))
        .exits(1)
        .never_says("retiring")
        .column("results", "status");
    assert_eq!(statuses.iter().filter(|status| *status == "ok").count(), 24 - 11);
}

#[test]
fn an_empty_mask_hides_every_gpu() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    for mask in ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"] {
        let mut command = machine.command("run matmul --build-dir build");
        crate::support::Ran::from(command.env(mask, ""))
            .exits(2)
            .logs(&format!("visible by {mask}="));
    }
}

#[test]
fn only_cudas_mask_chooses_among_nvidias_gpus() {
    let machine = Sandbox::bare();
    let listing = "GPU-aa, 0000:0A:00.0, 8.0, First\nGPU-bb, 0000:0B:00.0, 9.0, Second";
    machine.script("bin/nvidia-smi", &format!("echo '{listing}'"));
    let mut command = machine.command("run matmul --library cublaslt --dry-run --format json");
    command.env("HIP_VISIBLE_DEVICES", "0").env("CUDA_VISIBLE_DEVICES", "1");
    Ran::from(&mut command).exits(0).prints("sm90");
}
