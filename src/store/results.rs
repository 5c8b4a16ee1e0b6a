//! Results in one shape, whichever tool measured them.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use chrono::{DateTime, Utc};
use indexmap::IndexMap;

use super::{Device, Purpose, Record, Recorded, Run, Side};
use crate::clients::{self, ClientKind, Facts, Family, Measurement, Per, Status, solution_name};
use crate::digest::Digest;
use crate::machine::Gpu;
use crate::problem::{Arch, LayerCall, Problem, Spec};
use crate::stats;

#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub path: PathBuf,
    pub started: Option<DateTime<Utc>>,
    pub commit: Option<String>,
    pub arch: Option<Arch>,
    /// Known for perfctl's own runs.
    pub gpu: Option<Gpu>,
    /// The GPU's or the host's product name, as the measuring tool gave it.
    pub device_name: Option<String>,
    pub cpu: Option<String>,
    /// Where its programs came from, in words.
    pub build: Option<String>,
    /// perfctl's arguments, for a run of its own.
    pub command: Vec<String>,
    /// The types and layouts that its inputs did not give.
    pub assumed: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Results {
    pub origin: Origin,
    pub rows: Vec<Measured>,
    /// `matmul` fields that the source does not record. Their values here are only the defaults.
    pub unrecorded: Vec<&'static str>,
    /// The problems that still have launches to make.
    pub unfinished: usize,
}

/// A problem, or one part of it, over all its launches.
#[derive(Clone, Debug)]
pub struct Measured {
    pub problem: Problem,
    /// The family of the client that ran it, which for a `matmul` is the build's choice.
    pub family: Family,
    pub client: ClientKind,
    pub calls: Option<u64>,
    pub layers: Box<[LayerCall]>,
    pub part: Option<Arc<str>>,
    /// The whole name of the solution that its first launch ran, or else of the kernel.
    pub solution: Option<Arc<str>>,
    /// That of the first launch that was not `ok`, if any.
    pub status: Status,
    pub reason: Option<Arc<str>>,
    /// The log of the launch that failed.
    pub log: Option<Box<std::path::Path>>,
    pub launches: Vec<Timing>,
}

#[derive(Clone, Debug)]
pub struct Timing {
    pub device: Device,
    pub host: Option<Arc<str>>,
    pub ns: Arc<[f64]>,
    pub facts: Arc<Facts>,
    /// Names the process that made it.
    pub process: u64,
    /// The calls that it made, where they were not as written.
    pub calls: Option<u64>,
}

/// One launch, whichever tool made it.
pub struct AnyLaunch<'a> {
    pub measurement: &'a Measurement,
    /// Only perfctl's own runs have this.
    pub record: Option<&'a Record>,
}

impl<'a> From<&'a Measurement> for AnyLaunch<'a> {
    fn from(measurement: &'a Measurement) -> Self {
        Self { measurement, record: None }
    }
}

impl Results {
    pub fn of_run(run: &Run, recorded: &Recorded) -> Result<Self> {
        Ok(Self {
            origin: Origin::of_run(run, Side::New),
            rows: Measured::of_run(run, recorded).collect::<Result<_>>()?,
            ..Self::default()
        })
    }

    /// Adds another source's rows. The origin keeps only what both have in common.
    pub fn append(&mut self, other: Self) {
        let mut assumed = std::mem::take(&mut self.origin.assumed);
        assumed.extend(other.origin.assumed.iter().cloned());
        assumed.dedup();
        if self.origin.device() != other.origin.device() {
            self.origin =
                Origin { path: std::mem::take(&mut self.origin.path), ..Origin::default() };
        }
        self.origin.commit.take_if(|commit| other.origin.commit.as_ref() != Some(commit));
        self.origin.build.take_if(|build| other.origin.build.as_ref() != Some(build));
        if self.origin.command != other.origin.command {
            self.origin.command.clear();
        }
        self.origin.assumed = assumed;
        self.rows.extend(other.rows);
        self.unfinished += other.unfinished;
    }
}

impl Origin {
    /// What it was measured on, in words.
    pub fn device(&self) -> String {
        match (&self.gpu, &self.device_name, &self.arch) {
            (Some(gpu), ..) => gpu.model(),
            (_, Some(name), Some(arch)) => format!("{name}, {arch}"),
            (_, Some(name), None) => name.clone(),
            (_, None, Some(arch)) => arch.to_string(),
            _ => "an unnamed device".to_owned(),
        }
    }

    pub fn of_run(run: &Run, side: Side) -> Self {
        let manifest = &run.manifest;
        let own_commit = if side == Side::New { manifest.commit.clone() } else { None };
        Self {
            path: run.dir.clone(),
            started: Some(manifest.started),
            commit: manifest.build_of(side).commit.clone().or(own_commit),
            arch: manifest.arch.clone(),
            gpu: run.gpu(),
            device_name: run.gpu().and_then(|gpu| gpu.name),
            cpu: manifest.specs.cpu.clone(),
            build: manifest.build_of(side).description(),
            command: manifest.command.clone(),
            assumed: manifest.options.assumed.clone(),
        }
    }
}

impl Measured {
    /// The new side's rows, read one job at a time.
    pub fn of_run(run: &Run, recorded: &Recorded) -> impl Iterator<Item = Result<Self>> {
        (0..run.manifest.plan.jobs.len()).flat_map(|job| match recorded.of(job) {
            Ok(records) => Self::of_job(run, &records, Side::New).into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }

    /// The rows of one job's launches on one side, without those that were not made for their time.
    pub fn of_job(run: &Run, all: &[Record], side: Side) -> Vec<Self> {
        let mut by_problem: IndexMap<&Problem, Vec<&Record>> = IndexMap::new();
        for record in all {
            if record.side == side && !record.profiled && record.purpose.gives_result() {
                by_problem.entry(run.problem_of(record)).or_default().push(record);
            }
        }
        let mut rows = Vec::new();
        for (problem, records) in by_problem {
            let failed = records.iter().find(|record| record.status().fails_run());
            let log = failed.and_then(|record| run.log_of(record)).map(PathBuf::into_boxed_path);
            let job = &run.manifest.plan.jobs[records[0].job];
            let launches = records
                .iter()
                .map(|record| AnyLaunch { measurement: &record.measurement, record: Some(record) });
            let client = run.manifest.build_of(side).client(problem);
            let family = client.program().family;
            let client = if client.is_builtin() { ClientKind::Builtin } else { ClientKind::Bench };
            for mut row in Self::of_launches(problem, launches) {
                row.add_inspection(all.iter().rfind(|record| {
                    record.purpose == Purpose::Inspect
                        && record.side == side
                        && run.problem_of(record) == problem
                }));
                let layers = job.layers.as_slice().into();
                rows.push(Self {
                    family,
                    client,
                    calls: job.calls,
                    layers,
                    log: log.clone(),
                    ..row
                });
            }
        }
        rows
    }

    /// What the built-in client found out holds for the launches that ran the same solution.
    fn add_inspection(&mut self, inspection: Option<&Record>) {
        let (Some(found), Some(first)) =
            (inspection.and_then(Record::facts), self.launches.first_mut())
        else {
            return;
        };
        let facts = Arc::make_mut(&mut first.facts);
        facts.lookup_ns = found.lookup_ns;
        let is_twin = facts.solution_name.is_some() && facts.solution_name == found.solution_name;
        if is_twin || facts.solution_index.is_none_or(|index| found.solution_index == Some(index)) {
            facts.checked |= found.checked;
            facts.kernel_name = found.kernel_name.clone();
            facts.code = facts.solution_index.and(found.code);
        }
    }

    pub fn unlaunched(problem: &Problem) -> Self {
        Self {
            problem: problem.clone(),
            family: clients::of(&problem.spec).program().family,
            client: ClientKind::Bench,
            calls: None,
            layers: Box::default(),
            part: None,
            solution: None,
            status: Status::Ok,
            reason: None,
            log: None,
            launches: Vec::new(),
        }
    }

    /// A row for each part, or one row when nothing was timed.
    pub fn of_launches<'a>(
        problem: &Problem,
        launches: impl IntoIterator<Item = impl Into<AnyLaunch<'a>>>,
    ) -> Vec<Self> {
        let mut whole = Self::unlaunched(problem);
        let mut parts: IndexMap<Option<Arc<str>>, Vec<Timing>> = IndexMap::new();
        for launch in launches {
            let AnyLaunch { measurement, record } = launch.into();
            if whole.status == Status::Ok {
                whole.status = measurement.status;
                whole.reason = measurement.reason.clone();
            }
            for part in &measurement.parts {
                let timings = parts.entry(part.name.clone()).or_default();
                // Launches of a problem mostly repeat the same facts, and can share them.
                let earlier = timings.last().map(|last| &last.facts);
                let facts = earlier.filter(|facts| **facts == part.facts).unwrap_or(&part.facts);
                let timing = Timing {
                    device: record.map_or(Device::Gpu(0), |record| record.device),
                    host: record.and_then(|record| record.host.clone()),
                    ns: Arc::clone(&part.ns),
                    facts: Arc::clone(facts),
                    process: record.map_or(0, Record::process),
                    calls: record.and_then(|record| record.calls),
                };
                timings.push(timing);
            }
        }
        if parts.is_empty() {
            return vec![whole];
        }
        let row = |(part, mut launches): (_, Vec<_>)| {
            launches.shrink_to_fit();
            let solution = launches.first().and_then(|first: &Timing| first.facts.solution());
            Self { part, solution, launches, ..whole.clone() }
        };
        parts.into_iter().map(row).collect()
    }

    /// Its solution in short form, such as `MT128x96x32 GSU4`.
    pub fn kernel(&self) -> Option<String> {
        self.solution.as_deref().map(solution_name::short)
    }

    /// Tells it from another result of the same problem.
    pub fn add_to_name(&mut self, words: &str) {
        if !words.is_empty() {
            self.part = Some(
                Vec::from_iter(self.part.as_deref().into_iter().chain([words])).join(" ").into(),
            );
        }
    }

    /// What it is about and how it ended, without the bulk of its launches.
    pub fn into_subject(self) -> Self {
        Self { launches: Vec::new(), ..self }
    }

    /// Whether it has timings that can be trusted.
    pub fn is_measured(&self) -> bool {
        self.status == Status::Ok && !self.launches.is_empty()
    }

    /// Whether it was timed, and nothing compared its answer with a reference.
    pub fn is_unchecked(&self) -> bool {
        self.is_measured()
            && self.has_answer()
            && !self.launches.iter().any(|launch| launch.facts.checked)
    }

    /// Tensile checks answers as its config says, and the other kinds compute nothing.
    pub fn has_answer(&self) -> bool {
        !matches!(
            self.problem.spec,
            Spec::Tensile(_) | Spec::Codegen(_) | Spec::ApiOverhead(_) | Spec::LibraryBuild(_)
        )
    }

    pub fn per(&self) -> Per {
        clients::of(&self.problem.spec).per()
    }

    pub fn launch_medians(&self) -> Vec<f64> {
        self.launches.iter().map(|launch| stats::median(&launch.ns)).collect()
    }

    /// What verdicts are made from: a number for each launch.
    pub fn launch_times(&self) -> Vec<f64> {
        self.launches.iter().map(|launch| stats::launch_time(&launch.ns)).collect()
    }

    /// The median of the launches' medians.
    pub fn median_ns(&self) -> Option<f64> {
        (!self.launches.is_empty()).then(|| stats::median(&self.launch_medians()))
    }

    /// The calls of its last launch, warm-up included, which say how long it was measured.
    pub fn calls_per_launch(&self) -> Option<u64> {
        let as_written = || self.problem.as_run().0.calls_per_launch();
        Some(self.launches.last()?.calls.unwrap_or_else(as_written))
    }

    /// What the client said on the first launch, which is the one that checks the answer.
    pub fn facts(&self) -> Option<&Facts> {
        self.launches.first().map(|launch| &*launch.facts)
    }

    pub fn code(&self) -> Option<Digest> {
        self.facts()?.code
    }

    /// The least of its launches', since only a delay can change it.
    pub fn lookup_ns(&self) -> Option<f64> {
        self.launches.iter().filter_map(|launch| launch.facts.lookup_ns).reduce(f64::min)
    }

    pub fn gflops(&self) -> Option<f64> {
        let flops = self.facts()?.flops.or_else(|| Some(self.problem.work()?.flops))?;
        Some(flops / self.median_ns()?)
    }
}
