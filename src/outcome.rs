//! What a judgement comes to. The exit code, the verdict line, JSON and JUnit all come from it.

use serde::{Deserialize, Serialize};

/// There is no default: whatever judges must say which it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Pass,
    /// A problem failed, timed out, gave a wrong answer or went missing.
    Failed,
    /// Nothing is known to be bad, and too little is known to say that all is well.
    Undecided,
    Regressed,
}

impl Outcome {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Failed => 1,
            Self::Undecided => 2,
            Self::Regressed => 3,
        }
    }

    /// Its name in JSON and CSV.
    pub fn word(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Failed => "failed",
            Self::Undecided => "undecided",
            Self::Regressed => "regressed",
        }
    }

    pub fn worse(self, other: Self) -> Self {
        if other.severity() > self.severity() { other } else { self }
    }

    fn severity(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Undecided => 1,
            Self::Regressed => 2,
            Self::Failed => 3,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Conclusion {
    pub outcome: Outcome,
    /// No launch is left to make.
    pub complete: bool,
    /// What was found and how much was covered, in one line.
    pub headline: String,
    /// What a reader must know before trusting it.
    pub warnings: Vec<String>,
}

impl Conclusion {
    pub fn new(outcome: Outcome, complete: bool, headline: impl Into<String>) -> Self {
        Self { outcome, complete, headline: headline.into(), warnings: Vec::new() }
    }

    /// Makes the outcome at least this bad, and says why.
    pub fn worsen(&mut self, outcome: Outcome, why: impl Into<String>) {
        self.outcome = self.outcome.worse(outcome);
        self.warnings.push(why.into());
    }

    /// Work is missing, so it cannot pass.
    pub fn mark_incomplete(&mut self, why: impl Into<String>) {
        self.complete = false;
        self.worsen(Outcome::Undecided, why);
    }

    pub fn verdict_line(&self) -> String {
        let label = match self.outcome {
            Outcome::Pass => "PASS",
            Outcome::Failed | Outcome::Regressed => "FAIL",
            Outcome::Undecided => "UNDECIDED",
        };
        format!("{label}: {}", self.headline)
    }
}

pub fn unfinished_clause(problems: usize) -> String {
    match problems {
        0 => String::new(),
        1 => "; incomplete: more launches are needed for 1 problem".to_owned(),
        _ => format!("; incomplete: more launches are needed for {problems} problems"),
    }
}

/// For a headline, which every format shows.
pub fn unchecked_clause(unchecked: usize) -> String {
    match unchecked {
        0 => String::new(),
        1 => "; 1 answer not checked".to_owned(),
        _ => format!("; {unchecked} answers not checked"),
    }
}
