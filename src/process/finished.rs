//! How a process ended, or why it could not be run.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::signals;

/// Output past this ends the process: it is in a loop.
pub const FLOOD_BYTES: u64 = 1 << 30;
use crate::text::excerpt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Flooded,
    /// perfctl itself was told to stop.
    Interrupted,
    /// Its listener asked for that.
    Stopped,
}

#[derive(Debug)]
pub struct Finished {
    pub end: End,
    /// The start and the end of each stream; the middle of a very long one is dropped.
    pub stdout: String,
    pub stderr: String,
    pub wall: Duration,
    /// User and system time of the process and the children that it waited for.
    pub cpu: Duration,
}

#[derive(Debug)]
pub enum Error {
    Start(PathBuf, io::Error),
    /// perfctl's own fault, such as a log that cannot be written. It says nothing of the program.
    Supervise(io::Error),
}

impl Error {
    /// A machine that has run out of something would fail any program, so this one is not blamed.
    pub(super) fn of_start(program: &Path, error: io::Error) -> Self {
        match error.raw_os_error() {
            Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM | libc::EAGAIN | libc::ENOSPC) => {
                Self::Supervise(error)
            }
            _ => Self::Start(program.to_owned(), error),
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Start(program, error) => write!(f, "cannot start {}: {error}", program.display()),
            Self::Supervise(error) => {
                write!(f, "this machine cannot run or record a program: {error}")
            }
        }
    }
}

impl std::error::Error for Error {}

impl Finished {
    /// How the process ended and the line most likely to say why: `exited with 1: no such file`.
    pub fn complaint(&self) -> String {
        let how = match self.end {
            End::Exited(code) => format!("exited with {code}"),
            End::Signalled(signal) => format!("was killed by {}", signals::name(signal)),
            End::TimedOut => format!("did not finish in {:.0?}", self.wall),
            End::Flooded => format!("printed more than {} GiB", FLOOD_BYTES >> 30),
            End::Interrupted => "was interrupted".to_owned(),
            End::Stopped => "was stopped".to_owned(),
        };
        match telling_line(&self.stderr).or_else(|| telling_line(&self.stdout)) {
            Some(line) => format!("{how}: {}", excerpt(&crate::secret::masked(line), 300)),
            None => how,
        }
    }
}

/// The last line that sounds like an error, or else the last line.
fn telling_line(output: &str) -> Option<&str> {
    const WORDS: [&str; 5] = ["what()", "error", "invalid", "not defined", "fatal"];
    let last_first: Vec<&str> =
        output.lines().rev().filter(|line| !line.trim().is_empty()).take(50).collect();
    for line in &last_first {
        let start = excerpt(line, 300).to_lowercase();
        if WORDS.iter().any(|word| start.contains(word)) {
            return Some(line);
        }
    }
    last_first.first().copied()
}
