//! A scratch machine with stand-in GPUs and clients, on which tests run the real binary.

mod ran;
mod sandbox;
#[path = "../../stand_in/script.rs"]
pub mod script;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use ran::Ran;
pub use sandbox::Sandbox;
pub use script::{Fault, Rule, Script};

/// The path that a variable names, for a test that is ignored without it.
pub fn required_path(variable: &str) -> PathBuf {
    let path = std::env::var_os(variable).unwrap_or_else(|| panic!("this test needs {variable}"));
    Path::new(&path).canonicalize().unwrap_or_else(|error| panic!("{variable}: {error}"))
}

/// A file or folder of the corpus of real outputs.
pub fn corpus(path: &str) -> PathBuf {
    required_path("PERFCTL_CORPUS").join(path)
}

pub fn read_json(path: &Path) -> serde_json::Value {
    serde_json::from_slice(
        &std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display())),
    )
    .unwrap()
}

/// Waits for something that should happen soon, however busy the machine is.
#[track_caller]
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < Duration::from_secs(90), "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Rule {
    pub fn fault(when: &str, fault: Fault) -> Self {
        Self { when: when.to_owned(), fault: Some(fault), ..Self::default() }
    }

    pub fn slowdown(when: &str, factor: f64) -> Self {
        Self { when: when.to_owned(), slowdown: Some(factor), ..Self::default() }
    }

    pub fn sleep(when: &str, sleep_ms: u64) -> Self {
        Self { when: when.to_owned(), sleep_ms, ..Self::default() }
    }
}
