//! Runs that a release stored keep their conclusions, and those that were cut short resume. A newer
//! version's are refused.

mod extended;
mod first;
mod newer;

use std::path::{Path, PathBuf};

use serde_json::Value;
use sha1::{Digest, Sha1};

use crate::support::{Library, Ran, Rule, Sandbox, Script};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// A library whose solutions take these times over the default's.
fn library(factors: &[f64]) -> Script {
    let factors = factors.iter().map(|factor| [*factor; 2]).collect();
    Script { library: Some(Library { factors, ..Library::default() }), ..Script::default() }
}

fn slowed(script: Script) -> Script {
    Script { rules: vec![Rule::slowdown("-m 512 ", 1.25)], ..script }
}

/// A machine like the one that wrote the first release's fixtures.
fn machine() -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build("old", library(&[1.0, 0.8, 1.5]));
    machine.build("build", slowed(library(&[1.0, 0.8, 1.5])));
    // perfctl is the client of a library build.
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_perfctl"), machine.path("bin/perfctl")).unwrap();
    copy_in(&machine, "format-1/inputs/.", ".");
    machine
}

fn copy_in(machine: &Sandbox, fixture: &str, to: &str) {
    let from = Path::new(FIXTURES).join(fixture);
    Ran::from(machine.program("cp").arg("-R").arg(from).arg(to)).exits(0);
}

fn files(machine: &Sandbox, pattern: &str) -> Vec<PathBuf> {
    glob::glob(&machine.path(pattern).to_string_lossy()).unwrap().flatten().collect()
}

/// A file's fingerprint is taken when its turn comes, so the order of the patterns counts.
fn fill_placeholders(machine: &Sandbox, patterns: &[&str]) {
    let root = machine.path("");
    for file in patterns.iter().flat_map(|pattern| files(machine, pattern)) {
        let mut text =
            machine.read(&file).replace("@ROOT@", root.to_string_lossy().trim_end_matches('/'));
        while let Some((before, rest)) = text.split_once("@SHA1:") {
            let (path, after) = rest.split_once('@').unwrap();
            let digest = Sha1::digest(std::fs::read(machine.path(path)).unwrap());
            let digits: Vec<String> = digest.iter().map(|byte| format!("{byte:02x}")).collect();
            text = format!("{before}{}{after}", digits.concat());
        }
        machine.write(&file, text);
    }
}

/// Keys may be added, and nothing else may change.
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(members) => {
            for (key, value) in members {
                assert_holds(&now[key], value, &format!("{place}.{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{place}");
            for (index, item) in items.iter().enumerate() {
                assert_holds(&now[index], item, &format!("{place}[{index}]"));
            }
        }
        Value::Number(number) if number.is_f64() => {
            let then = number.as_f64().unwrap();
            let is_close = |now: f64| (now - then).abs() <= 1e-9 * then.abs() + 1e-12;
            assert!(now.as_f64().is_some_and(is_close), "{place}: {now}, not {then}");
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}
