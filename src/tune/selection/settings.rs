//! What every tuner of this kind stores with its run: the GEMMs, by entry, and how to judge them.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::choice::{Basis, Choice};
use super::gemm::Conditions;
use super::groups::Group;
use super::memory::Memory;
use crate::engine::Allowance;
use crate::files::{self, Old};
use crate::problem::Spec;
use crate::problem::matmul::Matmul;
use crate::stats::Rule;
use crate::suite::{Job, Plan};
use crate::text::counted;

#[derive(Serialize, Deserialize)]
pub struct TunerSettings {
    pub groups: Vec<Group>,
    pub rule: Rule,
    /// The override file to write. It is empty for a library that reads none.
    pub file: PathBuf,
    /// The user asked only for a TunableOp file, which has no room for what was tuned.
    #[serde(default)]
    pub file_only_remembers: bool,
    pub conditions: Conditions,
    /// A run with a budget may never get to replay the whole file, so it also replays each entry
    /// as soon as it has it.
    pub replays_each_entry: bool,
    /// Under a budget, so many GEMMs are searched side by side, so that it ends with some finished.
    #[serde(default)]
    pub at_a_time: Option<usize>,
    #[serde(default)]
    pub memory: Memory,
}

/// An override file with this run's entries, and with those that it had for other GEMMs.
pub struct Merged {
    pub text: String,
    /// The GEMMs whose entries were already there.
    pub kept: usize,
    /// The file that is there is no override file of this build, so nothing of it is kept.
    pub is_foreign: bool,
}

impl TunerSettings {
    pub fn fit_to(&mut self, budget: Allowance) {
        // Several times what a search takes, so that most of a budget goes to GEMMs that it finishes.
        const SECONDS_EACH: u64 = 20;
        const LAUNCHES_EACH: usize = 240;
        let by_time = budget.time.map(|time| (time.as_secs() / SECONDS_EACH) as usize);
        let by_launches = budget.launches.map(|launches| launches / LAUNCHES_EACH);
        self.at_a_time = by_time.into_iter().chain(by_launches).min().map(|count| count.max(1));
        self.replays_each_entry = budget.is_limited();
    }

    /// Writes the override file, and says what became of the one that was there.
    pub fn write(&self, merged: &Merged) -> Result<()> {
        let file = self.file.display();
        if merged.is_foreign {
            tracing::warn!("{file} is not an override file for this build, so none of it is kept");
        }
        files::save(&self.file, Old::Merged, merged.text.as_bytes())?;
        match merged.kept {
            0 => tracing::info!("wrote {file}"),
            kept => {
                let kept = counted(kept, "other GEMM");
                tracing::info!("wrote {file}, keeping what it had for {kept}");
            }
        }
        Ok(())
    }

    /// A job for each group, and a last one that replays the whole file.
    pub fn plan(&self) -> Plan {
        let groups = self.groups.iter().chain(self.groups.first());
        Plan { jobs: groups.map(|group| group[0].clone()).collect() }
    }

    /// Every GEMM with its calls. A tuner sets its own iteration counts.
    pub fn workload(&self) -> Vec<Job> {
        self.groups.iter().flatten().map(|job| Job { by_time: true, ..job.clone() }).collect()
    }

    /// A GEMM of each group whose old entry these choices replace or remove.
    pub fn settled(&self, choices: &[Vec<Choice>]) -> Vec<&Matmul> {
        let mut settled = Vec::new();
        for (group, choices) in self.groups.iter().zip(choices) {
            let has_winner = choices.iter().any(|choice| choice.winner().is_some());
            if (has_winner || choices.iter().all(Choice::is_settled))
                && choices.iter().all(|choice| choice.basis != Basis::Remembered)
                && let Spec::Matmul(matmul) = &group[0].problem.spec
            {
                settled.push(&**matmul);
            }
        }
        settled
    }
}
