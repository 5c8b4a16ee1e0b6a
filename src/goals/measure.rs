//! Times each problem a fixed number of times.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::coverage;
use crate::drive::Goal;
use crate::engine::{self, Repeat, Strategy};
use crate::outcome::Conclusion;
use crate::report::old_tools::hipblaslt_perf::Workspace;
use crate::report::old_tools::rrperf;
use crate::report::{Report, results};
use crate::store::{Recorded, Results, Run};

pub const DEFAULT_LAUNCHES: usize = 5;

#[derive(Serialize, Deserialize)]
pub struct Measure {
    pub launches: usize,
    pub exports: Exports,
}

/// The old tools' files that a run is to write.
#[derive(Default, Serialize, Deserialize)]
pub struct Exports {
    pub dump_csv: Option<String>,
    pub workspace: Option<Workspace>,
}

impl Measure {
    pub fn new(launches: usize) -> Self {
        Self { launches, exports: Exports::default() }
    }
}

impl Goal for Measure {
    fn name() -> &'static str {
        "measure"
    }

    fn strategy<'a>(&'a self, _run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Repeat(self.launches)))
    }

    fn judge_coverage(
        &self,
        run: &Run,
        recorded: &Recorded,
        conclusion: &mut Conclusion,
    ) -> Result<()> {
        coverage::judge_all(run, recorded, conclusion)
    }

    fn deliver(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        if let Some(stem) = &self.exports.dump_csv {
            let rows = Results::of_run(run, recorded)?.rows;
            rrperf::dump_csv(&run.dir.join(format!("{stem}.csv")), &rows)?;
        }
        match &self.exports.workspace {
            Some(workspace) => workspace.write(run, recorded),
            None => Ok(()),
        }
    }

    fn report<'a>(&'a self, run: &'a Run, recorded: &'a Recorded) -> Result<Report<'a>> {
        let unfinished = engine::unfinished(run, recorded, &mut Repeat(self.launches))?;
        results::of_run(run, recorded, unfinished.len())
    }
}
