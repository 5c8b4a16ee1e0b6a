//! A scratch machine with stand-in GPUs and clients, on which tests run the real binary.

pub mod kernel_log;
pub mod null_gpu;
mod ran;
mod sandbox;
#[path = "../../stand_in/script.rs"]
pub mod script;
mod shell_gate;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use kernel_log::Launches;
pub use null_gpu::NullGpu;
pub use ran::{Ran, Running, kill};
pub use sandbox::Sandbox;
pub use script::{Fault, Library, Rule, Script};
pub use shell_gate::{SHELL_GATE, shell_builds};

/// The path that a variable names, for a test that is ignored without it.
pub fn required_path(variable: &str) -> PathBuf {
    let path = std::env::var_os(variable).unwrap_or_else(|| panic!("this test needs {variable}"));
    Path::new(&path).canonicalize().unwrap_or_else(|error| panic!("{variable}: {error}"))
}

/// A Python with the packages that a test names. A link is not followed, since that would leave its environment.
pub fn python() -> PathBuf {
    std::env::var_os("PERFCTL_PYTHON").expect("this test needs PERFCTL_PYTHON").into()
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

pub fn json_lines(path: &Path) -> Vec<serde_json::Value> {
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The entries of a folder whose names end like this, sorted. There must be some.
pub fn entries(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.to_string_lossy().ends_with(ending) && !path.ends_with("SOURCES.md"));
    paths.retain(|path| !path.ends_with(".gitignore"));
    paths.sort();
    assert!(!paths.is_empty(), "nothing in {} ends with {ending}", folder.display());
    paths
}

/// A path as one word of a command line.
pub fn quoted(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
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

impl Script {
    pub fn with(rules: impl IntoIterator<Item = Rule>) -> Self {
        Self { rules: rules.into_iter().collect(), ..Self::default() }
    }
}

impl script::Call {
    /// The value of one of hipblaslt-bench's options.
    pub fn option(&self, name: &str) -> Option<&str> {
        Some(&self.args[self.args.iter().position(|arg| arg == name)? + 1])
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
