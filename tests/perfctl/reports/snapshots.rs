//! Whole reports against the files in `snapshots/`. `PERFCTL_UPDATE_SNAPSHOTS=1` rewrites those.

use std::path::Path;

use super::{GATE, at_80_columns, gate_machine, workload_machine};
use crate::support::Sandbox;

/// Shows the machine's only run in the format that the file's ending names.
#[track_caller]
fn check(machine: &Sandbox, file: &str) {
    let format = match file.rsplit_once('.').unwrap().1 {
        "txt" => "table",
        "xml" => "junit",
        ending => ending,
    };
    let run = &machine.runs()[0];
    let shown = at_80_columns(machine, &format!("show latest --format {format}")).stdout;
    let name = run.file_name().unwrap().to_str().unwrap();
    // It is a digest of the stand-in client, which every build of the tests makes anew.
    let baseline = shown.split_once("baseline = \"").map_or("BASELINE", |(_, rest)| &rest[..10]);
    let shown = shown
        .replace(baseline, "BASELINE")
        .replace(name, "RUN")
        .replace(&name.replace('_', "\\_"), "RUN")
        .replace(machine.path("").to_str().unwrap(), "");
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/perfctl/reports/snapshots").join(file);
    if std::env::var_os("PERFCTL_UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&path, &shown).unwrap();
    }
    let expected = std::fs::read_to_string(&path).unwrap();
    assert!(shown == expected, "{file} was:\n{expected}\nand is now:\n{shown}");
}

#[test]
fn of_a_gate() {
    let machine = gate_machine(0.0);
    machine.perfctl(GATE).exits(3);
    for file in ["gate.txt", "gate.md", "gate.xml"] {
        check(&machine, file);
    }
}

#[test]
fn of_a_workload() {
    let machine = workload_machine();
    machine.perfctl("suite app.yaml --build-dir build").exits(0);
    for file in ["workload.txt", "workload.md", "workload.csv"] {
        check(&machine, file);
    }
}
