//! `runs`, labels, and the folder of runs.

use crate::support::{Fault, Ran, Rule, Sandbox, Script};

fn machine() -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine
        .write("sizes.yaml", "problems: [{kind: matmul, sweep: {n: 128, k: 128, m: [100, 200]}}]");
    machine
}

#[test]
fn runs_are_listed_and_a_label_names_the_newest_that_has_it() {
    let machine = machine();
    machine.perfctl("runs").exits(0).prints("0 runs");
    machine.build("slow", Script::with([Rule::slowdown("", 2.0)]));
    machine.build("broken", Script::with([Rule::fault("-m 200 ", Fault::Silence)]));
    machine.perfctl("suite sizes.yaml --build-dir broken --label build").exits(1);
    machine.perfctl("suite sizes.yaml --build-dir build --label build").exits(0);
    machine
        .perfctl("suite sizes.yaml --build-dir slow --label 'my/new epilogue' --launch-budget 2");
    machine.perfctl("suite sizes.yaml --build-dir slow --against build").exits(3);
    let ran = machine.perfctl("runs --format json").exits(0);
    assert_eq!(ran.column("runs", "outcome"), ["failed", "pass", "incomplete", "regressed"]);
    assert_eq!(ran.column("runs", "goal"), ["measure", "measure", "measure", "gate"]);
    assert_eq!(ran.list("runs")[0]["suites"][0], "sizes.yaml");
    machine.perfctl("runs --last 1").exits(0).prints("slow").never_says("epilogue");

    machine.perfctl("resume 'my/new epilogue'").exits(0);
    machine.perfctl("show build").exits(0);
    machine.perfctl("compare build 'my/new epilogue'").exits(3);
    machine.perfctl("show nightly").exits(2).logs("perfctl runs");
    machine.perfctl("run matmul --label latest").exits(2).logs("another label");
}

#[test]
fn pruning_says_what_it_would_delete_and_spares_what_is_wanted() {
    let machine = machine();
    let measure = "suite sizes.yaml --build-dir build --quick";
    for label in ["--label base", "--label base", "", ""] {
        machine.perfctl(&format!("{measure} {label}")).exits(0);
    }
    machine.write("perfctl-runs/notes/keep.txt", "mine");
    machine.build("stuck", Script::with([Rule::sleep("", 60_000)]));
    let running = machine.started(&mut machine.command("suite sizes.yaml --build-dir stuck"), 1);
    let before = machine.runs();

    machine.perfctl("runs --prune --yes").exits(2).logs("--keep");
    machine.perfctl("runs --prune --older-than 30 --yes").exits(2).logs("30d");
    machine.perfctl("runs --prune --older-than 1d --yes").exits(0).prints("To delete: 0 of 5");
    machine.perfctl("runs --prune --keep 2").exits(0).prints("To delete: 2 of 5").logs("--yes");
    assert_eq!(machine.runs(), before);
    machine
        .perfctl("runs --prune --keep 0 --yes")
        .exits(0)
        .prints("it is running")
        .prints("its label");
    assert_eq!(machine.runs(), [1, 4, 5].map(|run| before[run].clone()));
    running.signal(libc::SIGINT).exits(130);
}

#[test]
fn a_new_folder_of_runs_ignores_itself_in_git() {
    let machine = machine();
    machine.write("archive/README", "");
    Ran::from(machine.program("git").args(["init", "-q"])).exits(0);
    for rundir in ["perfctl-runs", "perf/runs", "archive"] {
        machine
            .perfctl(&format!("run matmul --build-dir build --quick --rundir {rundir}"))
            .exits(0);
    }
    let status = Ran::from(machine.program("git").args(["status", "--short", "-uall"]));
    status.never_says("perfctl-runs").never_says("perf/runs").prints("run.json");
}

#[test]
fn a_link_to_a_run_is_that_run_and_pruning_spares_it() {
    let machine = machine();
    machine.build("slow", Script::with([Rule::slowdown("", 2.0)]));
    machine.perfctl("suite sizes.yaml --build-dir build --rundir archive").exits(0);
    for build in ["build", "build", "slow"] {
        machine.perfctl(&format!("suite sizes.yaml --build-dir {build}")).exits(0);
    }
    let runs = machine.runs();
    let archived = crate::support::entries(&machine.path("archive"), "").remove(0);
    for (target, name) in [(&runs[0], "good"), (&runs[2], "current"), (&archived, "archived")] {
        std::os::unix::fs::symlink(target, machine.path("perfctl-runs").join(name)).unwrap();
    }
    machine.perfctl("runs").exits(0).prints("4 runs");
    machine.perfctl("compare previous latest").exits(3);
    machine.perfctl("runs --prune --keep 1 --yes").exits(0).prints("To delete: 1 of 4");
    assert!(!runs[1].exists());
    for name in ["good", "current", "archived"] {
        assert!(machine.path("perfctl-runs").join(name).join("run.json").exists(), "{name}");
    }
}
