//! An executor that starts no process, so that strategies and the dispatcher can be tested alone.

use std::sync::Mutex;

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use super::dispatch::Site;
use super::executor::{Claim, Delivery, Executor};
use super::{Allowance, Budget, Launch, Session, Stop, Strategy};
use crate::clients::{Build, Facts, Measurement, Part};
use crate::machine::Gpu;
use crate::problem::{Problem, Spec};
use crate::store::{Device, Measured, Record, Recorded, Run, RunOptions, Side, Timing};
use crate::suite::{Job, Plan};

/// A launch that the executor was given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Made {
    pub job: usize,
    pub side: Side,
    pub gpu: u16,
    /// Counts the processes from 0.
    pub process: usize,
}

type Measure<'a> = dyn Fn(Made, &Launch) -> Measurement + Sync + 'a;

/// A run on simulated GPUs.
pub struct FakeRun {
    pub run: Run,
    pub time_budget: Option<std::time::Duration>,
    /// What each record says that its launch took. No time passes.
    pub launch_seconds: f32,
    _dir: TempDir,
}

pub struct Ended {
    pub stop: Stop,
    pub recorded: Recorded,
    pub made: Vec<Made>,
}

pub fn timed(ns: f64) -> Measurement {
    timed_with(ns, Facts::default())
}

pub fn timed_with(ns: f64, facts: Facts) -> Measurement {
    Measurement::measured(vec![Part::new(None, [ns], facts)])
}

/// These can share a process.
pub fn numbered_problem(n: usize) -> Problem {
    let fields = json!({"command": "client {n}", "batch_command": "client {problems}", "n": n});
    let spec = Spec::with_fields("command", fields.as_object().unwrap()).unwrap();
    Problem::new(spec, Vec::new()).unwrap()
}

/// A result of one launch.
pub fn measured(problem: &Problem, ns: f64) -> Measured {
    let launch = Timing {
        device: Device::Host,
        host: None,
        ns: [ns].into(),
        facts: Default::default(),
        process: 0,
        calls: None,
    };
    Measured { launches: vec![launch], ..Measured::unlaunched(problem) }
}

impl FakeRun {
    /// Each problem has its job's number as `n`.
    pub fn new(problems: usize, gpus: u16) -> Self {
        let mut jobs = Vec::new();
        for n in 0..problems {
            jobs.push(Job::new(numbered_problem(n), None));
        }
        Self::of_plan(Plan { jobs }, gpus)
    }

    pub fn of_plan(plan: Plan, gpus: u16) -> Self {
        let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1/measure");
        let mut manifest = Run::open(fixture.as_ref()).unwrap().manifest;
        manifest.plan = plan;
        manifest.options = RunOptions { seed: 1, ..RunOptions::default() };
        (manifest.build, manifest.baseline) = (Build::default(), Some(Build::default()));
        let model = manifest.gpus[0].clone();
        let gpu = |index| Gpu { index, identity: format!("fake {index}"), ..model.clone() };
        manifest.gpus = (0..gpus).map(gpu).collect();
        let dir = tempfile::tempdir().unwrap();
        let run = Run::create(dir.path(), manifest).unwrap();
        Self { run, time_budget: None, launch_seconds: 0.0, _dir: dir }
    }

    /// Starts the run, or goes on with it.
    pub fn launch(
        &self,
        strategy: &mut dyn Strategy,
        launches: Option<usize>,
        measure: &(dyn Fn(Made) -> Measurement + Sync),
    ) -> Ended {
        self.launch_steps(strategy, launches, &|made, _| measure(made))
    }

    /// For a client that must see what each launch asks of it.
    pub fn launch_steps(
        &self,
        strategy: &mut dyn Strategy,
        launches: Option<usize>,
        measure: &Measure,
    ) -> Ended {
        let executor =
            FakeExecutor { measure, wall_s: self.launch_seconds, made: Mutex::default() };
        let site = Site { executor: &executor, gpus: &self.run.manifest.gpus, host: None };
        let jobs = Vec::from_iter(0..self.run.manifest.plan.jobs.len());
        let mut session = Session::open(&self.run).unwrap();
        let stop = session
            .launch_at(
                site,
                &jobs,
                strategy,
                &Budget::start(Allowance { launches, time: self.time_budget }),
            )
            .unwrap();
        let recorded = Recorded::load(&self.run).unwrap();
        Ended { stop, recorded, made: executor.made.into_inner().unwrap() }
    }
}

struct FakeExecutor<'a> {
    measure: &'a Measure<'a>,
    wall_s: f32,
    made: Mutex<Vec<Made>>,
}

impl Executor for FakeExecutor<'_> {
    fn claim(&self, _gpu: &Gpu) -> Result<Claim> {
        Ok(Claim::Taken(Box::new(())))
    }

    fn run(
        &self,
        batch: &[Launch],
        gpu: Option<&Gpu>,
        deliver: &mut dyn FnMut(Delivery),
    ) -> Result<()> {
        let mut all = self.made.lock().unwrap();
        let process = all.last().map_or(0, |last| last.process + 1);
        for launch in batch {
            let index = gpu.map_or(0, |gpu| gpu.index);
            let made = Made { job: launch.job, side: launch.step.side, gpu: index, process };
            all.push(made);
            let record = launch.record(gpu, (self.measure)(made, launch));
            let shared_process = Some(process as u32);
            deliver(Delivery::Made(Box::new(Record {
                shared_process,
                wall_s: self.wall_s,
                ..record
            })));
        }
        Ok(())
    }
}
