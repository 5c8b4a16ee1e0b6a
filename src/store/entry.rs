//! What a line of a journal can hold.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Cuts a job's chain back to the record named `after`. The launches beyond stay in the journal.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rewind {
    pub job: usize,
    pub attempt: u32,
    pub after: u64,
}

/// What a strategy made of a finished job. It holds while `after` names the job's last record.
#[derive(Debug, Serialize, Deserialize)]
pub struct Decision {
    pub job: usize,
    pub after: u64,
    pub value: serde_json::Value,
}

/// Takes a GPU out of the run, until a reinstatement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retirement {
    pub at: u64,
    /// Its identity, and its machine in a run that spans several.
    pub gpu: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<Arc<str>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry<R> {
    Launch(R),
    Rewind(Rewind),
    Decision(Decision),
    Retirement(Retirement),
    /// The GPUs that were retired up to this time may be used again.
    Reinstatement {
        at: u64,
    },
    /// The launch after the one named `after` was stopped, far past the end of a time budget.
    Overrun {
        job: usize,
        after: u64,
    },
    /// Something that happened to the run, which its reports must mention.
    Note(String),
}
