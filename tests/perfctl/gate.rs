//! `--against`: two builds, interleaved.

use crate::support::{Fault, Ran, Rule, Sandbox, Script};

const GATE: &str = "suite sizes.yaml --build-dir new --against old --seed 1";

fn machine_with(noise: f64, new: impl IntoIterator<Item = Rule>) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"; 2]);
    machine.build("old", Script { noise, ..Script::default() });
    machine.build("new", Script { noise, ..Script::with(new) });
    machine.write(
        "sizes.yaml",
        "problems: [{kind: matmul, sweep: {n: 128, k: 128, m: [100, 200, 300]}}]",
    );
    machine
}

#[test]
fn each_problem_gets_its_verdict_from_balanced_pairs_on_one_gpu() {
    let machine = machine_with(
        0.0,
        [
            Rule::slowdown("-m 200 ", 1.05),
            Rule::slowdown("-m 300 ", 0.9),
            Rule::slowdown("-m 100 ", 1.005),
        ],
    );
    let ran = machine.perfctl(&format!("{GATE} --devices all --format json")).exits(3);
    assert_eq!(ran.column("comparisons", "verdict"), ["slower", "faster", "same"]);
    let slower = &ran.list("comparisons")[0];
    assert!((slower["change"].as_f64().unwrap() - 0.05).abs() < 1e-3 && slower["launches"] == 3);
    let mut calls = machine.calls();
    calls.retain(|call| call.option("-m") == Some("200"));
    assert!(
        calls.len() == 6
            && calls
                .chunks(2)
                .all(|pair| pair[0].label != pair[1].label && pair[0].gpu == calls[0].gpu)
    );
    machine.perfctl("show latest").exits(3).prints("FAIL: 1 slower");
}

#[test]
fn noise_is_undecided_and_fails_only_on_request() {
    let machine = machine_with(0.5, []);
    let few = format!("{GATE} --launches 4");
    let ran =
        machine.perfctl(&few).prints("3 inconclusive").prints("launches a side would decide it");
    ran.exits(2);
    machine.perfctl(&format!("{few} --fail-inconclusive")).exits(3);
    let out_of_time = format!("{GATE} --time-budget 1ms --fail-inconclusive");
    assert_ne!(machine.perfctl(&out_of_time).logs("time budget is spent").code, Some(0));
}

#[test]
fn a_failure_outranks_a_regression() {
    let machine = machine_with(
        0.0,
        [Rule::slowdown("-m 200 ", 2.0), Rule::fault("-m 300 ", Fault::WrongAnswer)],
    );
    assert_eq!(
        machine.perfctl(&format!("{GATE} --format json")).exits(1).column("comparisons", "verdict"),
        ["failed", "slower", "same"]
    );
}

#[test]
fn a_broken_baseline_is_named_and_leaves_the_gate_undecided() {
    let machine = machine_with(0.0, []);
    machine.build("old", Script::with([Rule::fault("-m 300 ", Fault::WrongAnswer)]));
    let ran = machine.perfctl(&format!("{GATE} --format json")).exits(2);
    let row = ran
        .list("comparisons")
        .iter()
        .find(|row| row["verdict"] == "inconclusive")
        .cloned()
        .unwrap();
    assert!(row["base_ns"].is_null() && row["new_ns"].is_number());
    ran.prints("on the baseline: wrong answer").prints("The baseline failed on 1 problem");
}

#[test]
fn an_environment_can_be_the_baseline_and_equal_sides_are_called_out() {
    let machine = machine_with(0.0, []);
    let by_variable = "run api-overhead --build-dir new --env STAND_IN_SLOWDOWN=1.2 --against-env STAND_IN_SLOWDOWN=1";
    machine.perfctl(by_variable).exits(3).prints("6 slower").never_says("THE SAME");
    machine.write("kernels/library.dat", "");
    let mut shared = machine.command(GATE);
    shared.env("HIPBLASLT_TENSILE_LIBPATH", machine.path("kernels"));
    Ran::from(&mut shared).exits(2).prints("Both builds load the kernels in");
}
