//! A tiny problem through each client, checked against what perfctl assumes of that client.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::clients::rocroller::result;
use crate::clients::{Build, Family, Library, Part, Program, Status, hipblaslt};
use crate::drive::{GoalRun, Launched};
use crate::engine::{Budget, Setup, builds};
use crate::goals::measure::Measure;
use crate::problem::{Problem, Spec, token};
use crate::process::signals;
use crate::store::{Record, Run};
use crate::suite::{Job, Plan};

const NOTHING: &str = "nothing";

pub struct Check {
    pub assumption: String,
    /// What was seen instead, if the assumption does not hold.
    pub seen: Option<String>,
}

/// The problems whose client this build has.
pub fn plan(build: &Build) -> Result<Plan> {
    let mut plan = Plan::default();
    let build = &on_own_libraries(build);
    for text in Family::ALL.iter().flat_map(|family| family.about().samples) {
        let problem = Problem::new(token::parse(text)?, Vec::new())?;
        if builds::locate(build.bench_client(&problem.spec).program(), build).is_some() {
            plan.jobs.push(Job::new(problem, None));
        }
    }
    Ok(plan)
}

pub fn on_own_libraries(build: &Build) -> Build {
    Build { library: Some(Library::Logged), ..build.clone() }
}

/// Makes the run in `dir`.
pub fn check(build: &Build, plan: Plan, dir: &Path) -> Vec<Check> {
    measure(build, plan, dir).unwrap_or_else(|error| {
        let assumption = "there is a GPU and a client to try".to_owned();
        vec![Check { assumption, seen: Some(format!("{error:#}")) }]
    })
}

fn measure(build: &Build, plan: Plan, dir: &Path) -> Result<Vec<Check>> {
    ensure!(!plan.jobs.is_empty(), "no client was found; give --build-dir");
    let setup =
        Setup { build: on_own_libraries(build), rundir: dir.to_owned(), ..Setup::default() };
    let run = GoalRun::plan(setup, plan, Measure::new(1))?.create(dir)?;
    let launched = Launched::run(&run, &Budget::default())?;
    ensure!(signals::received().is_none(), "interrupted");
    let mut checks = Vec::new();
    for record in launched.recorded().records() {
        let record = record?;
        if record.purpose.gives_result() {
            CheckedLaunch { run: &run.run, record: &record, checks: &mut checks }.check();
        }
    }
    Ok(checks)
}

struct CheckedLaunch<'a> {
    run: &'a Run,
    record: &'a Record,
    checks: &'a mut Vec<Check>,
}

impl<'a> CheckedLaunch<'a> {
    fn problem(&self) -> &'a Problem {
        self.run.problem(self.record.job)
    }

    fn program(&self) -> &'static Program {
        self.run.manifest.build.bench_client(&self.problem().spec).program()
    }

    fn arch(&self) -> &'a str {
        self.run.manifest.arch.as_ref().map_or("", |arch| arch.name())
    }

    fn assume(&mut self, assumption: &str, holds: bool, seen: impl ToString) {
        let client = self.program().name;
        let seen = if holds { None } else { Some(seen.to_string()) };
        self.checks.push(Check { assumption: format!("{client} {assumption}"), seen });
    }

    fn check(&mut self) {
        let spec = &self.problem().spec;
        let measurement = &self.record.measurement;
        let help = self.run.manifest.build.help_of(self.program());
        self.assume("lists its options", help.is_known(), "none");
        let reason = measurement.reason.as_deref().unwrap_or(measurement.status.word());
        self.assume("gives a plausible result", measurement.status == Status::Ok, reason);
        let (Status::Ok, Some(part)) = (measurement.status, measurement.parts.first()) else {
            return;
        };
        match spec {
            Spec::Gemm(_) => self.check_rocroller_result(),
            _ if *self.program() == hipblaslt::bench::PROGRAM => self.check_hipblaslt_output(part),
            Spec::Matmul(_) => {
                let device = part.facts.device_name.as_deref().unwrap_or(NOTHING);
                self.assume("runs on the chosen GPU", device.contains(self.arch()), device);
            }
            _ => {}
        }
        if matches!(spec, Spec::Gemm(_) | Spec::Codegen(_)) {
            self.assume("writes a sample for each timed call", part.ns.len() == 6, part.ns.len());
        }
        if matches!(spec, Spec::Gemm(_) | Spec::Matmul(_) | Spec::Amax(_)) {
            self.assume("checks its answer", part.facts.checked, "no check");
        }
    }

    fn check_rocroller_result(&mut self) {
        let path = self.run.first_stem(self.record.job).with_added_extension("yaml");
        let text = crate::text::read(&path).unwrap_or_default();
        let written = result::parse(&text).unwrap_or_default().pop();
        let echoed = written.as_ref().and_then(|written| written.echoed().ok());
        let mut differing = Vec::new();
        for name in ["M", "N", "K", "mac_m", "type_A"] {
            if echoed.as_ref().and_then(|spec| spec.get(name)) != self.problem().spec.get(name) {
                differing.push(name);
            }
        }
        let seen = format!("another {}", differing.join(", "));
        self.assume("runs the problem that it is given", differing.is_empty(), seen);
        // An old client does not say where it ran.
        let target = written.and_then(|written| written.arch());
        let target = target.as_ref().map_or(self.arch(), |arch| arch.name());
        self.assume("runs on the chosen GPU", target == self.arch(), target);
    }

    fn check_hipblaslt_output(&mut self, part: &Part) {
        let log = self.run.logged_output(self.record).unwrap_or_default();
        let printed = hipblaslt::output::parse(&log);
        let row = printed.rows.first();
        let mut echoed = Vec::new();
        for name in ["transA", "m", "n", "k"] {
            echoed.push(format!("{name}={}", row.and_then(|row| row.get(name)).unwrap_or(NOTHING)));
        }
        let echoed = echoed.join(" ");
        let is_ours = echoed == "transA=T m=256 n=128 k=64";
        self.assume("runs the problem that it is given", is_ours, echoed);

        let device = printed.device.unwrap_or(NOTHING);
        self.assume("runs on the chosen GPU", device.contains(self.arch()), device);

        let gflops = row.and_then(|row| row.number("hipblaslt-Gflops")).unwrap_or(0.0);
        let flops = self.problem().work().map_or(0.0, |work| work.flops);
        let agrees = (gflops * part.ns[0] / flops - 1.0).abs() < 0.02;
        let seen = format!("{gflops} GFLOP/s beside a time of {}", part.ns[0] / 1e3);
        self.assume("prints microseconds per call", agrees, seen);

        let seen = if part.facts.version.is_none() { "no version" } else { "no solution index" };
        let names_both = part.facts.version.is_some() && part.facts.solution_index.is_some();
        self.assume("names its version and its solution", names_both, seen);
    }
}
