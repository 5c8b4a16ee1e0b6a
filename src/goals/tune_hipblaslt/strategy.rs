//! The tuner's launches: a choice for each group, and then a replay of the whole file.

use std::sync::Arc;

use anyhow::Result;

use super::override_file::{self, Entry, VARIABLE};
use super::solutions::Solutions;
use super::{TuneHipblaslt, released};
use crate::engine::{Next, Step, Strategy, Turn};
use crate::goals::replay::{Pending, Replay};
use crate::goals::selection::{Choice, Decision, Length, Selector};
use crate::store::{History, Purpose, Record, Run};

/// About how many solutions hipBLASLt has for a 16-bit GEMM.
const USUAL_SOLUTIONS: usize = 2000;

pub struct Tuner<'a> {
    goal: &'a TuneHipblaslt,
    run: &'a Run,
    solutions: Solutions<'a>,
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

impl<'a> Tuner<'a> {
    pub fn new(goal: &'a TuneHipblaslt, run: &'a Run) -> Self {
        let solutions = Solutions { pytorch: goal.pytorch.as_ref() };
        Self { goal, run, solutions, replays: Vec::new() }
    }

    fn selector(&self) -> Selector<'_> {
        Selector {
            manifest: &self.run.manifest,
            library: &self.solutions,
            rule: self.goal.rule,
            conditions: self.goal.conditions,
        }
    }

    /// The job after the groups'. Runs of version 0.1.0 have none.
    fn replay_job(&self) -> Option<usize> {
        Some(self.goal.groups.len()).filter(|job| *job < self.run.manifest.plan.jobs.len())
    }

    fn decide(&self, job: usize, records: &[Record]) -> Pending<Vec<Choice>> {
        let (old, records) = released::split(records);
        let choice = released::read(&self.goal.groups[job], &self.goal.rule, old);
        if !matches!(choice.decision, Decision::Unfinished) {
            return Ok(vec![choice]);
        }
        let mut replay = Replay::new(records);
        let mut choices = self.selector().select(job, &self.goal.groups[job], &mut replay)?;
        for choice in choices.iter_mut().filter(|choice| choice.winner().is_some()) {
            let Some(entry) = Entry::of(self.run, &self.goal.groups[job], choice) else {
                choice.decision = Decision::Failed(released::UNNAMED.to_owned());
                continue;
            };
            if self.goal.replays_each_entry {
                let text = override_file::text(self.run, &entry.git_version, &entry.lines);
                let steps = self.replay_steps(job, choice, Some(&text));
                let steps = steps.into_iter().map(|step| Step { turn: Turn::AtOnce, ..step });
                fail_unless_used(choice, &replay.launch_all(steps.collect())?);
            }
        }
        Ok(choices)
    }

    /// Runs a winner's GEMMs as an application would: at the default, with this override file.
    fn replay_steps(&self, job: usize, choice: &Choice, file: Option<&str>) -> Vec<Step> {
        let gemms = self.selector().gemms(&self.goal.groups[job]);
        let mut steps = Vec::new();
        for member in choice.members.iter().filter(|_| choice.winner().is_some()) {
            let input = file.map(|text| (VARIABLE, text.into()));
            steps.push(Step { input, ..gemms[*member].step(Purpose::Replay, None, Length::ONCE) });
        }
        steps
    }

    /// A group's stored decision. Without one, it is what the launches say.
    fn choices_of(&self, job: usize, history: &History) -> Result<Vec<Choice>> {
        if let Some(stored) = history.decision(job)? {
            return Ok(stored);
        }
        let (group, records) = (&self.goal.groups[job], history.of(job)?);
        Ok(match (self.decide(job, &records), released::split(&records)) {
            (Ok(choices), _) => choices,
            (Err(_), (old, [])) => vec![released::read(group, &self.goal.rule, old)],
            (Err(_), (_, new)) => vec![self.selector().unfinished(group, new)],
        })
    }

    /// Every group's choices, less the entries that did not apply in the whole file.
    pub fn choices(&self, history: &History) -> Result<Choices> {
        let records = match self.replay_job() {
            Some(job) => history.of(job)?,
            None => Default::default(),
        };
        let mut replay = Replay::new(&records);
        let mut all = Choices { of_groups: Vec::new(), awaits_replay: false };
        for job in 0..self.goal.groups.len() {
            let mut choices = self.choices_of(job, history)?;
            for choice in &mut choices {
                match replay.launch_all(self.replay_steps(job, choice, None)) {
                    Ok(records) => fail_unless_used(choice, &records),
                    Err(_) => all.awaits_replay = self.replay_job().is_some(),
                }
            }
            all.of_groups.push(choices);
        }
        Ok(all)
    }
}

/// Takes back a winner that one of these replays did not run.
pub fn fail_unless_used(choice: &mut Choice, replays: &[&Record]) {
    let Some(index) = choice.winner().map(|winner| winner.index) else { return };
    for record in replays {
        let why = match &record.measurement.reason {
            Some(reason) => format!("with an entry for solution {index}, {reason}"),
            None if record.facts().and_then(|facts| facts.solution_index) == Some(index) => {
                continue;
            }
            None => format!("the library did not use solution {index} when given the entry"),
        };
        choice.decision = Decision::Failed(format!("{why}, so it is left out"));
    }
}

impl Strategy for Tuner<'_> {
    fn review(&mut self, history: &History) -> Result<()> {
        self.replays.clear();
        let groups = 0..self.goal.groups.len();
        if self.replay_job().is_none() || !groups.clone().all(|job| history.is_decided(job)) {
            return Ok(());
        }
        let mut choices = Vec::new();
        for job in groups {
            choices.push(self.choices_of(job, history)?);
        }
        let Some(version) = super::goal::version(history)?.and_then(|version| version.git) else {
            return Ok(());
        };
        let file: Arc<str> = self.goal.merged(self.run, &version, &choices)?.text.into();
        for (job, choices) in choices.iter().enumerate() {
            for choice in choices {
                for step in self.replay_steps(job, choice, None) {
                    self.replays.push(Step { input: Some((VARIABLE, file.clone())), ..step });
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
        match self.decide(job, records) {
            Ok(choices) => Next::decided(&choices),
            Err(steps) => Next::Launch(steps),
        }
    }

    fn usual_launches(&self) -> usize {
        self.selector().usual_launches()
    }

    fn job_seconds(&self, job: usize) -> Option<f64> {
        let group = self.goal.groups.get(job)?;
        Some(self.selector().estimated_seconds(job, group, USUAL_SOLUTIONS))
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
