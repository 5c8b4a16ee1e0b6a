//! No version reads a part of a run that a newer one wrote to, or adds to it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use super::{extended, files};
use crate::support::{Sandbox, entries, read_json};

const RUN: &str = "run cpu m=8 n=8 k=8 --launches 5";

/// A run that is cut short, and its journal.
fn machine() -> (Sandbox, PathBuf) {
    let machine = Sandbox::bare();
    machine.perfctl(&format!("{RUN} --launch-budget 3"));
    let journal = entries(&machine.runs()[0].join("journal"), ".jsonl").remove(0);
    (machine, journal)
}

fn stored_files(machine: &Sandbox) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = files(machine, "perfctl-runs/**/*");
    paths.into_iter().map(|path| (path.clone(), std::fs::read(path).ok())).collect()
}

fn assert_refused(machine: &Sandbox) {
    let before = stored_files(machine);
    for command in [
        "resume latest",
        "show latest",
        "compare latest latest",
        "tune config latest --arch gfx942 -o configs",
    ] {
        let ran = machine.perfctl(command).exits(2);
        assert!(ran.stderr.contains("a newer version of perfctl"), "{command}:{ran}");
        assert!(ran.stdout.is_empty() && !ran.stderr.contains("damaged"), "{command}:{ran}");
    }
    machine.perfctl("runs --prune --older-than 1ms --yes");
    assert_eq!(stored_files(machine), before);
}

#[test]
fn a_higher_format_is_refused_in_whichever_file() {
    let (machine, journal) = machine();
    let path = machine.runs()[0].join("run.json");
    let mut manifest = read_json(&path);
    assert_eq!(manifest["format_version"], 2);
    assert_eq!(machine.perfctl("show latest --format json").json()["format_version"], 1);
    let newer = [
        (journal.with_file_name("0000abcd.v3.jsonl"), ""),
        (path.with_file_name("conclusion.json"), r#"{"format_version": 3}"#),
    ];
    for (file, content) in newer {
        machine.write(&file, content);
        assert_refused(&machine);
        std::fs::remove_file(file).unwrap();
    }
    manifest["format_version"] = json!(3);
    machine.write(path, manifest.to_string());
    assert_refused(&machine);
}

#[test]
fn a_whole_line_with_an_unknown_stage_or_entry_is_refused() {
    let (machine, journal) = machine();
    let lines = machine.read(&journal);
    let with_stage = lines.replacen(r#""device""#, r#""stage":"not_yet_invented","device""#, 1);
    for newer in [with_stage, format!("{lines}{}\n", json!({"not_yet_invented": {"job": 0}}))] {
        machine.write(&journal, newer);
        assert_refused(&machine);
    }
    machine.write(&journal, format!("{lines}{{\"launch\": \0\0\n"));
    let ran = machine.perfctl("resume latest --format json").exits(0);
    assert!(ran.stderr.contains("damaged") && ran.launch_counts() == [5], "{ran}");
}

#[test]
fn an_old_run_that_is_added_to_tells_older_versions_so() {
    let machine = extended::machine_with("gate-split-pair");
    let path = machine.path("runs/run/run.json");
    let mut manifest = read_json(&path);
    machine.perfctl("resume runs/run").exits(3);
    manifest["format_version"] = json!(2);
    manifest["written_in_format"] = json!(1);
    assert_eq!(read_json(&path), manifest);
    assert_eq!(files(&machine, "runs/run/journal/*.v2.jsonl").len(), 1);
}
