//! Times library builds across images and job counts.

pub mod container;
pub mod inputs;
pub mod report;
pub mod watcher;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Goal, measure};
use crate::engine::{Repeat, Strategy};
use crate::report::Document;
use crate::store::{History, Results, Run};
use report::BuildReport;

#[derive(Serialize, Deserialize)]
pub struct ProfileBuild {
    pub launches: usize,
    /// The memory that the recommended job count must fit in.
    pub memory: u64,
}

impl Goal for ProfileBuild {
    fn strategy<'a>(&'a self, _run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Repeat(self.launches)))
    }

    fn document<'a>(
        &'a self,
        run: &'a Run,
        history: &'a History,
    ) -> Result<Box<dyn Document + 'a>> {
        Ok(Box::new(BuildReport {
            results: Results::of_run(run, history)?,
            plain: measure::results(run, history, self.launches)?,
            memory: self.memory,
        }))
    }
}
