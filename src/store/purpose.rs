//! Why a launch was made.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The stored words are part of the run format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// To measure the job's problem.
    #[default]
    Time,
    /// A few calls, to learn how many fit in a launch.
    Calibrate,
    /// One call, to learn which kernel a build picks.
    Probe,
    /// To learn whether a build picks its solution by chance.
    CheckPick,
    /// To check the answer, apart from the timed launches.
    CheckAnswer,
    /// To have the built-in client check the answer and time the look-up, where another client times it.
    Inspect,
    /// To find the baseline's solution in the new build.
    FindOldSolution,
    /// To time that solution there.
    TimeOldSolution,
    /// To learn which solution a tuner must beat, and about how long it takes.
    FindDefault,
    /// A quick pass over all of a problem's solutions.
    Screen,
    /// To have a library's own tuner name the fastest of them.
    Nominate,
    /// To learn their indices.
    ListSolutions,
    /// To learn what each index stands for, and so find an earlier build's winner.
    NameSolutions,
    /// A quick timing of one that may be the best.
    Shortlist,
    /// To rank the few best.
    Final,
    /// To see whether a solution runs in a smaller workspace.
    FitWorkspace,
    /// To check a winner's answer.
    Verify,
    /// One side of a tuner's interleaved pair.
    Confirm,
    /// To see that the library obeys a tuner's file.
    Replay,
    /// A search's first launch of a candidate.
    #[serde(untagged)]
    Try(Candidate),
}

impl Purpose {
    /// Whether the launch's time is a measurement of the problem that it ran.
    pub fn gives_result(&self) -> bool {
        !matches!(
            self,
            Self::Calibrate
                | Self::Probe
                | Self::CheckPick
                | Self::CheckAnswer
                | Self::Inspect
                | Self::FindOldSolution
                | Self::TimeOldSolution
                | Self::Nominate
                | Self::ListSolutions
                | Self::NameSolutions
                | Self::FitWorkspace
        )
    }
}

/// A point of a search's space, as the search writes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Candidate(pub Arc<str>);

const CANDIDATE_LABEL: &str = "try ";

impl TryFrom<String> for Candidate {
    type Error = String;

    fn try_from(stored: String) -> Result<Self, String> {
        match stored.strip_prefix(CANDIDATE_LABEL) {
            Some(point) => Ok(Self(point.into())),
            None => Err(format!("unknown stage `{stored}`")),
        }
    }
}

impl From<Candidate> for String {
    fn from(candidate: Candidate) -> Self {
        format!("{CANDIDATE_LABEL}{}", candidate.0)
    }
}
