//! Compares two stored runs. It launches nothing.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::open::read_results;
use crate::compare::{Policy, ResultFilter, stored};
use crate::report::{self, Report};
use crate::stats::{Rule, RunNoise};
use crate::store::{self, Results, ResultsReader};

/// The newest runs say the most about today's noise.
const MOST_HISTORY: usize = 50;

pub struct Compare {
    pub base: PathBuf,
    pub new: PathBuf,
    /// A folder of earlier runs, to learn the noise from.
    pub history: Option<PathBuf>,
    pub filter: ResultFilter,
    pub policy: Policy,
    pub rule: Rule,
    /// An inconclusive problem fails the comparison too.
    pub strict: bool,
}

impl Compare {
    pub fn report(&self) -> Result<Report<'static>> {
        let reader = ResultsReader::default();
        let (base, new) = std::thread::scope(|scope| {
            let base = scope.spawn(|| self.read(&reader, &self.base));
            let new = self.read(&reader, &self.new);
            (base.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), new)
        });
        let base = base?;
        let new = new?;
        let mut read_runs = 0;
        let readable = |run: PathBuf| {
            let results = reader.read(&run).inspect(|_| read_runs += 1);
            results.inspect_err(|error| tracing::warn!("left out of the history: {error:#}")).ok()
        };
        let earlier = self.earlier_runs(&new.origin.path)?.into_iter().filter_map(readable);
        let mut comparisons = stored::compare(base, new, earlier, self.rule)?;
        if self.history.is_some() && read_runs < RunNoise::MIN_RUNS {
            comparisons.warnings.push(format!(
                "The history has fewer than {} other runs, too few to learn the noise from.",
                RunNoise::MIN_RUNS
            ));
        }
        self.policy.check(comparisons.rows.iter().map(|row| &row.subject.problem))?;
        comparisons.strict = self.strict;
        comparisons.judge_filtered(&self.filter, &self.policy, chrono::Utc::now().date_naive())?;
        Ok(report::comparisons::report(comparisons, None))
    }

    fn read(&self, reader: &ResultsReader, path: &Path) -> Result<Results> {
        let results = read_results(reader, path)?;
        let rows = self.filter.problems().apply(results.rows, |row| &row.problem)?;
        Ok(Results { rows, ..results })
    }

    fn earlier_runs(&self, new: &Path) -> Result<Vec<PathBuf>> {
        let Some(history) = &self.history else { return Ok(Vec::new()) };
        let mut runs = store::runs_in(history)?;
        // The run being judged must not teach the noise that it is judged by.
        runs.retain(|run| run.canonicalize().ok() != new.canonicalize().ok());
        runs.drain(..runs.len().saturating_sub(MOST_HISTORY));
        Ok(runs)
    }
}
