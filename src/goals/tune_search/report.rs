//! The best candidates of each search, and the fields that mattered.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::choice::{self, Trial};
use super::{Final, Search};
use crate::outcome::{Conclusion, Outcome};
use crate::problem::Problem;
use crate::report::{self, Cell, Document, Records, Summary, Table, names, units};
use crate::stats::{Verdict, median};
use crate::store::{History, Run};
use crate::suite::Job;
use crate::text::counted;

/// The candidates shown for a search that did not try its whole space.
const SHOWN: usize = 10;

pub struct Findings {
    searches: Vec<Finding>,
    pub notes: Vec<String>,
}

struct Finding {
    job: Job,
    size: u128,
    is_exhaustive: bool,
    trials: Vec<Trial>,
    /// Absent until the gates are done.
    finals: Option<Final>,
    /// The trials that worked, with their times, best first.
    ranking: Vec<(usize, f64)>,
    importance: Vec<(String, f64)>,
}

impl Findings {
    pub fn of(search: &Search, run: &Run, history: &History) -> Result<Self> {
        let finding = |(job, space): (usize, &super::Space)| {
            let records = history.of(job)?;
            let trials = search.trials(job, &records);
            let finals = search.decide(job, &trials, &records).ok();
            let failed =
                |trial: &usize| finals.as_ref().is_some_and(|finals| finals.failed.contains(trial));
            let fresh =
                |trial: usize| finals.as_ref()?.times.get(&trial).map(|times| median(times));
            let timed = (0..trials.len()).filter(|trial| !failed(trial));
            let mut ranking: Vec<_> = timed
                .filter_map(|trial| Some((trial, fresh(trial).or(trials[trial].ns)?)))
                .collect();
            let lost =
                |trial: usize| finals.as_ref().and_then(|finals| finals.winner) != Some(trial);
            ranking.sort_by(|a, b| lost(a.0).cmp(&lost(b.0)).then(a.1.total_cmp(&b.1)));
            let shares = choice::speed_model(space, &trials)
                .map_or(vec![0.0; space.features.len()], |model| model.importance());
            let mut importance: Vec<_> =
                space.features.iter().map(|feature| feature.name.clone()).zip(shares).collect();
            importance.sort_by(|a, b| b.1.total_cmp(&a.1));
            let is_exhaustive = space.size() <= search.budget as u128
                || finals.is_some() && trials.len() < search.budget;
            Ok(Finding {
                job: run.manifest.plan.jobs[job].clone(),
                size: space.size(),
                is_exhaustive,
                trials,
                finals,
                ranking,
                importance,
            })
        };
        let searches = search.spaces.iter().enumerate().map(finding).collect::<Result<_>>()?;
        Ok(Self { searches, notes: Vec::new() })
    }

    pub fn winners(&self) -> Vec<Job> {
        let winner =
            |finding: &Finding| Some(Job::new(finding.best()?.0.clone(), finding.job.calls));
        self.searches.iter().filter_map(winner).collect()
    }
}

impl Finding {
    fn best(&self) -> Option<(&Problem, f64)> {
        self.ranking.first().map(|(trial, ns)| (&self.trials[*trial].problem, *ns))
    }

    fn searched_fields(&self, trial: usize) -> Map<String, Value> {
        let fields = names::flat_fields(self.trials[trial].problem.spec.fields());
        self.importance
            .iter()
            .map(|(name, _)| (name.clone(), fields.get(name).cloned().unwrap_or_default()))
            .collect()
    }

    fn conclusion(&self) -> String {
        let tried = format!(
            "tried {} of {}, of which {} failed",
            self.trials.len(),
            self.size,
            self.trials.len() - self.ranking.len()
        );
        let proof = match self.finals.as_ref().map(|finals| finals.runner_up) {
            _ if self.ranking.is_empty() => "no candidate worked".to_owned(),
            None => "the search is unfinished, so the leader is NOT CONFIRMED".to_owned(),
            Some(Some((_, judgement))) if judgement.verdict == Verdict::Faster => format!(
                "the winner is confirmed {} faster than the runner-up",
                units::percent(-judgement.change)
            ),
            Some(Some(_)) => "the gate could not tell the winner from the runner-up".to_owned(),
            Some(None) => "the winner had no rival".to_owned(),
        };
        format!("{tried}; {proof}")
    }
}

impl Document for Findings {
    fn conclusion(&self) -> Option<Conclusion> {
        let (found, searches) = (self.winners().len(), self.searches.len());
        let complete = self.searches.iter().all(|finding| finding.finals.is_some());
        let outcome = if found == searches { Outcome::Pass } else { Outcome::Failed };
        let incomplete = if complete { "" } else { "; incomplete" };
        let headline =
            format!("Found the best for {found} of {}{incomplete}", counted(searches, "problem"));
        Some(Conclusion::new(outcome, complete, headline))
    }

    fn json(&self, out: report::json::Writer) -> Result<()> {
        let best = |finding: &Finding| {
            let (problem, ns) = finding.best()?;
            let ranked = |(trial, ns): &(usize, f64)| json!({"id": finding.trials[*trial].problem.id, "fields": finding.searched_fields(*trial), "median_ns": ns});
            let against = finding.finals.as_ref().and_then(|finals| finals.runner_up);
            Some(json!({
                "id": problem.id, "kind": problem.kind(), "fields": problem.spec.fields(), "median_ns": ns,
                "confirmed": finding.finals.is_some(), "verdict": against.map(|(_, judgement)| judgement.verdict),
                "tried": finding.trials.len(), "failed": finding.trials.len() - finding.ranking.len(),
                "importance": finding.importance.iter().map(|(name, share)| (name.clone(), json!(share))).collect::<Map<_, _>>(),
                "ranking": finding.ranking.iter().map(ranked).collect::<Value>(),
            }))
        };
        out.write(json!({"best": self.searches.iter().filter_map(best).collect::<Value>()}))
    }

    fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        for finding in &self.searches {
            let title = finding.best().map_or(&finding.job.problem, |(problem, _)| problem).title();
            let mut table = Table::new(
                ["rank", "time", "behind"]
                    .into_iter()
                    .chain(finding.importance.iter().map(|(name, _)| name.as_str())),
            );
            for (rank, (trial, ns)) in finding
                .ranking
                .iter()
                .enumerate()
                .take(if finding.is_exhaustive { usize::MAX } else { SHOWN })
            {
                let head = [
                    Cell::count(rank + 1),
                    Cell::number(Some(*ns), units::time),
                    Cell::number(Some(ns / finding.ranking[0].1 - 1.0), units::change),
                ];
                table.rows.push(
                    head.into_iter()
                        .chain(finding.searched_fields(*trial).values().map(Cell::from))
                        .collect(),
                );
            }
            let mattered = finding
                .importance
                .iter()
                .filter(|(_, share)| *share >= 0.01)
                .map(|(name, share)| format!("{name} {:.0}%", share * 100.0));
            let mattered =
                Some(mattered.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty());
            summary.notes.push(format!("{title}: {}.", finding.conclusion()));
            summary.notes.extend(mattered.map(|text| format!("  What mattered: {text}")));
            summary.tables.push(Table { title: Some(title), ..table });
        }
        summary.notes.extend(self.notes.iter().cloned());
        summary
    }

    fn records(&self) -> Records<'_> {
        let mut table = Table::new(["search", "rank", "id", "median_ns"]);
        let mut problems = Vec::new();
        for (search, finding) in self.searches.iter().enumerate() {
            for (rank, (trial, ns)) in finding.ranking.iter().enumerate() {
                let problem = &finding.trials[*trial].problem;
                table.rows.push(vec![
                    Cell::count(search),
                    Cell::count(rank + 1),
                    problem.id.to_string().into(),
                    Cell::exact(Some(*ns)),
                ]);
                problems.push(problem);
            }
        }
        Records::from(table).with_fields(problems.into_iter())
    }
}
