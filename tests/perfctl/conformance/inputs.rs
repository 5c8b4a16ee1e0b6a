//! Files and commands in the forms that people bring give the right GEMMs, or the right message.

use std::path::Path;

use serde_json::Value;

use crate::support::{Ran, Sandbox, corpus, entries, read_json};

/// These expect `tune config` to guess a layout, which it refuses to do, so they are given one.
const LACKING_A_LAYOUT: [&str; 2] = ["r11-tune-config-new-gpus", "r13-product-name-as-arch"];

fn holds(expected: &Value, ran: &Ran, machine: &Sandbox) -> bool {
    let output = format!("{}{}", ran.stdout, ran.stderr);
    let succeeded = ran.code == Some(0);
    if let Value::Array(wanted) = expected {
        let planned = if succeeded { ran.list("problems") } else { Vec::new() };
        return planned.len() == wanted.len()
            && planned.iter().zip(wanted).all(|(problem, wanted)| is_planned_as(problem, wanted));
    }
    let (key, value) = expected.as_object().unwrap().iter().next().unwrap();
    let text = value.as_str().unwrap_or_default();
    match key.as_str() {
        "refuse" => !succeeded && output.contains(text),
        "warn" => succeeded && ran.stderr.contains(text),
        "says" => output.contains(text),
        "lacks" => !output.contains(text),
        "exit" => *value == ran.code.unwrap(),
        "file" => succeeded && machine.read(text).contains(expected["has"].as_str().unwrap()),
        other => panic!("unknown expectation {other}"),
    }
}

fn is_planned_as(problem: &Value, wanted: &Value) -> bool {
    wanted.as_object().unwrap().iter().all(|(name, value)| match name.as_str() {
        "calls" => *value == problem["calls"].as_u64().unwrap_or(1),
        "argv_has" => {
            let argv: Vec<String> = serde_json::from_value(problem["argv"].clone()).unwrap();
            argv.join(" ").contains(value.as_str().unwrap())
        }
        field => problem["fields"][field] == *value,
    })
}

/// The files in `bin` are programs.
fn copy_into(machine: &Sandbox, case: &Path, folder: &Path) {
    for file in entries(folder, "") {
        let name = file.strip_prefix(case).unwrap();
        if file.is_dir() {
            copy_into(machine, case, &file);
        } else if name.starts_with("bin") {
            machine.script(name, &std::fs::read_to_string(&file).unwrap());
        } else {
            machine.write(name, std::fs::read(&file).unwrap());
        }
    }
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn every_input_has_its_expected_outcome() {
    check_cases_in("inputs");
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn every_reported_input_has_its_expected_outcome() {
    check_cases_in("reported");
}

fn check_cases_in(folder: &str) {
    let mut failures = String::new();
    for case in entries(&corpus(folder), "").into_iter().filter(|case| case.is_dir()) {
        let machine = Sandbox::bare();
        copy_into(&machine, &case, &case);
        let mut command = machine.read("cmd").trim().to_owned();
        if LACKING_A_LAYOUT.iter().any(|name| case.ends_with(name)) {
            command += " --transpose NT";
        }
        let ran = machine.perfctl(&command);
        let outcomes = ["expected.json", "also-accepted.json"].map(|name| case.join(name));
        if !outcomes.iter().any(|file| file.exists() && holds(&read_json(file), &ran, &machine)) {
            failures += &format!("\n{}: exit {:?}{ran}", case.display(), ran.code);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}
