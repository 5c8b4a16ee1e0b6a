//! The runs of the second release, whose format also calls itself 1.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{FIXTURES, assert_holds, copy_in, files, fill_placeholders, library, slowed};
use crate::library_logic::{NAME, tiles_by_size};
use crate::support::{Ran, Rule, Sandbox, Script, entries, json_lines, read_json};

const FOLDER: &str = "format-1-extended";
const JOURNALS: &str = "runs/**/journal/*";

/// A fixture's `expected.json`.
#[derive(Deserialize)]
struct Expected {
    shown: Vec<Check>,
    /// Of a run that was cut short: what the same run came to when nothing stopped it.
    resumed: Option<Check>,
    /// How many launches of each stage that took.
    #[serde(default)]
    launches: BTreeMap<String, usize>,
}

#[derive(Deserialize)]
struct Check {
    command: String,
    exit: i32,
    report: Value,
}

impl Check {
    fn holds_on(&self, machine: &Sandbox, name: &str) {
        let ran = machine.perfctl(&format!("{} --format json", self.command));
        assert_eq!(ran.code, Some(self.exit), "{name}:{ran}");
        assert_holds(&ran.json(), &self.report, name);
    }
}

/// A machine like the one that wrote the fixtures, with the runs of the fixture `name`.
pub fn machine_with(name: &str) -> Sandbox {
    let machine = super::machine();
    // Two solutions tie, so that a tuner holds finals.
    machine.build_with_yaml("shared-new", slowed(library(&[1.0, 0.8, 0.8, 1.5])));
    machine.build_with_yaml("shared-old", library(&[1.0, 0.8, 0.8, 1.5]));
    let trial = [Rule::slowdown("-m 100 ", 0.5), Rule::slowdown("-m 200 ", 1.2)];
    machine.build("trial", Script::with(trial));
    machine.install(&["rb/rocblas-bench", "rb/rocblas-gemm-tune"], library(&[1.0, 0.8, 1.5]));
    copy_in(&machine, &format!("{FOLDER}/inputs/."), ".");
    copy_in(&machine, &format!("{FOLDER}/{name}/."), ".");
    // The baseline is another program, and a folder of kernels is known by its files' times.
    let finish = "printf old >>shared-old/hipblaslt-bench
        find runs -name '*.dat' -exec touch -d @1000000000 {} +";
    Ran::from(machine.program("sh").args(["-c", finish])).exits(0);
    let patterns = ["*.json", "runs/**/*.json", "runs/**/MatchTable.yaml", JOURNALS];
    fill_placeholders(&machine, &patterns);
    machine
}

fn expected(machine: &Sandbox) -> Expected {
    serde_json::from_value(read_json(&machine.path("expected.json"))).unwrap()
}

/// All that the journals hold, whether it still counts or not.
fn launches_by_stage(machine: &Sandbox) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for entry in files(machine, JOURNALS).iter().flat_map(|journal| json_lines(journal)) {
        if let Some(launch) = entry.get("launch") {
            let stage = launch["stage"].as_str().unwrap_or("time");
            *counts.entry(stage.split(' ').next().unwrap().to_owned()).or_default() += 1;
        }
    }
    counts
}

/// Checks that the run comes to what it would have come to, with only so many launches made twice.
fn finish(machine: &Sandbox, name: &str, repeated: usize) {
    let Expected { resumed, launches, .. } = expected(machine);
    let resumed = resumed.unwrap();
    let journals = files(machine, JOURNALS);
    let read_journals = || Vec::from_iter(journals.iter().map(|journal| machine.read(journal)));
    let before = read_journals();
    resumed.holds_on(machine, name);
    assert_eq!(read_journals(), before, "{name}");
    let made = launches_by_stage(machine);
    for (stage, needed) in launches {
        let made = made.get(&stage).copied().unwrap_or(0);
        assert!(made <= needed + repeated, "{name}: {made} launches to {stage}, not {needed}");
    }
    if resumed.command.starts_with("resume") {
        resumed.holds_on(machine, name);
        assert_eq!(launches_by_stage(machine), made, "{name}: nothing is left to do");
    }
}

fn resume(name: &str) -> Sandbox {
    let machine = machine_with(name);
    finish(&machine, name, 0);
    machine
}

#[test]
fn every_run_shows_what_it_had_found_and_stays_as_it_is() {
    let mut fixtures = entries(format!("{FIXTURES}/{FOLDER}").as_ref(), "");
    fixtures.retain(|fixture| !fixture.ends_with("inputs"));
    for fixture in fixtures {
        let name = fixture.file_name().unwrap().to_str().unwrap();
        let machine = machine_with(name);
        let stored = machine.read("runs/run/run.json");
        for mut check in expected(&machine).shown {
            // No conclusion is stored for several runs together, so its wording is today's.
            if check.command.matches("runs/").count() > 1 {
                check.report.as_object_mut().unwrap().remove("summary");
            }
            check.holds_on(&machine, name);
        }
        assert_eq!(machine.read("runs/run/run.json"), stored, "{name}");
    }
}

#[test]
fn a_measurement_and_the_profiles_resume() {
    for name in ["measure-cut-short", "profile-build-cut-short", "profile-kernel-cut-short"] {
        resume(name);
    }
}

#[test]
fn a_gate_with_shared_processes_resumes() {
    let machine = resume("gate-cut-short");
    let added = files(&machine, "runs/run/journal/*.v*.jsonl");
    assert!(machine.read(&added[0]).contains("shared_process"));
}

/// The release would also have timed n=5, for a sample that gates no longer take. It had not begun to.
#[test]
fn a_gate_of_changed_problems_resumes() {
    resume("gate-changed-only-cut-short");
}

#[test]
fn a_gate_repeats_at_most_the_first_half_of_a_split_pair() {
    finish(&machine_with("gate-split-pair"), "gate-split-pair", 1);
}

#[test]
fn a_shard_resumes_and_still_merges_with_the_other() {
    let machine = resume("shards-cut-short");
    let merged = machine.perfctl("show runs/run runs/shard-2 --format json").exits(3);
    assert_eq!(merged.json()["complete"], true);
    let verdicts = merged.column("comparisons", "verdict");
    assert_eq!(verdicts, ["slower", "same", "same", "same", "same", "same"]);
}

#[test]
fn a_bisection_goes_on_from_the_middle_of_a_step() {
    let machine = machine_with("bisect-cut-short");
    Ran::from(machine.program("sh").arg("make-repo")).exits(0);
    finish(&machine, "bisect-cut-short", 0);
    assert_eq!(files(&machine, "runs/*/run.json").len(), 1);
}

#[test]
fn hipblaslt_tuning_resumes_from_its_finals_and_from_its_comparison() {
    for name in ["tune-hipblaslt-in-finals", "tune-hipblaslt-cut-short"] {
        let file = resume(name).read("tuning.txt");
        assert!(file.contains(",256,") && file.contains(",512,"), "{file}");
    }
}

#[test]
fn rocblas_tuning_resumes_and_keeps_its_decided_problem() {
    let file = resume("tune-rocblas-cut-short").read("override.csv");
    assert!(file.contains("N,N,256,") && file.contains("N,N,512,"), "{file}");
}

#[test]
fn a_search_resumes_from_its_tries_and_from_its_finals() {
    for name in ["tune-search-while-trying", "tune-search-cut-short"] {
        assert_eq!(resume(name).read("winners.yaml").matches("tile: 20").count(), 2);
    }
}

#[test]
fn a_proof_resumes_and_keeps_only_its_winner() {
    let proven = resume("tune-prove-cut-short").read(format!("proven/{NAME}"));
    assert_eq!(tiles_by_size(&proven), [(100, 32)]);
}

#[test]
fn tuning_resumes_its_proof_and_merges_only_the_winner() {
    let merged = resume("tune-run-cut-short").read(format!("merged/Equality/{NAME}"));
    assert_eq!(tiles_by_size(&merged), [(100, 32), (200, 64)]);
}
