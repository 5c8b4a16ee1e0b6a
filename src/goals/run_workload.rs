//! A stored run as a workload: the problems that it was about, and not all that it launched.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use super::open::open;
use crate::problem::{Problem, Sweep};
use crate::store::{Measured, ResultsReader, Run};
use crate::suite::Job;
use crate::workload::{LeftOut, LeftOutKind};

pub struct RunWorkload {
    jobs: Vec<Job>,
    /// What the run's own workload had that could not be read.
    pub unread: Vec<LeftOut>,
}

impl RunWorkload {
    /// From a run directory of perfctl or rrperf, or a result file of rocRoller.
    pub fn read(dir: &Path) -> Result<Self> {
        if !Run::is_at(dir) {
            let rows = ResultsReader::default().read(dir)?.rows;
            let jobs = rows.into_iter().map(|row| Job::new(row.problem, row.calls)).collect();
            return Ok(Self { jobs, unread: Vec::new() });
        }
        let stored = open(dir)?;
        let jobs = stored.goal.workload(&stored.run)?;
        let mut unread = stored.run.manifest.options.left_out;
        unread.retain(|item| item.kind != LeftOutKind::Library);
        Ok(Self { jobs, unread })
    }

    pub fn sweeps(&self, origin: &str) -> Vec<Sweep> {
        let sweep = |job: &Job| Sweep {
            by_time: job.by_time,
            ..Sweep::of_problem(&job.problem, job.calls, origin)
        };
        let mut sweeps = Vec::new();
        for job in &self.jobs {
            if job.layers.is_empty() {
                sweeps.push(sweep(job));
            }
            for call in &job.layers {
                sweeps.push(Sweep {
                    calls: Some(call.calls),
                    layer: Some(call.clone()),
                    ..sweep(job)
                });
            }
        }
        sweeps
    }
}

/// The nanoseconds of one call, for each problem of the run's workload that it timed.
pub fn times(dir: &Path) -> Result<HashMap<Problem, f64>> {
    let rows = ResultsReader::default().read(dir)?.rows;
    let mut by_problem: HashMap<&Problem, &Measured> = HashMap::new();
    let mut by_title: HashMap<String, &Measured> = HashMap::new();
    for row in rows.iter().filter(|row| row.is_measured()) {
        by_problem.entry(&row.problem).or_insert(row);
        by_title.entry(row.problem.title()).or_insert(row);
    }
    let mut times = HashMap::new();
    for Job { problem, .. } in RunWorkload::read(dir)?.jobs {
        // A tuner launches variants of a GEMM, and the first has the library's own solution.
        let row = by_problem.get(&problem).or_else(|| by_title.get(&problem.title()));
        times.extend(row.and_then(|row| row.median_ns()).map(|ns| (problem, ns)));
    }
    Ok(times)
}
