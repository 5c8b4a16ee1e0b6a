//! The exit codes, which scripts rely on.

use crate::clients::Status;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success,
    /// A problem failed, timed out, gave a wrong answer or went missing.
    Failed,
    /// Bad usage, input or set-up, or nothing to run or compare.
    Unusable,
    Regression,
    Interrupted(i32),
}

impl Exit {
    pub fn of_statuses(mut statuses: impl Iterator<Item = Status> + Clone) -> Self {
        if statuses.clone().any(Status::fails_run) {
            Self::Failed
        } else if statuses.any(|status| status == Status::Ok) {
            Self::Success
        } else {
            tracing::error!("nothing was measured");
            Self::Unusable
        }
    }

    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failed => 1,
            Self::Unusable => 2,
            Self::Regression => 3,
            Self::Interrupted(signal) => 128 + signal as u8,
        }
    }
}
