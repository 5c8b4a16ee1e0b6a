//! Takes one group of GEMMs from its defaults to its choices.

use super::choice::{Choice, Decision};
use super::contest::Contest;
use super::gemm::Gemm;
use super::memory::Indices;
use super::settings::TunerSettings;
use super::survey::{Subgroup, parts};
use super::tuned_library::TunedLibrary;
use crate::clients::solution_name;
use crate::digest::Digest;
use crate::engine::{Launch, Pending, Replay, Step};
use crate::problem::Length;
use crate::store::{Manifest, Purpose, Record};
use crate::suite::Job;

/// About four pairs.
const SUSTAINED_SECONDS: f64 = 9.0;

pub struct Selector<'a> {
    pub manifest: &'a Manifest,
    pub library: &'a dyn TunedLibrary,
    pub settings: &'a TunerSettings,
}

impl Selector<'_> {
    /// A choice for each set of the group's GEMMs that has solutions in common. At most one gets
    /// an entry, since a library reads only the first entry for a key.
    pub fn select(&self, job: usize, group: &[Job], replay: &mut Replay) -> Pending<Vec<Choice>> {
        let mut choices = Vec::new();
        let gemms = self.find_defaults(job, group, replay, &mut choices)?;
        // The group with the most time goes first, so that a budget is spent where it pays.
        let priority = gemms.iter().map(Gemm::total_ns).sum();
        let chosen = self.choose(job, gemms.clone(), replay, &mut choices);
        if let Err(mut steps) = chosen.and_then(|()| self.challenge(&gemms, replay, &mut choices)) {
            for step in &mut steps {
                step.priority = priority;
            }
            return Err(steps);
        }
        Ok(choices)
    }

    fn challenge(
        &self,
        gemms: &[Gemm],
        replay: &mut Replay,
        choices: &mut [Choice],
    ) -> Pending<()> {
        for choice in choices.iter_mut().filter(|choice| choice.is_settled()) {
            for gemm in gemms {
                self.library.challenge(replay, gemm, choice)?;
            }
        }
        Ok(())
    }

    /// What there is to say of a group that is not decided yet.
    pub fn unfinished(&self, group: &[Job], records: &[Record]) -> Choice {
        let mut replay = Replay::new(records);
        let mut choice = Choice::new(Vec::from_iter(0..group.len()), Decision::Unfinished);
        for gemm in self.gemms(group) {
            let record = replay.take(&default_step(&gemm));
            let Some(ns) = record.and_then(Record::time_ns) else { break };
            choice.default_ns.push(ns);
        }
        choice
    }

    /// About how many launches a GEMM takes.
    pub fn usual_launches(&self) -> usize {
        if Launch::preview(self.manifest, 0).shares_process() {
            64
        } else {
            12 + self.library.surveyed_alone()
        }
    }

    /// About how long a group takes.
    pub fn estimated_seconds(&self, job: usize, group: &[Job]) -> f64 {
        let solutions = self.library.usual_solutions();
        let launch = Launch::preview(self.manifest, job);
        // Where processes are shared, it is with about ten other groups.
        let (surveys, starts) =
            if launch.shares_process() { (1.0, 1.0) } else { (2.0, self.usual_launches() as f64) };
        let mut seconds = 0.0;
        for gemm in self.gemms(group) {
            seconds += surveys * solutions as f64 * gemm.seconds(Length::SURVEY);
            if gemm.takes_sustained_turns(self.manifest) {
                seconds += SUSTAINED_SECONDS;
            }
            seconds += 12.0 * gemm.seconds(Length::FULL) + starts * launch.overhead_seconds();
        }
        seconds
    }

    pub fn gemms(&self, group: &[Job]) -> Vec<Gemm> {
        let mut gemms = Vec::new();
        for (member, job) in group.iter().enumerate() {
            gemms.push(Gemm::new(self.manifest, member, job, self.settings.conditions));
        }
        gemms
    }

    /// The GEMMs whose default runs. Each of the others gets a choice that says why it does not.
    fn find_defaults(
        &self,
        job: usize,
        group: &[Job],
        replay: &mut Replay,
        choices: &mut Vec<Choice>,
    ) -> Pending<Vec<Gemm>> {
        let gemms = self.gemms(group);
        let records = replay.launch_all(gemms.iter().map(default_step).collect())?;
        let mut working = Vec::new();
        for (mut gemm, record) in gemms.into_iter().zip(records) {
            let (Some(ns), Some(facts)) = (record.time_ns(), record.facts()) else {
                choices.push(Choice::new(vec![gemm.member], Decision::of_failure(record)));
                continue;
            };
            gemm.call_ns = ns;
            gemm.default = facts.clone();
            gemm.is_sustained = gemm.takes_sustained_turns(self.manifest);
            let launch = Launch::new(self.manifest, job, default_step(&gemm), &[]);
            gemm.shares_process = launch.shares_process();
            gemm.overhead_seconds = launch.overhead_seconds();
            working.push(gemm);
        }
        Ok(working)
    }

    fn choose(
        &self,
        job: usize,
        mut gemms: Vec<Gemm>,
        replay: &mut Replay,
        choices: &mut Vec<Choice>,
    ) -> Pending<()> {
        gemms.sort_by(|a, b| b.total_ns().total_cmp(&a.total_ns()));
        let seed = self.manifest.options.seed.wrapping_add(job as u64);
        if let (Some(name), Some(gemm)) = (self.settings.memory.name_of(job), gemms.first())
            && gemms.iter().all(|gemm| self.manifest.build.client(&gemm.problem).is_builtin())
        {
            let named = replay.launch(gemm.step(Purpose::NameSolutions, None, Length::ONCE))?;
            let contest = Contest::new(self.library, self.settings, &gemms, seed);
            if let Some(index) = indices_in(named).get(&Digest::of(solution_name::identity(name)))
                && let Some(choice) = contest.decide_again(replay, *index)?
            {
                choices.push(choice);
                return Ok(());
            }
        }
        let surveys = self.library.survey(replay, &gemms)?;
        let mut surveyed = Vec::new();
        for (gemm, survey) in gemms.into_iter().zip(surveys) {
            match survey {
                Ok(survey) => surveyed.push((gemm, survey)),
                Err(decision) => choices.push(Choice::of(&[gemm], decision)),
            }
        }
        for Subgroup { gemms, survey } in parts(surveyed) {
            let is_shadowed = choices.iter().any(|choice| choice.winner().is_some());
            let why = "the override file cannot tell it from another GEMM, which takes more time and got the entry";
            if is_shadowed && !self.library.writes_finer_file() {
                choices.push(Choice::of(&gemms, Decision::keep(why)));
                continue;
            }
            let contest = Contest::new(self.library, self.settings, &gemms, seed);
            let mut choice = Choice { is_shadowed, ..contest.decide(replay, survey)? };
            if is_shadowed && !self.settings.file_only_remembers {
                choice.remarks.push(why.to_owned());
            }
            choices.push(choice);
        }
        Ok(())
    }
}

/// Empty unless the launch named the solutions. Of several with one name, the lowest index counts.
pub fn indices_in(record: &Record) -> Indices {
    let mut identities = record.facts().map(|facts| facts.identities.clone()).unwrap_or_default();
    identities.sort_by_key(|(_, index)| std::cmp::Reverse(*index));
    identities.into_iter().collect()
}

fn default_step(gemm: &Gemm) -> Step {
    // Before all else, since its time decides the order of the rest.
    Step { priority: f64::MAX, ..gemm.step(Purpose::FindDefault, None, Length::FIRST) }
}
