//! A process to start: its command line, its surroundings and its limits.

use super::capture;
use crate::secret;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct Process {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub cwd: Option<PathBuf>,
    /// Changes to the inherited environment, in order. `None` removes a variable.
    pub env: Vec<(OsString, Option<OsString>)>,
    pub timeout: Duration,
    /// When it is interrupted, as by a signal.
    pub deadline: Option<Instant>,
    /// Runs on after an interruption, and may start things that outlive perfctl: for cleaning
    /// up, and for handing work to a scheduler.
    pub detached: bool,
    /// It is the `run` or `create` of Docker or Podman, whose container must not outlive perfctl.
    pub makes_container: bool,
    /// How much of the start of stdout is kept.
    pub kept_bytes: usize,
}

impl Process {
    /// A process with a time limit that suits a query.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            cwd: None,
            env: Vec::new(),
            timeout: Duration::from_secs(60),
            deadline: None,
            detached: false,
            makes_container: false,
            kept_bytes: capture::HEAD_BYTES,
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), Some(value.into())));
        self
    }

    pub fn without_env(mut self, name: impl Into<OsString>) -> Self {
        self.env.push((name.into(), None));
        self
    }

    pub fn cwd(mut self, dir: impl AsRef<Path>) -> Self {
        self.cwd = Some(dir.as_ref().to_owned());
        self
    }

    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    pub fn detached(mut self) -> Self {
        self.detached = true;
        self
    }

    pub fn making_container(mut self) -> Self {
        self.makes_container = true;
        self
    }

    pub fn argv(&self) -> Vec<String> {
        let mut words = vec![self.program.to_string_lossy().into_owned()];
        for arg in &self.args {
            words.push(arg.to_string_lossy().into_owned());
        }
        words
    }

    /// The command as it can be pasted into a shell, with the variables that it sets.
    pub fn shell_line(&self) -> String {
        let mut words = Vec::new();
        for (name, value) in &self.env {
            let Some(value) = value else { continue };
            let name = name.to_string_lossy();
            let value = value.to_string_lossy();
            if secret::is_placeholder(&value) || secret::may_be_secret(&name, &value) {
                words.push(format!("{name}=\"${name}\""));
            } else {
                words.push(format!("{name}={}", shell_quote(&value)));
            }
        }
        for word in secret::hidden_words(&self.argv()) {
            words.push(shell_quote(&word));
        }
        words.join(" ")
    }
}

/// Quotes a word for a POSIX shell, leaving `--name=value` bare.
pub fn shell_quote(word: &str) -> String {
    let is_option = word.starts_with('-')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=,./:+".contains(c));
    if is_option { word.to_owned() } else { shell_words::quote(word).into_owned() }
}
