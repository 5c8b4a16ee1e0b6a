//! The best candidates of each search, and the fields that mattered.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::Search;
use super::choice::Trial;
use super::result::{Ranked, SearchResult};
use crate::outcome::{Conclusion, Outcome};
use crate::problem::{Problem, label};
use crate::report::{self, Cell, Document, Records, Summary, Table, units};
use crate::stats::Verdict;
use crate::store::History;
use crate::suite::Job;
use crate::text::counted;

/// The candidates shown for a search that did not try its whole space.
const SHOWN: usize = 10;

pub struct SearchReport {
    searches: Vec<SearchedProblem>,
    pub notes: Vec<String>,
}

struct SearchedProblem {
    job: Job,
    space_size: u128,
    trials: Vec<Trial>,
    ranking: SearchResult,
}

impl SearchReport {
    pub fn of(search: &Search, history: &History) -> Result<Self> {
        let mut searches = Vec::new();
        for (job, space) in search.spaces.iter().enumerate() {
            let records = history.of(job)?;
            let trials = search.trials(job, &records);
            let ranking = match history.decision(job)? {
                Some(stored) => stored,
                None => match search.decide(job, &records) {
                    Ok(ranking) => ranking,
                    Err(_) => SearchResult::new(space, search.budget, &trials, None),
                },
            };
            let job = search.manifest.plan.jobs[job].clone();
            searches.push(SearchedProblem { job, space_size: space.size(), trials, ranking });
        }
        Ok(Self { searches, notes: Vec::new() })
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

    fn searched_fields(&self, ranked: &Ranked) -> Map<String, Value> {
        let all = label::flat_fields(self.problem(ranked).spec.fields());
        let mut fields = Map::new();
        for (name, _) in &self.ranking.importance {
            fields.insert(name.clone(), all.get(name).cloned().unwrap_or_default());
        }
        fields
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
        let (tried, size, failed) = (self.trials.len(), self.space_size, self.failed());
        format!("tried {tried} of {size}, of which {failed} failed; {proof}")
    }

    fn json(&self) -> Option<Value> {
        let SearchResult { candidates, is_confirmed, lead, importance, .. } = &self.ranking;
        let best = self.best()?;
        let mut ranking = Vec::new();
        for ranked in candidates {
            let (id, fields) = (self.problem(ranked).id, self.searched_fields(ranked));
            ranking.push(json!({"id": id, "fields": fields, "median_ns": ranked.ns}));
        }
        let importance: Map<_, _> =
            importance.iter().map(|(name, share)| (name.clone(), json!(share))).collect();
        Some(json!({
            "id": best.id,
            "kind": best.kind(),
            "fields": best.spec.fields(),
            "median_ns": candidates[0].ns,
            "confirmed": is_confirmed,
            "verdict": lead.map(|lead| lead.verdict),
            "tried": self.trials.len(),
            "failed": self.failed(),
            "importance": importance,
            "ranking": ranking,
        }))
    }

    fn table(&self) -> Table {
        let SearchResult { candidates, importance, is_exhaustive, .. } = &self.ranking;
        let fields = importance.iter().map(|(name, _)| name.as_str());
        let mut table = Table::new(["rank", "time", "behind"].into_iter().chain(fields));
        let shown = if *is_exhaustive { usize::MAX } else { SHOWN };
        for (place, ranked) in candidates.iter().enumerate().take(shown) {
            let mut row = vec![
                Cell::count(place + 1),
                Cell::number(Some(ranked.ns), units::time),
                Cell::number(Some(ranked.ns / candidates[0].ns - 1.0), units::change),
            ];
            row.extend(self.searched_fields(ranked).values().map(Cell::from));
            table.rows.push(row);
        }
        table
    }

    fn what_mattered(&self) -> Option<String> {
        let mut fields = Vec::new();
        for (name, share) in self.ranking.importance.iter().filter(|(_, share)| *share >= 0.01) {
            fields.push(format!("{name} {:.0}%", share * 100.0));
        }
        (!fields.is_empty()).then(|| format!("  What mattered: {}", fields.join(", ")))
    }
}

impl Document for SearchReport {
    fn conclusion(&self) -> Option<Conclusion> {
        let (mut outcome, mut found) = (Outcome::Pass, 0);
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
        Some(Conclusion::new(outcome, self.is_complete(), headline))
    }

    fn json(&self, out: report::json::Writer) -> Result<()> {
        let best: Value = self.searches.iter().filter_map(SearchedProblem::json).collect();
        out.write(json!({"best": best}))
    }

    fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        for searched in &self.searches {
            let title = searched.best().unwrap_or(&searched.job.problem).title();
            summary.notes.push(format!("{title}: {}.", searched.in_words()));
            summary.notes.extend(searched.what_mattered());
            summary.tables.push(Table { title: Some(title), ..searched.table() });
        }
        summary.notes.extend(self.notes.iter().cloned());
        summary
    }

    fn records(&self) -> Records<'_> {
        let mut table = Table::new(["search", "rank", "id", "median_ns"]);
        let mut problems = Vec::new();
        for (search, searched) in self.searches.iter().enumerate() {
            for (place, ranked) in searched.ranking.candidates.iter().enumerate() {
                let problem = searched.problem(ranked);
                table.rows.push(vec![
                    Cell::count(search),
                    Cell::count(place + 1),
                    problem.id.to_string().into(),
                    Cell::exact(Some(ranked.ns)),
                ]);
                problems.push(problem);
            }
        }
        Records::from(table).with_fields(problems.into_iter())
    }
}
