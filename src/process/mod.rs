//! The only place that starts a process. Each gets its own process group and a time limit, and
//! none outlives perfctl.

mod capture;
mod children;
mod finished;
mod listener;
mod running;
pub mod signals;
#[cfg(test)]
mod tests;
pub mod watchdog;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use finished::{End, Error, Finished};
pub use listener::{LINE_BYTES, Listener, Reaction, Stream};
use running::Running;

use crate::secret;

/// How often a wait looks at the clock and at the signals.
const TICK: Duration = Duration::from_millis(50);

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
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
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

    pub fn run(&self) -> Result<Finished, Error> {
        self.run_logged(None)
    }

    /// The trimmed output of a query that must succeed.
    pub fn stdout(&self) -> anyhow::Result<String> {
        let finished = self.run()?;
        if finished.end != End::Exited(0) {
            anyhow::bail!("`{}` {}", self.shell_line(), finished.complaint());
        }
        Ok(finished.stdout.trim().to_owned())
    }

    /// Runs to the end, copying both streams to `log` as they arrive.
    pub fn run_logged(&self, log: Option<&File>) -> Result<Finished, Error> {
        Running::start(self, log, None)?.finish().map_err(Error::Supervise)
    }

    /// Like `run_logged`, and hands each complete line to `listener` as it arrives.
    pub fn run_listening(
        &self,
        log: Option<&File>,
        listener: &mut Listener,
    ) -> Result<Finished, Error> {
        Running::start(self, log, Some(listener))?.finish().map_err(Error::Supervise)
    }
}

/// Quotes a word for a POSIX shell, leaving `--name=value` bare.
pub fn shell_quote(word: &str) -> String {
    let is_option = word.starts_with('-')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=,./:+".contains(c));
    if is_option { word.to_owned() } else { shell_words::quote(word).into_owned() }
}
