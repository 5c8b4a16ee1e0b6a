//! A search's settings, and the suite of winners that it delivers.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::report::SearchReport;
use super::space::Space;
use super::strategy::Search;
use crate::drive::Goal;
use crate::engine::Strategy;
use crate::problem::Sweep;
use crate::report::Report;
use crate::stats::Rule;
use crate::store::{Recorded, Run};
use crate::suite::write;
use crate::text::as_typed;

const WINNERS: &str = "winners.yaml";

#[derive(Serialize, Deserialize)]
pub struct TuneSearch {
    pub spaces: Vec<Vec<Sweep>>,
    pub budget: usize,
    pub rule: Rule,
    pub winners: Vec<PathBuf>,
}

impl TuneSearch {
    /// Where the winners go.
    fn paths(&self, run: &Run) -> Vec<PathBuf> {
        let mut paths = vec![run.dir.join(WINNERS)];
        paths.extend_from_slice(&self.winners);
        paths
    }

    fn write_winners(&self, run: &Run, recorded: &Recorded, paths: &[PathBuf]) -> Result<()> {
        let report = SearchReport::of(&self.search(run), recorded)?;
        let winners = report.winners();
        if winners.is_empty() {
            return Ok(());
        }
        let description = if report.is_complete() {
            "A search's winners"
        } else {
            "An unfinished search's leaders, which are not confirmed"
        };
        let suite = write::to_yaml(description, &winners);
        for path in paths {
            crate::files::replace(path, suite.as_bytes())?;
            tracing::info!("wrote {}", path.display());
        }
        Ok(())
    }

    fn search<'a>(&'a self, run: &'a Run) -> Search<'a> {
        let spaces = self.spaces.iter().map(|sweeps| Space::new(sweeps)).collect();
        Search::new(&run.manifest, spaces, self.budget, self.rule)
    }
}

impl Goal for TuneSearch {
    fn name() -> &'static str {
        "tune-search"
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(self.search(run)))
    }

    fn deliver(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        self.write_winners(run, recorded, &self.paths(run))
    }

    fn restore(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        let mut missing = self.paths(run);
        missing.retain(|path| !path.exists());
        self.write_winners(run, recorded, &missing)
    }

    fn report<'a>(&'a self, run: &'a Run, recorded: &'a Recorded) -> Result<Report<'a>> {
        let mut report = SearchReport::of(&self.search(run), recorded)?.into_report();
        let copy = run.shown().join(WINNERS);
        if copy.exists() {
            let path = as_typed(self.winners.first().unwrap_or(&copy));
            report.notes.push(format!("The winners as a suite: {}", path.display()));
        }
        Ok(report)
    }
}
