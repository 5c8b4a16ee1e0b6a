//! A search's launches: its trials, and then its finals.

use std::collections::HashMap;

use super::choice::{self, Trial};
use super::result::SearchResult;
use super::space::{Point, Space};
use super::{finals, released_finals};
use crate::engine::{Launch, Next, Pending, Replay, Step, Strategy};
use crate::stats::Rule;
use crate::store::{Candidate, Manifest, Purpose, Record};

/// The most candidates that go into one process.
const MOST_AT_ONCE: usize = 50;

pub struct Search<'a> {
    pub manifest: &'a Manifest,
    /// One for each job of the run.
    pub spaces: Vec<Space<'a>>,
    pub budget: usize,
    rule: Rule,
    /// Each job's next steps, and the launch that they follow. The engine asks for them twice.
    remembered: HashMap<usize, (u64, Vec<Step>)>,
}

impl<'a> Search<'a> {
    pub fn new(manifest: &'a Manifest, spaces: Vec<Space<'a>>, budget: usize, rule: Rule) -> Self {
        Self { manifest, spaces, budget, rule, remembered: HashMap::new() }
    }

    pub fn trials(&self, job: usize, records: &[Record]) -> Vec<Trial> {
        let mut trials = Vec::new();
        for record in records {
            if let Purpose::Try(Candidate(point)) = &record.purpose
                && let (Some(point), Some(problem)) = (Point::parse(point), &record.variant)
            {
                let features = self.spaces[job].encode(&point);
                trials.push(Trial {
                    features,
                    point,
                    problem: problem.clone(),
                    ns: record.time_ns(),
                });
            }
        }
        trials
    }

    /// The next candidate, with those after it that no result could change if they can share its process.
    fn next_candidates(&self, job: usize, mut trials: Vec<Trial>) -> Vec<Step> {
        let space = &self.spaces[job];
        let seed =
            fastrand::Rng::with_seed(self.manifest.options.seed ^ (job as u64) << 32).u64(..);
        let mut steps = Vec::new();
        while trials.len() < self.budget && steps.len() < MOST_AT_ONCE {
            let mut random =
                fastrand::Rng::with_seed(seed.wrapping_add((trials.len() as u64) << 20));
            let started = std::time::Instant::now();
            let Some((point, problem)) = choice::next(space, &trials, self.budget, &mut random)
            else {
                break;
            };
            tracing::debug!("chose a candidate in {} µs", started.elapsed().as_micros());
            let purpose = Purpose::Try(Candidate(point.to_string().into()));
            let step = Step { variant: Some(problem.clone()), purpose, ..Step::default() };
            steps.push(step.clone());
            trials.push(Trial { features: Vec::new(), point, problem, ns: None });
            if choice::uses_results(space, trials.len(), self.budget)
                || !Launch::new(self.manifest, job, step, &[]).shares_process()
            {
                break;
            }
        }
        steps
    }

    pub fn decide(&self, job: usize, records: &[Record]) -> Pending<SearchResult> {
        let trials = self.trials(job, records);
        if trials.len() == records.len() {
            let steps = self.next_candidates(job, trials.clone());
            if !steps.is_empty() {
                return Err(steps);
            }
        }
        let seed = self.manifest.options.seed.wrapping_add(job as u64);
        let hold =
            if released_finals::were_begun(records) { released_finals::hold } else { finals::hold };
        let finals = hold(&mut Replay::new(records), &trials, self.rule, seed)?;
        Ok(SearchResult::new(&self.spaces[job], self.budget, &trials, Some(finals)))
    }
}

impl Strategy for Search<'_> {
    fn next(&mut self, job: usize, records: &[Record]) -> Next {
        let last = records.last().map_or(0, |record| record.at);
        if let Some((_, steps)) = self.remembered.get(&job).filter(|(after, _)| *after == last) {
            return Next::Launch(steps.clone());
        }
        let decided = self.decide(job, records);
        if let Err(steps) = &decided {
            self.remembered.insert(job, (last, steps.clone()));
        }
        decided.map(Some).into()
    }

    fn usual_launches(&self) -> usize {
        let largest = self.spaces.iter().map(Space::size).max().unwrap_or(0);
        largest.min(self.budget as u128) as usize + 6 * finals::FINALISTS
    }

    /// A failed candidate is a finding, unless they all failed.
    fn first_to_retry(&self, records: &[Record]) -> Option<usize> {
        (!records.is_empty() && records.iter().all(|record| record.time_ns().is_none()))
            .then_some(0)
    }
}
