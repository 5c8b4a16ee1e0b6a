//! A scan as a goal.

use anyhow::Result;

use super::findings::{self, Kind};
use super::settings::Scan;
use super::strategy::Scanner;
use crate::drive::Goal;
use crate::engine::Strategy;
use crate::report::Report;
use crate::store::{Recorded, Run};
use crate::suite::Job;

impl Scan {
    fn reviewed<'a>(&'a self, run: &'a Run, recorded: &Recorded) -> Result<Scanner<'a>> {
        let mut scanner = Scanner::new(self, run);
        scanner.review(recorded)?;
        Ok(scanner)
    }
}

impl Goal for Scan {
    fn name() -> &'static str {
        "scan"
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(Scanner::new(self, run)))
    }

    /// The sizes of its cliffs, and the worst of each untuned region.
    fn workload(&self, run: &Run) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for finding in findings::all(self, &self.reviewed(run, &Recorded::load(run)?)?) {
            if matches!(finding.kind, Kind::Cliff | Kind::Untuned) {
                let problems = [finding.worst].into_iter().chain(finding.others);
                jobs.extend(
                    problems.map(|problem| Job { by_time: true, ..Job::new(problem, None) }),
                );
            }
        }
        anyhow::ensure!(
            !jobs.is_empty(),
            "the scan {} found no cliff and no untuned region",
            run.shown().display()
        );
        Ok(jobs)
    }

    fn report<'a>(&'a self, run: &'a Run, recorded: &'a Recorded) -> Result<Report<'a>> {
        Ok(super::report::of(self, run, &self.reviewed(run, recorded)?))
    }
}
