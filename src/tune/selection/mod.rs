//! Chooses among a library's existing solutions, and proves the choice against its default.
//!
//! A goal implements `Library` and stores its `Settings`. `Tuner` then makes the launches, and
//! `Tuning` reports them.

mod choice;
mod contest;
mod gemm;
mod report;

mod settings;
mod tuner;

use anyhow::Result;
use indexmap::IndexMap;

pub use choice::{Choice, Decision, Interval, Winner};
pub use gemm::{Conditions, Gemm};
pub use report::Tuning;
pub use settings::{Merged, Settings, groups};
pub use tuner::{Choices, Tuner};

use crate::engine::{Launch, Pending, Replay, Step};
use crate::problem::Length;
use crate::stats::Rule;
use crate::store::{History, Manifest, Purpose, Record};
use crate::suite::Job;
use contest::Contest;

/// GEMMs that one entry of the library's file would apply to.
pub type Group = Vec<Job>;

/// Nanoseconds by solution index.
pub type Times = IndexMap<i32, f64>;

/// What is particular to one library.
pub trait Library {
    /// A first, rough time of each candidate, for each GEMM. A GEMM with none is decided already.
    fn survey(&self, replay: &mut Replay, gemms: &[Gemm]) -> Pending<Vec<Surveyed>>;

    /// About how many solutions it has for a GEMM, for estimates.
    fn usual_solutions(&self) -> usize;

    /// How many of those a survey gives a process each.
    fn surveyed_alone(&self) -> usize {
        0
    }

    /// The variable that names its override file.
    fn variable(&self) -> &'static str;

    /// An override file with only this winner's entry. An error says why it cannot have one.
    fn file_of_entry(&self, group: &[Job], choice: &Choice) -> Result<String, String>;

    /// The file that these choices of every group come to, if one can be written.
    fn whole_file(&self, history: &History, choices: &[Vec<Choice>]) -> Result<Option<String>>;

    /// Workspace sizes that applications often have, smallest first. Where the application's own
    /// is not known, a solution that fits one of these is preferred to one that is no faster.
    fn small_workspaces(&self) -> &[u64] {
        &[]
    }
}

pub type Surveyed = Result<Survey, Decision>;

pub struct Survey {
    pub times: Times,
    /// One more launch would time them all again.
    pub is_repeatable: bool,
    /// Some solutions were not tried, so the best one is unknown.
    pub is_partial: bool,
    /// What the report should say of it.
    pub remarks: Vec<String>,
}

struct Selector<'a> {
    manifest: &'a Manifest,
    library: &'a dyn Library,
    rule: Rule,
    conditions: Conditions,
}

/// GEMMs of a group that have solutions in common.
struct Part {
    gemms: Vec<Gemm>,
    /// Their total time with each of those.
    survey: Survey,
}

impl Selector<'_> {
    /// A choice for each set of the group's GEMMs that has solutions in common. At most one is an
    /// override, since a library reads only the first entry for a key.
    pub fn select(&self, job: usize, group: &[Job], replay: &mut Replay) -> Pending<Vec<Choice>> {
        let mut choices = Vec::new();
        let gemms = self.find_defaults(job, group, replay, &mut choices)?;
        // The group with the most time goes first, so that a budget is spent where it pays.
        let priority = gemms.iter().map(Gemm::total_ns).sum();
        if let Err(mut steps) = self.choose(job, gemms, replay, &mut choices) {
            for step in &mut steps {
                step.priority = priority;
            }
            return Err(steps);
        }
        Ok(choices)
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
            seconds += 12.0 * gemm.seconds(Length::FULL) + starts * launch.overhead_seconds();
        }
        seconds
    }

    pub fn gemms(&self, group: &[Job]) -> Vec<Gemm> {
        let mut gemms = Vec::new();
        for (member, job) in group.iter().enumerate() {
            gemms.push(Gemm::new(self.manifest, member, job, self.conditions));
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
        let surveys = self.library.survey(replay, &gemms)?;
        let mut surveyed = Vec::new();
        for (gemm, survey) in gemms.into_iter().zip(surveys) {
            match survey {
                Ok(survey) => surveyed.push((gemm, survey)),
                Err(decision) => choices.push(Choice::of(&[gemm], decision)),
            }
        }
        let seed = self.manifest.options.seed.wrapping_add(job as u64);
        for Part { gemms, survey } in parts(surveyed) {
            if choices.iter().any(|choice| choice.winner().is_some()) {
                let why = "the override file cannot tell it from another GEMM, which takes more time and got the entry";
                choices.push(Choice::of(&gemms, Decision::keep(why)));
            } else {
                choices.push(Contest::new(self, &gemms, seed).decide(replay, survey)?);
            }
        }
        Ok(())
    }
}

fn default_step(gemm: &Gemm) -> Step {
    // Before all else, since its time decides the order of the rest.
    Step { priority: f64::MAX, ..gemm.step(Purpose::FindDefault, None, Length::FIRST) }
}

/// A part keeps only the solutions that fit no GEMM of another, which its entry would reach untested.
fn parts(surveyed: Vec<(Gemm, Survey)>) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    for (gemm, own) in &surveyed {
        let has_common =
            |part: &&mut Part| part.survey.times.keys().any(|index| own.times.contains_key(index));
        let Some(part) = parts.iter_mut().find(has_common) else {
            let times = own.times.iter().map(|(index, ns)| (*index, gemm.calls * ns)).collect();
            let survey = Survey { times, remarks: own.remarks.clone(), ..*own };
            parts.push(Part { gemms: vec![gemm.clone()], survey });
            continue;
        };
        part.survey.times = add_times(&part.survey.times, gemm, &own.times);
        part.survey.is_repeatable &= own.is_repeatable;
        part.survey.is_partial |= own.is_partial;
        part.survey.remarks.extend(own.remarks.iter().cloned());
        part.gemms.push(gemm.clone());
    }
    for part in &mut parts {
        for (gemm, own) in &surveyed {
            if part.gemms.iter().all(|inside| inside.member != gemm.member) {
                part.survey.times.retain(|index, _| !own.times.contains_key(index));
            }
        }
    }
    parts
}

/// The totals with one more GEMM's calls, for the solutions that it has too.
fn add_times(totals: &Times, gemm: &Gemm, own: &Times) -> Times {
    let mut sums = Times::new();
    for (index, total) in totals {
        if let Some(ns) = own.get(index) {
            sums.insert(*index, total + gemm.calls * ns);
        }
    }
    sums
}
