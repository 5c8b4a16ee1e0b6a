//! The tuner's settings, and the files that it delivers.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::override_file::{self, Entry, Merged, VARIABLE};
use super::released;
use super::strategy::{Choices, Tuner};
use super::tunable_op::ResultsFile;
use crate::clients::Version;
use crate::engine::{Budget, Strategy};
use crate::files;
use crate::goals::Goal;
use crate::goals::selection::{Choice, Conditions, Decision, Group, Tuning};
use crate::process::shell_quote;
use crate::report::Document;
use crate::stats::Rule;
use crate::store::{History, Manifest, Run};
use crate::text::counted;

#[derive(Serialize, Deserialize)]
pub struct TuneHipblaslt {
    pub groups: Vec<Group>,
    pub rule: Rule,
    pub file: PathBuf,
    /// The tuning files among the inputs, and their builds.
    pub earlier: Vec<(String, String)>,
    #[serde(default)]
    pub conditions: Conditions,
    /// A run with a budget may never get to replay the whole file, so it also replays each entry
    /// as soon as it has it. Version 0.1.0 always did.
    #[serde(default = "as_released")]
    pub replays_each_entry: bool,
    #[serde(default)]
    pub pytorch: Option<ResultsFile>,
}

fn as_released() -> bool {
    true
}

/// The library's version, as the first launch that gave one printed it.
pub fn version(history: &History) -> Result<Option<Version>> {
    for record in history.records() {
        if let Some(version) = record?.facts().and_then(|facts| facts.version.as_deref()) {
            return Ok(Some(version.clone()));
        }
    }
    Ok(None)
}

impl TuneHipblaslt {
    /// The override file with these choices, and with what it already has for other GEMMs.
    pub(super) fn merged(&self, run: &Run, git: &str, choices: &[Vec<Choice>]) -> Result<Merged> {
        let (mut entries, mut settled) = (String::new(), Vec::new());
        for (group, choices) in self.groups.iter().zip(choices) {
            for entry in choices.iter().filter_map(|choice| Entry::of(run, group, choice)) {
                entries += &entry.lines;
            }
            let has_winner = choices.iter().any(|choice| choice.winner().is_some());
            if has_winner || choices.iter().all(Choice::is_settled) {
                settled.push(&group[0].problem);
            }
        }
        override_file::merged(run, git, &self.file, &entries, &settled)
    }

    /// Version 0.1.0 wrote its file when it finished, and left no mark that it had.
    fn was_delivered_by_release(&self, history: &History, choices: &Choices) -> Result<bool> {
        for job in 0..self.groups.len() {
            if !released::split(&history.of(job)?).1.is_empty() {
                return Ok(false);
            }
        }
        let is_unfinished = |choice: &Choice| matches!(choice.decision, Decision::Unfinished);
        Ok(self.file.exists() && !choices.of_groups.iter().flatten().any(is_unfinished))
    }
}

impl Goal for TuneHipblaslt {
    fn prepare(&mut self, manifest: &Manifest, budget: Budget) -> Result<()> {
        self.replays_each_entry = budget.is_limited();
        match (&self.pytorch, &manifest.arch) {
            (Some(pytorch), Some(arch)) => pytorch.check_arch(arch),
            _ => Ok(()),
        }
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Tuner::new(self, run)))
    }

    fn deliver(&self, run: &Run, history: &History) -> Result<()> {
        let Some(version) = version(history)? else { return Ok(()) };
        if let Some(pytorch) = &self.pytorch {
            pytorch.check_version(&version)?;
        }
        let choices = Tuner::new(self, run).choices(history)?;
        if self.was_delivered_by_release(history, &choices)? {
            return Ok(());
        }
        let has_news = choices.of_groups.iter().flatten().any(Choice::is_settled);
        if !has_news && self.file.exists() {
            tracing::info!("no GEMM was decided, so {} is left as it was", self.file.display());
        } else if let Some(git) = &version.git {
            let Merged { text, kept, is_foreign } = self.merged(run, git, &choices.of_groups)?;
            if is_foreign {
                let file = self.file.display();
                tracing::warn!("{file} is no tuning file of this build, so none of it is kept");
            }
            files::replace(&self.file, text.as_bytes())?;
            match kept {
                0 => tracing::info!("wrote {}", self.file.display()),
                _ => {
                    let kept = counted(kept, "other GEMM");
                    tracing::info!("wrote {}, keeping what it had for {kept}", self.file.display());
                }
            }
        }
        match &self.pytorch {
            Some(pytorch) if has_news => pytorch.write(&self.groups, &choices.of_groups),
            _ => Ok(()),
        }
    }

    fn document<'a>(
        &'a self,
        run: &'a Run,
        history: &'a History,
    ) -> Result<Box<dyn Document + 'a>> {
        let Choices { of_groups, awaits_replay } = Tuner::new(self, run).choices(history)?;
        let has_entries = of_groups.iter().flatten().any(|choice| choice.winner().is_some());
        let has_news = of_groups.iter().flatten().any(Choice::is_settled);
        let mut tuning = Tuning::new(&self.groups, of_groups, self.conditions);
        match version(history)?.and_then(|version| version.git) {
            Some(git) => tuning.warnings.extend(override_file::warnings(run, &git, &self.earlier)),
            None if has_news => {
                let why = "The client did not print its version, so no file could be written.";
                tuning.doubt = Some(why.to_owned());
            }
            None => {}
        }
        if awaits_replay && self.replays_each_entry {
            let what =
                "Each entry was replayed alone, and the replay of the whole file is incomplete.";
            tuning.warnings.push(what.to_owned());
        } else if awaits_replay {
            let why = "The replay of the file is incomplete, so its entries may not apply.";
            tuning.doubt = Some(why.to_owned());
        }
        if has_entries {
            let file = shell_quote(&self.file.to_string_lossy());
            tuning.notes.push(format!("To use it: export {VARIABLE}={file}"));
        }
        if let Some(pytorch) = self.pytorch.as_ref().filter(|_| has_news) {
            tuning.warnings.extend(pytorch.warning());
            tuning.notes.push(format!("Or in PyTorch: export {}", pytorch.variables()));
        }
        Ok(Box::new(tuning))
    }
}
