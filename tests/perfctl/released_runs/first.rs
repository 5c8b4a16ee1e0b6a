//! The runs of the first release, which stored no decisions and no conclusion.

use serde_json::json;

use super::{assert_holds, copy_in, fill_placeholders};
use crate::support::{Ran, Sandbox, read_json};

const GOALS: [&str; 7] = [
    "measure",
    "gate",
    "tune-hipblaslt",
    "tune-search",
    "tune-run",
    "profile-build",
    "profile-kernel",
];

/// A machine like the one that wrote the fixtures, with the fixture `name` as the folder `run`.
fn machine_with(name: &str) -> Sandbox {
    let machine = super::machine();
    copy_in(&machine, &format!("format-1/{name}"), "run");
    fill_placeholders(&machine, &["run/*.json", "run/journal/*"]);
    machine
}

fn show_as_released(name: &str) -> Ran {
    let machine = machine_with(name);
    let ran = machine.perfctl("show run --format json");
    let mut expected = read_json(&machine.path("run/expected.json"));
    // These runs stored no conclusion, so its sentences are today's.
    if let Some(warnings) = expected.get_mut("warnings")
        && warnings[0].as_str().is_some_and(|text| text.starts_with("BOTH SIDES"))
    {
        warnings[0] = ran.json()["warnings"][0].take();
    }
    assert_holds(&ran.json(), &expected, name);
    ran
}

/// Resumes a goal's cut-short run, and checks that this leaves nothing to do.
fn resume(goal: &str, exit: i32) -> (Sandbox, Ran) {
    let machine = machine_with(&format!("{goal}-cut-short"));
    let ran = machine.perfctl("resume run --format json").exits(exit);
    machine.perfctl("show run").exits(exit).never_says("incomplete");
    (machine, ran)
}

#[test]
fn finished_runs_keep_their_conclusions() {
    for goal in GOALS {
        let exit = match goal {
            "measure" => 1,
            "gate" => 3,
            _ => 0,
        };
        show_as_released(goal).exits(exit).never_says("warning:");
    }
}

#[test]
fn cut_short_runs_keep_what_they_had_found() {
    for goal in GOALS {
        show_as_released(&format!("{goal}-cut-short")).prints("incomplete");
    }
}

#[test]
fn a_measurement_resumes_with_the_one_missing_launch() {
    let (machine, ran) = resume("measure", 0);
    assert_eq!(ran.launch_counts(), [2, 2]);
    assert_eq!(machine.calls().len(), 1);
}

#[test]
fn a_gate_that_stopped_within_a_pair_resumes() {
    let (_, ran) = resume("gate", 3);
    let verdicts = json!([
        {"fields": {"m": 512}, "verdict": "slower"},
        {"fields": {"m": 256}, "verdict": "same"},
    ]);
    assert_holds(&ran.json()["comparisons"], &verdicts, "comparisons");
}

#[test]
fn hipblaslt_tuning_resumes_and_keeps_its_decided_problem() {
    let (machine, ran) = resume("tune-hipblaslt", 0);
    let tuned = json!({"outcome": "override", "fields": {"solution_index": 1001}});
    assert_holds(&ran.json()["best"], &json!([tuned, tuned]), "best");
    assert!(machine.calls().iter().all(|call| call.option("-m") != Some("512")));
    let file = machine.read("tuning.txt");
    assert!(file.contains(",256,") && file.contains(",512,"), "{file}");
}

#[test]
fn a_search_resumes_and_keeps_its_decided_problem() {
    let (machine, ran) = resume("tune-search", 0);
    let winner = json!({"confirmed": true, "tried": 4, "fields": {"tile": 20}});
    assert_holds(&ran.json()["best"], &json!([winner, winner]), "best");
    assert!(machine.read("tried").lines().all(|size| size == "200"));
}

#[test]
fn a_tensile_run_resumes_and_collects_the_logic_of_both_parts() {
    let (machine, ran) = resume("tune-run", 0);
    assert_eq!(ran.column("results", "status"), ["ok", "ok"]);
    assert_eq!(machine.path("tuned").read_dir().unwrap().count(), 2);
}

#[test]
fn a_build_profile_resumes() {
    let (_, ran) = resume("profile-build", 0);
    assert_eq!(ran.column("builds", "status"), ["ok", "ok"]);
}

#[test]
fn a_kernel_profile_resumes() {
    let (machine, ran) = resume("profile-kernel", 0);
    let profile = json!({"status": "ok", "kernels": [{"calls": 2, "l2_hit_rate": 0.75}]});
    assert_holds(&ran.json()["profiles"], &json!([profile, profile]), "profiles");
    assert_eq!(machine.calls().len(), 1);
}

#[test]
fn tuners_conclusions_do_not_depend_on_the_seed() {
    for goal in ["tune-hipblaslt", "tune-search"] {
        let machine = machine_with(goal);
        let mut manifest = read_json(&machine.path("run/run.json"));
        for seed in 0..4 {
            manifest["options"]["seed"] = json!(seed);
            machine.write("run/run.json", manifest.to_string());
            let shown = machine.perfctl("show run --format json").exits(0).json();
            assert_holds(&shown, &read_json(&machine.path("run/expected.json")), goal);
        }
    }
}

#[test]
fn resuming_a_finished_tuning_run_leaves_its_edited_file() {
    let machine = machine_with("tune-hipblaslt");
    let mut manifest = read_json(&machine.path("run/run.json"));
    manifest["goal"]["file"] = json!(machine.write("tuning.txt", "edited"));
    machine.write("run/run.json", manifest.to_string());
    machine.perfctl("resume run").exits(0);
    assert_eq!(machine.read("tuning.txt"), "edited");
}
