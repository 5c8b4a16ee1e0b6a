//! A search's settings, and the suite of winners that it delivers.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Search;
use super::report::Findings;
use super::space::Space;
use crate::engine::Strategy;
use crate::goals::Goal;
use crate::report::Document;
use crate::stats::Rule;
use crate::store::{History, Run};
use crate::suite::{Sweep, write};

const WINNERS: &str = "winners.yaml";

#[derive(Serialize, Deserialize)]
pub struct TuneSearch {
    pub spaces: Vec<Vec<Sweep>>,
    pub budget: usize,
    pub rule: Rule,
    pub winners: Vec<PathBuf>,
}

impl TuneSearch {
    fn search(&self, run: &Run) -> Search<'_> {
        let spaces = self.spaces.iter().map(|sweeps| Space::new(sweeps)).collect();
        Search {
            spaces,
            budget: self.budget,
            rule: self.rule,
            seed: run.manifest.options.seed,
            remembered: Default::default(),
        }
    }
}

impl Goal for TuneSearch {
    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(self.search(run)))
    }

    fn deliver(&self, run: &Run, history: &History) -> Result<()> {
        let winners = Findings::of(&self.search(run), run, history)?.winners();
        let suite = write::to_yaml("The winners of a search", &winners);
        let paths = [run.dir.join(WINNERS)].into_iter().chain(self.winners.iter().cloned());
        paths.filter(|_| !winners.is_empty()).try_for_each(|path| crate::files::save(&path, &suite))
    }

    fn document<'a>(
        &'a self,
        run: &'a Run,
        history: &'a History,
    ) -> Result<Box<dyn Document + 'a>> {
        let mut findings = Findings::of(&self.search(run), run, history)?;
        let path = run.shown().join(WINNERS);
        findings
            .notes
            .extend(path.exists().then(|| format!("The winners as a suite: {}", path.display())));
        Ok(Box::new(findings))
    }
}
