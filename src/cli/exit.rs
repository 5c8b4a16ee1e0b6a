//! The exit codes, which scripts rely on.

use crate::outcome::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// For a command that judges nothing.
    Success,
    Judged(Outcome),
    /// Bad usage, input or set-up.
    Error,
    Interrupted(i32),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Judged(outcome) => outcome.exit_code(),
            Self::Error => 2,
            Self::Interrupted(signal) => 128 + signal as u8,
        }
    }
}
