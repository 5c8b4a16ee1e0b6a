//! Times library builds across images and job counts.

pub mod container;
pub mod inputs;
pub mod report;
pub mod watcher;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::drive::Goal;
use crate::engine::{self, Repeat, Strategy};
use crate::report::{Report, results};
use crate::store::{Recorded, Results, Run};

#[derive(Serialize, Deserialize)]
pub struct ProfileBuild {
    pub launches: usize,
    /// The memory that the recommended job count must fit in.
    pub memory: u64,
}

impl Goal for ProfileBuild {
    fn name() -> &'static str {
        "profile-build"
    }

    fn strategy<'a>(&'a self, _run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Repeat(self.launches)))
    }

    fn report<'a>(&'a self, run: &'a Run, recorded: &'a Recorded) -> Result<Report<'a>> {
        let unfinished = engine::unfinished(run, recorded, &mut Repeat(self.launches))?;
        let plain = results::of_run(run, recorded, unfinished.len())?;
        Ok(report::report(Results::of_run(run, recorded)?, plain, self.memory))
    }
}
