//! The tuner's launches: the searches, the groups that their winners are carried to, and then a replay
//! of the whole file.

use std::sync::Arc;

use anyhow::Result;

use super::carry::{self, Carry, Layers};
use super::choice::{Basis, Choice, Decision};
use super::gemm::Gemm;
use super::memory::Indices;
use super::report::Tuning;
use super::selector::{Selector, indices_in};
use super::settings::TunerSettings;
use super::tuned_library::TunedLibrary;
use crate::digest::Digest;
use crate::engine::{BatchLimit, FinalCheck, Next, Pending, Replay, Step, Strategy, Turn};
use crate::problem::Length;
use crate::problem::matmul::SolutionIndex;
use crate::process::shell_quote;
use crate::store::migrate::first_tuner;
use crate::store::{Purpose, Record, Recorded, Run};

/// The entries of carried groups differ from the searched ones only in a size, so this many of them,
/// evenly spread, show that the library reads them.
const MOST_CARRIED_REPLAYS: usize = 500;
/// A carried group takes about this share of a search's time and launches.
const CARRIED_IN_A_SEARCH: usize = 30;

/// What the carried groups need of the searches.
#[derive(Default)]
struct Searches {
    /// For each layer, its choices with their token counts.
    of_layers: Vec<Vec<(u64, Choice)>>,
    /// This build's index for each name of the memory, if it has that solution.
    earlier: Vec<Option<SolutionIndex>>,
}

pub struct Tuner<'a> {
    settings: &'a TunerSettings,
    run: &'a Run,
    library: Box<dyn TunedLibrary + 'a>,
    layers: Layers,
    /// Present once every search has ended.
    searches: Option<Searches>,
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
        let layers = Layers::of(&settings.groups, &run.manifest);
        Self {
            settings,
            run,
            library: Box::new(library),
            layers,
            searches: None,
            replays: Vec::new(),
        }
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

    fn is_carried(&self, job: usize) -> bool {
        self.layers.carried.contains_key(&job)
    }

    /// `None` while a search is under way.
    fn searches_in(&self, recorded: &Recorded) -> Result<Option<Searches>> {
        for job in (0..self.settings.groups.len()).filter(|job| !self.is_carried(*job)) {
            if !recorded.is_decided(job) && self.decide(job, &recorded.of(job)?).is_err() {
                return Ok(None);
            }
        }
        let mut searches = Searches::default();
        let mut indices = Indices::new();
        for searched in &self.layers.searched {
            let mut found = Vec::new();
            for &(tokens, job) in searched {
                for mut choice in self.choices_of(job, recorded)? {
                    // It may have been a carried group in the run that settled it.
                    if choice.shortlist.is_empty() {
                        choice.shortlist.extend(choice.winner().map(|winner| winner.index));
                    }
                    found.push((tokens, choice));
                }
                indices.extend(recorded.of(job)?.iter().flat_map(indices_in));
            }
            searches.of_layers.push(found);
        }
        let index_of = |identity: &Digest| indices.get(identity).copied();
        searches.earlier = self.settings.memory.identities().iter().map(index_of).collect();
        Ok(Some(searches))
    }

    /// It asks for no step until the searches have ended.
    fn carry(&self, job: usize, records: &[Record]) -> Pending<Choice> {
        let searches = self.searches.as_ref().ok_or_else(Vec::new)?;
        let (layer, tokens) = self.layers.carried[&job];
        let mut gemms = self.selector().gemms(&self.settings.groups[job]);
        // By the estimate, which unlike the nearest search never falls as the tokens grow.
        let priority = gemms.iter().map(Gemm::total_ns).sum();
        if let Some(call_ns) = carry::call_ns(tokens, &searches.of_layers[layer]) {
            for gemm in &mut gemms {
                gemm.call_ns = call_ns;
            }
        }
        let carry = Carry {
            gemms: &gemms,
            tokens,
            searched: &searches.of_layers[layer],
            earlier: self
                .settings
                .memory
                .of(job)
                .and_then(|earlier| searches.earlier[earlier.name?]),
            min_change: self.settings.rule.min_change,
        };
        let ranked =
            |steps: Vec<Step>| steps.into_iter().map(|step| Step { priority, ..step }).collect();
        carry.decide(&mut Replay::new(records)).map_err(ranked)
    }

    fn decide(&self, job: usize, records: &[Record]) -> Pending<Vec<Choice>> {
        if let Some(choice) = self.settings.memory.choice(job) {
            return Ok(vec![choice]);
        } else if self.is_carried(job) {
            return Ok(vec![self.carry(job, records)?]);
        }
        let (migrated, records) = self.migrated(job, records);
        if let Some(choice) = migrated.filter(|it| !matches!(it.decision, Decision::Unfinished)) {
            return Ok(vec![choice]);
        }
        let mut replay = Replay::new(records);
        let mut choices = self.selector().select(job, &self.settings.groups[job], &mut replay)?;
        let has_entry =
            |choice: &&mut Choice| choice.winner().is_some() && self.library.variable().is_some();
        for choice in choices.iter_mut().filter(has_entry) {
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
        let Some(variable) = self.library.variable() else { return Vec::new() };
        let stride = self.layers.carried.len().div_ceil(MOST_CARRIED_REPLAYS);
        let is_passed_over = choice.basis == Basis::Remembered
            || self.is_carried(job) && !job.is_multiple_of(stride);
        if choice.winner().is_none() || choice.is_shadowed || is_passed_over {
            return Vec::new();
        }
        let gemms = self.selector().gemms(&self.settings.groups[job]);
        let mut steps = Vec::new();
        for member in &choice.members {
            let input = file.map(|text| (variable, text.into()));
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
        let mut tuning =
            Tuning::new(&self.settings.groups, of_groups, self.settings.conditions, |job| {
                self.is_carried(job)
            });
        if awaits_replay && self.settings.replays_each_entry {
            let what = "Each searched entry was replayed alone, and the replay of the whole file is incomplete.";
            tuning.warnings.push(what.to_owned());
        } else if awaits_replay {
            let why = "The replay of the file is incomplete, so its entries may not apply.";
            tuning.doubt = Some(why.to_owned());
        }
        if let Some(variable) = self.library.variable()
            && has_entries
            && !self.settings.file_only_remembers
        {
            let file = shell_quote(&self.settings.file.to_string_lossy());
            tuning.notes.push(format!("To use it: export {variable}={file}"));
        }
        tuning
    }
}

impl Strategy for Tuner<'_> {
    fn review(&mut self, recorded: &Recorded) -> Result<()> {
        self.replays.clear();
        self.searches = self.searches_in(recorded)?;
        let Some(variable) = self.library.variable() else { return Ok(()) };
        let groups = 0..self.settings.groups.len();
        if self.replay_job().is_none() || !groups.clone().all(|job| recorded.is_decided(job)) {
            return Ok(());
        }
        let mut choices = Vec::new();
        for job in groups {
            choices.push(self.choices_of(job, recorded)?);
        }
        let Some(file) = self.library.whole_file(recorded, &choices)? else { return Ok(()) };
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
        match self.decide(job, records) {
            Err(steps) if steps.is_empty() => Next::Finished,
            decided => decided.map(Some).into(),
        }
    }

    fn doing(&self) -> Option<&'static str> {
        let stage = if self.searches.is_some() { "carrying the winners" } else { "searching" };
        (!self.layers.carried.is_empty()).then_some(stage)
    }

    fn batch_limit(&self) -> BatchLimit {
        let at_a_time = self.settings.at_a_time;
        if self.searches.is_none() || self.layers.carried.is_empty() {
            return BatchLimit { at_a_time, ..BatchLimit::default() };
        }
        let problems =
            at_a_time.map_or(usize::MAX, |count| count.saturating_mul(CARRIED_IN_A_SEARCH));
        let problems = problems.min(2 * BatchLimit::TURNS.problems);
        BatchLimit {
            problems,
            seconds: 2.0 * BatchLimit::TURNS.seconds,
            problems_on_launch_budget: problems,
            at_a_time: at_a_time.and(Some(problems)),
        }
    }

    fn usual_launches(&self) -> usize {
        if self.searches.is_some() { 2 } else { self.selector().usual_launches() }
    }

    fn final_check(&self) -> Option<FinalCheck> {
        Some(FinalCheck { job: self.replay_job()?, launches: self.replays.len() })
    }

    fn job_seconds(&self, job: usize) -> Option<f64> {
        let group = self.settings.groups.get(job)?;
        Some(if self.settings.memory.stands(job) {
            0.0
        } else if self.is_carried(job) {
            self.selector().gemms(group).iter().map(carry::estimated_seconds).sum()
        } else {
            self.selector().estimated_seconds(job, group)
        })
    }

    /// A candidate that fails is a finding. Only a group that failed is tuned again.
    fn first_to_retry(&self, records: &[Record]) -> Option<usize> {
        let job = records.first()?.job;
        if Some(job) == self.replay_job() {
            return records.iter().position(|record| record.status().fails_run());
        }
        if self.is_carried(job) {
            let has_failed =
                |record: &Record| record.purpose == Purpose::Screen && record.status().fails_run();
            return records.iter().any(has_failed).then_some(0);
        }
        self.decide(job, records).ok()?.iter().any(Choice::has_failed).then_some(0)
    }
}
