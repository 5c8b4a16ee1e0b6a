//! What one run of perfctl printed.

use std::process::Output;

use serde_json::Value;

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

/// A perfctl that is still at work.
pub struct Running(pub std::process::Child);

impl Running {
    pub fn signal(self, signal: i32) -> Ran {
        kill(self.0.id(), signal);
        self.wait()
    }

    pub fn wait(self) -> Ran {
        self.0.wait_with_output().unwrap().into()
    }
}

pub fn kill(pid: u32, signal: i32) {
    // SAFETY: `kill` takes only numbers.
    assert_eq!(unsafe { libc::kill(pid as i32, signal) }, 0);
}

/// Runs a command to its end.
impl From<&mut std::process::Command> for Ran {
    fn from(command: &mut std::process::Command) -> Self {
        command.output().unwrap().into()
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// On stdout, which has the report.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "expected `{text}` on stdout:{self}");
        self
    }

    /// On stderr, which has progress, warnings and errors.
    #[track_caller]
    pub fn logs(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected `{text}` on stderr:{self}");
        self
    }

    /// On neither stream.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "did not expect `{text}` in:{self}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:{self}"))
    }

    /// The list under a top-level key of the JSON.
    #[track_caller]
    pub fn list(&self, key: &str) -> Vec<Value> {
        serde_json::from_value(self.json()[key].take())
            .unwrap_or_else(|_| panic!("no list `{key}`:{self}"))
    }

    /// How many launches each result has.
    #[track_caller]
    pub fn launch_counts(&self) -> Vec<usize> {
        self.list("results")
            .iter()
            .map(|result| result["launches"].as_array().unwrap().len())
            .collect()
    }

    /// One text member of each item of such a list.
    #[track_caller]
    pub fn column(&self, key: &str, member: &str) -> Vec<String> {
        self.list(key)
            .iter()
            .map(|item| item[member].as_str().unwrap_or_default().to_owned())
            .collect()
    }
}

impl std::fmt::Display for Ran {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let start = |text: &str| text.chars().take(4000).collect::<String>();
        write!(f, "\n--- stdout\n{}\n--- stderr\n{}", start(&self.stdout), start(&self.stderr))
    }
}
