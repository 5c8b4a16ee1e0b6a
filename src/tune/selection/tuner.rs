//! The tuner's launches: a choice for each group, and then a replay of the whole file.

use std::sync::Arc;

use anyhow::Result;

use super::choice::{Choice, Decision};
use super::report::Tuning;
use super::selector::Selector;
use super::settings::TunerSettings;
use super::tuned_library::TunedLibrary;
use crate::engine::{FinalCheck, Next, Pending, Replay, Step, Strategy, Turn};
use crate::problem::Length;
use crate::process::shell_quote;
use crate::store::migrate::first_tuner;
use crate::store::{Purpose, Record, Recorded, Run};

pub struct Tuner<'a> {
    settings: &'a TunerSettings,
    run: &'a Run,
    library: Box<dyn TunedLibrary + 'a>,
    /// The launches that replay the whole file, once every group is decided.
    replays: Vec<Step>,
}

/// What a run has come to so far.
pub struct Choices {
    /// A list for each group.
    pub of_groups: Vec<Vec<Choice>>,
    /// Some entry has not been seen to apply yet.
    pub awaits_replay: bool,
}

impl Choices {
    /// Whether some GEMM is decided.
    pub fn has_news(&self) -> bool {
        self.of_groups.iter().flatten().any(Choice::is_settled)
    }
}

impl<'a> Tuner<'a> {
    pub fn new(settings: &'a TunerSettings, run: &'a Run, library: impl TunedLibrary + 'a) -> Self {
        Self { settings, run, library: Box::new(library), replays: Vec::new() }
    }

    fn selector(&self) -> Selector<'_> {
        Selector { manifest: &self.run.manifest, library: &*self.library, settings: self.settings }
    }

    /// The job after the groups'. The first release's runs have none.
    fn replay_job(&self) -> Option<usize> {
        Some(self.settings.groups.len()).filter(|job| *job < self.run.manifest.plan.jobs.len())
    }

    /// What the first release's launches of a group came to, and the launches made since.
    fn migrated<'r>(&self, job: usize, records: &'r [Record]) -> (Option<Choice>, &'r [Record]) {
        let (old, new) = first_tuner::split(records);
        if old.is_empty() {
            return (None, new);
        }
        let stored = first_tuner::choice(&self.settings.groups[job], &self.settings.rule, old);
        (serde_json::from_value(stored).ok(), new)
    }

    fn decide(&self, job: usize, records: &[Record]) -> Pending<Vec<Choice>> {
        let (migrated, records) = self.migrated(job, records);
        if let Some(choice) = migrated.filter(|it| !matches!(it.decision, Decision::Unfinished)) {
            return Ok(vec![choice]);
        }
        let mut replay = Replay::new(records);
        let mut choices = self.selector().select(job, &self.settings.groups[job], &mut replay)?;
        for choice in choices.iter_mut().filter(|choice| choice.winner().is_some()) {
            let text = match self.library.file_of_entry(&self.settings.groups[job], choice) {
                Ok(text) => text,
                Err(why) => {
                    choice.decision = Decision::Failed(why);
                    continue;
                }
            };
            if self.settings.replays_each_entry {
                let steps = self.replay_steps(job, choice, Some(&text));
                let steps = steps.into_iter().map(|step| Step { turn: Turn::AtOnce, ..step });
                choice.fail_unless_used(&replay.launch_all(steps.collect())?);
            }
        }
        Ok(choices)
    }

    /// Runs a winner's GEMMs as an application would: at the default, with this override file.
    fn replay_steps(&self, job: usize, choice: &Choice, file: Option<&str>) -> Vec<Step> {
        if choice.winner().is_none() || choice.is_shadowed {
            return Vec::new();
        }
        let gemms = self.selector().gemms(&self.settings.groups[job]);
        let mut steps = Vec::new();
        for member in &choice.members {
            let input = file.map(|text| (self.library.variable(), text.into()));
            steps.push(Step { input, ..gemms[*member].step(Purpose::Replay, None, Length::ONCE) });
        }
        steps
    }

    /// A group's stored decision. Without one, it is what the launches say.
    fn choices_of(&self, job: usize, recorded: &Recorded) -> Result<Vec<Choice>> {
        if let Some(stored) = recorded.decision(job)? {
            return Ok(stored);
        }
        let group = &self.settings.groups[job];
        let records = recorded.of(job)?;
        Ok(match (self.decide(job, &records), self.migrated(job, &records)) {
            (Ok(choices), _) => choices,
            (Err(_), (Some(migrated), [])) => vec![migrated],
            (Err(_), (_, new)) => vec![self.selector().unfinished(group, new)],
        })
    }

    /// Every group's choices, less the entries that did not apply in the whole file.
    pub fn choices(&self, recorded: &Recorded) -> Result<Choices> {
        let records = match self.replay_job() {
            Some(job) => recorded.of(job)?,
            None => Default::default(),
        };
        let mut replay = Replay::new(&records);
        let mut all = Choices { of_groups: Vec::new(), awaits_replay: false };
        for job in 0..self.settings.groups.len() {
            let mut choices = self.choices_of(job, recorded)?;
            for choice in &mut choices {
                match replay.launch_all(self.replay_steps(job, choice, None)) {
                    Ok(records) => choice.fail_unless_used(&records),
                    Err(_) => all.awaits_replay = self.replay_job().is_some(),
                }
            }
            all.of_groups.push(choices);
        }
        Ok(all)
    }

    pub fn report(&self, choices: Choices) -> Tuning<'a> {
        let Choices { of_groups, awaits_replay } = choices;
        let has_entries = of_groups.iter().flatten().any(|choice| choice.winner().is_some());
        let mut tuning = Tuning::new(&self.settings.groups, of_groups, self.settings.conditions);
        if awaits_replay && self.settings.replays_each_entry {
            let what =
                "Each entry was replayed alone, and the replay of the whole file is incomplete.";
            tuning.warnings.push(what.to_owned());
        } else if awaits_replay {
            let why = "The replay of the file is incomplete, so its entries may not apply.";
            tuning.doubt = Some(why.to_owned());
        }
        if has_entries && self.settings.wants_file() {
            let file = shell_quote(&self.settings.file.to_string_lossy());
            tuning.notes.push(format!("To use it: export {}={file}", self.library.variable()));
        }
        tuning
    }
}

impl Strategy for Tuner<'_> {
    fn review(&mut self, recorded: &Recorded) -> Result<()> {
        self.replays.clear();
        let groups = 0..self.settings.groups.len();
        if self.replay_job().is_none() || !groups.clone().all(|job| recorded.is_decided(job)) {
            return Ok(());
        }
        let mut choices = Vec::new();
        for job in groups {
            choices.push(self.choices_of(job, recorded)?);
        }
        let Some(file) = self.library.whole_file(recorded, &choices)? else { return Ok(()) };
        let variable = self.library.variable();
        let file = Arc::<str>::from(file);
        for (job, choices) in choices.iter().enumerate() {
            for choice in choices {
                for step in self.replay_steps(job, choice, None) {
                    self.replays.push(Step { input: Some((variable, file.clone())), ..step });
                }
            }
        }
        Ok(())
    }

    fn next(&mut self, job: usize, records: &[Record]) -> Next {
        if Some(job) == self.replay_job() {
            let missing = Replay::new(records).launch_all(self.replays.clone()).err();
            let Some(mut missing) = missing else { return Next::Finished };
            missing.truncate(self.batch_limit().problems);
            return Next::Launch(missing);
        }
        self.decide(job, records).map(Some).into()
    }

    fn usual_launches(&self) -> usize {
        self.selector().usual_launches()
    }

    fn final_check(&self) -> Option<FinalCheck> {
        Some(FinalCheck { job: self.replay_job()?, launches: self.replays.len() })
    }

    fn job_seconds(&self, job: usize) -> Option<f64> {
        let group = self.settings.groups.get(job)?;
        Some(self.selector().estimated_seconds(job, group))
    }

    /// A candidate that fails is a finding. Only a group that failed is tuned again.
    fn first_to_retry(&self, records: &[Record]) -> Option<usize> {
        let job = records.first()?.job;
        if Some(job) == self.replay_job() {
            return records.iter().position(|record| record.status().fails_run());
        }
        self.decide(job, records).ok()?.iter().any(Choice::has_failed).then_some(0)
    }
}
