//! Runs problems under a kernel profiler.

mod counters;
mod kernels;
mod profiler;
pub mod report;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::clients::Status;
use crate::drive::Goal;
use crate::engine::{Next, Step, Strategy};
use crate::problem::Spec;
use crate::report::Report;
use crate::store::{Record, Recorded, Run};
pub use profiler::{Profiler, Tool};
use report::Profile;

#[derive(Serialize, Deserialize)]
pub struct ProfileKernel {
    #[serde(flatten)]
    profiler: Profiler,
    counters: Vec<String>,
    /// Also collect the L2 cache's counters, whose names depend on the GPU.
    l2: bool,
    /// The most calls of each kernel.
    calls: u64,
}

impl ProfileKernel {
    pub fn new(profiler: Profiler, counters: Vec<String>, l2: bool, calls: u64) -> Result<Self> {
        ensure!(
            profiler.tool == Tool::Rocprofv3 || counters.is_empty() && !l2,
            "rocprof-compute collects all counters itself; leave out --counters and --l2"
        );
        Ok(Self { profiler, counters, l2, calls })
    }

    fn counters_for(&self, run: &Run) -> Vec<String> {
        let mut counters = self.counters.clone();
        if self.l2 {
            let arch = run.manifest.arch.clone().or_else(|| Some(run.gpu()?.arch));
            for name in counters::of_l2(arch.as_ref()) {
                if !counters.iter().any(|asked| asked == name) {
                    counters.push(name.to_owned());
                }
            }
        }
        counters
    }
}

impl Goal for ProfileKernel {
    fn name() -> &'static str {
        "profile-kernel"
    }

    fn strategy<'a>(&'a self, run: &'a Run) -> Result<Box<dyn Strategy + 'a>> {
        Ok(Box::new(ProfileOnce { goal: self, run }))
    }

    /// Saves the profiler's own analysis beside its data.
    fn deliver(&self, run: &Run, recorded: &Recorded) -> Result<()> {
        for record in recorded.records() {
            let dir = dir_of(run, record?.job);
            if let Err(error) = self.profiler.write_analysis(&dir) {
                tracing::warn!("{} has no analysis: {error:#}", dir.display());
            }
        }
        Ok(())
    }

    fn report<'a>(&'a self, run: &'a Run, recorded: &'a Recorded) -> Result<Report<'a>> {
        let mut profiles = Vec::new();
        for record in recorded.records() {
            profiles.push(profile_of(run, &record?));
        }
        let unfinished = run.manifest.plan.jobs.len().saturating_sub(profiles.len());
        Ok(report::report(&self.profiler, profiles, unfinished))
    }
}

fn dir_of(run: &Run, job: usize) -> PathBuf {
    run.first_stem(job).with_added_extension("profile")
}

fn profile_of(run: &Run, record: &Record) -> Profile {
    let mut profile = Profile {
        problem: run.problem(record.job).clone(),
        dir: dir_of(run, record.job),
        status: record.status(),
        reason: record.measurement.reason.as_deref().map(str::to_owned),
        kernels: Vec::new(),
    };
    let mut fault = "the profiler recorded no kernel".to_owned();
    match kernels::read(&profile.dir) {
        Ok(kernels) => profile.kernels = kernels,
        Err(error) => fault = format!("{error:#}"),
    }
    if profile.status == Status::Ok && profile.kernels.is_empty() {
        profile.status = Status::Failed;
        profile.reason = Some(fault);
    }
    profile
}

struct ProfileOnce<'a> {
    goal: &'a ProfileKernel,
    run: &'a Run,
}

impl Strategy for ProfileOnce<'_> {
    fn next(&mut self, job: usize, records: &[Record]) -> Next {
        if !records.is_empty() {
            return Next::Finished;
        }
        let Self { goal, run } = self;
        let shorten = |spec: &mut Spec| {
            spec.limit_calls(goal.calls);
            Ok(())
        };
        Next::from(Step {
            variant: run.problem(job).edited(shorten).ok(),
            profiler: goal.profiler.command(&dir_of(run, job), &goal.counters_for(run)),
            ..Step::default()
        })
    }

    fn usual_launches(&self) -> usize {
        1
    }
}
