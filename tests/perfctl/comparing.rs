//! `compare` cannot pass falsely.

use crate::support::{Fault, Rule, Sandbox, Script};

fn measure(machine: &Sandbox, args: &str, rules: impl IntoIterator<Item = Rule>) {
    machine.build("build", Script::with(rules));
    machine.write("sizes.yaml", "problems: [{kind: gemm, sweep: {M: [1000, 2000]}}]");
    machine.perfctl(&format!("suite sizes.yaml --build-dir build {args}"));
}

#[test]
fn each_way_to_be_worse_has_its_exit_code() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    measure(&machine, "--rundir base", []);
    let compare = format!(
        "compare {} latest",
        crate::support::entries(&machine.path("base"), "")[0].display()
    );
    measure(&machine, "-- --version=abc", []);
    machine.perfctl(&compare).exits(2).logs("no problem in common");
    let cases = [
        ("", Rule::default(), 0, "PASS"),
        ("", Rule::slowdown("--M=1000 ", 1.6), 3, "VGPRs 96 → 128"),
        ("", Rule::fault("--M=1000 ", Fault::WrongAnswer), 1, "wrong answer"),
        ("", Rule::fault("--M=1000 ", Fault::Unsupported), 1, "1 missing"),
        ("--filter M=1000", Rule::default(), 1, "1 missing"),
    ];
    for (args, rule, code, text) in cases {
        measure(&machine, args, [rule]);
        machine.perfctl(&compare).exits(code).prints(text);
    }
    machine.perfctl("compare misspelt latest").exits(2).logs("does not exist");
}

#[test]
fn another_gpu_is_refused_and_rrperfs_single_launch_proves_little() {
    let mut machine = Sandbox::with_gpus(&["gfx942"]);
    measure(&machine, "--quick", []);
    measure(
        &machine,
        "--quick",
        [Rule::slowdown("--M=1000 ", 2.0), Rule::slowdown("--M=2000 ", 1.04)],
    );
    std::fs::remove_file(machine.runs()[0].join("run.json")).unwrap();
    machine
        .perfctl("compare previous latest")
        .exits(3)
        .prints("1 slower, 1 inconclusive")
        .prints("only very large changes");
    machine.set_gpus(&["gfx90a"]);
    measure(&machine, "--quick", []);
    machine.perfctl("compare previous latest").exits(2).logs("different models");
}
