//! Reports on stored runs: one or several, whole or filtered, under their own policy or another.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::coverage;
use super::gate::{self, Gate};
use super::open::{open, read_results};
use crate::compare::{Comparisons, Policy, ResultFilter};
use crate::drive::{self, GoalRun, goal_of};
use crate::outcome::Conclusion;
use crate::problem::Problem;
use crate::report::{self, Report};
use crate::store::{Recorded, Results, ResultsReader, Run};
use crate::text::counted;
use crate::workload::LeftOut;

/// How to look at them.
pub struct View {
    pub filter: ResultFilter,
    pub policy: Option<Policy>,
    /// Show timings, whatever the runs were for.
    pub timings: bool,
}

struct Opened {
    stored: GoalRun,
    /// Its goal, if that is a gate.
    gate: Option<Gate>,
    recorded: Recorded,
}

pub struct StoredRuns {
    paths: Vec<PathBuf>,
    /// Those that are perfctl's own.
    runs: Vec<Opened>,
}

impl StoredRuns {
    pub fn open(mut paths: Vec<PathBuf>) -> Result<Self> {
        // Globs can overlap.
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
        let mut runs = Vec::new();
        for path in paths.iter().filter(|path| Run::is_at(path)) {
            let stored = open(path)?;
            let recorded = Recorded::load(&stored.run)?;
            let left = stored.unfinished(&recorded)?;
            if left > 0 {
                let resume = stored.run.resume_command();
                let left = counted(left, "problem");
                tracing::warn!("the run is incomplete; `{resume}` finishes {left}");
            }
            runs.push(Opened { gate: goal_of(&stored.run)?, stored, recorded });
        }
        Ok(Self { paths, runs })
    }

    pub fn report(&self, view: &View) -> Result<Report<'_>> {
        let is_as_stored = !view.timings && view.filter.is_empty() && view.policy.is_none();
        let are_all_runs = self.runs.len() == self.paths.len();
        let are_gates = are_all_runs && self.runs.iter().all(|run| run.gate.is_some());
        let mut report = match self.runs.as_slice() {
            [only] if is_as_stored && are_all_runs => only.stored.report(&only.recorded)?,
            _ if are_gates && !view.timings => self.verdicts(view)?,
            _ => self.timings(view)?,
        };
        report.context.left_out = self.left_out();
        if let Some(conclusion) = &mut report.conclusion {
            for gap in gate::shard_gaps(self.runs.iter().map(|run| &run.stored.run))? {
                conclusion.mark_incomplete(gap);
            }
        }
        Ok(report)
    }

    fn left_out(&self) -> Vec<LeftOut> {
        coverage::left_out_of(self.runs.iter().map(|run| &run.stored.run))
    }

    fn verdicts(&self, view: &View) -> Result<Report<'_>> {
        let first = &self.runs[0].stored;
        let mut merged: Option<Comparisons> = None;
        let mut policy = None;
        let mut day = first.run.manifest.started.date_naive();
        for Opened { stored, gate, recorded } in &self.runs {
            let Some(gate) = gate else { continue };
            let mut comparisons = gate.comparisons(&stored.run, recorded)?;
            comparisons.gaps.extend(drive::gaps(&stored.run, recorded));
            comparisons.warnings.extend(recorded.notes.iter().cloned());
            policy.get_or_insert(&gate.policy);
            match &mut merged {
                Some(merged) => merged.merge(comparisons),
                None => merged = Some(comparisons),
            }
        }
        let Some((mut comparisons, mut policy)) = merged.zip(policy) else {
            return self.timings(view);
        };
        if let Some(other) = &view.policy {
            other.check(comparisons.rows.iter().map(|row| &row.subject.problem))?;
            policy = other;
            day = chrono::Utc::now().date_naive();
        }
        if self.runs.len() == 1 {
            comparisons.notes.extend(gate::shard_note(&first.run.manifest));
        }
        comparisons.judge_filtered(&view.filter, policy, day)?;
        let plan_of =
            |opened: &Opened| opened.stored.run.manifest.options.shard.map(|shard| shard.plan);
        let plan = plan_of(&self.runs[0]);
        let are_shards = self.runs.len() > 1
            && plan.is_some()
            && self.runs.iter().all(|run| plan_of(run) == plan);
        if are_shards {
            comparisons.new.command =
                report::without_options(&comparisons.new.command, &["--shard"]);
        }
        let is_one_gate =
            first.run.manifest.is_of_suite_or_run() && (self.runs.len() == 1 || are_shards);
        let command = is_one_gate.then(|| comparisons.new.command.clone());
        let mut conclusion = comparisons.conclusion();
        coverage::judge_unread(&self.left_out(), policy, day, &mut conclusion);
        for Opened { stored, recorded, .. } in &self.runs {
            coverage::judge_all(&stored.run, recorded, &mut conclusion)?;
        }
        if view.policy.is_none() {
            self.add_own_outcomes(&mut conclusion, view.filter.is_empty())?;
        }
        Ok(Report {
            conclusion: Some(conclusion),
            ..report::comparisons::report(comparisons, command.as_deref())
        })
    }

    fn timings(&self, view: &View) -> Result<Report<'_>> {
        ensure!(
            view.timings || view.policy.is_none() || self.has_no_gate(),
            "--policy applies only to gates; give only runs of gates"
        );
        let reader = ResultsReader::default();
        let mut sources = Vec::new();
        for path in &self.paths {
            sources.push(read_results(&reader, path)?);
        }
        let devices: HashSet<_> = sources.iter().map(|results| results.origin.device()).collect();
        let mut all: Option<Results> = None;
        for mut results in sources {
            let is_named = results.origin.arch.is_some() || results.origin.device_name.is_some();
            if devices.len() > 1 && is_named {
                let name = format!("on {}", results.origin.device());
                results.rows.iter_mut().for_each(|row| row.add_to_name(&name));
            }
            match &mut all {
                Some(all) => all.append(results),
                None => all = Some(results),
            }
        }
        let mut results = all.unwrap_or_default();
        results.rows = view.filter.apply_to_timings(results.rows)?;
        let mut report = report::results::of(results)?;
        if let Some(conclusion) = &mut report.conclusion
            && !view.timings
        {
            // Timings cannot show that a gate failed, so its outcome holds under any filter.
            self.add_own_outcomes(conclusion, view.filter.is_empty() || !self.has_no_gate())?;
        }
        Ok(report)
    }

    fn has_no_gate(&self) -> bool {
        !self.runs.iter().any(|run| run.gate.is_some())
    }

    /// Mentions each run that came to something worse. With `counts`, the worst is the outcome.
    fn add_own_outcomes(&self, conclusion: &mut Conclusion, counts: bool) -> Result<()> {
        let shown = conclusion.outcome;
        for Opened { stored, recorded, .. } in &self.runs {
            let Some(own) = stored.report(recorded)?.conclusion else { continue };
            if shown.worse(own.outcome) != shown {
                let run = stored.run.shown().display();
                let why = format!("The verdict of {run} itself was \"{}\".", own.verdict_line());
                conclusion.worsen(if counts { own.outcome } else { shown }, why);
            }
        }
        Ok(())
    }
}

/// The problems of a stored run that pass a filter on its results.
pub fn problems_kept(path: &Path, filter: &ResultFilter) -> Result<Vec<Problem>> {
    if Run::is_at(path)
        && let run = Run::open(path)?
        && let Some(gate) = goal_of::<Gate>(&run)?
    {
        let rows =
            filter.apply_to_comparisons(gate.comparisons(&run, &Recorded::load(&run)?)?.rows)?;
        return Ok(rows.into_iter().map(|row| row.subject.problem).collect());
    }
    let rows = filter.apply_to_timings(ResultsReader::default().read(path)?.rows)?;
    Ok(rows.into_iter().map(|row| row.problem).collect())
}
