//! One problem's measurement in one process: its command, its files and its record.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{BatchLimit, Step, Turn, counts, estimate};
use crate::clients::{
    Asked, Batching, Client, ClientKind, INPUT, Measurement, Request, Status, Unsupported, lt,
};
use crate::digest::Digest;
use crate::machine::{Gpu, peak};
use crate::problem::{Problem, Spec};
use crate::process::Process;
use crate::stats::TURN_SECONDS;
use crate::store::{Device, KernelTime, Manifest, Purpose, Record, Side};

/// Boost clocks and cards that are not in the table can beat a published peak by a little.
const PEAK_MARGIN: f64 = 1.25;

/// About how much each half of a pair runs when they take short turns.
const SHORT_TURNS: f64 = 12.0;
const FEWEST_CALLS_IN_TURNS: f64 = 4.0;

const LARGE_INPUT: usize = 1 << 16;

/// Equal for launches that can share a process.
pub type BatchKey = Digest;

pub struct Launch<'a> {
    pub(super) manifest: &'a Manifest,
    pub job: usize,
    pub step: Step,
    pub problem: Problem,
    /// Its files are this path with an ending.
    pub(super) stem: PathBuf,
    /// Where they go afterwards, if it is the job's first.
    pub(super) publish_to: Option<PathBuf>,
    /// The fields and arguments as the client gets them.
    pub(super) spec: Spec,
    args: Vec<String>,
    /// Its calls, where they are not as written.
    calls: Option<u64>,
    /// The time of one call, if an earlier launch has shown it.
    measured_call: Option<f64>,
    checked_before: bool,
    /// Present if the built-in client makes it.
    builtin: Option<&'static lt::Builtin>,
    /// A launch like it has shared a process. Finding out anew takes longer than many a launch.
    shared_before: bool,
}

impl<'a> Launch<'a> {
    /// `earlier` are the job's launches so far. Its files are `OUT.*` until it is given a stem.
    pub fn new(manifest: &'a Manifest, job: usize, mut step: Step, earlier: &[Record]) -> Self {
        let problem = step.variant.as_ref().unwrap_or(&manifest.plan.jobs[job].problem).clone();
        let (mut spec, args) = problem.revealed().as_run();
        let written = spec.calls_per_launch();
        let mut measured_call = None;
        if crate::clients::of(&spec).result_is_one_call() {
            measured_call = counts::measured_call_seconds(&step, earlier);
        }
        let build = manifest.build_of(step.side);
        let client = build.client(&problem);
        let is_builtin = client.is_builtin()
            || matches!(step.purpose, Purpose::Inspect | Purpose::Probe)
                && build.builtin_client(&problem).is_some();
        let builtin = client.program().family.about().builtin.filter(|_| is_builtin);
        counts::fit(manifest, job, &mut step, measured_call, client.timer(), &mut spec);

        let checked_before = earlier.iter().any(|record| {
            record.side == step.side
                && record.variant == step.variant
                && record.purpose.gives_result()
                && record.status() == Status::Ok
        });
        let alike = earlier.iter().rfind(|record| {
            record.side == step.side
                && record.variant == step.variant
                && record.purpose == step.purpose
        });
        let shared_before = alike.is_some_and(|record| record.shared_process.is_some());
        let calls = Some(spec.calls_per_launch()).filter(|calls| *calls != written);
        let mut launch = Self {
            manifest,
            job,
            step,
            problem,
            stem: "OUT".into(),
            publish_to: None,
            spec,
            args,
            calls,
            measured_call,
            checked_before,
            builtin,
            shared_before,
        };
        let is_inspected =
            launch.inspection(earlier).is_some_and(|record| record.status() == Status::Ok);
        if launch.step.checks_answer && launch.args.is_empty() && !is_inspected {
            launch.check_answer_if_cheap();
        }
        launch
    }

    /// The first, if there are two.
    pub(super) fn inspection<'r>(&self, earlier: &'r [Record]) -> Option<&'r Record> {
        earlier.iter().find(|record| {
            record.purpose == Purpose::Inspect
                && record.side == self.step.side
                && record.variant == self.step.variant
        })
    }

    /// Whether another client times it, and the built-in one could check its answer.
    pub(super) fn can_be_inspected(&self) -> bool {
        self.builtin.is_none()
            && self.manifest.build_of(self.step.side).builtin_client(&self.problem).is_some()
            && self.runnable().is_ok()
    }

    /// Otherwise the launch only goes unchecked, which the report says.
    fn check_answer_if_cheap(&mut self) {
        let Some(switch) = self.client().cheap_check() else { return };
        let unchecked = self.spec.clone();
        // An older client cannot check every problem that it can run.
        if self.spec.set(switch, &true.into()).is_err() || self.command().is_err() {
            self.spec = unchecked;
        }
    }

    /// A plain first launch of a job, for estimates.
    pub fn preview(manifest: &'a Manifest, job: usize) -> Self {
        Self::new(manifest, job, Step::default(), &[])
    }

    pub(super) fn client(&self) -> &dyn Client {
        match self.builtin {
            Some(builtin) => builtin,
            None => self.manifest.build_of(self.step.side).bench_client(&self.spec),
        }
    }

    pub(super) fn request(&self) -> Request<'_> {
        let asked = match self.step.purpose {
            Purpose::Probe => Asked::Code,
            Purpose::CheckAnswer | Purpose::Verify | Purpose::Replay => Asked::Check,
            Purpose::Nominate => Asked::FastestSolution,
            Purpose::ListSolutions => Asked::AllSolutions,
            _ => Asked::Time,
        };
        Request {
            spec: &self.spec,
            build: self.manifest.build_of(self.step.side),
            args: &self.args,
            stem: &self.stem,
            arch: self.manifest.arch.as_ref(),
            generate_only: self.manifest.options.generate_only
                || asked == Asked::Code && self.client().can_generate_only(),
            checked_before: self.checked_before,
            asked,
            wanted_solution: self.step.wanted_solution.as_deref(),
        }
    }

    pub fn shares_process(&self) -> bool {
        self.batch_key().is_some()
    }

    /// The client's command for this problem alone, even if this GPU cannot run it.
    pub fn command(&self) -> Result<Process, Unsupported> {
        let mut process = self.with_variables(self.client().process(&self.request())?);
        if let Some((profiler, args)) = self.step.profiler.split_first() {
            let client = std::mem::replace(&mut process.program, profiler.into());
            process.args.splice(..0, args.iter().cloned().chain([client.into()]));
            // The program is no longer the engine.
            process.makes_container = false;
        }
        Ok(process)
    }

    /// Whether it is made by orders to a built-in client that stays alive.
    pub(super) fn is_live(&self) -> bool {
        self.builtin.is_some() && self.step.profiler.is_empty() && self.skip_reason().is_none()
    }

    /// Whether it puts a question to the library, and runs no kernel.
    pub(super) fn only_asks(&self) -> bool {
        self.builtin.is_some() && matches!(self.step.purpose, Purpose::Probe | Purpose::CheckPick)
    }

    /// That client's command.
    pub(super) fn live_command(&self) -> Process {
        let Request { build, arch, .. } = self.request();
        let family = self.client().program().family;
        let opening = build.opening(family).cloned().unwrap_or_default();
        let shared = self.stem.parent().filter(|_| self.step.input.is_some());
        self.with_variables(opening.process(family, build, arch, shared))
    }

    /// The command for the problems in `file`, of which this is the first.
    pub(super) fn shared_command(&self, batching: &dyn Batching, file: &Path) -> Process {
        self.with_variables(batching.process(&self.request(), file))
    }

    fn with_variables(&self, mut process: Process) -> Process {
        let request = self.request();
        for (name, value) in &request.build.env {
            process = process.env(name, value);
        }
        match &self.step.input {
            Some((name, _)) => process.env(name, request.file(INPUT)),
            None => process,
        }
    }

    /// Why no client could run the problem here.
    pub fn skip_reason(&self) -> Option<String> {
        let client = self.client();
        let build = self.manifest.build_of(self.step.side);
        if self.manifest.options.generate_only && !client.can_generate_only() {
            Some(format!("{} problems have no kernel to generate", self.problem.kind()))
        } else if !build.absent.is_empty() && build.absent.contains(&client.program_name(build)) {
            let missing = format!("{} is not installed", client.program_name(build));
            match self.obstacle().filter(|_| build.client == ClientKind::Builtin) {
                Some(obstacle) => Some(format!("{obstacle}, and {missing}")),
                None => Some(missing),
            }
        } else if self.builtin.is_some()
            && let Some(obstacle) = self.obstacle()
        {
            Some(obstacle)
        } else {
            self.spec.unsupported_on(self.manifest.arch.as_ref()?)
        }
    }

    /// What keeps the built-in client from running it.
    fn obstacle(&self) -> Option<String> {
        let Spec::Matmul(matmul) = &self.spec else { return None };
        lt::obstacle(matmul, &self.args)
    }

    /// Whether no build could run the problem on this GPU.
    pub fn is_impossible_here(&self) -> bool {
        self.manifest.arch.as_ref().is_some_and(|arch| self.spec.unsupported_on(arch).is_some())
    }

    /// The command to run, or why the problem is skipped.
    pub fn runnable(&self) -> Result<Process, Unsupported> {
        match self.skip_reason() {
            Some(reason) => Err(Unsupported(reason)),
            None => self.command(),
        }
    }

    /// `None` if it needs a process of its own.
    pub(super) fn batch_key(&self) -> Option<BatchKey> {
        if self.is_live() {
            // Both sides are in one batch, so that they can take turns.
            return Some(Digest::of(format!(
                "{} {}",
                self.client().program().name,
                self.input_name()
            )));
        }
        if self.manifest.options.batch_size == Some(1) || !self.step.profiler.is_empty() {
            return None;
        }
        let batching = self.client().batching()?;
        let request = self.request();
        if !self.shared_before {
            batching.entry(&request, 0)?;
            self.runnable().ok()?;
        }
        let is_baseline = self.step.side == Side::Base && self.manifest.baseline.is_some();
        let program = self.client().program_name(request.build);
        let group = batching.group(&request);
        Some(Digest::of(format!("{is_baseline} {program} {group} {}", self.input_name())))
    }

    /// Tells inputs apart. A large one is shared by its steps, and too long to read for each of them.
    fn input_name(&self) -> String {
        match &self.step.input {
            Some((name, text)) if text.len() > LARGE_INPUT => format!("{name} {:p}", text.as_ptr()),
            input => format!("{input:?}"),
        }
    }

    /// The seconds that it adds to a process which is running anyway.
    pub fn own_seconds(&self) -> f64 {
        let request = self.request();
        let calls = if request.generate_only { 0 } else { self.spec.calls_per_launch() };
        let call = self
            .measured_call
            .unwrap_or_else(|| estimate::call_seconds(&self.spec, self.manifest.arch.as_ref()));
        let kernels = match self.step.purpose {
            Purpose::Probe if self.builtin.is_some() => 0.0,
            Purpose::Inspect => call,
            _ if self.step.brief_rounds > 0 => {
                let turns =
                    usize::from(self.step.brief_rounds) * (1 + self.step.rivals.len().max(1));
                turns as f64 * (calls - 1) as f64 * call
            }
            _ if self.takes_turns() => {
                (SHORT_TURNS * TURN_SECONDS).max(FEWEST_CALLS_IN_TURNS * call)
            }
            _ => calls as f64 * call,
        };
        self.client().overhead_seconds(&request) - self.start_seconds() + kernels
    }

    /// A preview has no turn, but all the timed launches of two builds are in pairs.
    fn takes_turns(&self) -> bool {
        let is_paired = matches!(self.step.turn, Turn::OpensPair | Turn::ClosesPair)
            || self.manifest.baseline.is_some();
        self.builtin.is_some()
            && is_paired
            && self.manifest.options.kernel_time == KernelTime::Usual
    }

    /// What it takes in a process of its own, beside its calls.
    pub fn overhead_seconds(&self) -> f64 {
        self.client().overhead_seconds(&self.request())
    }

    /// What its process takes to start, for a client whose launches could share that.
    pub fn start_seconds(&self) -> f64 {
        if self.builtin.is_some() {
            return lt::START_SECONDS;
        }
        self.client().batching().map_or(0.0, Batching::start_seconds)
    }

    /// Its expected time, with its share of the start of a process that carries as much as `limit` allows.
    pub fn estimated_seconds(&self, limit: BatchLimit) -> f64 {
        // The launches after it fill their time, whatever a call turns out to take.
        let is_calibration = self.step.purpose == Purpose::Calibrate;
        let planned = counts::kernel_seconds(self.manifest, self.job, &self.spec);
        let own = match planned {
            Some(seconds) if is_calibration => seconds,
            _ => self.own_seconds(),
        };
        let problems = limit.problems.min(self.manifest.plan.jobs.len());
        let share = match self.batch_key() {
            Some(_) => (own / limit.seconds).clamp(1.0 / problems as f64, 1.0),
            None => 1.0,
        };
        own + share * self.start_seconds()
    }

    /// The mean expected time of so many launches like it. Only the first checks the answer.
    pub fn mean_seconds(mut self, launches: usize, limit: BatchLimit) -> f64 {
        let first = self.estimated_seconds(limit);
        let launches = launches.max(1) as f64;
        self.checked_before = true;
        (first + (launches - 1.0) * self.estimated_seconds(limit)) / launches
    }

    pub(super) fn timeout(&self) -> Duration {
        let given = self.manifest.options.timeout_s;
        let given = given.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let turns = self.manifest.options.processes_per_gpu() as f64;
        given.unwrap_or_else(|| {
            estimate::timeout(turns * (self.own_seconds() + self.start_seconds()))
        })
    }

    /// The GPU that it runs on, of the one that its worker holds.
    pub(super) fn device<'g>(&self, gpu: Option<&'g Gpu>) -> Option<&'g Gpu> {
        if matches!(self.spec, Spec::Cpu(_)) { None } else { gpu }
    }

    /// The record of this launch, before it has a place in the journal.
    pub fn record(&self, gpu: Option<&Gpu>, mut measurement: Measurement) -> Record {
        if let Some(doubt) = self.beats_the_peak(&measurement) {
            measurement = Measurement::failed(doubt);
        }
        if let Some(reason) = &mut measurement.reason {
            *reason = crate::secret::masked(reason).into();
        }
        let gpu = self.device(gpu);
        let is_in_manifest = |gpu: &&Gpu| {
            let mut at_start = self.manifest.gpus.iter();
            at_start.any(|other| other.index == gpu.index && other.identity == gpu.identity)
        };
        // A problem that cannot make even a few calls, or is wrong, has failed, and its result must say so.
        let purpose = match &self.step.purpose {
            Purpose::Calibrate if measurement.status != Status::Ok => Purpose::Time,
            Purpose::Inspect if measurement.status == Status::Wrong => Purpose::Time,
            purpose => purpose.clone(),
        };
        Record {
            job: self.job,
            number: 0,
            attempt: 0,
            at: 0,
            after: 0,
            writer: 0,
            side: self.step.side,
            variant: self.step.variant.clone(),
            purpose,
            calls: self.calls,
            shared_process: None,
            first_failure: None,
            profiled: !self.step.profiler.is_empty(),
            device: gpu.map_or(Device::Host, |gpu| Device::Gpu(gpu.index)),
            gpu: gpu.filter(|gpu| !is_in_manifest(gpu)).map(|gpu| gpu.identity.as_str().into()),
            host: None,
            conditions: Default::default(),
            wall_s: 0.0,
            cpu_s: 0.0,
            measurement,
        }
    }

    /// A kernel that did not really run can show any speed.
    fn beats_the_peak(&self, measurement: &Measurement) -> Option<String> {
        if measurement.status != Status::Ok || !self.client().needs_gpu() {
            return None;
        }
        let work = self.spec.work()?;
        let arch = self.manifest.arch.as_ref()?;
        let peak = peak::limit(arch, self.manifest.gpus.first(), work.precision)?;
        let speed = work.flops / crate::stats::median(&measurement.parts.first()?.ns) * 1e9;
        (speed > peak * PEAK_MARGIN).then(|| {
            format!(
                "implausible: {:.0} TFLOP/s is above the peak of this {arch}, {:.0}",
                speed / 1e12,
                peak / 1e12
            )
        })
    }
}
