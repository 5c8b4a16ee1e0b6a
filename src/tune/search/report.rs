//! The best candidates of each search, and the fields that mattered.

use std::rc::Rc;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::choice::Trial;
use super::result::{Ranked, SearchResult};
use super::strategy::Search;
use crate::outcome::{Conclusion, Outcome};
use crate::problem::{Problem, label};
use crate::report::{Cell, Columns, List, Report, units};
use crate::stats::Verdict;
use crate::store::Recorded;
use crate::suite::Job;
use crate::text::counted;

/// The candidates shown for a search that did not try its whole space.
const SHOWN: usize = 10;

pub struct SearchReport {
    searches: Vec<SearchedProblem>,
}

struct SearchedProblem {
    job: Job,
    space_size: u128,
    trials: Vec<Trial>,
    ranking: SearchResult,
}

/// A candidate that worked.
#[derive(Clone)]
struct RankedCandidate {
    /// Its search's place in the plan.
    search: usize,
    rank: usize,
    problem: Problem,
    ns: f64,
    /// The fields that were searched, the most important first.
    searched: Rc<[String]>,
}

/// A search that has a best candidate.
struct WonSearch {
    searched: SearchedProblem,
    candidates: Vec<RankedCandidate>,
}

impl SearchReport {
    pub fn of(search: &Search, recorded: &Recorded) -> Result<Self> {
        let mut searches = Vec::new();
        for (job, space) in search.spaces.iter().enumerate() {
            let records = recorded.of(job)?;
            let trials = search.trials(job, &records);
            let ranking = match recorded.decision(job)? {
                Some(stored) => stored,
                None => match search.decide(job, &records) {
                    Ok(ranking) => ranking,
                    Err(_) => SearchResult::new(space, search.budget, &trials, None),
                },
            };
            let job = search.manifest.plan.jobs[job].clone();
            searches.push(SearchedProblem { job, space_size: space.size(), trials, ranking });
        }
        Ok(Self { searches })
    }

    pub fn winners(&self) -> Vec<Job> {
        let mut winners = Vec::new();
        for searched in &self.searches {
            winners.extend(searched.best().map(|best| Job::new(best.clone(), searched.job.calls)));
        }
        winners
    }

    pub fn is_complete(&self) -> bool {
        self.searches.iter().all(|searched| searched.ranking.is_confirmed)
    }

    pub fn into_report(self) -> Report<'static> {
        let mut report = Report::from(self.conclusion());
        let mut won = Vec::new();
        let mut all = Vec::new();
        for (search, searched) in self.searches.into_iter().enumerate() {
            let title = searched.best().unwrap_or(&searched.job.problem).title();
            report.notes.push(format!("{title}: {}.", searched.in_words()));
            report.notes.extend(searched.what_mattered());
            let candidates = searched.candidates(search);
            let Some(best) = candidates.first() else { continue };
            let most = if searched.ranking.is_exhaustive { usize::MAX } else { SHOWN };
            let shown = candidates.iter().take(most).cloned();
            report = report.with(List::new(shown, table_columns(best)).titled(title));
            all.extend(candidates.iter().cloned());
            won.push(WonSearch { searched, candidates });
        }
        report
            .with(List::new(won, winner_columns()).in_json("best"))
            .with(List::new(all, candidate_columns()).in_csv())
    }

    fn conclusion(&self) -> Conclusion {
        let mut outcome = Outcome::Pass;
        let mut found = 0;
        for searched in &self.searches {
            if !searched.ranking.is_confirmed {
                outcome = outcome.worse(Outcome::Undecided);
            } else if searched.best().is_none() {
                outcome = Outcome::Failed;
            } else {
                found += 1;
            }
        }
        let all = counted(self.searches.len(), "problem");
        let incomplete = if self.is_complete() { "" } else { "; incomplete" };
        let headline = format!("chose a winner for {found} of {all}{incomplete}");
        Conclusion::new(outcome, self.is_complete(), headline)
    }
}

impl SearchedProblem {
    fn problem(&self, ranked: &Ranked) -> &Problem {
        &self.trials[ranked.trial].problem
    }

    fn best(&self) -> Option<&Problem> {
        self.ranking.candidates.first().map(|ranked| self.problem(ranked))
    }

    fn failed(&self) -> usize {
        self.trials.len() - self.ranking.candidates.len()
    }

    fn candidates(&self, search: usize) -> Vec<RankedCandidate> {
        let searched = self.ranking.importance.iter().map(|(name, _)| name.clone()).collect();
        let mut candidates = Vec::new();
        for (place, ranked) in self.ranking.candidates.iter().enumerate() {
            candidates.push(RankedCandidate {
                search,
                rank: place + 1,
                problem: self.problem(ranked).clone(),
                ns: ranked.ns,
                searched: Rc::clone(&searched),
            });
        }
        candidates
    }

    fn in_words(&self) -> String {
        let proof = match self.ranking.lead {
            _ if self.ranking.candidates.is_empty() => "no candidate worked".to_owned(),
            _ if !self.ranking.is_confirmed => {
                "the search is unfinished, so the leader is NOT CONFIRMED".to_owned()
            }
            Some(lead) if lead.verdict == Verdict::Faster => format!(
                "the winner is confirmed {} faster than the runner-up",
                units::percent(-lead.change)
            ),
            Some(_) => "the winner is not measurably faster than the runner-up".to_owned(),
            None => "only the winner worked".to_owned(),
        };
        let tried = self.trials.len();
        format!("tried {tried} of {}, of which {} failed; {proof}", self.space_size, self.failed())
    }

    fn what_mattered(&self) -> Option<String> {
        let mut fields = Vec::new();
        for (name, share) in self.ranking.importance.iter().filter(|(_, share)| *share >= 0.01) {
            fields.push(format!("{name} {:.0}%", share * 100.0));
        }
        (!fields.is_empty()).then(|| format!("  What mattered: {}", fields.join(", ")))
    }
}

impl RankedCandidate {
    fn fields(&self) -> Map<String, Value> {
        label::flat_fields(self.problem.spec.fields())
    }

    fn searched_fields(&self) -> Map<String, Value> {
        let mut all = self.fields();
        self.searched.iter().map(|name| (name.clone(), all.remove(name).into())).collect()
    }
}

fn candidate_columns() -> Columns<'static, RankedCandidate> {
    let mut columns = Columns::<RankedCandidate>::default();
    columns.data("search", |candidate| candidate.search).csv_only();
    columns.data("rank", |candidate| candidate.rank).csv_only();
    columns.data("id", |candidate| json!(candidate.problem.id));
    columns.data("fields", RankedCandidate::searched_fields).json_only();
    columns.each_key_of(RankedCandidate::fields).csv_only();
    columns.data("median_ns", |candidate| candidate.ns);
    columns
}

fn table_columns(best: &RankedCandidate) -> Columns<'static, RankedCandidate> {
    let best_ns = best.ns;
    let mut columns = Columns::<RankedCandidate>::default();
    columns.view("rank", |candidate| Cell::count(candidate.rank));
    columns.view_number("time", |candidate| candidate.ns, units::time);
    columns.view_number("behind", move |candidate| candidate.ns / best_ns - 1.0, units::change);
    for name in best.searched.iter() {
        let field = name.clone();
        columns.view(name.as_str(), move |candidate| Cell::from(candidate.fields().get(&field)));
    }
    columns
}

fn winner_columns() -> Columns<'static, WonSearch> {
    let mut columns = Columns::<WonSearch>::default();
    columns.data("id", |won| json!(won.candidates[0].problem.id));
    columns.data("kind", |won| won.candidates[0].problem.kind());
    columns.data("fields", |won| won.candidates[0].problem.spec.fields());
    columns.data("median_ns", |won| won.candidates[0].ns);
    columns.data("confirmed", |won| won.searched.ranking.is_confirmed);
    columns.data("verdict", |won| json!(won.searched.ranking.lead.map(|lead| lead.verdict)));
    columns.data("tried", |won| won.searched.trials.len());
    columns.data("failed", |won| won.searched.failed());
    columns.data("importance", |won| Value::from_iter(won.searched.ranking.importance.clone()));
    columns.nested("ranking", |won| &won.candidates, candidate_columns());
    columns
}
